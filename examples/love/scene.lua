-- Draws the harbor.

local assets = require("assets")
local game = require("game")

local graphics = love.graphics

local scene = {}

function scene.draw()
  graphics.setColor(1, 1, 1)
  graphics.draw(assets.images.harbor)
  graphics.push()
  graphics.translate(math.sin(game.time * 70) * game.shake, 0)
  for _, entity in ipairs(game.entities) do
    entity:draw()
  end
  graphics.pop()
end

function scene.to_canvas(scale)
  local canvas = graphics.newCanvas(game.WIDTH * scale, game.HEIGHT * scale, { msaa = 4, dpiscale = 1 })
  graphics.push("all")
  graphics.setCanvas(canvas)
  graphics.scale(scale)
  scene.draw()
  graphics.pop()
  return canvas
end

--- The bytes of a PNG file.
function scene.screenshot(scale)
  return scene.to_canvas(scale):newImageData():encode("png"):getString()
end

return scene
