-- The steps of a load, in order. These raise failures; the world's methods return them.

local applying = require("savepoint.load.applying")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local images = require("savepoint.image.images")
local lifecycle = require("savepoint.load.lifecycle")
local matching = require("savepoint.load.matching")
local mending = require("savepoint.load.mending")
local plans = require("savepoint.load.plans")
local rollback = require("savepoint.load.rollback")
local roster = require("savepoint.world.roster")
local settling = require("savepoint.load.settling")
local state_of_world = require("savepoint.world.state")
local unclaimed = require("savepoint.world.unclaimed")
local walks = require("savepoint.world.walks")

---@class savepoint.Plan
---@field mends? savepoint.Mends For what the load keeps.

local FAILURE = core.metatables.failure

local loading = {}

--- Steps 1 to 3.
---@param state savepoint.State
---@param source string|savepoint.Snapshot
---@param options savepoint.Options
---@return savepoint.Plan
local function make_plan(state, source, options)
  local plan = plans.start(state, source, options)
  matching.against_world(state, plan)
  plans.finish(state, plan)
  applying.check_hooks(plan)
  mending.prepare(state, plan)
  return plan
end

--- Steps 4 and 5, and what must succeed with them.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return savepoint.Outcome
local function apply(state, plan, progress)
  state.next_id, state.loading = math.max(state.next_id, plan.next_id), plan.live and plan.saved
  local succeeded, traceback = core.call(applying.run, state, plan, progress)
  if not succeeded then
    if failure.explain(traceback) then
      error(traceback, 0)
    end
    local image = progress.kept_entry and plan.live or plan.saved
    local entry = progress.kept_entry or progress.entry or plan.saved.order[progress.applied]
    local problem = progress.refusal or ("%s raised: %s"):format(progress.hook, traceback)
    if not entry then
      failure.raise("hook", "%s", problem)
    end
    images.refuse(image, entry, progress.refusal and "invalid" or "hook", "%s", problem)
  end
  return settling.prepare(state, plan, progress)
end

---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@param caught any
local function undo(state, plan, progress, caught)
  local finished, problems = pcall(rollback.run, state, plan, progress)
  state.deferred = nil
  if finished and not problems[1] then
    return
  end
  local unrestored = finished and lifecycle.summarise(problems) or tostring(problems)
  failure.raise("rollback", "%s\nand the world could not be put back: %s", tostring(caught), unrestored)
end

--- Steps 6 and 7.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param outcome savepoint.Outcome
---@param join (fun(outcome: savepoint.Outcome))?
---@return string[] problems
local function finish(state, plan, outcome, join)
  local saved, problems, loaded_resources = plan.saved, {}, {}
  if join then
    join(outcome)
  end
  if outcome.strangers then
    lifecycle.unload(state, problems, outcome.strangers, outcome.unwanted)
  end
  if plan.live then
    lifecycle.unload(state, problems, plan.live, plan.leaving)
    core.drop_records(plan.live)
  end
  for entry = 1, saved.resource_count do
    if not plan.skipped[entry] then
      loaded_resources[#loaded_resources + 1] = entry
    end
  end
  core.drop_records(saved)
  -- An after_load may save, which would discard the image that these hooks are being found in.
  state.busy, saved.in_use = nil, true
  local live, mended = plan.live --[[@as savepoint.Image]], plan.mends and plan.mends.entries or {}
  lifecycle.wake_objects(problems, saved, saved.order)
  lifecycle.wake_objects(problems, live, mended)
  lifecycle.wake_resources(state, problems, saved, loaded_resources)
  lifecycle.wake_resources(state, problems, live, mended)
  saved.in_use = nil
  if plan.live then
    core.discard(live)
  end
  return problems
end

--- Carries out a plan, or leaves the world as it was. It must run exclusively.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param join (fun(outcome: savepoint.Outcome))? puts an import's objects into the roster
---@return savepoint.LoadReport
function loading.carry_out(state, plan, join)
  local kept = plan.partial and state.unclaimed or unclaimed.collect(plan)
  local progress = { touched = {}, applied = 0, made = {} }
  -- Made now, so that running out of memory later is still reported as what it is.
  local late = setmetatable({ code = "after_load", message = "the world loaded, but memory ran out" }, FAILURE)
  local lost = setmetatable({ code = "rollback", message = "memory ran out in a rollback" }, FAILURE)
  local applied, outcome = pcall(apply, state, plan, progress)
  if not applied then
    local undone, caught = pcall(undo, state, plan, progress, outcome)
    if undone then
      error(outcome, 0)
    end
    error(type(caught) == "string" and lost or caught, 0)
  end
  state.roster, state.unclaimed, state.loading, state.deferred = outcome.roster or state.roster, kept, nil, nil
  local finished, problems = pcall(finish, state, plan, outcome, join)
  if finished and not problems[1] then
    return plan.report
  elseif finished then
    pcall(function()
      late.message = "the world loaded, but " .. lifecycle.summarise(problems)
    end)
  end
  error(late)
end

local function load(state, source, options)
  return loading.carry_out(state, make_plan(state, source, options))
end

---@param state savepoint.State
---@param options savepoint.Options
---@param source string|savepoint.Snapshot
---@return savepoint.LoadReport
function loading.restore(state, options, source)
  return (state_of_world.exclusively(state, "load", load, source, options))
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
  local plan = state_of_world.exclusively(state, "check", make_plan, source, options)
  core.discard(plan.saved)
  core.discard(plan.live)
  return plan.report
end

---@param state savepoint.State
local function clear(state)
  local live, problems = walks.leniently(state, {}), {}
  core.drop_records(live)
  roster.catch_up(state)
  state.roster, state.unclaimed = roster.new({}), unclaimed.none()
  lifecycle.unload(state, problems, live, live.order)
  if problems[1] then
    failure.raise("after_load", "the world was cleared, but %s", lifecycle.summarise(problems))
  end
  return true
end

---@param state savepoint.State
---@return true
function loading.clear(state)
  return (state_of_world.exclusively(state, "clear", clear))
end

return loading
