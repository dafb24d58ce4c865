-- The types of love.math and love.graphics that hold state.

local arguments = require("savepoint.base.arguments")
local generators = require("savepoint.love.generators")
local properties = require("savepoint.love.properties")
local types = require("savepoint.love.types")

local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated

-- These only draw, so NaN can do no harm.
local ANY_NUMBER = arguments.rule("a number", function(value)
  return type(value) == "number"
end)

local TRANSFORM = { { key = "matrix", rule = properties.list(16, ANY_NUMBER), get = "getMatrix", set = "setMatrix" } }
local QUAD = {
  { key = "viewport", rule = properties.list(4, ANY_NUMBER), get = "getViewport" },
  { key = "texture_size", rule = properties.list(2, ANY_NUMBER), get = "getTextureDimensions" },
  { key = "layer", rule = arguments.whole(-0x7FFFFFFF, 0x7FFFFFFF), get = "getLayer", set = "setLayer", default = 1 },
}

local values = {}

---@param world savepoint.World
function values.register_math(world)
  types.register(world, "RandomGenerator", {
    blank = love.math.newRandomGenerator,
    encode = generators.describe,
    decode = function(data)
      return generators.restore(love.math.newRandomGenerator(), data)
    end,
  })
  types.register(world, "Transform", {
    blank = love.math.newTransform,
    encode = function(transform)
      return properties.read(transform, TRANSFORM, {})
    end,
    decode = function(data)
      local transform = love.math.newTransform()
      properties.check(TRANSFORM, data)
      properties.write(transform, TRANSFORM, data)
      return transform
    end,
  })
end

---@param world savepoint.World
function values.register_graphics(world)
  types.register(world, "Quad", {
    blank = function()
      return love.graphics.newQuad(0, 0, 1, 1, 1, 1)
    end,
    encode = function(quad)
      return properties.read(quad, QUAD, {})
    end,
    decode = function(data)
      properties.check(QUAD, data)
      local x, y, width, height = unpack(data.viewport)
      local quad = love.graphics.newQuad(x, y, width, height, unpack(data.texture_size))
      properties.write(quad, QUAD, data)
      return quad
    end,
  })
end

return values
