-- Registers kinds with a world.

local arguments = require("savepoint.base.arguments")
local classes = require("savepoint.value.classes")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local fields = require("savepoint.schema.fields")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")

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
---@field validate? fun(data: table): boolean, string? Links in `data` are refs.

---@class savepoint.Kind: savepoint.Hooks
---@field name? string
---@field fixed? boolean
---@field transient? boolean
---@field was string[]
---@field owning_keys string[]
---@field metatable? table
---@field new? function
---@field new_takes_data? boolean
---@field allocate? function
---@field validate? function
---@field record? savepoint.Field Its declared fields.
---@field nodes savepoint.Field[]
---@field field_names? string[] Those that are read from an object that has no hooks.
---@field optional_names? string[]
---@field read_fields? fun(object: any): table
---@field compiled? userdata

local kinds = {}

kinds.HOOK_RULES = {
  get_save_data = arguments.callable,
  apply_save_data = arguments.callable,
  before_load = arguments.callable,
  after_load = arguments.callable,
  on_unload = arguments.callable,
}

local RULES = tables.merge(kinds.HOOK_RULES, {
  class = arguments.table,
  metatable = arguments.table,
  new = arguments.callable,
  children = arguments.name_or_names,
  persistent = arguments.boolean,
  spawn = arguments.boolean,
  was = arguments.name_or_names,
  fields = arguments.table,
  validate = arguments.callable,
})

---@param kind savepoint.Kind
---@return savepoint.Kind
local function compile(kind)
  kind.compiled = core.compile_kind(kind)
  return kind
end

--- Stands for the kind of objects that have none.
kinds.NONE = compile({ fixed = true, was = {}, owning_keys = { "children" }, nodes = {} })

--- Decoding a record a second time is costly, so it is left out for a `new` that cannot see it.
---@param new any
local function takes_data(new)
  local info = type(new) == "function" and debug.getinfo(new, "u")
  return not info or info.isvararg or info.nparams >= 2
end

--- Puts the default through the check that a save of it would get.
---@param state savepoint.State
---@param field savepoint.Field
local function check_default(state, field)
  local holder = { type = "record", path = "", names = { field.name }, fields = { [field.name] = field }, choices = {} }
  local kind = compile({ name = "kind", was = {}, owning_keys = {}, nodes = fields.flatten(holder, 0) })
  local record = { id = 1, kind = kind.name, data = { [field.name] = field.default } }
  local image = core.assemble({ record }, {}, {}, state.registry, limits.NONE)
  image.kinds = { [0] = kinds.NONE, kind }
  local _, unknown = core.check(image, { registry = state.registry, refuses_unknown = true })
  if next(unknown) then
    failure.raise("invalid", "%s is not declared", next(unknown))
  end
  if type(field.default) ~= "boolean" and type(field.default) ~= "number" and type(field.default) ~= "string" then
    field.packed_default = core.pack(field.default, state.registry, limits.NONE)
  end
  return true
end

---@param state savepoint.State
---@param kind savepoint.Kind
---@param spec savepoint.KindSpec
local function declare_fields(state, kind, spec)
  local record = fields.parse(state.registry, kind.name, spec.fields, kind.owning_keys)
  for _, field in ipairs(fields.flatten(record, 0)) do
    if field.has_default then
      local _, problem = failure.catch(nil, check_default, state, field)
      if problem then
        failure.usage_error("kind: field %s: its default does not fit: %s", field.path, (problem:gsub("^kind 1: ", "")))
      end
    end
  end
  local names, optional = {}, {}
  for _, name in ipairs(record.names) do
    if spec.children or not record.fields[name].implicit then
      names[#names + 1] = name
      optional[#optional + 1] = record.fields[name].optional and name or nil
    end
  end
  kind.record, kind.field_names, kind.optional_names = record, names, optional
  kind.nodes = fields.flatten(record, state.field_count)
  state.field_count = state.field_count + #kind.nodes
  function kind.read_fields(object)
    local data = {}
    for _, name in ipairs(names) do
      if record.fields[name].optional then
        data[name] = core.look_up(object, name)
      else
        data[name] = object[name]
      end
    end
    return data
  end
end

---@param state savepoint.State
---@param call string
---@param kind savepoint.Kind
local function check_clashes(state, call, kind)
  local other = state.kind_by_metatable[kind.metatable]
  local renames_other = false
  for _, name in ipairs(kind.was) do
    local heir = state.kind_by_name[name]
    renames_other = renames_other or other ~= nil and other.name == name
    if heir and heir.name ~= name and heir.name ~= kind.name then
      failure.usage_error("%s: kind %s also was %s", call, core.quote(heir.name), core.quote(name))
    end
  end
  if other and other.name ~= kind.name and other.metatable == kind.metatable and not renames_other then
    failure.usage_error("%s: its class is already kind %s", call, core.quote(other.name))
  elseif state.registry.type_of[kind.metatable] then
    failure.usage_error("%s: its class is already a type", call)
  end
end

--- Instances of a class that has been replaced stay objects of their kind, so that a hot reload can save them.
---@param state savepoint.State
---@param kind savepoint.Kind
---@param class table?
local function enter(state, kind, class)
  local replaced = { [state.kinds[kind.name] or false] = true }
  for _, name in ipairs(kind.was) do
    if state.kinds[name] and kind.metatable and state.kinds[name].metatable == kind.metatable then
      replaced[state.kinds[name]], state.kinds[name] = true, nil
    end
  end
  for metatable, other in pairs(state.kind_by_metatable) do
    state.kind_by_metatable[metatable] = replaced[other] and kind or other
  end
  for name, other in pairs(state.kind_by_name) do
    state.kind_by_name[name] = not replaced[other] and other or nil
  end
  for _, name in ipairs(kind.was) do
    state.kind_by_name[name] = state.kinds[name] or kind
  end
  state.kinds[kind.name], state.kind_by_name[kind.name] = kind, kind
  if kind.metatable then
    state.kind_by_metatable[kind.metatable] = kind
    for _, table_of_class in ipairs({ kind.metatable, class }) do
      state.classes[table_of_class] = true
      state.class_metatables[debug.getmetatable(table_of_class) or false] = true
    end
  end
  state.schema = nil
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
  for hook in pairs(kinds.HOOK_RULES) do
    kind[hook] = spec[hook]
  end
  if spec.fields then
    declare_fields(state, kind, spec)
  end
  check_clashes(state, call, kind)
  enter(state, compile(kind), spec.class)
end

--- The kind of one object, found as a walk would find it.
---@param state savepoint.State
---@param object table|userdata
---@return savepoint.Kind
function kinds.of(state, object)
  local kind = state.kind_by_metatable[debug.getmetatable(object)]
    or state.kind_by_name[core.look_up(object, "save_kind")]
  if not kind and state.kind_of and type(object) == "table" then
    local answered, name = core.call(state.kind_of, object)
    return answered and state.kind_by_name[name] or kinds.NONE
  end
  return kind or kinds.NONE
end

return kinds
