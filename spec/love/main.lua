-- luacheck: globals love
-- Plays the game, a frame for each argument. An argument is a key to press, or one of ACTIONS.

dofile("examples/love/main.lua")

local harbor = require("harbor")
local menu = require("menu")
local saves = require("saves")

local ACTIONS = {}

--- Read from the live objects, and not through the library that is being tested.
function ACTIONS.state()
  local parts = { "random " .. harbor.random:getState() }
  for _, thing in ipairs(harbor.world:roots()) do
    local fields = {}
    for key, value in pairs(thing) do
      fields[#fields + 1] = key ~= "save_id" and key .. "=" .. tostring(value == harbor.door or value) or nil
    end
    table.sort(fields)
    parts[#parts + 1] = table.concat(fields, " ")
  end
  print("state: " .. table.concat(parts, "; "))
end

function ACTIONS.menu()
  local parts = {}
  for number = 1, saves.COUNT do
    local card = saves.cards[number]
    local is_recent = card and card.saved_at and math.abs(os.time() - card.saved_at) < 3600
    parts[number] = is_recent and ("%dx%d"):format(card.image:getDimensions()) or card and "damaged" or "empty"
  end
  print(("menu: %s; slot %d; %s"):format(table.concat(parts, " "), saves.chosen, saves.notice))
end

function ACTIONS.click_first_slot()
  local x, y = love.graphics.getWidth() - 100, 50
  assert(menu.slot_at(x, y) == 1)
  love.event.push("mousepressed", x, y, 1)
end

function ACTIONS.await_save()
  while saves.notice == "Saving…" do
    coroutine.yield()
  end
end

function ACTIONS.screenshot()
  require("scene").update(1)
  love.graphics.captureScreenshot("screenshot.png")
end

local play = coroutine.wrap(function()
  for _, word in ipairs(love.arg.parseGameArguments(arg)) do
    if ACTIONS[word] then
      ACTIONS[word]()
    else
      love.event.push("keypressed", word, word, false)
    end
    coroutine.yield()
  end
  love.event.quit()
  coroutine.yield()
end)

local update = love.update
function love.update(seconds)
  update(seconds)
  play()
end
