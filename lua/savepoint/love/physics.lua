-- The types of love.physics.

local arguments = require("savepoint.base.arguments")
local failure = require("savepoint.base.failure")
local joints = require("savepoint.love.joints")
local meter = require("savepoint.love.meter")
local notes_of = require("savepoint.love.notes")
local parts = require("savepoint.love.parts")
local physics_worlds = require("savepoint.love.physics_worlds")
local properties = require("savepoint.love.properties")
local shapes = require("savepoint.love.shapes")
local types = require("savepoint.love.types")

local LIVE_WORLD = arguments.rule("a World that is not destroyed", function(value)
  return types.is_usable(value, "World") and not value:isDestroyed()
end)
local LIVE_FIXTURE = arguments.rule("a Fixture that is not destroyed", function(value)
  return types.is_usable(value, "Fixture") and not value:isDestroyed()
end)

local SAMPLE_SHAPES = {
  CircleShape = { type = "circle", center = { 0, 0 }, radius = 1 },
  PolygonShape = { type = "polygon", points = { 1, 0, 0, 1, 0, 0 } },
  EdgeShape = { type = "edge", points = { 0, 0, 1, 0 }, previous = {}, next = {} },
  ChainShape = { type = "chain", points = { 0, 0, 1, 0 }, previous = {}, next = {} },
}

--- A maker of destroyed values.
---@param make fun(world: any): any
local function destroyed(make)
  return function()
    local world = love.physics.newWorld()
    local value = meter.in_meters(make, world)
    world:destroy()
    return value
  end
end

--- A load builds a new World, in which a value that is saved by name would have no part.
---@param world savepoint.World
---@param value any
local function refuse_named(world, value)
  if types.is_named(world, value) then
    local pattern = "a %s of this physics is a constant or a resource, but a load must build it anew: "
      .. "keep it in a field of a resource, and out of constant_tree"
    failure.raise("invalid", pattern, value:type())
  end
end

---@param world savepoint.World
---@param cleanup savepoint.love.Cleanup
local function register_world(world, cleanup)
  types.register(world, "World", {
    blank = destroyed(function(physics)
      return physics
    end),
    encode = function(physics)
      cleanup.reached[physics] = true
      local data = physics_worlds.describe(physics)
      for _, part in pairs(notes_of(physics).parts) do
        refuse_named(world, part)
      end
      return data
    end,
    decode = function(data)
      local physics = physics_worlds.build(data)
      cleanup.recent[physics] = true
      return physics
    end,
    finish = physics_worlds.attach,
  })
end

---@param world savepoint.World
---@param name string
---@param make fun(physics: any): any
local function register_part(world, name, make)
  types.register(world, name, {
    blank = destroyed(make),
    encode = function(part)
      local physics, notes = parts.world_of(part), notes_of(part)
      refuse_named(world, physics)
      if not notes.number then
        parts.survey(physics)
      end
      return { world = physics, number = notes.number }
    end,
    decode = function(data)
      return parts.find(properties.take(data, "world", LIVE_WORLD), properties.take(data, "number", parts.NUMBER))
    end,
  })
end

--- `Fixture:getShape` gives a view of the fixture's own shape, which does not know its fixture. This finds out for all
--- shapes at once, from LÖVE's table of the values that Lua holds.
local function find_fixtures_of_shapes()
  local held = {}
  for _, value in pairs(debug.getregistry()._loveobjects or {}) do
    held[#held + 1] = value
  end
  for _, value in ipairs(held) do
    if types.is_usable(value, "Shape") then
      notes_of(value).fixture = notes_of(value).fixture or false
    elseif LIVE_WORLD.accepts(value) then
      for _, part in pairs(parts.survey(value)) do
        if part:typeOf("Fixture") then
          notes_of(part:getShape()).fixture = part
        end
      end
    end
  end
end

---@param world savepoint.World
---@param name string
---@param sample table
local function register_shape(world, name, sample)
  types.register(world, name, {
    blank = function()
      return meter.in_meters(shapes.build, sample)
    end,
    encode = function(shape)
      local notes = notes_of(shape)
      if notes.fixture == nil then
        find_fixtures_of_shapes()
      end
      if notes.fixture then -- once that is destroyed, its shape is freed memory
        return LIVE_FIXTURE.accepts(notes.fixture) and { fixture = notes.fixture } or { released = true }
      end
      return meter.in_meters(shapes.describe, shape, shape)
    end,
    decode = function(data)
      local fixture = data.fixture ~= nil and properties.take(data, "fixture", LIVE_FIXTURE)
      local shape = fixture and fixture:getShape() or meter.in_meters(shapes.build, data)
      notes_of(shape).fixture = fixture
      shapes.remember(shape, fixture and {} or data)
      return shape
    end,
  })
end

---@param world savepoint.World
---@param cleanup savepoint.love.Cleanup
return function(world, cleanup)
  register_world(world, cleanup)
  register_part(world, "Body", love.physics.newBody)
  register_part(world, "Fixture", function(physics)
    return love.physics.newFixture(love.physics.newBody(physics), love.physics.newCircleShape(1))
  end)
  for _, type_name in ipairs(joints.TYPES) do
    register_part(world, type_name:gsub("^%l", string.upper) .. "Joint", function(physics)
      return joints.sample(type_name, physics)
    end)
  end
  for name, sample in pairs(SAMPLE_SHAPES) do
    register_shape(world, name, sample)
  end
end
