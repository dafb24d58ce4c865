-- What a world holds, the options of its calls, and the guard that lets one save or load run at a time.

local arguments = require("savepoint.base.arguments")
local failure = require("savepoint.base.failure")
local formats = require("savepoint.value.formats")
local kinds = require("savepoint.world.kinds")
local limits = require("savepoint.base.limits")
local registry = require("savepoint.value.registry")
local roster = require("savepoint.world.roster")
local unclaimed = require("savepoint.world.unclaimed")
local uuid = require("savepoint.base.uuid")

---@class savepoint.WalkOptions
---@field meta? any Goes in the header: play time, a thumbnail's bytes.
---@field level? string
---@field dangling? "error"|"drop" A link to an object that is not in the world. Default "error".
---@field strict? boolean No declared field may be missing, even one that has a default.
---@field limits? savepoint.Limits

---@class savepoint.SaveOptions: savepoint.WalkOptions, savepoint.FormatOptions

---@class savepoint.AsyncOptions: savepoint.SaveOptions
---@field fork? boolean A forked child does the walk too.
---@field timeout? number Seconds after which a forked child is stopped.

---@alias savepoint.Absent "remove"|"keep"|"error"

---@class savepoint.LoadOptions
---@field level? string Refuse a save of any other level.
---@field absent? savepoint.Absent|fun(object: any): savepoint.Absent A live object that the save lacks.
---@field unknown? "skip"|"error"|"keep" A saved kind, fixed ID, constant or resource that the game lacks.
---@field dangling? "error"|"drop" A link to an ID that the save lacks. Default "error".
---@field strict? boolean The roster must match exactly, and no declared field may be unknown or missing.
---@field fresh? boolean Reuse nothing that can be spawned.
---@field limits? savepoint.Limits

---@class savepoint.SnapshotOptions: savepoint.WalkOptions
---@field traits? string[] Only these keys of save data, and only objects that have one of them.
---@field kinds? string[] Only objects of these kinds.
---@field roots? any[] Only these objects, or IDs, and what they own.
---@field resources? boolean|string[] Default true.
---@field precision? integer Decimals to round floats to.
---@field omit_defaults? boolean

--- Besides its own, a world takes a default for any option of its calls.
---@class savepoint.WorldOptions: savepoint.AsyncOptions, savepoint.LoadOptions, savepoint.SnapshotOptions
---@field version? integer The game's. Default 1.
---@field migrations? table<integer, fun(snapshot: savepoint.Snapshot)> By the version that each leads to.
---@field ids? "counter"|"uuid"|fun(object: any): savepoint.Id
---@field id_field? string Default "save_id".
---@field kind_of? fun(entity: table): string? Names the kind of a bare table.

--- The options of one call, with the world's defaults and limits filled in.
---@class savepoint.Options: savepoint.WorldOptions
---@field limits savepoint.Limits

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

local WALK = {
  meta = arguments.anything,
  level = arguments.string,
  dangling = arguments.one_of("error", "drop"),
  strict = arguments.boolean,
  limits = arguments.table,
}

local state = {}

state.SAVE_RULES = arguments.merge(WALK, formats.RULES)
state.ASYNC_RULES = arguments.merge(state.SAVE_RULES, {
  fork = arguments.boolean,
  timeout = arguments.rule("a number of seconds above 0", function(value)
    return type(value) == "number" and value > 0
  end),
})
state.IMPORT_RULES = {
  unknown = arguments.one_of("skip", "error", "keep"),
  dangling = WALK.dangling,
  limits = WALK.limits,
}
state.LOAD_RULES = arguments.merge(state.IMPORT_RULES, {
  level = arguments.string,
  absent = arguments.either(arguments.one_of("remove", "keep", "error"), arguments.callable),
  strict = arguments.boolean,
  fresh = arguments.boolean,
})
state.SNAPSHOT_RULES = arguments.merge(WALK, {
  traits = arguments.list_of("keys", arguments.string),
  kinds = arguments.list_of("names", arguments.name),
  roots = arguments.list_of("objects or IDs", arguments.either(arguments.object, arguments.id)),
  resources = arguments.either(arguments.boolean, arguments.list_of("names", arguments.name)),
  precision = arguments.whole(0, 17),
  omit_defaults = arguments.boolean,
})

local WORLD_RULES = arguments.merge(state.ASYNC_RULES, state.LOAD_RULES, state.SNAPSHOT_RULES, {
  version = arguments.whole(0),
  migrations = arguments.table,
  ids = arguments.either(arguments.one_of("counter", "uuid"), arguments.callable),
  id_field = arguments.name,
  kind_of = arguments.callable,
})

--- A table that holds a new world's state.
---@param given savepoint.WorldOptions?
---@return table
function state.new(given)
  local options = arguments.merge(arguments.options("world", given, WORLD_RULES))
  options.limits = limits.resolve("world", options.limits)
  for version, migration in pairs(options.migrations or {}) do
    arguments.check("world", "a key of migrations", version, WORLD_RULES.version)
    arguments.check("world", "migration " .. version, migration, arguments.callable)
  end
  ---@type savepoint.State
  local created = {
    version = math.floor(options.version or 1),
    migrations = options.migrations or {},
    defaults = options,
    id_field = options.id_field or "save_id",
    make_id = options.ids == "uuid" and uuid or options.ids ~= "counter" and options.ids or nil,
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
  local found = type(world) == "table" and rawget(world, STATE)
  if not found then
    failure.slip("%s: expected a world; is it called with a dot where a colon is needed?", call)
  end
  return found
end

--- For all other calls.
---@param world any
---@param call string
---@return savepoint.State
function state.of_idle(world, call)
  local found = state.of(world, call)
  if found.busy then
    local pattern = "%s cannot be called while the world's %s runs: hooks may call only get, id, roots, add and remove"
    failure.slip(pattern, call, found.busy)
  end
  return found
end

---@param world_state savepoint.State
---@param call string
---@param given table?
---@param rules table<string, savepoint.Rule>
---@return savepoint.Options
function state.options(world_state, call, given, rules)
  if given == nil then
    return world_state.defaults
  end
  local options = arguments.merge(world_state.defaults, arguments.options(call, given, rules))
  options.limits = limits.resolve(call, given.limits, world_state.defaults.limits)
  return options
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
