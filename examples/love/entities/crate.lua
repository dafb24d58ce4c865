local assets = require("assets")

local Crate = require("entities.entity"):extend("Crate")

function Crate:init(game, x, y)
  Crate.super.init(self, game, x, y, assets.images.crate)
  self:add_body(love.physics.newRectangleShape(44, 44), 1)
  self.fixture:setFriction(0.6)
end

return Crate
