-- A physics World with all its parts, to and from plain data.

local arguments = require("savepoint.base.arguments")
local bodies = require("savepoint.love.bodies")
local failure = require("savepoint.base.failure")
local joints = require("savepoint.love.joints")
local meter = require("savepoint.love.meter")
local notes_of = require("savepoint.love.notes")
local parts = require("savepoint.love.parts")
local properties = require("savepoint.love.properties")

local SETTINGS = {
  { key = "gravity", rule = properties.POINT, get = "getGravity", set = "setGravity" },
  { key = "sleeping_allowed", rule = arguments.boolean, get = "isSleepingAllowed", set = "setSleepingAllowed" },
}

local CALLBACKS = { "begin_contact", "end_contact", "pre_solve", "post_solve", "filter" }
local CALLBACK = arguments.rule("a function", function(value)
  return value == nil or type(value) == "function"
end)

local physics_worlds = {}

---@param saved_bodies table[]
local function by_number(saved_bodies)
  local found = {}
  for _, body in ipairs(saved_bodies) do
    found[body.number] = body
  end
  return found
end

local function describe_numbers(world)
  local data = properties.read(world, SETTINGS, {})
  data.bodies = properties.map("bodies", parts.oldest_first(world:getBodies()), bodies.describe)
  data.joints = properties.map("joints", parts.oldest_first(world:getJoints()), joints.describe, {})
  properties.map("joints", data.joints, joints.check_strength, by_number(data.bodies))
  return data
end

---@param world any
---@return table
function physics_worlds.describe(world)
  if world:isLocked() then
    -- Bodies that a callback has destroyed are still there, and would come back.
    failure.raise("invalid", "a World cannot be saved from its own callbacks: save once World:update has returned")
  end
  local user_data, callbacks = {}, {}
  for number, part in pairs(parts.survey(world)) do
    user_data[number] = part:getUserData()
  end
  local functions = { world:getCallbacks() }
  functions[#CALLBACKS] = world:getContactFilter()
  for position, name in ipairs(CALLBACKS) do
    callbacks[name] = functions[position]
  end
  local data = meter.in_meters(describe_numbers, world)
  data.user_data, data.callbacks = user_data, callbacks
  return data
end

local function build_numbers(world, data)
  properties.check(SETTINGS, data)
  properties.write(world, SETTINGS, data)
  properties.map("bodies", properties.take(data, "bodies", properties.RECORDS), bodies.begin, world)
  local saved_bodies = by_number(data.bodies)
  properties.map("joints", properties.take(data, "joints", properties.RECORDS), joints.build, world, saved_bodies)
  properties.map("bodies", data.bodies, bodies.finish, world)
  properties.map("joints", data.joints, joints.check_strength, saved_bodies)
end

--- Builds all but what `attach` gives it.
---@param data any
---@return any world
function physics_worlds.build(data)
  local world = love.physics.newWorld()
  notes_of(world).parts = {}
  meter.in_meters(build_numbers, world, data)
  return world
end

--- Sets the user data and the callbacks. They come last, since they may lead back to the World or its parts.
---@param world any
---@param data table
function physics_worlds.attach(world, data)
  for number, value in next, properties.take(data, "user_data", arguments.table) do
    properties.within("user_data: ", nil, parts.find, world, number):setUserData(value)
  end
  local callbacks, functions = properties.take(data, "callbacks", arguments.table), {}
  for position, name in ipairs(CALLBACKS) do
    functions[position] = properties.within("callbacks: ", nil, properties.take, callbacks, name, CALLBACK)
  end
  world:setCallbacks(functions[1], functions[2], functions[3], functions[4])
  world:setContactFilter(functions[5])
end

return physics_worlds
