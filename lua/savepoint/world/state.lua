-- What a world holds, and the guard that lets one save or load run at a time.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local identity = require("savepoint.world.identity")
local kinds = require("savepoint.world.kinds")
local members = require("savepoint.world.members")
local registry = require("savepoint.value.registry")
local roots = require("savepoint.world.roots")
local scopes = require("savepoint.base.scopes")
local world_options = require("savepoint.world.options")

---@class savepoint.State
---@field version integer
---@field migrations table<integer, function>
---@field defaults savepoint.Options
---@field registry savepoint.Registry
---@field resources table<string, savepoint.Resource>
---@field kinds table<string, savepoint.Kind>
---@field schema? table
---@field identity savepoint.Identity
---@field roots savepoint.Roots
---@field unread any[] Roots whose IDs have not been read.
---@field histories table<table, fun(history: table)> Weakly, each with the function that makes it forget its marks.
---@field job { give_way: fun(self) }|false A load that is between its steps.
---@field shelf savepoint.Shelf|false
---@field call savepoint.Call|false The one that is running. Only this file sets it.

---@alias savepoint.AddOrRemove { object: any, adds: boolean }

--- A call that runs hooks. It is also the scope of its memory.
---@class savepoint.Call: savepoint.Scope
---@field name string
---@field deferred? savepoint.AddOrRemove[] The adds and removes that wait for it.
---@field loading? savepoint.View The save that is being applied, where `get` looks first.

-- A world keeps its state under this key, out of the game's reach.
local STATE = {}
-- These replace the world, so they do not wait for a load that is between its steps.
local ENDS_JOB = { load = true, restore = true, begin_load = true, clear = true }
local WEAK_KEYS = { __mode = "k" }

local state = {}

--- A table that holds a new world's state.
---@param given savepoint.WorldOptions?
---@return table
function state.new(given)
  local options = world_options.of_world(given)
  ---@type savepoint.State
  local created = {
    version = math.floor(options.version or 1),
    migrations = options.migrations or {},
    defaults = options,
    registry = registry.new(),
    resources = {},
    kinds = {},
    identity = identity.new(options, kinds.NONE),
    roots = roots.new({}),
    unread = {},
    histories = setmetatable({}, WEAK_KEYS),
    job = false,
    shelf = false,
    call = false,
  }
  return { [STATE] = created }
end

--- For the calls that hooks may make.
---@param world any
---@param call string
---@return savepoint.State
function state.of(world, call)
  return arguments.receiver_state(call, world, STATE, "a world")
end

--- Refuses a call that hooks may not make, while a hook could be running, or a job is.
---@param own savepoint.State
---@param call string
function state.require_idle(own, call)
  while own.job and ENDS_JOB[call] do
    own.job:give_way()
  end
  if own.job then
    local pattern = "%s cannot be called until the job of begin_load has ended: "
      .. "call its step until that returns true, or its wait or cancel"
    failure.usage_error(pattern, call)
  elseif own.call then
    local pattern = "%s cannot be called while the world's %s runs: "
      .. "hooks may call only get, id, roots, add and remove, and is_root"
    failure.usage_error(pattern, call, own.call.name)
  end
end

--- For all other calls.
---@param world any
---@param call string
---@return savepoint.State
function state.of_idle(world, call)
  local found = state.of(world, call)
  state.require_idle(found, call)
  return found
end

--- The same for a world that is an argument of the call, and not its receiver.
---@param world any
---@param call string
---@return savepoint.State
function state.of_argument(world, call)
  if not (type(world) == "table" and rawget(world, STATE)) then
    local advice = ": make it a resource of a world, or use savepoint.write and savepoint.read"
    local is_plain = type(world) == "table" and not getmetatable(world)
    failure.usage_error("%s: expected a world, got %s%s", call, core.quote(world), is_plain and advice or "")
  end
  return state.of_idle(world, call)
end

--- Lets a running call's hooks do more. A call goes from "deferring", where adds and removes wait, to "direct", where
--- they do not, to "open", where hooks may make any call. What was waiting is forgotten. This cannot fail.
---@param own savepoint.State
---@param call savepoint.Call
---@param stage "direct"|"open"
function state.relax(own, call, stage)
  call.deferred, call.loading = nil, nil
  own.call = stage ~= "open" and call
end

--- For a load or a clear, after which no mark is of this world. This cannot fail.
---@param own savepoint.State
function state.forget_marks(own)
  for history, forget in next, own.histories do
    forget(history)
  end
end

---@param own savepoint.State
---@param changes savepoint.AddOrRemove[]
---@param first integer
function state.make_changes(own, changes, first)
  for position = first, #changes do
    local change = changes[position];
    (change.adds and members.add or members.remove)(own, change.object)
  end
end

local function with_ids_read(work, call, own, ...)
  members.read_ids(own)
  return work(call, own, ...)
end

--- Calls `work` with the world closed to all but look-ups. Adds and removes wait until it ends.
---@param own savepoint.State
---@param name string
---@param work fun(call: savepoint.Call, own: savepoint.State, ...): any, any
---@return any, any
function state.exclusively(own, name, work, ...)
  local call = { name = name, deferred = {} }
  own.call = call
  local succeeded, first, second = pcall(with_ids_read, work, call, own, ...)
  own.call = own.call ~= call and own.call -- an after_load hook may have left a job half done
  scopes.close(call)
  if call.deferred then
    state.make_changes(own, call.deferred, 1)
  end
  if not succeeded then
    error(first, 0)
  end
  return first, second
end

return state
