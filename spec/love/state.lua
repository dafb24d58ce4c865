-- All that a value leads to, as one line. It reads tables and LÖVE's getters, and not the library that is being tested.

local GETTERS = {
  World = "getGravity isSleepingAllowed getCallbacks getContactFilter getBodies getJoints",
  Body = "getWorld getType getPosition getAngle getLinearVelocity getAngularVelocity getMassData getLinearDamping "
    .. "getAngularDamping getGravityScale isActive isAwake isBullet isFixedRotation isSleepingAllowed getFixtures "
    .. "getJoints getUserData",
  Fixture = "getBody getShape getDensity getFriction getRestitution isSensor getFilterData getUserData",
  Shape = "getType getRadius getChildCount getPoints getNextVertex getPreviousVertex",
  CircleShape = "getPoint",
  -- Anchors and axes are left out: they are compared within a tolerance.
  Joint = "getType getBodies getCollideConnected getUserData getLength getFrequency getDampingRatio getMaxForce "
    .. "getMaxTorque getRatio getJoints getLinearOffset getAngularOffset getCorrectionFactor getTarget isMotorEnabled "
    .. "getMotorSpeed getMaxMotorForce getMaxMotorTorque areLimitsEnabled getLimits getReferenceAngle "
    .. "getGroundAnchors getMaxLength getSpringFrequency getSpringDampingRatio",
  RandomGenerator = "getSeed getState",
  Transform = "getMatrix",
  Quad = "getViewport getTextureDimensions getLayer",
  Image = "getDimensions",
  Source = "getDuration",
}

local function fields_of(value)
  if type(value) == "table" then
    return value
  elseif value.isDestroyed and value:isDestroyed() then
    return { destroyed = true }
  end
  local fields = {}
  for type_name, getters in pairs(GETTERS) do
    for getter in (value:typeOf(type_name) and getters or ""):gmatch("%S+") do
      fields[getter] = value[getter] and { value[getter](value) }
    end
  end
  return fields
end

return function(root)
  local parts, numbers, count = {}, {}, 0
  local function add(value)
    if type(value) == "number" then
      parts[#parts + 1] = ("%.17g"):format(value)
    elseif type(value) ~= "table" and type(value) ~= "userdata" then
      parts[#parts + 1] = type(value) == "function" and "function" or tostring(value)
    elseif numbers[value] then
      parts[#parts + 1] = "#" .. numbers[value]
    else
      count = count + 1
      numbers[value] = count
      local fields, keys = fields_of(value), {}
      for key in pairs(fields) do
        keys[#keys + 1] = key ~= "save_id" and key or nil
      end
      table.sort(keys, function(a, b)
        return tostring(a) < tostring(b)
      end)
      parts[#parts + 1] = (type(value) == "userdata" and value:type() or value.name or "") .. "{"
      for _, key in ipairs(keys) do
        parts[#parts + 1] = key .. "="
        add(fields[key])
      end
      parts[#parts + 1] = "}"
    end
  end
  add(root)
  return table.concat(parts, " ")
end
