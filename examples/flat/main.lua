-- The world of ../tree, kept flat: every thing is a root with an ID of its own, and links say where it is.

local savepoint = require("savepoint")

local Thing = {}
Thing.__index = Thing

function Thing.new(id, inside)
  return setmetatable({ id = id, inside = inside }, Thing)
end

function Thing:get_save_data()
  return { inside = self.inside, powered_by = self.powered_by }
end

function Thing:apply_save_data(data)
  self.inside, self.powered_by = data.inside, data.powered_by
end

local function new_world()
  local world = savepoint.world({ id_field = "id" })
  world:kind("Thing", { class = Thing })
  return world
end

local world = new_world()
local house = world:add(Thing.new("house"))
local kitchen = world:add(Thing.new("kitchen", house))
local fridge = world:add(Thing.new("fridge", kitchen))
world:add(Thing.new("apple", fridge))
world:add(Thing.new("milk", fridge))
local cellar = world:add(Thing.new("cellar", house))
fridge.powered_by = world:add(Thing.new("generator", cellar))
local bytes = assert(world:encode())

local empty = new_world()
local report = assert(empty:restore(bytes))
print(("An empty world spawns %d things:"):format(#report.spawned))
for _, thing in ipairs(empty:roots()) do
  local place = thing.inside and ", in the " .. thing.inside.id or ""
  local power = thing.powered_by and ", powered by the " .. thing.powered_by.id or ""
  print("  " .. thing.id .. place .. power)
end
print("By ID: the apple is in the " .. empty:get("apple").inside.id)
