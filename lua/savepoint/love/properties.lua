-- Reads LÖVE's getters into a plain table, and gives it back to the setters. Values are checked both ways: Box2D trusts
-- its input, and a save must not write what a load would refuse.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")

local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated

--- One key of saved data. `get` and `set` name methods; without them, the caller fills the key or uses it.
---@class savepoint.love.Property
---@field key string
---@field rule savepoint.love.Rule
---@field get? string
---@field set? string
---@field default? any What a new value has already, so that it is left out of a save.

---@class savepoint.love.Rule: savepoint.Rule
---@field is_list? boolean The getter returns several values, and the setter takes them.

-- Box2D multiplies lengths together in 32-bit floats, and loops or writes out of bounds once they overflow.
local LARGEST = 1e12

local properties = {}

---@param expected string
---@param least number
---@param most number
---@return savepoint.love.Rule
function properties.range(expected, least, most)
  return arguments.rule(expected, function(value)
    return type(value) == "number" and value >= least and value <= most
  end) --[[@as savepoint.love.Rule]]
end

properties.NUMBER = properties.range("a number", -math.huge, math.huge)
properties.FINITE = properties.range("a number from -1e12 to 1e12", -LARGEST, LARGEST)
properties.NOT_NEGATIVE = properties.range("a number from 0 to 1e12", 0, LARGEST)

--- A list of exactly `count` values, or of any length.
---@param count integer?
---@param item savepoint.Rule
---@return savepoint.love.Rule
function properties.list(count, item)
  local items = arguments.list_of("", item)
  return {
    expected = ("a list%s, each %s"):format(count and (" of %d"):format(count) or "", item.expected),
    accepts = function(list)
      return items.accepts(list) and (not count or #list == count)
    end,
    is_list = true,
  }
end

properties.POINT = properties.list(2, properties.FINITE)
properties.RECORDS = properties.list(nil, arguments.table)

---@param value any
local function quote(value)
  if type(value) ~= "table" or #value == 0 or #value > 16 then
    return core.quote(value)
  end
  local items = {}
  for position = 1, #value do
    items[position] = core.quote(rawget(value, position))
  end
  return "{ " .. table.concat(items, ", ") .. " }"
end

--- Returns `data[key]`, if it fits the rule.
---@param data any
---@param key string
---@param rule savepoint.Rule
---@return any
function properties.take(data, key, rule)
  if type(data) ~= "table" then
    failure.raise("invalid", "expected a table with %s, got %s", key, core.quote(data))
  end
  local value = rawget(data, key)
  if not rule.accepts(value) then
    failure.raise("invalid", "%s: expected %s, got %s", key, rule.expected, quote(value))
  end
  return value
end

---@param object any
---@param list savepoint.love.Property[]
---@param data table which it adds to
---@return table data
function properties.read(object, list, data)
  for _, property in ipairs(list) do
    local key, get = property.key, object[property.get]
    if get then
      data[key] = property.rule.is_list and { get(object) } or get(object)
    end
    if properties.take(data, key, property.rule) == property.default then
      data[key] = nil
    end
  end
  return data
end

---@param list savepoint.love.Property[]
---@param data any
function properties.check(list, data)
  for _, property in ipairs(list) do
    if property.default == nil or type(data) ~= "table" or data[property.key] ~= nil then
      properties.take(data, property.key, property.rule)
    end
  end
end

--- Calls the setters, in order, with data that has been checked.
---@param object any
---@param list savepoint.love.Property[]
---@param data table
function properties.write(object, list, data)
  for _, property in ipairs(list) do
    local value, set = data[property.key], object[property.set]
    if set and property.rule.is_list then
      set(object, unpack(value))
    elseif set and value ~= nil then
      set(object, value)
    end
  end
end

--- Calls `work`. What it raises, LÖVE's own refusals too, becomes a failure that starts with the place.
---@param place string a pattern for `position`
---@param position integer?
---@param work function
---@return any
function properties.within(place, position, work, ...)
  local succeeded, result = pcall(work, ...)
  if not succeeded then
    local message, code = failure.explain(result)
    message = message or tostring(result):gsub("^[^\n]-%.lua:%d+: ", "")
    failure.raise(code or "invalid", "%s%s", place:format(position), message)
  end
  return result
end

--- Calls `work` on each item, with the arguments after it, and lists the results. A failure names the item.
---@param name string
---@param list any[]
---@param work function
---@return any[]
function properties.map(name, list, work, ...)
  local results, place = {}, name .. "[%d]: "
  for position = 1, #list do
    results[position] = properties.within(place, position, work, list[position], ...)
  end
  return results
end

return properties
