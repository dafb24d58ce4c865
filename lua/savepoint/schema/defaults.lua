-- What a save gets for a declared field that it lacks: the field's default, or else its type's zero.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")

--- The core knows a field by its serial number.
---@type table<integer, savepoint.Field>
local by_serial = setmetatable({}, { __mode = "v" })
local last_serial = 0

local defaults = {}

---@param field savepoint.Field
---@return boolean|number|string|table fallback a table stands for one that `make` must make each time
local function scalar_fallback(field)
  if field.has_default then
    local sort = type(field.default)
    local is_scalar = sort == "boolean" or sort == "number" or sort == "string"
    return field.type == "integer" and core.to_id(field.default) or (not is_scalar and {}) or field.default
  elseif field.spec.one_of then
    return field.type == "integer" and core.to_id(field.choices[1]) or field.choices[1]
  elseif field.type == "integer" or field.type == "number" then
    local nearest = math.min(math.max(0.0, field.min or -math.huge), field.max or math.huge)
    return field.type == "integer" and core.to_id(nearest) or nearest
  end
  return field.type == "string" and "" or field.type ~= "boolean" and {}
end

--- Gives a new field its serial number and its fallback.
---@param field savepoint.Field
function defaults.prepare(field)
  last_serial = last_serial + 1
  field.serial, field.fallback, by_serial[last_serial] = last_serial, scalar_fallback(field), field
end

---@param field savepoint.Field
---@param names savepoint.Registry? without one, constants and typed values stay tagged
local function make(field, names)
  if type(field.fallback) ~= "table" then
    return field.fallback
  elseif field.packed_fallback then
    return core.unpack(field.packed_fallback, names, limits.NONE)
  end
  local zero = {}
  for position = 1, field.length or 0 do
    zero[position] = make(field.of, names)
  end
  for name, inner in pairs(field.fields or {}) do
    if not inner.optional then
      zero[name] = make(inner, names)
    end
  end
  if field.of or field.fields then
    return zero
  elseif names and names.types[field.type].allocate then
    return (failure.call_hook("a default's allocator", names.types[field.type].allocate))
  elseif names then
    return setmetatable(zero, names.types[field.type].metatable)
  end
  return setmetatable({ ["$type"] = field.type, value = zero }, core.metatables.typed)
end

--- What the core's reader calls for the edits that it cannot make alone.
---@param names savepoint.Registry?
---@return table
function defaults.helpers(names)
  return {
    make_default = function(serial)
      return make(by_serial[serial], names)
    end,
    close_gaps = tables.close_gaps,
  }
end

return defaults
