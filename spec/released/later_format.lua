-- later_format.lua write FOLDER: today's library saves a game with a stash, and again when that has come back.
-- later_format.lua read FOLDER FIXTURES: the first release must call format 2 too new, and load the other saves.

local savepoint = require("savepoint")

local action, folder, fixtures = ...

local function start()
  local world = savepoint.world()
  world:kind("Crate", { fields = { weight = "number" } })
  return world
end

local function write(slots)
  local world = start()
  world:add({ save_kind = "Crate", save_id = "crate", weight = 2 })
  assert(world:stash("cellar", { "crate" }))
  assert(slots:save("stashed", world))
  world = start()
  assert(slots:load("stashed", world))
  assert(world:unstash("cellar"))
  assert(slots:save("back", world))
end

local function expect_too_new(result, message, code)
  assert(not result and code == "too_new", message or "it was read")
end

local function read(slots)
  local world = start()
  assert(slots:load("back", world))
  expect_too_new(slots:load("stashed", world))
  assert(select(3, slots:save("stashed", world)) == "protected")
  assert(world:get("crate").weight == 2)
end

for _, format in ipairs({ "binary", "json" }) do
  local run = action == "write" and write or read
  run(savepoint.slots(folder .. "/" .. format, { format = format }))
end

-- The JSON of a plain value says no format.
if action == "read" then
  for _, name in ipairs({ "world.sav", "world-compressed.sav", "world.json" }) do
    expect_too_new(start():load(fixtures .. "/" .. name))
    expect_too_new(savepoint.peek(fixtures .. "/" .. name))
  end
  for _, name in ipairs({ "world.sav", "world.json", "value.sav", "value-compressed.sav" }) do
    expect_too_new(savepoint.read(fixtures .. "/" .. name))
  end
end
