-- modded.lua write|read FOLDER: saves of a game whose mod is off, in slots; or reads them with the mod on again. It
-- uses only what the first release has.

local savepoint = require("savepoint")

local action, folder = ...
local LINKS = { type = "list", of = "link" }

local function start(has_mod)
  local world = savepoint.world({ unknown = "keep" })
  world:kind("Crate", { fields = { weight = "number", children = LINKS } })
  world:kind("Door", { spawn = false, fields = {} })
  if has_mod then
    world:kind("Turret", { fields = { ammo = { type = "integer", tag = 1 }, seen = LINKS } })
  end
  return world, world:add({ save_kind = "Door", save_id = "door" })
end

local function write(slots, path)
  local modded, crates = start(true), {}
  for number = 1, 3 do
    crates[number] = modded:add({ save_kind = "Crate", weight = number / 4, children = {} })
  end
  modded:add({ save_kind = "Turret", save_id = "turret", ammo = 7, seen = crates })
  local world, door = start(false)
  assert(world:restore(assert(modded:encode())))
  world:remove(world:get(2))
  world:remove(door)
  assert(slots:save("mods/off", world, { meta = "earlier" }))
  assert(world:restore(assert(world:encode({ format = "json" }))))
  assert(slots:save("mods/off", world, { meta = "later" }))
  assert(savepoint.write(path, assert(world:snapshot({ traits = { "weight" } }))))
end

local function read(slots, path)
  local world = start(true)
  local report = assert(slots:load("mods/off", world))
  local turret = world:get("turret")
  assert(report.meta == "later" and report.removed[1] == "door" and slots:list()[1].name == "mods/off")
  assert(turret.ammo == 7 and #turret.seen == 2 and turret.seen[2] == world:get(3))
  turret.seen[2].weight = 0
  assert(world:load(path))
  assert(turret.seen[2].weight == 0.75)
  assert(os.remove(assert(slots:path("mods/off"))))
  assert(assert(slots:load("mods/off", (start(true)))).meta == "earlier")
end

for _, format in ipairs({ "binary", "json" }) do
  local run = action == "write" and write or read
  run(savepoint.slots(folder .. "/" .. format, { format = format }), folder .. "/weights." .. format)
end
