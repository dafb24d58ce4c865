-- Grenades and crabs in a harbor. Run it with `make love`. saving.lua makes it saveable, and menu.lua has its slots.

local game = require("game")
local menu = require("menu")
local panel = require("panel")
local scene = require("scene")

local STEP = 1 / 60
local COMMANDS = { f2 = menu.save, f3 = menu.load, escape = love.event.quit }

local time_owed = 0

function love.load()
  game:start()
  menu.open()
end

function love.keypressed(key)
  local number = tonumber(key)
  if key == "up" then
    game.sailor:jump()
  elseif key == "space" then
    game.sailor:throw()
  elseif COMMANDS[key] then
    COMMANDS[key]()
  elseif number and number >= 1 and number <= menu.COUNT then
    menu.chosen = number
  end
end

function love.mousepressed(x, y)
  local number = panel.slot_at(x, y)
  if number then
    menu.chosen = number
    menu.load()
  end
end

function love.update(seconds)
  menu.update(seconds)
  time_owed = math.min(time_owed + seconds, 10 * STEP)
  while time_owed >= STEP do
    time_owed = time_owed - STEP
    game.sailor:walk((love.keyboard.isDown("right") and 1 or 0) - (love.keyboard.isDown("left") and 1 or 0))
    game:update(STEP)
  end
end

function love.draw()
  scene.draw()
  panel.draw()
end
