local assets = require("assets")
local bind = require("savepoint").bind
local Grenade = require("entities.grenade")
local easing = require("lib.tweens").easing

local Sailor = require("entities.entity"):extend("Sailor")

function Sailor:init(game, x, y)
  Sailor.super.init(self, game, x, y, assets.images.sailor)
  self:add_body(love.physics.newRectangleShape(28, 52), 2)
  self.body:setFixedRotation(true)
  self.fixture:setFriction(0)
  self.is_armed = true
end

--- The direction is -1, 0 or 1.
function Sailor:walk(direction)
  local speed, fall = self.body:getLinearVelocity()
  self.body:setLinearVelocity(speed + (direction * 220 - speed) * 0.2, fall)
  self.facing = direction ~= 0 and direction or self.facing
end

function Sailor:jump()
  local is_standing = false
  self.game.physics:rayCast(self.x, self.y, self.x, self.y + 32, function()
    is_standing = true
    return 0
  end)
  if is_standing then
    self.body:setLinearVelocity(self.body:getLinearVelocity(), -520)
  end
end

function Sailor:throw()
  if self.is_armed then
    self.is_armed = false
    Grenade(self, self.facing * 420, -480)
    self.game.timers:after(0.6, bind(self, "rearm"))
  end
end

function Sailor:rearm()
  self.is_armed = true
end

function Sailor:hurt()
  self.game.coins, self.alpha = math.max(self.game.coins - 1, 0), 0.2
  self.game.tweens:to(self, 1, { alpha = 1 }, easing.linear)
end

return Sailor
