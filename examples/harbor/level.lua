-- The harbor level: its classes, its world, what a player can do there, and how it looks as text.

local savepoint = require("savepoint")

local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local Door, Switch, House, Fridge, Apple = class(), class(), class(), class(), class()
local Outlet, Machine, Cable, Crate = class(), class(), class(), class()

-- Objects under `children` are owned: they are saved with their owner.
function House:get_save_data()
  return { name = self.name, children = self.furniture }
end

function House:apply_save_data(data)
  self.name, self.furniture = data.name, data.children
end

function Fridge:get_save_data()
  return { children = self.food }
end

function Fridge:apply_save_data(data)
  self.food = data.children
end

-- Any other mention of an object is a link, and loads as the live object.
function Cable:get_save_data()
  return { from = self.outlet, to = self.machine }
end

function Cable:apply_save_data(data)
  self.outlet, self.machine = data.from, data.to
end

-- A kind that declares its fields needs no hooks. With `spawn = false`, only the level ever makes one.
local function register(world)
  world:kind("House", { class = House })
  world:kind("Fridge", { class = Fridge })
  world:kind("Cable", { class = Cable })
  world:kind("Door", { class = Door, spawn = false, fields = { open = { type = "boolean", default = false } } })
  world:kind("Switch", { class = Switch, spawn = false, fields = { door = { type = "link", kind = "Door" } } })
  world:kind("Apple", { class = Apple, fields = { bites = { type = "integer", min = 0, default = 0 } } })
  world:kind("Outlet", { class = Outlet, fields = { volts = "integer" } })
  world:kind("Machine", { class = Machine, fields = { name = "string" } })
  world:kind("Crate", { class = Crate, fields = { position = { type = "list", of = "number", length = 2 } } })
end

local level = {}

--- The harbor as a new game finds it.
function level.build()
  local world = savepoint.world()
  register(world)
  local door = world:add(setmetatable({ save_id = "door", open = false }, Door))
  world:add(setmetatable({ save_id = "switch", door = door }, Switch))
  local fridge = setmetatable({ save_id = "fridge", food = { setmetatable({ bites = 0 }, Apple) } }, Fridge)
  local outlet = setmetatable({ save_id = "outlet", volts = 230 }, Outlet)
  world:add(setmetatable({ save_id = "house", name = "boathouse", furniture = { fridge, outlet } }, House))
  world:add(setmetatable({ save_id = "winch", name = "winch" }, Machine))
  world:add(setmetatable({ save_id = "cable", outlet = outlet }, Cable))
  assert(world:refresh())
  return world
end

local function crates(world)
  local found = {}
  for _, root in ipairs(world:roots()) do
    if getmetatable(root) == Crate then
      found[#found + 1] = root
    end
  end
  return found
end

level.actions = {}

function level.actions.flip(world)
  local door = world:get("switch").door
  door.open = not door.open
end

function level.actions.bite(world)
  local food = world:get("fridge").food
  if food[1] then
    food[1].bites = food[1].bites + 1
    food[1] = food[1].bites < 3 and food[1] or nil
  end
end

function level.actions.plug(world)
  local cable = world:get("cable")
  cable.machine = not cable.machine and world:get("winch") or nil
end

function level.actions.crate(world)
  world:add(setmetatable({ position = { 4.5 + #crates(world), 2 } }, Crate))
end

--- Follows the game's own references, so a link that did not load would show.
function level.describe(world)
  local house, cable = world:get("house"), world:get("cable")
  local apple = house.furniture[1].food[1]
  local lines = {
    ("switch -> door: %s"):format(world:get("switch").door.open and "open" or "shut"),
    ("%s > fridge > %s"):format(house.name, apple and "apple, bites: " .. apple.bites or "nothing"),
    ("cable: %d V outlet -> %s"):format(cable.outlet.volts, cable.machine and cable.machine.name or "nothing"),
  }
  for _, crate in ipairs(crates(world)) do
    lines[#lines + 1] = ("crate at %g, %g"):format(crate.position[1], crate.position[2])
  end
  return "  " .. table.concat(lines, "\n  ") .. "\n"
end

return level
