local assert = require("luassert")
local savepoint = require("savepoint")
local savepoint_love = require("savepoint.love")

local physics = love.physics

local support = { FORMATS = { "binary", "json" } }

--- A world with one resource, `game`.
function support.new_world(game, options)
  local world = savepoint.world(options)
  savepoint_love.register(world)
  return world, world:resource("game", game or {})
end

--- What another world loads from a save of this table. That world must save the same again.
function support.copy(game, format)
  local bytes = assert(support.new_world(game):encode({ format = format }))
  local world, copy = support.new_world()
  assert(world:restore(bytes))
  local difference = savepoint.diff(savepoint.decode(bytes), assert(world:snapshot()))
  assert.is_true(difference.same, tostring(difference))
  collectgarbage()
  return copy
end

function support.ball(world, x, y)
  local body = physics.newBody(world, x, y, "dynamic")
  return body, physics.newFixture(body, physics.newCircleShape(10))
end

function support.step(world, count)
  for _ = 1, count do
    world:update(1 / 60)
  end
end

--- Calls each method with the arguments that follow its name, and returns the object.
function support.set(object, settings)
  for method, values in pairs(settings) do
    object[method](object, unpack(type(values) == "table" and values or { values }))
  end
  return object
end

--- A World with every sort of shape and joint, none of them as new. The joints are by type.
function support.machine()
  local world, set, joints, place = physics.newWorld(3, 250), support.set, {}, 0
  local ground = physics.newBody(world, 7, 11)
  ground:setAngle(0.3)
  physics.newFixture(ground, physics.newChainShape(false, 0, 9000, 50, 9010, 90, 9000))
  physics.newFixture(ground, physics.newEdgeShape(0, 9100, 50, 9110))
  local function new_body()
    place = place + 300
    local body = physics.newBody(world, place, 100, "dynamic")
    physics.newFixture(body, physics.newRectangleShape(30, 20))
    physics.newFixture(body, physics.newCircleShape(5, 0, 8), 2)
    return set(body, { setAngle = place / 1000, setAngularVelocity = 1 }), place + 4, 103
  end
  local function join(make, settings, ...)
    local body, x, y = new_body()
    return set(make(ground, body, x - 20, y - 30, x, y, ...), settings)
  end
  local spring = { setFrequency = 3, setDampingRatio = 0.4 }
  joints.distance = set(join(physics.newDistanceJoint, spring, true), { setLength = 50 })
  joints.friction = join(physics.newFrictionJoint, { setMaxForce = 20, setMaxTorque = 300 }, true)
  joints.rope = join(physics.newRopeJoint, { setMaxLength = 60 }, 40, true)
  joints.weld = join(physics.newWeldJoint, spring, true, 0.2)
  joints.revolute = join(physics.newRevoluteJoint, {
    setLimits = { -2, 3 }, setLimitsEnabled = true, setMotorEnabled = true, setMotorSpeed = 1, setMaxMotorTorque = 9000,
  }, true, 0.1)
  joints.prismatic = join(physics.newPrismaticJoint, {
    setLimits = { -90, math.huge }, setLimitsEnabled = false, setMotorEnabled = true, setMotorSpeed = 5,
    setMaxMotorForce = 30,
  }, 0.6, 0.8, true, 0.4)
  joints.wheel = join(physics.newWheelJoint, {
    setSpringFrequency = 1.5, setSpringDampingRatio = 0.3, setMotorEnabled = true, setMotorSpeed = 2,
    setMaxMotorTorque = math.huge,
  }, 0, 1, true)
  joints.motor = set(physics.newMotorJoint(ground, new_body(), 0.2, true), {
    setLinearOffset = { 2400, -600 }, setAngularOffset = 1, setMaxForce = 500, setMaxTorque = 700,
  })
  local held, x, y = new_body()
  joints.mouse = set(set(physics.newMouseJoint(held, x, y), spring), { setTarget = { x + 40, 50 }, setMaxForce = 800 })
  local left, left_x = new_body()
  local right, right_x = new_body()
  joints.pulley = physics.newPulleyJoint(left, right, left_x, -20, right_x, -90, left_x, 103, right_x, 103, 1.5, false)
  local cog, cog_x = new_body()
  local rack, rack_x = new_body()
  local axle = physics.newRevoluteJoint(ground, cog, cog_x, 103)
  local rail = set(physics.newPrismaticJoint(ground, rack, rack_x, 103, 0, 1), { setLimitsEnabled = false })
  joints.gear = set(physics.newGearJoint(axle, rail, 2, true), { setRatio = 2.5 })
  support.step(world, 30)
  return { world = world, joints = joints }
end

return support
