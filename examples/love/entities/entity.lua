local Entity = require("lib.class"):extend("Entity")

function Entity:init(game, x, y, image)
  self.game, self.x, self.y, self.angle, self.image = game, x, y, 0, image
  self.scale, self.alpha, self.facing = 1, 1, 1
  table.insert(game.entities, self)
end

function Entity:add_body(shape, density)
  self.body = love.physics.newBody(self.game.physics, self.x, self.y, "dynamic")
  self.fixture = love.physics.newFixture(self.body, shape, density)
  self.fixture:setUserData(self)
end

function Entity:update()
  if self.body then
    self.x, self.y, self.angle = self.body:getTransform()
  end
end

function Entity:touch() end

--- A blast has reached it.
function Entity:hurt() end

--- It leaves the game at the end of the frame.
function Entity:kill()
  self.is_dead = true
end

function Entity:destroy()
  if self.body then
    self.body:destroy()
  end
end

--- Pictures are 128 pixels square, and are shown at half that.
function Entity:draw()
  local size = self.scale / 2
  love.graphics.setColor(1, 1, 1, self.alpha)
  if self.quad then
    love.graphics.draw(self.image, self.quad, self.x, self.y, self.angle, size * self.facing, size, 64, 64)
  else
    love.graphics.draw(self.image, self.x, self.y, self.angle, size * self.facing, size, 64, 64)
  end
end

return Entity
