-- Brings checked data into the shape that its fields declare: missing fields are filled in, unknown ones are
-- removed, and 3.0 becomes 3. The check marks the few records that need this.

local core = require("savepoint.core")
local limits = require("savepoint.base.limits")

---@class savepoint.Conformer
---@field registry? savepoint.Registry Without one, constants and typed values stay tagged.
---@field done table<savepoint.Field, table<table, true>> Tables may be shared, and are gone through once.

local conform = {}

local conform_value

---@param conformer savepoint.Conformer
---@param field savepoint.Field
local function zero(conformer, field)
  local sort = field.type
  if field.spec.one_of then
    return field.choices[1]
  elseif sort == "integer" or sort == "number" then
    return math.min(math.max(sort == "integer" and 0 or 0.0, field.min or -math.huge), field.max or math.huge)
  elseif sort == "string" then
    return ""
  elseif sort == "boolean" then
    return false
  end
  local empty = {}
  for i = 1, field.length or 0 do
    empty[i] = zero(conformer, field.of)
  end
  if field.of or field.fields then
    return empty
  elseif conformer.registry then
    return setmetatable(empty, conformer.registry.types[sort].metatable)
  end
  return setmetatable({ ["$type"] = sort, value = empty }, core.metatables.typed)
end

---@param conformer savepoint.Conformer
---@param field savepoint.Field
---@param value any
local function conform_field(conformer, field, value)
  if rawequal(value, nil) then
    if field.optional then
      return nil
    elseif field.packed_default then
      value = core.unpack(field.packed_default, conformer.registry, limits.NONE)
    elseif field.has_default then
      value = field.default
    elseif field.has_zero then
      value = zero(conformer, field)
    end
  end
  return conform_value(conformer, field, value)
end

---@param conformer savepoint.Conformer
---@param record savepoint.Field
---@param data table
---@param only table<string, true>? the keys to look at, if not all
function conform.record(conformer, record, data, only)
  for key in next, data do
    if not record.fields[key] then
      data[key] = nil
    end
  end
  for _, name in ipairs(record.names) do
    if not only or only[name] then
      data[name] = conform_field(conformer, record.fields[name], data[name])
    end
  end
end

---@param conformer savepoint.Conformer
---@param field savepoint.Field
---@param value any
function conform_value(conformer, field, value)
  if field.type == "integer" then
    return core.to_id(value)
  elseif not (value and (field.of or field.fields)) then
    return value
  end
  local done = conformer.done[field] or setmetatable({}, { __mode = "k" })
  conformer.done[field] = done
  if not done[value] then
    done[value] = true
    if field.fields then
      conform.record(conformer, field, value)
    else
      for key, item in next, value do
        value[key] = conform_value(conformer, field.of, item)
      end
    end
  end
  return value
end

---@param names savepoint.Registry?
---@return savepoint.Conformer
function conform.new(names)
  return { registry = names, done = {} }
end

return conform
