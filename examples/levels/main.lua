-- Two levels. A save names its level, so that the game can build the right one before it loads.

local savepoint = require("savepoint")

local ENEMIES = { harbor = { "gull", "smuggler" }, lighthouse = { "keeper", "rat" } }

local world, current
local player = { gold = 0 }

-- Each level gets a world of its own. Its enemies are fixed: the level makes them, and a load only matches them.
local function enter(level)
  world, current = savepoint.world(), level
  world:kind("Enemy", { spawn = false, fields = { health = "integer" } })
  world:resource("player", player)
  for _, name in ipairs(ENEMIES[level]) do
    world:add({ save_kind = "Enemy", save_id = name, health = 10 })
  end
  assert(world:refresh())
end

local function show(title)
  local enemies = {}
  for i, enemy in ipairs(world:roots()) do
    enemies[i] = ("%s %d"):format(enemy.save_id, enemy.health)
  end
  print(("%-10s %s: %s; %d gold"):format(title, current, table.concat(enemies, ", "), player.gold))
end

local path = savepoint.uuid() .. ".sav"

enter("harbor")
show("Start")
world:remove(world:get("smuggler"))
world:get("gull").health, player.gold = 4, 30
assert(world:save(path, { level = current }))
show("Saved")

enter("lighthouse")
player.gold = 5
show("Travelled")

local _, _, code = world:load(path, { level = current })
print(("Refused    %s: the save is of the %s"):format(code, assert(savepoint.peek(path)).level))

local snapshot = assert(savepoint.read(path))
enter(snapshot.level)
local report = assert(world:restore(snapshot))
show("Loaded")
print("The level built the " .. report.removed[1] .. " again, and the load removed him.")

os.remove(path)
