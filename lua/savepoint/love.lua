-- savepoint for LÖVE games: `require "savepoint.love"`.

local cleanup = require("savepoint.love.cleanup")
local failure = require("savepoint.base.failure")
local new_slots = require("savepoint.api.slots")
local plain_data = require("savepoint.love.plain_data")
local register_globals = require("savepoint.love.globals")
local register_physics = require("savepoint.love.physics")
local state = require("savepoint.world.state")
local values = require("savepoint.love.values")

---@class savepoint.love
local savepoint_love = {}

---@param call string
local function expect_love(call)
  if type(rawget(_G, "love")) ~= "table" then
    failure.usage_error("%s: savepoint.love works only in LÖVE", call)
  end
end

--- Makes LÖVE's state saveable: love.math's generator, RandomGenerator, Transform, Quad, and all of love.physics.
--- A module that the game has turned off is left out.
---@param world savepoint.World
function savepoint_love.register(world)
  expect_love("register")
  if not pcall(state.of, world, "register") then
    failure.usage_error("register: expected a world from savepoint.world(), got %s", tostring(world))
  end
  plain_data.guard(world)
  local built = cleanup.new()
  register_globals(world, built)
  if love.math then
    values.register_math(world)
  end
  if love.graphics then
    values.register_graphics(world)
  end
  if love.physics then
    register_physics(world, built)
  end
end

--- Slots in LÖVE's save folder, which this makes. In conf.lua that folder does not have its name yet.
---@param options savepoint.SlotsOptions?
---@return savepoint.Slots
function savepoint_love.slots(options)
  expect_love("slots")
  local filesystem = require("love.filesystem")
  -- love.filesystem sees the folder only if it was there at the start, or if LÖVE itself made it.
  -- If it cannot be made, each save says why.
  filesystem.createDirectory("")
  return new_slots(filesystem.getSaveDirectory(), options)
end

return savepoint_love
