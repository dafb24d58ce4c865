-- Saves in the background: a thread writes what the call walked, or a forked child does both.

local arguments = require("savepoint.base.arguments")
local aside = require("savepoint.store.aside")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local saving = require("savepoint.save.saving")

local DEFAULT_TIMEOUT = 120

---@class savepoint.JobState
---@field path string
---@field handle? any The core's job.
---@field target? savepoint.Target
---@field name? string Of an autosave's slot, for the report.
---@field report? savepoint.SaveReport
---@field message? string
---@field code? savepoint.Code

-- A job keeps its state under this key, out of the game's reach.
local STATE = {}

--- A save that may still be on its way to disk.
---@class savepoint.Job
local Job = {}

local METATABLE = { __index = Job, __name = "savepoint.job" }

---@param job any
---@param call string
---@return savepoint.JobState
local function state_of(job, call)
  return arguments.receiver_state(call, job, STATE, "a job")
end

--- Whether `wait` would return at once. It never blocks.
---@return boolean
function Job:done()
  local handle = state_of(self, "done").handle
  return not handle or handle:done()
end

--- A failure as the core carries it, and prints it if nobody asks.
---@param message string
---@param code savepoint.Code
local function refusal(message, code)
  return message:gsub("%z", "\\0") .. "\0" .. code .. "\0"
end

---@param own savepoint.JobState
---@return true
local function collect(own)
  local size, verdict, number, refused, answer = own.handle:wait()
  if refused then
    own.message, own.code = answer:match("^(%Z*)%z(%Z*)")
  elseif own.report then
    aside.report(own.report, own.target, size, verdict, number)
  else
    own.report = setmetatable(core.unpack(answer, nil, limits.NONE), core.metatables.report)
    own.report.name = own.name
  end
  return true
end

--- Waits until the save has landed or failed, and returns what `save` would have.
---@return savepoint.SaveReport? report
---@return string? message
---@return savepoint.Code? code
function Job:wait()
  local own = state_of(self, "wait")
  if own.handle then
    local collected, message, code = failure.catch(own.path, collect, own)
    if not collected then
      own.message, own.code = message, code
    end
    own.handle = nil
  end
  if own.code then
    return nil, own.message, own.code
  end
  return own.report
end

---@param own savepoint.JobState
---@param state savepoint.State
---@param options savepoint.Options
---@param take_ids fun()
---@return string report
local function save_in_child(own, state, options, take_ids)
  take_ids()
  local ready, report = saving.draft(state, options, own.path)
  aside.report(report, own.target, own.handle:write(ready))
  return (core.pack(setmetatable(report, nil), nil, limits.NONE))
end

---@param own savepoint.JobState
local function answer_parent(own, ...)
  local finished, report, message, code = pcall(failure.catch, own.path, save_in_child, own, ...)
  if not finished then
    report, message, code = nil, failure.label(own.path) .. ": " .. tostring(report), "hook"
  end
  own.handle:answer(report or refusal(message --[[@as string]], code --[[@as savepoint.Code]]), not report)
end

--- It does not return in the child, whatever happens there.
---@param own savepoint.JobState
---@param state savepoint.State
---@param options savepoint.Options
---@return boolean forked
local function fork(own, state, options)
  local take_ids = saving.reserve_ids(state, options)
  local no_memory = refusal(failure.label(own.path) .. ": not enough memory", "limit")
  local side = own.handle:fork(options.timeout or DEFAULT_TIMEOUT)
  if side == "child" then
    pcall(answer_parent, own, state, options, take_ids)
    own.handle:answer(no_memory, true)
  end
  return side ~= nil
end

---@param own savepoint.JobState
---@param state savepoint.State
---@param options savepoint.Options
---@param prepare (fun(): savepoint.Target)?
---@return true
local function launch(own, state, options, prepare)
  own.handle = core.new_job(failure.label(own.path))
  own.target = prepare and prepare()
  own.handle:aim(own.path, own.target)
  if not (options.fork and core.can_fork and fork(own, state, options)) then
    local ready, report = saving.draft(state, options, own.path)
    own.report, report.name = report, own.name -- first, so that nothing can fail once the save is on its way
    own.handle:start(ready)
  end
  return true
end

--- The core is told too, so that it can warn if the game never asks.
---@param own savepoint.JobState
---@param message string
---@param code savepoint.Code
local function refuse(own, message, code)
  if own.handle then
    own.handle:refuse(refusal(message, code))
  else
    own.message, own.code = message, code
  end
end

local jobs = {}

---@param state savepoint.State
---@param options savepoint.Options
---@param path string
---@param prepare (fun(): savepoint.Target)? for a slot; it may raise a failure
---@param name string? for the report
---@return savepoint.Job
---@return boolean started
function jobs.launch(state, options, path, prepare, name)
  local own = { path = path, name = name }
  local job = setmetatable({ [STATE] = own }, METATABLE)
  local started, message, code = failure.catch(path, launch, own, state, options, prepare)
  if message and code then
    refuse(own, message, code)
  end
  return job, started == true
end

return jobs
