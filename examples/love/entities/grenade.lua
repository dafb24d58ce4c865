local assets = require("assets")
local bind = require("savepoint").bind
local Blast = require("entities.blast")

local Grenade = require("entities.entity"):extend("Grenade")

function Grenade:init(thrower, speed_x, speed_y)
  Grenade.super.init(self, thrower.game, thrower.x, thrower.y - 38, assets.images.grenade)
  self:add_body(love.physics.newCircleShape(9), 3)
  self.fixture:setRestitution(0.4)
  self.body:setLinearVelocity(speed_x, speed_y)
  self.body:setAngularVelocity(love.math.random(-10, 10))
  self.thrower, self.sound = thrower, assets.sounds.blast
  self.game.timers:after(1.8, bind(self, "explode"))
end

function Grenade:explode()
  self:kill()
  self.sound:play()
  Blast(self.game, self.x, self.y)
end

--- A dotted line leads back to the thrower, who may have died since.
function Grenade:draw()
  love.graphics.setColor(1, 1, 1, 0.45)
  for share = 0.1, 0.95, 0.1 do
    local x, y = self.x + (self.thrower.x - self.x) * share, self.y + (self.thrower.y - self.y) * share
    love.graphics.circle("fill", x, y - 160 * share * (1 - share), 2)
  end
  Grenade.super.draw(self)
end

return Grenade
