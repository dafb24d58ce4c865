-- The eleven joints of love.physics, to and from plain data. The meter must be at 1.
--
-- Box2D keeps a joint's anchors and axis relative to its bodies, but LÖVE takes and gives them relative to the World.
-- So a joint is built with its bodies at the origin, where the two are the same and nothing is rounded.

local arguments = require("savepoint.base.arguments")
local failure = require("savepoint.base.failure")
local notes_of = require("savepoint.love.notes")
local parts = require("savepoint.love.parts")
local properties = require("savepoint.love.properties")
local tables = require("savepoint.base.tables")

local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated

local BOOLEAN, FINITE, NUMBER, POINT = arguments.boolean, properties.FINITE, properties.NUMBER, properties.POINT
local TWO_POINTS = properties.list(4, FINITE)

--- A property whose methods are get and set followed by `name`.
local function setting(key, name, rule)
  return { key = key, rule = rule or FINITE, get = "get" .. name, set = "set" .. name }
end

local ONE_BODY = { key = "bodies", rule = properties.list(1, parts.NUMBER) }
local BODIES = { key = "bodies", rule = properties.list(2, parts.NUMBER) }
local COLLIDE = { key = "collide_connected", rule = BOOLEAN, get = "getCollideConnected" }
local ANCHORS = { key = "anchors", rule = TWO_POINTS }
local AXIS = { key = "axis", rule = POINT }
local ANGLE = { key = "reference_angle", rule = FINITE, get = "getReferenceAngle" }
local MOTOR = { key = "motor", rule = BOOLEAN, get = "isMotorEnabled", set = "setMotorEnabled" }
local LIMITED = { key = "limited", rule = BOOLEAN, get = "areLimitsEnabled", set = "setLimitsEnabled" }
local LIMITS = setting("limits", "Limits", properties.list(2, NUMBER))
local SPEED = setting("motor_speed", "MotorSpeed")
local MOTOR_TORQUE = setting("max_motor_torque", "MaxMotorTorque", NUMBER)
local FREQUENCY, DAMPING = setting("frequency", "Frequency"), setting("damping_ratio", "DampingRatio")
local FORCE, TORQUE = setting("max_force", "MaxForce", NUMBER), setting("max_torque", "MaxTorque", NUMBER)

--- A sort of joint lists its properties, the joined parts first.
---@class savepoint.love.JointSort
---@field [integer] savepoint.love.Property
---@field make fun(a: any, b: any, data: table, x1: number, y1: number, x2: number, y2: number): any

