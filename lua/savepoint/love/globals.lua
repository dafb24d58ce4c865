-- The resource "love": what LÖVE keeps once for the whole game, which is love.math's generator and the meter.

local cleanup = require("savepoint.love.cleanup")
local generators = require("savepoint.love.generators")
local meter = require("savepoint.love.meter")
local plain_data = require("savepoint.love.plain_data")
local properties = require("savepoint.love.properties")

local METER = properties.range("a number from 1 to 1e12", 1, 1e12)

---@param world savepoint.World
---@param built savepoint.love.Cleanup
return function(world, built)
  local random

  local function apply(_, data)
    if love.physics and data.meter ~= nil then
      love.physics.setMeter(properties.take(data, "meter", METER))
    end
    if love.math and data.random ~= nil then
      properties.within("random: ", nil, generators.restore, generators.SHARED, data.random)
      random = data.random
    end
  end

  world:resource("love", {}, {
    get_save_data = function()
      local generator = love.math and generators.describe(generators.SHARED)
      return plain_data.mark(world, { random = generator, meter = love.physics and meter.get() })
    end,
    apply_save_data = apply,
    after_load = function()
      cleanup.run(built, world)
      if random then -- again, since other hooks may have drawn numbers
        generators.restore(generators.SHARED, random)
        random = nil
      end
    end,
  })
end
