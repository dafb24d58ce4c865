-- A load that is spread over many calls. It runs as any other does, in a coroutine that yields where the load pauses.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local progress = require("savepoint.load.progress")
local tables = require("savepoint.base.tables")

---@class savepoint.LoadJobState
---@field world savepoint.State
---@field thread thread|false False once the job has ended.
---@field is_running boolean
---@field is_cancelled boolean
---@field started number When the present step began,
---@field seconds number and how long it may take.
---@field paused number When the load last paused.
---@field load savepoint.Load|false
---@field progress savepoint.Progress
---@field report savepoint.LoadReport|false
---@field message string|false
---@field code savepoint.Code|false

-- The clock is read after each batch of records. A batch doubles while it takes less than this part of a step, but it
-- stays small, since the next records may have slower hooks.
local BATCH_SHARE, LARGEST_BATCH = 1 / 16, 32

local SECONDS = arguments.rule("a number of at least 0", function(value)
  return type(value) == "number" and value >= 0
end)

-- A job keeps its state under this key, out of the game's reach.
local STATE = {}

--- A load that goes on whenever the game lets it.
---@class savepoint.LoadJob
local Job = {}

local METATABLE = { __index = Job, __name = "savepoint.load_job" }

---@param own savepoint.LoadJobState
local function pause(own)
  local load, now = own.load, core.now()
  if load then
    local scope = load.scope
    own.progress.done = own.progress.done + scope.batch
    scope.batch = now - own.paused < own.seconds * BATCH_SHARE and math.min(2 * scope.batch, LARGEST_BATCH) or 1
  end
  own.paused = now
  -- A clock that is set back ends a step, but never a wait, whose time has no end.
  local is_due = math.abs(now - own.started) >= own.seconds
  -- If a hook has begun another job, the world waits for that one.
  if is_due and not own.world.job then
    coroutine.yield()
  end
  if own.is_cancelled and not (load and load.outcome_is_known) then
    failure.raise("cancelled", "the load was cancelled")
  end
end

---@param own savepoint.LoadJobState
---@param seconds number
local function resume(own, seconds)
  local world, thread = own.world, own.thread
  if not thread then
    return
  end
  world.job, own.is_running, own.seconds, own.started = false, true, seconds, core.now()
  own.paused = own.started
  local resumed, result, message, code = coroutine.resume(thread)
  own.is_running = false
  if coroutine.status(thread) ~= "dead" then
    world.job = own
    return resumed or error(result, 0)
  end
  own.thread, own.load = false, false
  if not resumed then
    result, message, code = failure.results(nil, false, result)
  end
  own.report, own.message, own.code = result or false, message or false, code or false
end

---@param own savepoint.LoadJobState
---@return boolean
local function cancel(own)
  if not (own.load and own.load.has_switched) then
    own.is_cancelled = true
    resume(own, math.huge)
  end
  return own.code == "cancelled"
end

--- What a new load or a clear does first.
---@param own savepoint.LoadJobState
local function give_way(own)
  cancel(own)
  resume(own, math.huge)
end

---@param job any
---@param call string
---@return savepoint.LoadJobState
local function state_of(job, call)
  local own = arguments.receiver_state(call, job, STATE, "a load's job")
  if own.is_running and call ~= "done" then
    failure.usage_error("%s cannot be called while the job runs: its hooks may only ask whether it is done", call)
  end
  return own
end

--- Works for about that long, and at least a little.
---@param seconds number
---@return boolean finished
---@return number fraction from 0 to 1. It never falls, and is 1 only at the end.
function Job:step(seconds)
  local own = state_of(self, "step")
  arguments.check("step", "the seconds", seconds, SECONDS)
  resume(own, seconds)
  return not own.thread, own.thread and progress.fraction(own.progress) or 1
end

--- Whether it has finished. It does no work.
---@return boolean
function Job:done()
  return not state_of(self, "done").thread
end

--- Finishes it, and returns what `load` would.
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function Job:wait()
  local own = state_of(self, "wait")
  resume(own, math.huge)
  if own.report then
    return own.report --[[@as savepoint.LoadReport]]
  end
  return nil, own.message or "the load was ended by an error", own.code or "rollback"
end

--- Stops it and puts the world back, unless it is too late for that.
---@return boolean cancelled
function Job:cancel()
  return cancel(state_of(self, "cancel"))
end

--- Closes the world to all but what a hook may call, and returns the job. Nothing is read before its first step.
---@param world savepoint.State
---@param options savepoint.Options
---@param work fun(options: savepoint.Options): savepoint.LoadReport?, string?, savepoint.Code?
---@return savepoint.LoadJob
return function(world, options, work)
  local own = {
    world = world, give_way = give_way, is_running = false, is_cancelled = false, started = 0, seconds = 0, paused = 0,
    load = false, progress = progress.new(), report = false, message = false, code = false,
  }
  local paced = tables.merge(options, { batch = 1 })
  function paced.pause()
    pause(own)
  end
  function paced.watch(load, step)
    own.load = load
    progress.enter(own.progress, load, step)
  end
  own.thread = coroutine.create(function()
    if own.is_cancelled then
      return nil, "the load was cancelled", "cancelled"
    end
    return work(paced)
  end)
  local job = setmetatable({ [STATE] = own }, METATABLE)
  world.job = own
  return job
end