---@type table<string, savepoint.love.JointSort>
local SORTS = {
  distance = {
    BODIES, COLLIDE, ANCHORS, setting("length", "Length"), FREQUENCY, DAMPING,
    make = function(a, b, data, x1, y1, x2, y2)
      return love.physics.newDistanceJoint(a, b, x1, y1, x2, y2, data.collide_connected)
    end,
  },
  friction = {
    BODIES, COLLIDE, ANCHORS, FORCE, TORQUE,
    make = function(a, b, data, x1, y1, x2, y2)
      return love.physics.newFrictionJoint(a, b, x1, y1, x2, y2, data.collide_connected)
    end,
  },
  gear = {
    { key = "joints", rule = BODIES.rule }, COLLIDE, setting("ratio", "Ratio"),
    make = function(a, b, data)
      return love.physics.newGearJoint(a, b, data.ratio, data.collide_connected)
    end,
  },
  motor = {
    BODIES, COLLIDE, FORCE, TORQUE, setting("linear_offset", "LinearOffset", POINT),
    setting("angular_offset", "AngularOffset"), { key = "correction", rule = FINITE, get = "getCorrectionFactor" },
    make = function(a, b, data)
      return love.physics.newMotorJoint(a, b, data.correction, data.collide_connected)
    end,
  },
  mouse = {
    ONE_BODY, { key = "anchors", rule = POINT }, setting("target", "Target", POINT), FORCE, FREQUENCY,
    setting("damping_ratio", "DampingRatio", properties.NOT_NEGATIVE),
    make = function(body, _, _, x, y)
      return love.physics.newMouseJoint(body, x, y)
    end,
  },
  prismatic = {
    BODIES, COLLIDE, ANCHORS, AXIS, ANGLE, LIMITED, LIMITS, MOTOR, SPEED,
    setting("max_motor_force", "MaxMotorForce", NUMBER),
    make = function(a, b, data, x1, y1, x2, y2)
      local x, y = unpack(data.axis)
      return love.physics.newPrismaticJoint(a, b, x1, y1, x2, y2, x, y, data.collide_connected, data.reference_angle)
    end,
  },
  pulley = {
    BODIES, COLLIDE, ANCHORS, { key = "ground_anchors", rule = TWO_POINTS, get = "getGroundAnchors" },
    { key = "lengths", rule = properties.list(2, properties.NOT_NEGATIVE) },
    { key = "ratio", rule = properties.range("a number from 1e-7 to 1e12", 1e-7, 1e12), get = "getRatio" },
    -- The rope is as long as it is when the joint is made, so each body is first hung at its length.
    make = function(a, b, data, x1, y1, x2, y2)
      local ax, ay, bx, by = unpack(data.ground_anchors)
      local end_a, end_b = ay + data.lengths[1], by + data.lengths[2]
      a:setPosition(ax - x1, end_a - y1)
      b:setPosition(bx - x2, end_b - y2)
      return love.physics.newPulleyJoint(a, b, ax, ay, bx, by, ax, end_a, bx, end_b, data.ratio, data.collide_connected)
    end,
  },
  revolute = {
    BODIES, COLLIDE, ANCHORS, ANGLE, LIMITED, LIMITS, MOTOR, SPEED, MOTOR_TORQUE,
    make = function(a, b, data, x1, y1, x2, y2)
      return love.physics.newRevoluteJoint(a, b, x1, y1, x2, y2, data.collide_connected, data.reference_angle)
    end,
  },
  rope = {
    BODIES, COLLIDE, ANCHORS, setting("max_length", "MaxLength", NUMBER),
    make = function(a, b, data, x1, y1, x2, y2)
      return love.physics.newRopeJoint(a, b, x1, y1, x2, y2, 0, data.collide_connected)
    end,
  },
  weld = {
    BODIES, COLLIDE, ANCHORS, ANGLE, FREQUENCY, DAMPING,
    make = function(a, b, data, x1, y1, x2, y2)
      return love.physics.newWeldJoint(a, b, x1, y1, x2, y2, data.collide_connected, data.reference_angle)
    end,
  },
  wheel = {
    BODIES, COLLIDE, ANCHORS, AXIS, MOTOR, SPEED, MOTOR_TORQUE, setting("frequency", "SpringFrequency"),
    setting("damping_ratio", "SpringDampingRatio"),
    make = function(a, b, data, x1, y1, x2, y2)
      return love.physics.newWheelJoint(a, b, x1, y1, x2, y2, data.axis[1], data.axis[2], data.collide_connected)
    end,
  },
}

local joints = { TYPES = tables.sorted_keys(SORTS) }

local TYPE = arguments.one_of(unpack(joints.TYPES))
local FIXED_KEYS = { "anchors", "axis", "lengths" }

--- What never changes. It is measured only once, since each measurement is rounded differently.
local function measure(joint, type_name, a, b)
  local fixed, x1, y1, x2, y2 = {}, joint:getAnchors()
  if type_name == "mouse" then
    fixed.anchors = { a:getLocalPoint(x2, y2) }
  elseif type_name ~= "gear" and type_name ~= "motor" then
    fixed.anchors = tables.append({ a:getLocalPoint(x1, y1) }, { b:getLocalPoint(x2, y2) })
  end
  fixed.axis = joint.getAxis and { a:getLocalVector(joint:getAxis()) }
  fixed.lengths = type_name == "pulley" and { joint:getLengthA(), joint:getLengthB() } or nil
  return fixed
end

