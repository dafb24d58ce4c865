-- A small harbor to walk about in. Run it with `make love`. What concerns saving is in harbor.lua and saves.lua.

local harbor = require("harbor")
local menu = require("menu")
local saves = require("saves")
local scene = require("scene")

local MOVES = { left = { -1, 0 }, right = { 1, 0 }, up = { 0, -1 }, down = { 0, 1 } }
MOVES.a, MOVES.d, MOVES.w, MOVES.s = MOVES.left, MOVES.right, MOVES.up, MOVES.down

local COMMANDS = { f2 = saves.save, f3 = saves.load, escape = love.event.quit }

function love.load()
  love.keyboard.setKeyRepeat(true)
  saves.open()
end

function love.keypressed(key, _, is_repeat)
  local number = tonumber(key)
  if MOVES[key] then
    harbor.walk(MOVES[key][1], MOVES[key][2])
  elseif COMMANDS[key] and not is_repeat then
    COMMANDS[key]()
  elseif number and number >= 1 and number <= saves.COUNT then
    saves.chosen = number
  end
end

function love.mousepressed(x, y)
  local number = menu.slot_at(x, y)
  if number then
    saves.chosen = number
    saves.load()
  end
end

function love.update(seconds)
  saves.update(seconds)
  scene.update(seconds)
end

function love.draw()
  scene.draw()
  menu.draw()
end
