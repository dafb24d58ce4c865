-- The options of a world and of its calls.

local arguments = require("savepoint.base.arguments")
local formats = require("savepoint.value.formats")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")

---@class savepoint.WalkOptions
---@field meta? any Goes in the header: play time, a thumbnail's bytes.
---@field level? string
---@field dangling? "error"|"drop"|"include" A link to an object that is not in the world. Default "error".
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
---@field unknown_types? "keep"|"error" A saved type that the game lacks. By default its values stay tagged.
---@field dangling? "error"|"drop"|"include" A link to an ID that the save lacks. Default "error".
---@field strict? boolean The roster must match exactly, and no declared field may be unknown or missing.
---@field stashes? boolean Open every stash, and check it as `unstash` would.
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
---@field entities? fun(): table Returns the game's own table of entities. The objects in it are roots.
---@field on_add? fun(object: any) Runs when the library makes an object a root.
---@field on_remove? fun(object: any) Runs when it stops an object being one.

--- The options of one call, with the world's defaults and limits filled in.
---@class savepoint.Options: savepoint.WorldOptions
---@field limits savepoint.Limits

local WALK = {
  meta = arguments.anything,
  level = arguments.string,
  dangling = arguments.one_of("error", "drop", "include"),
  strict = arguments.boolean,
  limits = arguments.table,
}

local world_options = {}

world_options.SAVE_RULES = tables.merge(WALK, formats.RULES)
world_options.ASYNC_RULES = tables.merge(world_options.SAVE_RULES, {
  fork = arguments.boolean,
  timeout = arguments.rule("a number of seconds above 0", function(value)
    return type(value) == "number" and value > 0
  end),
})
world_options.IMPORT_RULES = {
  unknown = arguments.one_of("skip", "error", "keep"),
  unknown_types = arguments.one_of("keep", "error"),
  dangling = WALK.dangling,
  limits = WALK.limits,
}
world_options.LOAD_RULES = tables.merge(world_options.IMPORT_RULES, {
  level = arguments.string,
  absent = arguments.either(arguments.one_of("remove", "keep", "error"), arguments.callable),
  strict = arguments.boolean,
  fresh = arguments.boolean,
  stashes = arguments.boolean,
})
world_options.SNAPSHOT_RULES = tables.merge(WALK, {
  traits = arguments.keys,
  kinds = arguments.names,
  roots = arguments.list_of("objects or IDs", arguments.either(arguments.object, arguments.id)),
  resources = arguments.either(arguments.boolean, arguments.names),
  precision = arguments.whole(0, 17),
  omit_defaults = arguments.boolean,
})

local WORLD_RULES = tables.merge(world_options.ASYNC_RULES, world_options.LOAD_RULES, world_options.SNAPSHOT_RULES, {
  version = arguments.whole(0),
  migrations = arguments.table,
  ids = arguments.either(arguments.one_of("counter", "uuid"), arguments.callable),
  id_field = arguments.name,
  kind_of = arguments.callable,
  entities = arguments.callable,
  on_add = arguments.callable,
  on_remove = arguments.callable,
})

--- A new world's options, checked. They are the defaults of its calls.
---@param given savepoint.WorldOptions?
---@return savepoint.Options
function world_options.of_world(given)
  local options = tables.merge(arguments.options("world", given, WORLD_RULES))
  options.limits = limits.resolve("world", options.limits)
  for version, migration in pairs(options.migrations or {}) do
    arguments.check("world", "a key of migrations", version, WORLD_RULES.version)
    arguments.check("world", "migration " .. version, migration, arguments.callable)
  end
  return options
end

--- A call's options, checked, over the world's. They are not the caller's to change.
---@param state savepoint.State
---@param call string
---@param given table?
---@param rules table<string, savepoint.Rule>
---@return savepoint.Options
function world_options.of_call(state, call, given, rules)
  if given == nil then
    return state.defaults
  end
  local options = tables.merge(state.defaults, arguments.options(call, given, rules))
  options.limits = limits.resolve(call, given.limits, state.defaults.limits)
  return options
end

return world_options