---@param from table
---@param to table
local function copy_fixed(from, to)
  for _, key in ipairs(FIXED_KEYS) do
    to[key] = type(from[key]) == "table" and tables.append({}, from[key]) or nil
  end
  return to
end

local function can_drive_a_gear(joint)
  return joint:typeOf("RevoluteJoint") or joint:typeOf("PrismaticJoint")
end

---@param joint any
---@param earlier table<any, true> the joints that were made before it, which it joins
---@return table
function joints.describe(joint, earlier)
  local notes, a, b = notes_of(joint), joint:getBodies()
  local data = { number = notes.number, type = joint:getType() }
  if data.type == "gear" then
    local is_whole, first, second = pcall(joint.getJoints, joint)
    if not (is_whole and earlier[first] and earlier[second]) then
      failure.raise("invalid", "a joint of this GearJoint has been destroyed: destroy the GearJoint first")
    end
    data.joints = { notes_of(first).number, notes_of(second).number }
  else
    data.bodies = { notes_of(a).number, b and notes_of(b).number }
  end
  local fixed = notes.fixed or measure(joint, data.type, a, b)
  properties.read(joint, SORTS[data.type], copy_fixed(fixed, data))
  earlier[joint], notes.fixed = true, fixed
  return data
end

--- A gear holds its joints as they stand when it is made, so their bodies are first put where they were saved.
local function find_geared(number, world, saved_bodies)
  local joint = parts.find(world, number, "Joint")
  if not can_drive_a_gear(joint) then
    failure.raise("invalid", "joints: a gear joins revolute and prismatic joints, not a %s", joint:type())
  end
  for _, body in ipairs({ joint:getBodies() }) do
    local saved = saved_bodies[notes_of(body).number]
    body:setTransform(saved.position[1], saved.position[2], saved.angle)
  end
  return joint
end

local function find_body(number, world)
  local body = parts.find(world, number, "Body")
  body:setTransform(0, 0, 0)
  return body
end

--- It moves the bodies about, which must have no fixtures yet.
---@param data table
---@param world any
---@param saved_bodies table<integer, table> their data, by number
function joints.build(data, world, saved_bodies)
  local sort = SORTS[properties.take(data, "type", TYPE)]
  properties.check(sort, data)
  local key = sort[1].key
  local a, b = unpack(properties.map(key, data[key], key == "joints" and find_geared or find_body, world, saved_bodies))
  if a == b then
    failure.raise("invalid", "%s: it cannot join a %s to itself", key, a:type())
  end
  local fixed = copy_fixed(data, {})
  local joint = sort.make(a, b, data, unpack(fixed.anchors or {}, 1, 4))
  properties.write(joint, sort, data)
  notes_of(joint).fixed = fixed
  parts.add(world, joint, data)
end

--- Box2D ends the process if a mouse joint's spring has no strength, as it has none on a body with no mass.
---@param data table
---@param saved_bodies table<integer, table> their data, by number, once that has been checked
function joints.check_strength(data, saved_bodies)
  local body = data.type == "mouse" and saved_bodies[data.bodies[1]]
  if body and body.type ~= "static" and body.active ~= false then
    local mass, speed = body.type == "dynamic" and body.mass[3] or 0, 2 * math.pi * data.frequency
    if mass * speed * (2 * data.damping_ratio + speed / 240) < 2e-7 then
      failure.raise("invalid", "a mouse joint needs a dynamic body, with more mass or a higher frequency than this")
    end
  end
end

local BLANK = {
  axis = { 1, 0 }, ground_anchors = { 0, 0, 0, 0 }, lengths = { 1, 1 }, ratio = 1, reference_angle = 0, correction = 0,
}

--- Any joint of this type, in a World that is about to be destroyed.
---@param type_name string
---@param world any
---@return any joint
function joints.sample(type_name, world)
  local function new_end()
    return type_name == "gear" and joints.sample("revolute", world) or love.physics.newBody(world, 0, 0, "dynamic")
  end
  return SORTS[type_name].make(new_end(), new_end(), BLANK, 0, 0, 0, 0)
end

return joints
