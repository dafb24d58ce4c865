-- The game as it shipped.

local savepoint = require("savepoint")

local Soldier = {}
Soldier.__index = Soldier

function Soldier:describe()
  return ("hp %d, %s"):format(self.hp, self.weapon)
end

return function()
  local world = savepoint.world({ version = 1 })
  world:kind("Soldier", { class = Soldier, fields = { hp = "integer", weapon = "string" } })
  return world, Soldier
end
