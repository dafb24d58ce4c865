-- Registers kinds with a world.

local arguments = require("savepoint.base.arguments")
local classes = require("savepoint.value.classes")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local fields = require("savepoint.schema.fields")
local kind_data = require("savepoint.world.kind_data")
local registry = require("savepoint.value.registry")
local tables = require("savepoint.base.tables")
local variants = require("savepoint.schema.variants")

--- What the library calls on an object. Its class usually has them as methods; all but the first two are optional.
---@class savepoint.Hooks
---@field get_save_data? fun(object: any): table
---@field apply_save_data? fun(object: any, data: table)
---@field before_load? fun(object: any) Resets an object that a load reuses.
---@field after_load? fun(object: any) Runs when the whole world has loaded.
---@field on_unload? fun(object: any) Runs when a load or `clear` removes the object.

---@class savepoint.KindSpec: savepoint.Hooks
---@field class? table
---@field metatable? table Its instances' metatable, where that is not the class.
---@field new? fun(id: savepoint.Id, data: table, parent: any): any Makes an instance. Links in `data` are refs.
---@field children? string|string[] The keys of save data that own. Default "children".
---@field persistent? boolean False: never saved, and unloaded by a load.
---@field spawn? boolean False: matched by its own ID, and never spawned.
---@field was? string|string[] Earlier names.
---@field fields? table<string, savepoint.FieldType|savepoint.FieldSpec>
---@field all_fields? boolean Saves every key of an object that has no hooks.
---@field skip? savepoint.Skip The keys that `all_fields` leaves alone.
---@field validate? fun(data: table): boolean, string? Links in `data` are refs.

---@class savepoint.Kind: savepoint.Hooks
---@field name? string
---@field fixed? boolean
---@field transient? boolean
---@field was string[]
---@field owning_keys string[]
---@field metatable? table
---@field blank_metatable? table The same, if that is all that a new instance needs.
---@field new? function
---@field new_takes_data? boolean
---@field allocate? function
---@field validate? function

local kinds = {}

kinds.HOOK_RULES = {
  get_save_data = arguments.callable,
  apply_save_data = arguments.callable,
  before_load = arguments.callable,
  after_load = arguments.callable,
  on_unload = arguments.callable,
}

local RULES = tables.merge(kinds.HOOK_RULES, kind_data.RULES, {
  class = arguments.table,
  metatable = arguments.table,
  new = arguments.callable,
  children = arguments.name_or_names,
  persistent = arguments.boolean,
  spawn = arguments.boolean,
  was = arguments.name_or_names,
  all_fields = arguments.boolean,
  validate = arguments.callable,
})

--- Stands for the kind of objects that have none.
kinds.NONE = variants.compile({ fixed = true, was = {}, owning_keys = { "children" }, nodes = {} })

--- Decoding a record a second time is costly, so it is left out for a `new` that cannot see it.
---@param new any
local function takes_data(new)
  local info = type(new) == "function" and debug.getinfo(new, "u")
  return not info or info.isvararg or info.nparams >= 2
end

---@param who savepoint.Identity
---@param metatable table?
---@return savepoint.Kind?
function kinds.of_metatable(who, metatable)
  return who.kind_by_name[who.name_by_metatable[metatable]]
end

--- The same, but not for a lookalike of a kind's metatable.
---@param who savepoint.Identity
---@param metatable table?
---@return savepoint.Kind?
function kinds.registered_with(who, metatable)
  return who.kind_by_name[rawget(who.name_by_metatable, metatable)]
end

--- Whether a walk would take the value for an object. A class is none, though it has its instances' methods.
---@param who savepoint.Identity
---@param value any
---@return boolean
function kinds.is_object(who, value)
  if not arguments.object.accepts(value) or who.classes[value] or classes.is_class(value) then
    return false
  end
  return core.kind_of(who, value) ~= who.no_kind or core.own_hook(value, "get_save_data") ~= nil
