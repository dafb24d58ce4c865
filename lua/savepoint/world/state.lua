-- What a world holds, and the guard that lets one save or load run at a time.

local arguments = require("savepoint.base.arguments")
local failure = require("savepoint.base.failure")
local kinds = require("savepoint.world.kinds")
local registry = require("savepoint.value.registry")
local roster = require("savepoint.world.roster")
local unclaimed = require("savepoint.world.unclaimed")
local uuid = require("savepoint.base.uuid")
local world_options = require("savepoint.world.options")

---@class savepoint.State
---@field version integer
---@field migrations table<integer, function>
---@field defaults savepoint.Options
---@field id_field string
---@field make_id? function
---@field kind_of? function
---@field registry savepoint.Registry
---@field resources table<string, savepoint.Resource>
---@field kindless savepoint.Kind
---@field kinds table<string, savepoint.Kind>
---@field kind_by_name table<string, savepoint.Kind> Earlier names too.
---@field kind_by_metatable table<table, savepoint.Kind>
---@field classes table<table, true>
---@field class_metatables table<table|false, true>
---@field field_count integer
---@field schema? table
---@field roster savepoint.Roster
---@field generated table<any, savepoint.Id>
---@field transient_roots table<any, true> Objects that were added, and are not persistent.
---@field next_id integer
---@field unclaimed savepoint.Unclaimed
---@field busy? string The call that is running.
---@field deferred? { object: any, adds: boolean }[] While that call holds back adds and removes.
---@field loading? savepoint.Image The save that is being applied.

-- A world keeps its state under this key, out of the game's reach.
local STATE = {}

local state = {}

--- The function that the `ids` option stands for; nil for the counter.
---@param ids any
---@return function?
local function id_maker(ids)
  if ids == "uuid" then
    return uuid
  elseif ids ~= "counter" then
    return ids
  end
end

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
    id_field = options.id_field or "save_id",
    make_id = id_maker(options.ids),
    kind_of = options.kind_of,
    registry = registry.new(),
    resources = {},
    kindless = kinds.NONE,
    kinds = {},
    kind_by_name = {},
    kind_by_metatable = {},
    classes = {},
    class_metatables = {},
    field_count = 0,
    roster = roster.new({}),
    generated = setmetatable({}, { __mode = "k" }),
    transient_roots = setmetatable({}, { __mode = "k" }),
    next_id = 1,
    unclaimed = unclaimed.none(),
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

--- For all other calls.
---@param world any
---@param call string
---@return savepoint.State
function state.of_idle(world, call)
  local found = state.of(world, call)
  if found.busy then
    local pattern = "%s cannot be called while the world's %s runs: hooks may call only get, id, roots, add and remove"
    failure.usage_error(pattern, call, found.busy)
  end
  return found
end

local function with_ids_read(work, world_state, ...)
  roster.read_ids(world_state)
  return work(world_state, ...)
end

--- Calls `work` with the world closed to all but look-ups. Adds and removes wait until it ends.
---@param world_state savepoint.State
---@param call string
---@param work fun(world_state: savepoint.State, ...): any, any
---@return any, any
function state.exclusively(world_state, call, work, ...)
  world_state.busy, world_state.deferred = call, {}
  local succeeded, first, second = pcall(with_ids_read, work, world_state, ...)
  world_state.busy, world_state.loading = nil, nil
  if world_state.deferred and world_state.deferred[1] then -- else no call: memory may have run out
    roster.catch_up(world_state)
  end
  world_state.deferred = nil
  if not succeeded then
    error(first, 0)
  end
  return first, second
end

return state
