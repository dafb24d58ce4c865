-- Draws the harbor.

local harbor = require("harbor")
local map = require("map")
local paint = require("paint")
local sprites = require("sprites")

local graphics = love.graphics

local SQUARE = 40
local BACK_TO_FRONT = { "Coin", "Crab", "Crate", "Door", "Switch", "Player" }

local scene = { WIDTH = map.WIDTH * SQUARE, HEIGHT = map.HEIGHT * SQUARE }

-- Where each thing is drawn, as it glides to its square. This is not worth saving.
local shown = setmetatable({}, { __mode = "k" })
local time = 0

function scene.update(seconds)
  time = time + seconds
  local share = math.min(1, seconds * 18)
  for _, thing in ipairs(harbor.world:roots()) do
    local at = shown[thing] or thing
    shown[thing] = { x = at.x + (thing.x - at.x) * share, y = at.y + (thing.y - at.y) * share }
  end
end

local function draw_at(x, y, sprite, ...)
  graphics.push()
  graphics.translate((x - 0.5) * SQUARE, (y - 0.5) * SQUARE)
  sprite(...)
  graphics.pop()
end

local function draw_things(kind, afloat)
  for _, thing in ipairs(harbor.all(kind)) do
    if (thing.afloat or false) == afloat then
      local at = shown[thing] or thing
      draw_at(at.x, at.y, sprites[kind], thing, time)
    end
  end
end

function scene.draw()
  paint.box(0x2a7fa3, 0, 0, scene.WIDTH, scene.HEIGHT)
  for y = 1, map.HEIGHT do
    for x = 1, map.WIDTH do
      draw_at(x, y, sprites[map.ground(x, y)], x, y, time)
    end
  end
  draw_things("Crate", true)
  for _, kind in ipairs(BACK_TO_FRONT) do
    draw_things(kind, false)
  end
end

--- The bytes of a PNG file.
function scene.screenshot(scale)
  local canvas = graphics.newCanvas(scene.WIDTH * scale, scene.HEIGHT * scale, { msaa = 4, dpiscale = 1 })
  graphics.push("all")
  graphics.setCanvas(canvas)
  graphics.scale(scale)
  scene.draw()
  graphics.pop()
  return canvas:newImageData():encode("png"):getString()
end

return scene
