-- The game's state and rules. Everything that is saved is registered here.

local map = require("map")
local savepoint = require("savepoint")

local world = savepoint.world()
local harbor = { world = world }

local function kind(name, spawn, fields)
  fields.x, fields.y = "integer", "integer"
  world:kind(name, { spawn = spawn, fields = fields })
end

kind("Player", false, { coins = "integer", steps = "integer" })
kind("Door", false, { open = "boolean" })
kind("Switch", false, { door = { type = "link", kind = "Door" } })
kind("Crate", true, { afloat = "boolean" })
kind("Coin", true, {})
kind("Crab", true, {})

-- With the generator in the save, the crabs walk the same way after every load.
harbor.random = world:resource("random", love.math.newRandomGenerator(love.math.random(2 ^ 30)), {
  get_save_data = function(generator)
    return { state = generator:getState() }
  end,
  apply_save_data = function(generator, data)
    generator:setState(data.state)
  end,
})

local player = world:add({ save_kind = "Player", save_id = "player", x = 4, y = 6, coins = 0, steps = 0 })
local door = world:add({ save_kind = "Door", save_id = "door", x = 12, y = 5, open = false })
world:add({ save_kind = "Switch", save_id = "switch", x = 10, y = 12, door = door })
for _, at in ipairs({ { 5, 4 }, { 7, 3 }, { 9, 7 }, { 15, 4 }, { 16, 5 } }) do
  world:add({ save_kind = "Crate", x = at[1], y = at[2], afloat = false })
end
for _, at in ipairs({ { 4, 11 }, { 18, 11 }, { 9, 11 }, { 14, 3 }, { 17, 3 }, { 17, 5 }, { 14, 6 } }) do
  world:add({ save_kind = "Coin", x = at[1], y = at[2] })
end
for _, at in ipairs({ { 9, 3 }, { 3, 8 }, { 15, 8 } }) do
  world:add({ save_kind = "Crab", x = at[1], y = at[2] })
end
assert(world:refresh())

-- A load reuses live objects, so these references stay good.
harbor.player, harbor.door = player, door

function harbor.all(kind_name)
  local found = {}
  for _, thing in ipairs(world:roots()) do
    found[#found + 1] = thing.save_kind == kind_name and thing or nil
  end
  return found
end

local function find(kind_name, x, y, afloat)
  for _, thing in ipairs(harbor.all(kind_name)) do
    if thing.x == x and thing.y == y and (thing.afloat or false) == (afloat or false) then
      return thing
    end
  end
end

local function is_blocked(x, y)
  local shut = not door.open and find("Door", x, y)
  return map.ground(x, y) == "wall" or shut or find("Switch", x, y) or find("Crate", x, y)
end

local function is_open_water(x, y)
  return map.ground(x, y) == "water" and not find("Crate", x, y, true)
end

local DIRECTIONS = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }

local function move_crabs()
  for _, crab in ipairs(harbor.all("Crab")) do
    local direction = DIRECTIONS[harbor.random:random(#DIRECTIONS)]
    local x, y = crab.x + direction[1], crab.y + direction[2]
    if map.ground(x, y) == "quay" and not is_blocked(x, y) then
      crab.x, crab.y = x, y
    end
  end
end

--- Walking into a switch flips it, and walking into a crate pushes it. A crate in the water is a bridge.
function harbor.walk(dx, dy)
  local x, y = player.x + dx, player.y + dy
  local switch, crate, coin = find("Switch", x, y), find("Crate", x, y), find("Coin", x, y)
  if switch then
    switch.door.open = not switch.door.open
  elseif crate and not is_blocked(x + dx, y + dy) then
    crate.afloat = is_open_water(x + dx, y + dy)
    crate.x, crate.y = x + dx, y + dy
  end
  if is_blocked(x, y) or is_open_water(x, y) then
    return
  end
  player.x, player.y, player.steps = x, y, player.steps + 1
  if coin then
    player.coins = player.coins + 1
    world:remove(coin)
  end
  move_crabs()
end

return harbor
