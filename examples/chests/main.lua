-- Chests that add themselves to the world, get UUIDs, and hold whatever the game puts in them.

local savepoint = require("savepoint")

local world = savepoint.world({ ids = "uuid" })

local Chest = {}
Chest.__index = Chest

function Chest.new(state)
  return world:add(setmetatable({ state = state }, Chest))
end

function Chest:get_save_data()
  return self.state
end

function Chest:apply_save_data(data)
  self.state = data
end

-- A load spawns chests through the game's own constructor.
world:kind("Chest", {
  class = Chest,
  new = function()
    return Chest.new({})
  end,
})

local function show(title)
  print(title)
  for _, chest in ipairs(world:roots()) do
    local key = chest.state.key_in and "; its key is in the " .. chest.state.key_in.state.label or ""
    print(("  %s: %d gold%s"):format(chest.state.label, chest.state.gold, key))
  end
end

local barrel = Chest.new({ label = "barrel", gold = 3, slots = { [1] = "rope", [9] = "brass key" } })
Chest.new({ label = "sea chest", gold = 250, key_in = barrel, curse = { turns = math.huge } })
local barrel_id = assert(world:id(barrel))
local bytes = assert(world:encode())
show("Saved:")

world:remove(barrel)
world:roots()[1].state = { label = "sea chest", gold = 0 }
Chest.new({ label = "mimic", gold = 1 })
show("Later:")

local report = assert(world:restore(bytes))
show(("Loaded, with %d spawned and %d removed:"):format(#report.spawned, #report.removed))
print(("The barrel has its %d-character ID again, and slot 9 holds the %s."):format(
  #barrel_id,
  world:get(barrel_id).state.slots[9]
))
