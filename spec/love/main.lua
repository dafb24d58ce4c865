-- Plays the game, a frame for each argument. That is a key to press, or one of ACTIONS, as `name` or `name=text`.
-- The game's time stands still, but in `play`.

love.math.setRandomSeed(tonumber(os.getenv("SEED")))
dofile("examples/love/main.lua")

local describe_state = require("spec.love.state")
local game = require("game")
local menu = require("menu")
local panel = require("panel")
local rewind = require("rewind")
local saving = require("saving")

local STEP = 1 / 60

local ACTIONS = {}
local update = love.update

--- The sailor's moves depend only on the game's clock, so they are the same after a load.
function ACTIONS.play(steps)
  for _ = 1, tonumber(steps) do
    local step = math.floor(game.time / STEP + 0.5)
    game.sailor:walk(step % 400 < 260 and 1 or -1)
    if step % 50 == 20 then
      love.keypressed("up")
    elseif step % 70 == 5 then
      love.keypressed("space")
    end
    game:update(STEP)
    rewind.record()
  end
end

--- Holds a key down for that many of the game's own steps.
function ACTIONS.hold_r(steps)
  local keyboard = love.keyboard
  local is_down = keyboard.isDown
  function keyboard.isDown(key)
    return key == "r"
  end
  for _ = 1, tonumber(steps) do
    update(STEP)
  end
  keyboard.isDown = is_down
  print(("rewind: %.3f"):format(rewind.share()))
end

--- The bar that is on the screen, as a share of its width: how much of a row through it is gold.
local function read_bar()
  local canvas, gold = love.graphics.newCanvas(love.graphics.getDimensions()), 0
  canvas:renderTo(love.draw)
  local pixels = canvas:newImageData()
  for x = 250, 549 do
    local red, _, blue = pixels:getPixel(x, 99)
    gold = gold + (red > 0.9 and blue < 0.4 and 1 or 0)
  end
  return gold / 300
end

--- Begins a load, and steps it in the smallest steps until it is that far on.
function ACTIONS.load_until(fraction)
  menu.LOAD_SECONDS = 0
  if not menu.loading then
    love.keypressed("f3")
  end
  while menu.loading.fraction < tonumber(fraction) do
    update(STEP)
  end
  print(("bar: %.3f %.3f"):format(menu.loading.fraction, read_bar()))
end

function ACTIONS.await_load()
  menu.LOAD_SECONDS = math.huge
  while menu.loading do
    coroutine.yield()
  end
end

function ACTIONS.state()
  print("state: " .. describe_state(game))
end

--- What a load does not disturb, though physics does not replay exactly.
function ACTIONS.outline()
  local parts = { game.time, game.random:getState(), love.math.getRandomState(), #game.timers.waiting, game.coins }
  for _, entity in ipairs(game.entities) do
    local is_orphan = entity.thrower and entity.thrower.is_dead
    parts[#parts + 1] = ("%s%s@%.1f,%.1f"):format(is_orphan and "Orphaned" or "", entity.name, entity.x, entity.y)
  end
  print("outline: " .. table.concat(parts, " "))
end

function ACTIONS.save(name)
  local format = name:find("[13579]$") and "json" or "binary"
  local report = assert(saving.slots:save(name, saving.world, { format = format }))
  print("saved: " .. report.objects)
end

function ACTIONS.load(name)
  assert(saving.slots:load(name, saving.world, { unknown = "error", unknown_types = "error" }))
  rewind.start()
end

function ACTIONS.files()
  local names = love.filesystem.getDirectoryItems("")
  print("files: " .. table.concat(names, " "))
end

function ACTIONS.menu()
  local parts = {}
  for number = 1, menu.COUNT do
    local card = menu.cards[number]
    local is_recent = card and card.saved_at and math.abs(os.time() - card.saved_at) < 3600
    parts[number] = is_recent and ("%dx%d"):format(card.image:getDimensions()) or card and "damaged" or "empty"
  end
  print(("menu: %s; slot %d; %s"):format(table.concat(parts, " "), menu.chosen, menu.notice))
end

function ACTIONS.click_first_slot()
  local x, y = love.graphics.getWidth() - 100, 50
  assert(panel.slot_at(x, y) == 1)
  love.event.push("mousepressed", x, y, 1)
end

function ACTIONS.await_save()
  while menu.notice == "Saving…" do
    coroutine.yield()
  end
end

function ACTIONS.screenshot()
  love.graphics.captureScreenshot("screenshot.png")
end

-- Drawing takes longest where there is no GPU, so these share a frame with the next word.
local IS_QUICK = { play = true, state = true, outline = true, save = true, load_until = true }

local play = coroutine.wrap(function()
  for _, word in ipairs(love.arg.parseGameArguments(arg)) do
    local name, text = word:match("^([^=]*)=?(.*)$")
    if ACTIONS[name] then
      ACTIONS[name](text)
    else
      love.event.push("keypressed", word, word, false)
    end
    if not IS_QUICK[name] then
      coroutine.yield()
    end
  end
  love.event.quit()
  coroutine.yield()
end)

function love.update()
  update(0)
  play()
end
