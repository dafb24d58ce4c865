-- Reads a kind's declared fields. A mistake in a declaration raises here, when it is made.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local defaults = require("savepoint.schema.defaults")
local failure = require("savepoint.base.failure")
local tables = require("savepoint.base.tables")

---@alias savepoint.FieldType "boolean"|"integer"|"number"|"string"|"link"|"list"|"map"|"record"|"any"|string

---@class savepoint.FieldSpec
---@field type savepoint.FieldType One of the built-in types, or the name of a registered one.
---@field of? savepoint.FieldType|savepoint.FieldSpec What a list or map holds.
---@field fields? table<string, savepoint.FieldType|savepoint.FieldSpec> A record's.
---@field length? integer A list's.
---@field min? number
---@field max? number
---@field one_of? (string|number)[]
---@field kind? string|string[] What a link may point to.
---@field weak? boolean The link is optional, and is dropped when its target is gone.
---@field optional? boolean
---@field default? any What a save that lacks the field gets, as a copy.
---@field tag? integer Identifies the field across renames.
---@field was? string|string[] Earlier names.

--- A declared field, or what a list or map is of, or a kind's data as a whole.
---@class savepoint.Field
---@field type string
---@field path string "Actor.position"
---@field expected string
---@field name? string
---@field spec table What was declared, but for `of`, `fields` and `default`.
---@field of? savepoint.Field
---@field fields? table<string, savepoint.Field>
---@field names? string[] Of `fields`, in order.
---@field choices any[]
---@field is_typed boolean Its type is a registered one, whose names are its choices.
---@field was string[]
---@field optional boolean
---@field has_zero boolean
---@field has_default boolean
---@field default? any
---@field packed_default? string As it was declared, unless it is a scalar.
---@field packed_fallback? string The same, with its own missing fields filled in.
---@field fallback any
---@field serial integer
---@field implicit? boolean An owning key that was not declared.
---@field [string] any

local DEEPEST = 50

local FINITE = arguments.rule("a finite number", function(value)
  return type(value) == "number" and value - value == 0
end)
local WHOLE = arguments.rule("a whole number", function(value)
  return type(value) == "number" and core.to_id(value)
end)
local SPEC = arguments.either(arguments.name, arguments.table)

local OF_A_RECORD = {
  optional = arguments.boolean,
  default = arguments.anything,
  tag = arguments.whole(0),
  was = arguments.name_or_names,
}
local BY_TYPE = {
  any = {},
  boolean = {},
  integer = { min = WHOLE, max = WHOLE, one_of = arguments.list_of("whole numbers", WHOLE) },
  number = { min = FINITE, max = FINITE, one_of = arguments.list_of("finite numbers", FINITE) },
  string = { one_of = arguments.list_of("strings", arguments.string) },
  link = { kind = arguments.name_or_names, weak = arguments.boolean },
  list = { of = SPEC, length = arguments.whole(0) },
  map = { of = SPEC },
  record = { fields = arguments.table },
}
local NOUNS = {
  any = "any value",
  boolean = "a boolean",
  integer = "an integer",
  number = "a finite number",
  string = "a string",
  link = "a link",
  list = "a list",
  map = "a map",
  record = "a record",
}

local fields = {}

--- A private copy of a name or a list of names, as a list.
---@param given any
---@return any[]
function fields.listed(given)
  return type(given) == "table" and tables.merge(given) or { given }
end

---@param values any[]
---@param separator string
local function quote_all(values, separator)
  local quoted = {}
  for i, value in ipairs(values) do
    quoted[i] = core.quote(value)
  end
  return table.concat(quoted, separator)
end

---@param field savepoint.Field
---@return string
local function describe(field)
  local noun = NOUNS[field.type] or ("a value of type %s"):format(core.quote(field.type))
  if field.spec.one_of then
    return "one of " .. quote_all(field.choices, ", ")
  elseif field.spec.kind then
    return "a link to a " .. quote_all(field.choices, " or ")
  elseif field.min and field.max then
    return ("%s from %s to %s"):format(noun, core.quote(field.min), core.quote(field.max))
  elseif field.min or field.max then
    return ("%s of at %s %s"):format(noun, field.min and "least" or "most", core.quote(field.min or field.max))
  end
  return field.length and ("a list of %d"):format(field.length) or noun
end

---@param field savepoint.Field
---@return boolean
local function can_be_left_out(field)
  return field.optional or field.has_default or field.has_zero
end

---@param field savepoint.Field
---@param names savepoint.Registry
---@return boolean
local function has_zero(field, names)
  if field.type == "record" then
    for _, inner in pairs(field.fields) do
      if not can_be_left_out(inner) then
        return false
      end
    end
  elseif field.type == "list" then
    return (field.length or 0) == 0 or field.of.has_zero
  elseif not BY_TYPE[field.type] then
    return not names.types[field.type].decode
  end
  return field.type ~= "link" and field.type ~= "any"
end

--- Under LuaJIT, `~= nil` would call an FFI value's __eq.
---@param spec table
local function has_default(spec)
  return type(spec.default) ~= "nil"
end

