-- Grenades and crabs in a harbor. Run it with `make love`. saving.lua makes it saveable, and menu.lua has its slots.

local game = require("game")
local menu = require("menu")
local panel = require("panel")
local rewind = require("rewind")
local scene = require("scene")

local STEP = 1 / 60
local COMMANDS = { f2 = menu.save, f3 = menu.load, escape = love.event.quit }

local time_owed = 0

function love.load()
  game:start()
  rewind.start()
  menu.open()
end

function love.keypressed(key)
  local number = tonumber(key)
  if menu.loading then
    if key == "escape" then
      menu.cancel_load()
    end
  elseif key == "up" then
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
  if number and not menu.loading then
    menu.chosen = number
    menu.load()
  end
end

function love.update(seconds)
  menu.update(seconds)
  time_owed = menu.loading and 0 or math.min(time_owed + seconds, 10 * STEP)
  while time_owed >= STEP do
    time_owed = time_owed - STEP
    if love.keyboard.isDown("r") then
      rewind.go_back()
    else
      game.sailor:walk((love.keyboard.isDown("right") and 1 or 0) - (love.keyboard.isDown("left") and 1 or 0))
      game:update(STEP)
      rewind.record()
    end
  end
end

function love.draw()
  if not menu.loading then -- until that ends, the harbor is only half there
    scene.draw()
  end
  panel.draw()
end
