-- A load, step by step. A restore, a check, an import and a rollback differ only in the plan that they make, and in
-- which steps they take. These raise failures; the world's methods return them.

local apply = require("savepoint.load.apply")
local commit = require("savepoint.load.commit")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local hooks = require("savepoint.load.hooks")
local import = require("savepoint.load.import")
local match = require("savepoint.load.match")
local open = require("savepoint.load.open")
local plan = require("savepoint.load.plan")
local rollback = require("savepoint.load.rollback")
local saved_stashes = require("savepoint.load.saved_stashes")
local scopes = require("savepoint.base.scopes")
local spawn = require("savepoint.load.spawn")
local state_of_world = require("savepoint.world.state")

--- One load. Each step says what it adds to this.
---@class savepoint.Load
---@field scope savepoint.Call
---@field state savepoint.State
---@field source any What the first step opens.
---@field options savepoint.Options
---@field imports? boolean
---@field has_switched boolean
---@field outcome_is_known boolean It has switched, or is being rolled back. A pause must not raise now.

---@class savepoint.Options
---@field batch? integer With `pause`, as for a scope. No game can give these.
---@field pause? fun()
---@field watch? fun(load: savepoint.Load, step: function) Is told of each step before it is taken.

-- These change nothing.
local PLANNING = {
  open, match.against_world, match.stashed, match.check, saved_stashes, plan.absent_objects, plan.shelf, plan.parts,
}
local PLANNING_AN_IMPORT = {
  open, import.match, match.stashed, match.check, saved_stashes, import.renumber, plan.shelf, plan.parts,
}
-- A failure in one of these is rolled back.
local APPLYING = { spawn.all, apply.reset, apply.data, apply.binds, commit.prepare, commit.switch }
-- The world has loaded, whatever happens in these.
local FINISHING = { commit.catch_up, commit.unload, commit.wake }

local FAILURE = core.metatables.failure

local loading = { PLANNING = PLANNING }

---@param load savepoint.Load
---@param steps fun(load: savepoint.Load)[]
local function take(load, steps)
  local watch, pauses = load.options.watch, load.scope.pause
  for position = 1, #steps do
    if watch then
      watch(load, steps[position])
    end
    -- After the switch, a load pauses only once a hook has shown the game that it is too late to cancel.
    if pauses and not load.has_switched then
      scopes.rest(load.scope)
    end
    steps[position](load)
  end
end

---@param load savepoint.Load
---@param caught any
local function undo(load, caught)
  load.outcome_is_known = true
  local finished, problem = pcall(rollback, load)
  if not finished or load.problems[1] then
    local unrestored = finished and hooks.summarise(load.problems) or tostring(problem)
    failure.raise("rollback", "%s\nand the world could not be put back: %s", tostring(caught), unrestored)
  end
end

--- Carries out the plan, or leaves the world as it was.
---@param load savepoint.Load
local function carry_out(load)
  -- Made now, so that running out of memory later is still reported as what it is.
  local late = setmetatable({ code = "after_load", message = "the world loaded, but memory ran out" }, FAILURE)
  local lost = setmetatable({ code = "rollback", message = "memory ran out in a rollback" }, FAILURE)
  local applied, caught = pcall(take, load, APPLYING)
  if not applied then
    local undone, worse = pcall(undo, load, caught)
    state_of_world.relax(load.state, load.scope, "open")
    error(undone and caught or type(worse) == "string" and lost or worse, 0)
  end
  if not pcall(take, load, FINISHING) then
    error(late)
  elseif load.problems[1] then
    pcall(function()
      late.message = "the world loaded, but " .. hooks.summarise(load.problems)
    end)
    error(late)
  end
end

--- Takes the planning steps, and then carries out their plan, unless the call is a check. It must run exclusively.
---@param call savepoint.Call
---@param state savepoint.State
---@param options savepoint.Options
---@param source any what the first step opens
---@param planning fun(load: savepoint.Load)[]
---@return savepoint.LoadReport
function loading.run(call, state, options, source, planning)
  local load = {
    scope = call, state = state, source = source, options = options, imports = call.name == "import",
    -- What the steps add to.
    leaving = {}, staying = {}, new_ids = {}, given_ids = {}, made = {}, stamped = {}, shown = {}, problems = {},
    has_switched = false, outcome_is_known = false,
    parts = {}, revived = {}, on_switch = call.name == "load" and state_of_world.forget_marks or nil,
  }
  call.batch, call.pause = options.batch, options.pause
  take(load, planning)
  if call.name ~= "check" then
    carry_out(load)
  end
  return load.report
end

---@param state savepoint.State
---@param options savepoint.Options
---@param source string|savepoint.Snapshot
---@return savepoint.LoadReport
function loading.restore(state, options, source)
  return (state_of_world.exclusively(state, "load", loading.run, options, source, PLANNING))
end

---@param state savepoint.State
---@param options savepoint.Options
---@param path string
---@return savepoint.LoadReport
function loading.from_file(state, options, path)
  return loading.restore(state, options, core.read_file(path, options.limits.bytes))
end

---@param state savepoint.State
---@param options savepoint.Options
---@param source string|savepoint.Snapshot
---@return savepoint.LoadReport
function loading.check(state, options, source)
  return (state_of_world.exclusively(state, "check", loading.run, options, source, PLANNING))
end

---@param state savepoint.State
---@param options savepoint.Options
---@param source string|savepoint.Snapshot
---@return savepoint.LoadReport
function loading.import(state, options, source)
  -- A prefab belongs to no level, and is never the whole roster.
  local relaxed = {
    unknown = options.unknown, unknown_types = options.unknown_types, dangling = options.dangling,
    limits = options.limits,
  }
  return (state_of_world.exclusively(state, "import", loading.run, relaxed, source, PLANNING_AN_IMPORT))
end

return loading
