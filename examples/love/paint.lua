-- Filled shapes, in colours written as 0xRRGGBB.

local graphics = love.graphics

local paint = {}

function paint.color(rgb, alpha)
  graphics.setColor(math.floor(rgb / 0x10000) / 255, math.floor(rgb / 0x100) % 256 / 255, rgb % 256 / 255, alpha)
end

function paint.box(rgb, x, y, width, height, corner, alpha)
  paint.color(rgb, alpha)
  graphics.rectangle("fill", x, y, width, height, corner or 0)
end

function paint.oval(rgb, x, y, x_radius, y_radius, alpha)
  paint.color(rgb, alpha)
  graphics.ellipse("fill", x, y, x_radius, y_radius or x_radius, 24)
end

function paint.line(rgb, width, ...)
  paint.color(rgb)
  graphics.setLineWidth(width)
  graphics.line(...)
end

return paint