end

---@param state savepoint.State
---@param call string
---@param kind savepoint.Kind
local function check_clashes(state, call, kind)
  local other = kinds.registered_with(state.identity, kind.metatable)
  local renames_other = false
  for _, name in ipairs(kind.was) do
    local heir = state.identity.kind_by_name[name]
    renames_other = renames_other or other ~= nil and other.name == name
    if heir and heir.name ~= name and heir.name ~= kind.name then
      failure.usage_error("%s: kind %s also was %s", call, core.quote(heir.name), core.quote(name))
    end
  end
  if other and other.name ~= kind.name and other.metatable == kind.metatable and not renames_other then
    failure.usage_error("%s: its class is already kind %s", call, core.quote(other.name))
  elseif rawget(state.registry.type_of, kind.metatable) then
    failure.usage_error("%s: its class is already a type", call)
  end
end

---@param state savepoint.State
---@param replaced savepoint.Kind?
local function forget(state, replaced)
  local by_name = state.identity.kind_by_name
  if replaced then
    state.kinds[replaced.name] = nil
    for _, name in ipairs(tables.append({ replaced.name }, replaced.was)) do
      by_name[name] = by_name[name] ~= replaced and by_name[name] or nil
    end
  end
end

--- The kind replaces the one of its name, and one that it was if that has its class.
---@param state savepoint.State
---@param kind savepoint.Kind
---@param spec savepoint.KindSpec
local function enter(state, kind, spec)
  local who = state.identity
  forget(state, state.kinds[kind.name])
  for _, name in ipairs(kind.was) do
    local earlier = state.kinds[name]
    forget(state, earlier and kind.metatable and earlier.metatable == kind.metatable and earlier or nil)
    who.kind_by_name[name] = state.kinds[name] or kind
  end
  state.kinds[kind.name], who.kind_by_name[kind.name], state.schema = kind, kind, nil
  if kind.metatable then
    who.name_by_metatable[kind.metatable] = kind.name
    local tables_of_class = registry.add_class(state.registry, "kind", kind.name, spec, who.name_by_metatable)
    for _, table_of_class in ipairs(tables_of_class) do
      who.classes[table_of_class] = state.registry.classes[table_of_class]
      who.class_metatables[debug.getmetatable(table_of_class) or false] = true
    end
  end
end

---@param state savepoint.State
---@param name string
---@param spec savepoint.KindSpec?
function kinds.register(state, name, spec)
  arguments.check("kind", "the name", name, arguments.name)
  local call = "kind " .. core.quote(name)
  spec = arguments.options(call, spec, RULES, "key")
  ---@type savepoint.Kind
  local kind = {
    name = name,
    fixed = spec.spawn == false,
    transient = spec.persistent == false,
    was = fields.listed(spec.was),
    owning_keys = fields.listed(spec.children or "children"),
    metatable = spec.metatable or spec.class and classes.metatable(spec.class),
    new = spec.new,
    new_takes_data = spec.new and takes_data(spec.new),
    allocate = spec.class and classes.allocator(spec.class),
    validate = spec.validate,
    nodes = {},
  }
  kind.blank_metatable = not (kind.new or kind.allocate) and kind.metatable or nil
  for hook in pairs(kinds.HOOK_RULES) do
    kind[hook] = spec[hook]
  end
  if spec.all_fields then
    local own_keys = tables.append({ state.identity.id_field, "save_kind" }, classes.library_keys(spec.class))
    kind_data.use_all_fields(kind, spec.skip, own_keys)
  elseif spec.skip then
    failure.usage_error("%s: skip needs all_fields = true", call)
  end
  kind_data.declare(state.registry, kind, spec.fields)
  if kind.record and not spec.all_fields then
    kind_data.use_declared_fields(kind, spec.children)
  end
  check_clashes(state, call, kind)
  enter(state, variants.compile(kind), spec)
end

return kinds
