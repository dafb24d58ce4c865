-- What a kind or a resource says of its data: the fields that it declares, and what stands in for hooks that it lacks.

local arguments = require("savepoint.base.arguments")
local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local fields = require("savepoint.schema.fields")
local limits = require("savepoint.base.limits")
local records = require("savepoint.image.records")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")
local variants = require("savepoint.schema.variants")
local views = require("savepoint.image.views")

---@alias savepoint.Skip any[]|fun(key: any, value: any): any

---@class savepoint.Kind
---@field record? savepoint.Field Its declared fields.
---@field nodes savepoint.Field[]
---@field field_names? string[] Those that are read from an object that has no hooks.
---@field optional_names? string[]
---@field skipped? table<any, true> If it saves all fields: the keys that it does not.
---@field skip? fun(key: any, value: any): any And what picks more of those.
---@field get_fields? fun(object: any): table This and the next stand in for the hooks that an object lacks.
---@field set_fields? fun(object: any, data: table)

local kind_data = {}

kind_data.RULES = {
  fields = arguments.table,
  skip = arguments.skip,
}

--- Puts a value through the check that a load would give it in that field, and returns what would be loaded.
---@param scope savepoint.Scope
---@param names savepoint.Registry
---@param field savepoint.Field
---@param value any
local function load_alone(scope, names, field, value)
  local holder = { type = "record", path = "", names = { field.name }, fields = { [field.name] = field }, choices = {} }
  local kind = variants.compile({ name = "kind", was = {}, owning_keys = {}, nodes = fields.flatten(holder) })
  local record = { id = 1, kind = kind.name, data = { [field.name] = value } }
  local view = records.to_view(scope, { objects = { record } }, names, limits.NONE)
  view.kinds, view.own_kinds, view.fates = { [0] = kind, kind }, {}, {}
  checks.run(scope, view, { purpose = "load", registry = names, refuses_unknown = true })
  if next(view.unknown_fields) then
    failure.raise("invalid", "%s is not declared", next(view.unknown_fields))
  end
  return views.reader(scope, view, nil, {})(1)
end

--- Why a field does not take a value; or else nil, and the data that a load would give for it.
---@param names savepoint.Registry
---@param field savepoint.Field
---@param value any
---@return string? problem
---@return table data
function kind_data.misfit(names, field, value)
  local data, problem = failure.catch(nil, scopes.run, load_alone, names, field, value)
  return problem and problem:gsub("^kind 1: ", ""), data
end

---@param names savepoint.Registry
---@param record savepoint.Field
local function check_defaults(names, record)
  local nodes = fields.flatten(record)
  for position = #nodes, 1, -1 do -- inner fields first, since their defaults fill in those of outer ones
    local field = nodes[position]
    if field.has_default then
      local problem, data = kind_data.misfit(names, field, field.default)
      if problem then
        failure.usage_error("kind: field %s: its default does not fit: %s", field.path, problem)
      elseif type(field.fallback) == "table" then
        field.packed_default = core.pack(field.default, names, limits.NONE)
        field.packed_fallback = core.pack(data[field.name], nil, limits.NONE)
      end
    end
  end
end

---@param registry savepoint.Registry
---@param kind savepoint.Kind
---@param declared table?
function kind_data.declare(registry, kind, declared)
  kind.record = declared and fields.parse(registry, kind.name, declared, kind.owning_keys)
  if kind.record then
    check_defaults(registry, kind.record)
    kind.record.is_open = kind.skipped ~= nil
  end
  kind.nodes = kind.record and fields.flatten(kind.record) or {}
  for name in pairs(kind.skipped and declared or {}) do
    if kind.skipped[name] then
      failure.usage_error("field %s is declared, but is skipped", kind.record.fields[name].path)
    end
  end
end

--- Its objects' data is their declared fields.
---@param kind savepoint.Kind
---@param saves_owning_keys any even those that are not declared
function kind_data.use_declared_fields(kind, saves_owning_keys)
  local record, names, optional = kind.record --[[@as savepoint.Field]], {}, {}
  for _, name in ipairs(record.names) do
    if saves_owning_keys or not record.fields[name].implicit then
      names[#names + 1] = name
      optional[#optional + 1] = record.fields[name].optional and name or nil
    end
  end
  kind.field_names, kind.optional_names = names, optional
  function kind.get_fields(object)
    local data = {}
    for _, name in ipairs(names) do
      if record.fields[name].optional then
        data[name] = core.read_field(object, name)
      else
        data[name] = object[name]
      end
    end
    return data
  end
  function kind.set_fields(object, data)
    for _, name in ipairs(optional) do
      -- Under LuaJIT, == would call the __eq of an FFI value.
      if rawequal(data[name], nil) and not rawequal(core.read_field(object, name), nil) then
        object[name] = nil
      end
    end
    for name, value in next, data do
      object[name] = value
    end
  end
end

--- Its objects' data is all of their keys, but for some. Call it before `declare`.
---@param kind savepoint.Kind
---@param skip savepoint.Skip?
---@param always_skipped any[]
function kind_data.use_all_fields(kind, skip, always_skipped)
  local is_function = arguments.callable.accepts(skip)
  kind.skipped = tables.set_of(tables.append(always_skipped, not is_function and skip --[[@as any[] ]] or {}))
  kind.skip = is_function and skip --[[@as function]] or nil
  function kind.get_fields(object)
    return core.get_all_fields(kind, object)
  end
  function kind.set_fields(object, data)
    core.set_all_fields(kind, object, data)
  end
end

return kind_data
