-- Callbacks that can be saved. A bind is a function, and is saved as its data, which says what to call.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")

--- A function and its arguments; or an object, its method's name and the arguments. Empty, it does nothing.
---@class savepoint.BindData
---@field n? integer How many values there are.
---@field nils? integer How many of them are nil on purpose. Any more, and one has been dropped.

local MOST_VALUES = 200
local HAS_METHODS = { table = true, userdata = true, cdata = true }
local TAGGED = {
  [core.metatables.ref] = true,
  [core.metatables.constant] = true,
  [core.metatables.resource] = true,
  [core.metatables.typed] = true,
}

local DATA_OF = core.built_in.binds
local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated
local metatable_of = debug.getmetatable

local binds = {}

--- "asleep" means that a value is only a ref or a name for now.
---@param data savepoint.BindData
---@return "ready"|"asleep"|"broken"
local function condition(data)
  local count, nils, is_asleep = rawget(data, "n"), 0, false
  if type(count) ~= "number" or not (count >= 1 and count <= MOST_VALUES and count % 1 == 0) then
    return "broken"
  end
  for position = 1, count do
    local value = rawget(data, position)
    nils = nils + (rawequal(value, nil) and 1 or 0)
    is_asleep = is_asleep or TAGGED[metatable_of(value)]
  end
  return nils ~= (rawget(data, "nils") or 0) and "broken" or is_asleep and "asleep" or "ready"
end

local function index(target, name)
  return target[name]
end

--- Why there is no such method to bind, if there is not.
---@param target any
---@param name any
---@return string?
local function missing_method(target, name)
  if not HAS_METHODS[type(target)] then
    return ("it needs a function or an object, and has %s"):format(core.quote(target))
  elseif type(name) ~= "string" or name:find("^__") then
    return ("it needs the name of a method that is no metamethod, and has %s"):format(core.quote(name))
  end
  local found, method = pcall(index, target, name)
  if not found and failure.explain(method) then -- memory ran out, which says nothing of the method
    error(method, 0)
  elseif not (found and arguments.callable.accepts(method)) then
    return ("%s has no method %s"):format(core.quote(target), core.quote(name))
  end
end

--- Why a bind from a file may not make its call, if it may not. The only functions in a file are the game's constants.
---@param data savepoint.BindData
---@param names savepoint.Registry|true
---@return string?
local function objection(data, names)
  local target, name = rawget(data, 1), rawget(data, 2)
  if type(target) == "function" then
    return nil
  end
  local missing, stand_ins = missing_method(target, name), names ~= true and names.stand_ins
  if missing or not stand_ins or type(target) ~= "table" or rawequal(rawget(target, name), nil) then
    return missing
  end
  -- Or else the constant `os` would hand a file all of that library.
  if metatable_of(stand_ins[target]) == core.metatables.constant and not stand_ins[rawget(target, name)] then
    return ("the function %s of its constant is no constant itself"):format(core.quote(name))
  end
end

---@param data savepoint.BindData
local function call(data, ...)
  local target, extra = data[1], select("#", ...)
  local is_method = type(target) ~= "function"
  local values, count = { unpack(data, 2, data.n) }, data.n - 1
  if is_method then
    values[1] = target
  end
  for position = 1, extra do
    values[count + position] = (select(position, ...))
  end
  return (is_method and target[data[2]] or target)(unpack(values, 1, count + extra))
end

--- The bind of this data, which may not be complete yet.
---@param data savepoint.BindData
---@param names savepoint.Registry|true|nil for data from a file, which is not trusted
---@return function
function binds.from_data(data, names)
  local function bound(...)
    if condition(data) == "ready" and not (names and objection(data, names)) then
      return call(data, ...)
    end
  end
  DATA_OF[bound] = data
  return bound
end

--- Nil for anything but a bind.
---@param value any
---@return savepoint.BindData?
function binds.data(value)
  return DATA_OF[value]
end

--- Empties a loaded bind that can never make its call. It returns why, unless a dropped value has said so already.
---@param data savepoint.BindData
---@param names savepoint.Registry
---@return string?
function binds.empty_if_useless(data, names)
  local state = condition(data)
  local problem = state == "ready" and objection(data, names) or nil
  for key in next, (problem or state == "broken") and data or {} do
    rawset(data, key, nil)
  end
  return problem
end

--- A function that can be saved. It calls `target`, or the method of it that comes next, with the other arguments and
--- then its own.
---@param target function|table|userdata
---@param ... any
---@return function
function binds.bind(target, ...)
  local data = { n = 1 + select("#", ...), target, ... }
  local missing = type(target) ~= "function" and not TAGGED[metatable_of(target)] and missing_method(target, (...))
  if missing then
    failure.usage_error("bind: %s", missing)
  elseif data.n > MOST_VALUES then
    failure.usage_error("bind: it takes at most %d arguments", MOST_VALUES)
  end
  for position = 2, data.n do
    data.nils = rawequal(data[position], nil) and (data.nils or 0) + 1 or data.nils
  end
  return binds.from_data(data)
end

return binds
