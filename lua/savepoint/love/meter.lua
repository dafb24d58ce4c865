-- love.physics scales every length by its meter, and rounds on the way in and out. With the meter at 1 it gives and
-- takes Box2D's own numbers, so physics is saved in meters and comes back to the last bit.

local meter = {}

-- A circle whose radius is one meter.
local gauge

--- `getMeter` drops the fraction, which this keeps.
---@return number
function meter.get()
  if not gauge then
    local physics, world = love.physics, love.physics.newWorld()
    -- A new motor joint's greatest force is exactly 1 in Box2D's units.
    local joint = physics.newMotorJoint(physics.newBody(world), physics.newBody(world))
    gauge = physics.newCircleShape(joint:getMaxForce())
    world:destroy()
  end
  return gauge:getRadius()
end

--- Calls `work` with the meter at 1.
---@param work function
---@return any
function meter.in_meters(work, ...)
  local games_own = meter.get()
  love.physics.setMeter(1)
  local succeeded, result = pcall(work, ...)
  love.physics.setMeter(games_own)
  if not succeeded then
    error(result, 0)
  end
  return result
end

return meter
