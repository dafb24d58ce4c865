-- Health turns from a number into a record. The earlier migration stays, for saves of version 1.

local migrations = require("migrations")
local savepoint = require("savepoint")

local HEALTH = { type = "record", fields = { now = "integer", most = "integer" } }

local Archer, Knight = {}, {}
Archer.__index, Knight.__index = Archer, Knight

function Archer:describe()
  return ("health %d of %d, %d arrows"):format(self.health.now, self.health.most, self.arrows)
end

function Knight:describe()
  return ("health %d of %d, %s"):format(self.health.now, self.health.most, self.weapon)
end

return function()
  local world = savepoint.world({
    version = 3,
    migrations = { [2] = migrations.split_soldiers, [3] = migrations.give_health_a_maximum },
  })
  world:kind("Archer", { class = Archer, fields = { health = HEALTH, arrows = { type = "integer", default = 20 } } })
  world:kind("Knight", { class = Knight, fields = { health = HEALTH, weapon = "string" } })
  return world
end
