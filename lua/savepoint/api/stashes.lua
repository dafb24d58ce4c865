-- A world's methods for the levels and chunks that are not in play.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local loading = require("savepoint.load.loading")
local refs = require("savepoint.value.refs")
local shelves = require("savepoint.world.shelves")
local stash = require("savepoint.load.stash")
local state = require("savepoint.world.state")
local unstash = require("savepoint.load.unstash")
local world_options = require("savepoint.world.options")

---@class savepoint.StashOptions
---@field with? any A value to go with the objects, such as their timers. `unstash` gives it back.
---@field dangling? "error"|"drop"|"include" As for a save.
---@field strict? boolean The same.
---@field limits? savepoint.Limits

---@class savepoint.UnstashOptions
---@field unknown? "skip"|"error"|"keep" As for a load.
---@field unknown_types? string The same.
---@field limits? savepoint.Limits

---@class savepoint.StashReport
---@field objects? integer How many were stashed.
---@field removed savepoint.Id[] Those, and what they owned that is not persistent.
---@field dropped_links string[]

local SAVE, LOAD = world_options.SNAPSHOT_RULES, world_options.LOAD_RULES
local STASH_RULES = { with = arguments.anything, dangling = SAVE.dangling, strict = SAVE.strict, limits = SAVE.limits }
local UNSTASH_RULES = { unknown = LOAD.unknown, unknown_types = LOAD.unknown_types, limits = LOAD.limits }

---@class savepoint.World
local World = {}

---@param own savepoint.State
---@param call string
---@param options savepoint.Options
---@param request savepoint.StashRequest
---@param planning function[]
local function run(own, call, options, request, planning)
  if not (request.objects or shelves.has(own.shelf, request.name)) then
    failure.raise("not_found", "the world has no stash of that name")
  end
  return (state.exclusively(own, call, loading.run, options, request, planning))
end

---@param own savepoint.State
---@param call string
---@param options table
---@param request savepoint.StashRequest
---@param planning function[]
local function attempt(own, call, options, request, planning)
  arguments.check(call, "the name", request.name, arguments.name)
  return failure.catch("stash " .. core.quote(request.name), run, own, call, options, request, planning)
end

--- Saves these objects and what they own into the world, under a name, and unloads them. They are in every later save.
---@param name string
---@param objects any[] or their IDs
---@param options savepoint.StashOptions?
---@return savepoint.StashReport? report
---@return string? message
---@return savepoint.Code? code
function World:stash(name, objects, options)
  local own = state.of_idle(self, "stash")
  arguments.check("stash", "the objects", objects, SAVE.roots)
  local resolved = world_options.of_call(own, "stash", options, STASH_RULES)
  local request = { name = name, objects = objects, with = (options or {}).with }
  return attempt(own, "stash", resolved, request, stash.PLANNING)
end

--- Loads a stash back, and forgets it. If that fails, the stash stays.
---@param name string
---@param options savepoint.UnstashOptions?
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function World:unstash(name, options)
  local own = state.of_idle(self, "unstash")
  local given = world_options.of_call(own, "unstash", options, UNSTASH_RULES)
  local resolved = {
    unknown = given.unknown, unknown_types = given.unknown_types, limits = given.limits, dangling = "drop",
  }
  return attempt(own, "unstash", resolved, { name = name }, unstash)
end

--- Forgets a stash. Mentions of its objects are dropped.
---@param name string
---@return savepoint.StashReport? report
---@return string? message
---@return savepoint.Code? code
function World:drop_stash(name)
  local own = state.of_idle(self, "drop_stash")
  return attempt(own, "drop_stash", own.defaults, { name = name }, stash.PLANNING_A_DROP)
end

--- The names of the stashes, sorted.
---@return string[]
function World:stashes()
  return shelves.names(state.of(self, "stashes").shelf)
end

--- The name of the stash that holds an object.
---@param id_or_ref savepoint.Id|savepoint.Ref|any
---@return string?
function World:stash_of(id_or_ref)
  return shelves.stash_of(state.of(self, "stash_of").shelf, refs.ref_id(id_or_ref) or id_or_ref)
end

return World
