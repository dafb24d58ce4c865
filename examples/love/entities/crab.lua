local assets = require("assets")
local bind = require("savepoint").bind
local Coin = require("entities.coin")
local Grenade = require("entities.grenade")

local Crab = require("entities.entity"):extend("Crab")

function Crab:init(game, x, y)
  Crab.super.init(self, game, x, y, assets.images.crab)
  self:add_body(love.physics.newRectangleShape(0, 4, 38, 26), 1)
  self.body:setFixedRotation(true)
  self.timer = game.timers:every(0.9, bind(self, "decide"))
end

function Crab:decide()
  local random = self.game.random
  if random:random() < 0.3 then
    Grenade(self, (self.game.sailor.x - self.x) * 0.6, -random:random(350, 600))
  else
    self.body:setLinearVelocity(random:random(-160, 120), -random:random(100, 300))
  end
end

function Crab:hurt()
  self:kill()
end

function Crab:destroy()
  Crab.super.destroy(self)
  self.game.timers:cancel(self.timer)
  Coin(self.game, self.x, self.y)
end

return Crab
