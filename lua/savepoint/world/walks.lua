-- The two ways to walk a live world: to save it, and to see what is there whatever state it is in.

local core = require("savepoint.core")
local entities = require("savepoint.world.entities")
local identity = require("savepoint.world.identity")
local limits = require("savepoint.base.limits")
local resources = require("savepoint.world.resources")
local roots = require("savepoint.world.roots")
local scopes = require("savepoint.base.scopes")

---@class savepoint.WalkRequest
---@field roots? any[] Where to start, if not at the world's roots.
---@field is_whole? boolean The walk is of the whole world, though it has `roots`.
---@field resources? savepoint.Resource[] Default: none, but the world's where objects may be included through them.
---@field includes? boolean It takes every linked object that can be spawned. Default: whether the world does.
---@field alone? boolean It includes nothing at all.
---@field complaints? savepoint.Complaint[] It adds to these what it would have refused, and goes on.
---@field shallow? boolean It finds the roots' children, and does not look into those.
---@field generates? boolean It gives IDs to the objects that have none.
---@field limits? savepoint.Limits Without these the walk is lenient: it refuses nothing, holds by reference what
--- cannot be saved, and passes over a hook that raises.

--- What a walk adds to its view.
---@class savepoint.View
---@field fixed savepoint.Id[] Those of its fixed objects.
---@field left_out any[] The roots that are not persistent, unless it was lenient.
---@field broken table<integer, string> If it was lenient: why an entry's record is empty.
---@field duplicates integer[] If it was lenient: the objects whose own IDs an earlier one has.
---@field held? any[] If it was lenient: what it could not save.

-- An image never changes, so one serves every world that is empty, as when a game starts and loads.
local NOTHING = core.assemble({}, {}, {}, {}, nil, limits.NONE).image

local walks = {}

---@param state savepoint.State
---@return savepoint.View
function walks.nothing(state)
  local kinds = { [0] = state.identity.no_kind }
  return { image = NOTHING, kinds = kinds, own_kinds = {}, objects = {}, fates = {}, fixed = {}, broken = {} }
end

---@param scope savepoint.Scope
---@param state savepoint.State
---@param request savepoint.WalkRequest
---@param who savepoint.Identity? if not the world's present one
---@return savepoint.View
function walks.walk(scope, state, request, who)
  who = who or state.identity
  local is_whole = request.is_whole or not request.roots
  local view = scopes.finish(scope, core.capture, who, {
    roots = request.roots or roots.list(state.roots),
    entities = not request.roots and entities.candidates(state),
    includes = request.includes or request.includes == nil and who.includes and not request.alone,
    included = not request.alone and who.included,
    held = not request.alone and who.held,
    is_whole = is_whole,
    resources = request.resources or is_whole and (who.includes or who.included) and resources.in_order(state) or nil,
    generates = request.generates,
    shallow = request.shallow,
    complaints = request.complaints,
    limits = request.limits or limits.NONE,
    lenient = not request.limits,
    registry = state.registry,
  })
  view.fates = {}
  return view
end

--- Refuses what cannot be saved, and gives every object an ID.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param options savepoint.Options
---@param complaints savepoint.Complaint[]?
---@return savepoint.View
function walks.to_save(scope, state, options, complaints)
  local includes = options.dangling == "include"
  state.identity.includes = state.identity.includes or includes
  return walks.walk(scope, state, {
    resources = resources.in_order(state), includes = includes, generates = true, limits = options.limits,
    complaints = complaints,
  })
end

--- The whole world, whatever state it is in.
---@param scope savepoint.Scope
---@param state savepoint.State
---@return savepoint.View
function walks.remember(scope, state)
  if state.roots.count == 0 and not (next(state.resources) or state.defaults.entities or state.identity.held) then
    return walks.nothing(state)
  end
  return walks.walk(scope, state, { resources = resources.in_order(state) })
end

--- Brings the world's look-ups up to date.
---@param scope savepoint.Scope
---@param state savepoint.State
---@return true
function walks.refresh(scope, state)
  identity.learn(state.identity, walks.walk(scope, state, { generates = true }))
  return true
end

return walks
