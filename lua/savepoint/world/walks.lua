-- The two ways to walk a live world: to save it, and to see what is there whatever state it is in.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local limits = require("savepoint.base.limits")
local resources = require("savepoint.world.resources")
local roster = require("savepoint.world.roster")

local walks = {}

--- About how many entries a walk of the whole world will have.
---@param state savepoint.State
local function expected_count(state)
  return state.roster.walked and state.roster.walked.entry_count
end

--- Refuses what cannot be saved, and gives every object an ID.
---@param state savepoint.State
---@param bounds savepoint.Limits
---@return savepoint.Image
function walks.to_save(state, bounds)
  return core.capture(state, {
    roots = roster.roots(state),
    resources = resources.for_walk(state, state.unclaimed.resources),
    unclaimed = state.unclaimed.records,
    limits = bounds,
    generates = true,
    expected_count = expected_count(state),
  })
end

--- Checks nothing. It holds what cannot be saved by reference, and passes over a hook that raises.
---@param state savepoint.State
---@param request { roots: any[]?, resources: table[]?, generates: boolean? }
---@return savepoint.Image
function walks.leniently(state, request)
  return images.with_columns(core.capture(state, {
    roots = request.roots or roster.roots(state),
    resources = request.resources or {},
    generates = request.generates,
    limits = limits.NONE,
    lenient = true,
    expected_count = not request.roots and expected_count(state) or nil,
    known_children = roster.known_children(state),
  }))
end

--- Brings the world's look-ups up to date.
---@param state savepoint.State
---@return true
function walks.refresh(state)
  local image = walks.leniently(state, { generates = true })
  core.drop_records(image)
  roster.learn(state, image)
  return true
end

return walks