--- What is wrong with keys that are each fine alone.
---@param spec table
---@return string?
local function find_conflict(spec)
  if (spec.type == "list" or spec.type == "map") and not spec.of then
    return ("a %s needs `of`"):format(spec.type)
  elseif spec.type == "record" and not spec.fields then
    return "a record needs `fields`"
  elseif has_default(spec) and spec.type == "link" then
    return "a link cannot have a default"
  elseif has_default(spec) and spec.optional then
    return "it cannot both be optional and have a default"
  elseif spec.weak and spec.optional == false then
    return "a weak link is always optional"
  elseif spec.length and type(spec.of) == "table" and spec.of.weak then
    return "a list of a fixed length cannot lose a weak link"
  elseif spec.type == "any" and spec.optional == false then
    return "a field of any type is optional, unless it has a default"
  elseif spec.min and spec.max and spec.min > spec.max then
    return "min is above max"
  elseif spec.one_of and (spec.min or spec.max) then
    return "give either one_of or a range"
  elseif spec.one_of and #spec.one_of == 0 then
    return "one_of is empty"
  elseif type(spec.kind) == "table" and #spec.kind == 0 then
    return "kind is empty"
  end
end

--- No two fields of a record may answer to one tag or one earlier name.
---@param call string
---@param record savepoint.Field
local function check_claims(call, record)
  local claimed = {}
  for _, name in ipairs(record.names) do
    local field = record.fields[name]
    local claims = fields.listed(field.was)
    claims[#claims + 1] = field.tag
    for _, claim in ipairs(claims) do
      if claimed[claim] then
        local what = type(claim) == "number" and "tag" or "earlier name"
        failure.usage_error("%s: %s and %s have the same %s, %s", call, claimed[claim], name, what, core.quote(claim))
      elseif record.fields[claim] then
        local pattern = "%s: %s was %s, which is still a field; give both a tag instead"
        failure.usage_error(pattern, call, name, core.quote(claim))
      end
      claimed[claim] = name
    end
  end
end

--- The names that its values may have in a save.
---@param names savepoint.Registry
---@param name string
---@return string[]
local function names_of_type(names, name)
  local registered = names.types[name]
  return tables.filter(tables.append({ registered.name }, registered.was), function(earlier)
    return names.types[earlier] == registered
  end)
end

---@param names savepoint.Registry
---@param spec string|table
---@param path string
---@param depth integer
---@param name string? if it is a record's field
---@return savepoint.Field
local function parse(names, spec, path, depth, name)
  local call = "kind: field " .. path
  arguments.check(call, "its declaration", spec, SPEC)
  spec = type(spec) == "string" and { type = spec } or spec --[[@as table]]
  arguments.check(call, "type", spec.type, arguments.name)
  if depth > DEEPEST then
    failure.usage_error("%s: fields are nested more than %d deep, or inside themselves", call, DEEPEST)
  elseif not (BY_TYPE[spec.type] or names.types[spec.type]) then
    local known = table.concat(tables.sorted_keys(tables.merge(BY_TYPE, names.types)), ", ")
    local pattern = "%s: unknown type %s (there are: %s); register a type before its use"
    failure.usage_error(pattern, call, core.quote(spec.type), known)
  end
  local rules = tables.merge({ type = arguments.name }, BY_TYPE[spec.type] or {}, name and OF_A_RECORD or {})
  local conflict = find_conflict(arguments.options(call, spec, rules, "key"))
  if conflict then
    failure.usage_error("%s: %s", call, conflict)
  end

  local field = tables.merge(spec, { path = path, name = name, was = fields.listed(spec.was), spec = {} })
  for key, value in pairs(spec) do
    if key ~= "of" and key ~= "fields" and key ~= "default" then
      field.spec[key] = type(value) == "table" and fields.listed(value) or value
    end
  end
  local is_built_in = BY_TYPE[spec.type] ~= nil
  field.choices = is_built_in and fields.listed(spec.one_of or spec.kind) or names_of_type(names, spec.type)
  field.is_typed, field.has_default = not is_built_in, has_default(spec)
  field.optional = spec.optional or spec.weak or spec.type == "any" and not field.has_default
  field.length, field.tag = core.to_id(spec.length), core.to_id(spec.tag)
  field.of = spec.of and parse(names, spec.of, path .. "[]", depth + 1)
  if spec.fields then
    field.fields, field.names = {}, tables.sorted_keys(spec.fields)
    for _, key in ipairs(field.names) do
      arguments.check(call, "a field's name", key, arguments.name)
      field.fields[key] = parse(names, spec.fields[key], path .. "." .. key, depth + 1, key)
    end
    check_claims(call, field)
  end
  field.has_zero, field.expected = has_zero(field, names), describe(field)
  defaults.prepare(field)
  return field
end

--- A kind's data as one record. Its owning keys need no declaration.
---@param names savepoint.Registry
---@param kind_name string
---@param declared table
---@param owning_keys string[]
---@return savepoint.Field
function fields.parse(names, kind_name, declared, owning_keys)
  local all = tables.merge(declared)
  for _, key in ipairs(owning_keys) do
    all[key] = all[key] == nil and "any" or all[key]
  end
  local record = parse(names, { type = "record", fields = all }, kind_name, 0)
  for _, key in ipairs(owning_keys) do
    record.fields[key].implicit = declared[key] == nil
  end
  return record
end

--- The record and all that is in it, with each one's inner fields side by side, as the core wants them.
---@param record savepoint.Field
---@return savepoint.Field[]
function fields.flatten(record)
  local nodes = { record }
  for _, field in ipairs(nodes) do
    field.before_inner = #nodes
    nodes[#nodes + 1] = field.of
    for _, name in ipairs(field.names or {}) do
      nodes[#nodes + 1] = field.fields[name]
    end
    field.inner_count = #nodes - field.before_inner
  end
  return nodes
end

return fields
