package.cpath = love.filesystem.getSourceBaseDirectory() .. "/?.so;" .. package.cpath
local savepoint = require("savepoint")
local savepoint_love = require("savepoint.love")

function love.load()
  local world, slots = savepoint.world(), savepoint_love.slots()
  savepoint_love.register(world)
  local game = world:resource("game", { physics = love.physics.newWorld() })
  love.physics.newBody(game.physics):setUserData({ gold = 12 })
  assert(slots:save("quick", world))
  assert(slots:load("quick", world))
  print("gold: " .. game.physics:getBodies()[1]:getUserData().gold)
  love.event.quit()
end
