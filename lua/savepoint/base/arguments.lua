-- Checks what a game passes in. A wrong argument or a misspelt option raises, and says what was expected.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local tables = require("savepoint.base.tables")

---@class savepoint.Rule
---@field expected string
---@field accepts fun(value: any): any

local arguments = {}

---@param expected string
---@param accepts fun(value: any): any
---@return savepoint.Rule
function arguments.rule(expected, accepts)
  return { expected = expected, accepts = accepts }
end

local rule = arguments.rule

---@param name type
local function of_type(name)
  return rule("a " .. name, function(value)
    return type(value) == name
  end)
end

arguments.boolean = of_type("boolean")
arguments.string = of_type("string")
arguments.table = of_type("table")
arguments.anything = rule("a value", function(value)
  return not rawequal(value, nil) -- under LuaJIT, == would call an FFI value's __eq
end)
arguments.callable = rule("a function", function(value)
  local metatable = debug.getmetatable(value)
  return type(value) == "function" or metatable and rawget(metatable, "__call")
end)
arguments.name = rule("a name that is not blank", function(value)
  return type(value) == "string" and core.to_id(value)
end)
arguments.id = rule("an integer or a string that is not blank", core.to_id)
arguments.path = rule("a string with no zero byte", function(value)
  return type(value) == "string" and not value:find("\0", 1, true)
end)
arguments.object = rule("a table or a userdata", function(value)
  return type(value) == "table" or type(value) == "userdata"
end)

---@param least integer
---@param most integer?
---@return savepoint.Rule
function arguments.whole(least, most)
  local range = most and ("from %d to %d"):format(least, most) or ("of at least %d"):format(least)
  return rule("a whole number " .. range, function(value)
    return type(value) == "number" and core.to_id(value) and value >= least and value <= (most or value)
  end)
end

---@param ... string
---@return savepoint.Rule
function arguments.one_of(...)
  local choices = {}
  for _, choice in ipairs({ ... }) do
    choices[choice] = true
  end
  return rule('one of "' .. table.concat({ ... }, '", "') .. '"', function(value)
    return choices[value]
  end)
end

---@param first savepoint.Rule
---@param second savepoint.Rule
---@return savepoint.Rule
function arguments.either(first, second)
  return rule(first.expected .. ", or " .. second.expected, function(value)
    return first.accepts(value) or second.accepts(value)
  end)
end

---@param what string
---@param item savepoint.Rule
---@return savepoint.Rule
function arguments.list_of(what, item)
  return rule("a list of " .. what, function(list)
    if type(list) ~= "table" then
      return false
    end
    local count = 0
    for _ in next, list do
      count = count + 1
      if not item.accepts(rawget(list, count)) then
        return false
      end
    end
    return true
  end)
end

arguments.keys = arguments.list_of("keys", arguments.string)
arguments.names = arguments.list_of("names", arguments.name)
arguments.skip = arguments.either(arguments.callable, arguments.list_of("keys", arguments.anything))
arguments.name_or_names = arguments.either(arguments.name, arguments.names)

---@param call string
---@param what string
---@param value any
---@param wanted savepoint.Rule
function arguments.check(call, what, value, wanted)
  if not wanted.accepts(value) then
    failure.usage_error("%s: %s must be %s, got %s", call, what, wanted.expected, core.quote(value))
  end
end

--- The state that a method's receiver keeps under a private key.
---@param call string
---@param receiver any
---@param key table
---@param what string
---@return any
function arguments.receiver_state(call, receiver, key, what)
  return type(receiver) == "table" and rawget(receiver, key)
    or failure.usage_error("%s: expected %s; is it called with a dot where a colon is needed?", call, what)
end

--- Checks a table of options against the rule for each name, and returns it; for nil, an empty table.
---@param call string
---@param given any
---@param rules table<string, savepoint.Rule>
---@param noun string? what a key is called; "option" by default
---@return table
function arguments.options(call, given, rules, noun)
  if given == nil then
    return {}
  end
  noun = noun or "option"
  arguments.check(call, "the " .. noun .. "s", given, arguments.table)
  for name, value in next, given do
    if not rules[name] then
      local known = table.concat(tables.sorted_keys(rules), ", ")
      failure.usage_error("%s: unknown %s %s (there are: %s)", call, noun, core.quote(name), known)
    end
    arguments.check(call, name, value, rules[name])
  end
  return given
end

return arguments
