-- `hp` is renamed `health`, which needs only `was`. Soldier is split in two, which needs a migration.

local migrations = require("migrations")
local savepoint = require("savepoint")

local HEALTH = { type = "integer", was = "hp" }

local Archer, Knight = {}, {}
Archer.__index, Knight.__index = Archer, Knight

function Archer:describe()
  return ("health %d, %d arrows"):format(self.health, self.arrows)
end

function Knight:describe()
  return ("health %d, %s"):format(self.health, self.weapon)
end

return function()
  local world = savepoint.world({ version = 2, migrations = { [2] = migrations.split_soldiers } })
  world:kind("Archer", { class = Archer, fields = { health = HEALTH, arrows = { type = "integer", default = 20 } } })
  world:kind("Knight", { class = Knight, fields = { health = HEALTH, weapon = "string" } })
  return world
end
