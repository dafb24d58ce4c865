-- Bodies and their fixtures, to and from plain data. The meter must be at 1.

local arguments = require("savepoint.base.arguments")
local failure = require("savepoint.base.failure")
local notes_of = require("savepoint.love.notes")
local parts = require("savepoint.love.parts")
local properties = require("savepoint.love.properties")
local shapes = require("savepoint.love.shapes")

local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated

local BOOLEAN, FINITE, NUMBER, POINT = arguments.boolean, properties.FINITE, properties.NUMBER, properties.POINT
-- The center's x and y, the mass, and the inertia.
local MASS = properties.list(4, properties.range("a finite number", -3.5e38, 3.5e38))

local FIXTURE = {
  { key = "density", rule = FINITE, get = "getDensity" },
  { key = "friction", rule = NUMBER, get = "getFriction", set = "setFriction" },
  { key = "restitution", rule = FINITE, get = "getRestitution", set = "setRestitution", default = 0 },
  { key = "sensor", rule = BOOLEAN, get = "isSensor", set = "setSensor", default = false },
  { key = "filter", rule = properties.list(3, arguments.whole(-32768, 65535)), get = "getFilterData",
    set = "setFilterData" },
}

local SETTINGS = {
  { key = "type", rule = arguments.one_of("static", "dynamic", "kinematic"), get = "getType", set = "setType" },
  { key = "position", rule = POINT, get = "getPosition", set = "setPosition" },
  { key = "angle", rule = FINITE, get = "getAngle", set = "setAngle" },
  { key = "active", rule = BOOLEAN, get = "isActive", set = "setActive", default = true },
  { key = "bullet", rule = BOOLEAN, get = "isBullet", set = "setBullet", default = false },
  { key = "fixed_rotation", rule = BOOLEAN, get = "isFixedRotation", set = "setFixedRotation", default = false },
  { key = "sleeping_allowed", rule = BOOLEAN, get = "isSleepingAllowed", set = "setSleepingAllowed", default = true },
  { key = "gravity_scale", rule = FINITE, get = "getGravityScale", set = "setGravityScale", default = 1 },
  { key = "linear_damping", rule = NUMBER, get = "getLinearDamping", set = "setLinearDamping", default = 0 },
  { key = "angular_damping", rule = NUMBER, get = "getAngularDamping", set = "setAngularDamping", default = 0 },
}

-- These are set last, since a change of mass moves a body, and most setters wake it.
local MOTION = {
  { key = "velocity", rule = POINT, get = "getLinearVelocity", set = "setLinearVelocity" },
  { key = "spin", rule = FINITE, get = "getAngularVelocity", set = "setAngularVelocity", default = 0 },
  { key = "awake", rule = BOOLEAN, get = "isAwake", set = "setAwake", default = true },
}

local bodies = {}

local function describe_fixture(fixture)
  local shape = properties.within("shape: ", nil, shapes.describe, fixture:getShape(), fixture)
  return properties.read(fixture, FIXTURE, { number = notes_of(fixture).number, shape = shape })
end

---@param body any
---@return table
function bodies.describe(body)
  local data = properties.read(body, MOTION, properties.read(body, SETTINGS, { number = notes_of(body).number }))
  data.fixtures = properties.map("fixtures", parts.oldest_first(body:getFixtures()), describe_fixture)
  if data.type == "dynamic" then
    data.mass = { body:getMassData() }
    properties.take(data, "mass", MASS)
  end
  return data
end

--- Makes a bare body, for joints to be put on. It is dynamic for now, which every joint takes.
---@param data table
---@param world any
---@return any body
function bodies.begin(data, world)
  properties.check(SETTINGS, data)
  properties.check(MOTION, data)
  return parts.add(world, love.physics.newBody(world, 0, 0, "dynamic"), data)
end

local function build_fixture(data, body)
  properties.check(FIXTURE, data)
  local shape = properties.within("shape: ", nil, shapes.build, data.shape)
  -- Given a density now, Box2D would weigh the whole body again for each fixture.
  local fixture = love.physics.newFixture(body, shape, math.min(data.density, 0))
  if data.density > 0 then
    fixture:setDensity(data.density)
  end
  properties.write(fixture, FIXTURE, data)
  shapes.remember(fixture, data.shape)
  parts.add(body:getWorld(), fixture, data)
end

--- The mass that the fixtures give is exact, so `setMassData` is only for a body whose mass the game has set.
local function restore_mass(body, x, y, mass, inertia)
  local is_weighed = pcall(body.resetMassData, body)
  local own_x, own_y, own_mass, own_inertia = body:getMassData()
  if is_weighed and x == own_x and y == own_y and mass == own_mass and inertia == own_inertia then
    return
  elseif mass < 1e-30 or math.abs(x) + math.abs(y) > 1e12 then
    failure.raise("invalid", "mass: expected a mass above 0, and a center within 1e12 of the body")
  elseif not pcall(body.setMassData, body, x, y, mass, inertia) then
    -- A body that cannot turn reports the inertia of a point at its center, which the setter takes only as 0.
    if inertia < 0.999 * mass * (x * x + y * y) then
      failure.raise("invalid", "mass: the inertia is too small for that mass and center")
    end
    body:setMassData(x, y, mass, 0)
  end
end

--- Gives the body that `begin` made its place, fixtures and motion.
---@param data table
---@param world any
function bodies.finish(data, world)
  local body = notes_of(world).parts[data.number]
  properties.write(body, SETTINGS, data)
  properties.map("fixtures", properties.take(data, "fixtures", properties.RECORDS), build_fixture, body)
  if data.type == "dynamic" then
    restore_mass(body, unpack(properties.take(data, "mass", MASS)))
  end
  properties.write(body, MOTION, data)
end

return bodies
