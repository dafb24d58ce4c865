-- The state of a game in play, and its rules.

local bind = require("savepoint").bind
local Crab = require("entities.crab")
local Crane = require("entities.crane")
local Crate = require("entities.crate")
local Sailor = require("entities.sailor")
local Timers = require("lib.timers")
local Tweens = require("lib.tweens")

local physics = love.physics

local Game = { WIDTH = 800, HEIGHT = 520, GROUND = 420, MOST_CRABS = 4 }
Game.__index = Game

function Game:start()
  physics.setMeter(40)
  self.physics = physics.newWorld(0, 900)
  self.physics:setCallbacks(bind(self, "begin_contact"))
  self.random = love.math.newRandomGenerator(love.math.random(2 ^ 30))
  self.timers, self.tweens, self.entities = Timers(), Tweens(), {}
  self.time, self.coins, self.shake = 0, 0, 0

  local walls = physics.newChainShape(false, 0, -2000, 0, self.GROUND, self.WIDTH, self.GROUND, self.WIDTH, -2000)
  physics.newFixture(physics.newBody(self.physics), walls):setFriction(0.8)
  self.sailor = Sailor(self, 120, self.GROUND - 30)
  for _, at in ipairs({ { 330, 1 }, { 376, 1 }, { 422, 1 }, { 353, 2 }, { 399, 2 }, { 376, 3 } }) do
    Crate(self, at[1], self.GROUND + 22 - 44 * at[2])
  end
  Crane(self, 590, 110)
  self.timers:after(0.5, bind(self, "send_crab"))
  self.timers:every(2.5, bind(self, "send_crab"))
end

function Game:count(class)
  local count = 0
  for _, entity in ipairs(self.entities) do
    count = count + (getmetatable(entity) == class and 1 or 0)
  end
  return count
end

function Game:send_crab()
  if self:count(Crab) < self.MOST_CRABS then
    Crab(self, self.random:random(470, 770), -20)
  end
end

function Game:begin_contact(first, second)
  local a, b = first:getUserData(), second:getUserData()
  if a and b then
    a:touch(b)
    b:touch(a)
  end
end

function Game:update(seconds)
  self.time = self.time + seconds
  self.physics:update(seconds)
  self.timers:update(seconds)
  self.tweens:update(seconds)
  for position = #self.entities, 1, -1 do
    local entity = self.entities[position]
    entity:update(seconds)
    if entity.is_dead then
      table.remove(self.entities, position):destroy()
    end
  end
end

return setmetatable({}, Game)
