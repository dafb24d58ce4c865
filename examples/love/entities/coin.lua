local assets = require("assets")
local bind = require("savepoint").bind
local easing = require("lib.tweens").easing

local Coin = require("entities.entity"):extend("Coin")

function Coin:init(game, x, y)
  Coin.super.init(self, game, x, y, assets.images.coin)
  self:add_body(love.physics.newCircleShape(12), 1)
  self.body:setFixedRotation(true)
  self.body:setLinearVelocity(love.math.random(-80, 80), -350)
  self.quad = assets.coin_frames[1]
  game.tweens:to(self, 15, { alpha = 0.4 }, easing.linear, bind(self, "kill"))
end

function Coin:update(seconds)
  Coin.super.update(self, seconds)
  self.quad = assets.coin_frames[math.floor(self.game.time * 8) % #assets.coin_frames + 1]
end

function Coin:touch(other)
  if other == self.game.sailor and not self.is_dead then
    self:kill()
    self.game.coins = self.game.coins + 1
    assets.sounds.coin:play()
  end
end

return Coin
