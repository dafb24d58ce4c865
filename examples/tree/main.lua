-- A tree of owners. Only the house is added to the world: saving it saves everything below it.

local savepoint = require("savepoint")

local Thing = {}
Thing.__index = Thing

function Thing.new(name, contents)
  return setmetatable({ name = name, contents = contents or {} }, Thing)
end

function Thing:get_save_data()
  return { name = self.name, children = self.contents, powered_by = self.powered_by }
end

function Thing:apply_save_data(data)
  self.name, self.contents, self.powered_by = data.name, data.children, data.powered_by
end

local function new_world()
  local world = savepoint.world()
  world:kind("Thing", { class = Thing })
  return world
end

local function show(thing, indent)
  print(indent .. thing.name .. (thing.powered_by and ", powered by the " .. thing.powered_by.name or ""))
  for _, inner in ipairs(thing.contents) do
    show(inner, indent .. "  ")
  end
end

local generator = Thing.new("generator")
local fridge = Thing.new("fridge", { Thing.new("apple"), Thing.new("milk") })
fridge.powered_by = generator -- a link from one branch to another

local world = new_world()
world:add(Thing.new("house", { Thing.new("kitchen", { fridge }), Thing.new("cellar", { generator }) }))
local bytes = assert(world:encode())

local empty = new_world()
local report = assert(empty:restore(bytes))
print(("An empty world spawns %d things:"):format(#report.spawned))
show(empty:roots()[1], "  ")
