-- All that this game does to be saved, apart from giving its timers binds in place of closures.

local savepoint = require("savepoint")
local savepoint_love = require("savepoint.love")

local world = savepoint.world({ dangling = "include" })
savepoint_love.register(world)
for name, class in pairs(require("lib.class").by_name) do
  world:kind(name, { class = class, all_fields = true })
end
world:constant_tree("assets", require("assets"))
world:constant_tree("easing", require("lib.tweens").easing)
world:resource("game", require("game"))

return { world = world, slots = savepoint_love.slots() }
