local assets = require("assets")
local Crate = require("entities.crate")

local Crane = require("entities.entity"):extend("Crane")

--- It is only the hook, with a crate on its rope. The tower is scenery.
function Crane:init(game, x, y)
  Crane.super.init(self, game, x, y, assets.images.hook)
  local hook, crate = love.physics.newBody(game.physics, x, y), Crate(game, x + 90, y + 150)
  self.rope = love.physics.newRopeJoint(hook, crate.body, x, y, crate.x, crate.y - 22, 160)
end

function Crane:draw()
  love.graphics.setColor(0.25, 0.2, 0.15)
  love.graphics.setLineWidth(3)
  love.graphics.line(self.rope:getAnchors())
  Crane.super.draw(self)
end

return Crane
