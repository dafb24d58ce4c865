-- Types, constants and resources by name, in the tables where the core looks them up.

local arguments = require("savepoint.base.arguments")
local classes = require("savepoint.value.classes")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local tables = require("savepoint.base.tables")

require("savepoint.value.decoding") -- the core calls it, wherever it reads with a registry

---@class savepoint.TypeSpec
---@field class? any The class; for a userdata its metatable; under LuaJIT, an FFI ctype too.
---@field metatable? table The instances' metatable, where that is not the class.
---@field encode? fun(value: any): any Turns a value into saveable data.
---@field decode? fun(data: any): any Turns that back.
---@field identity? boolean A value that is mentioned twice is encoded once, and loads as one value.
---@field finish? fun(value: any, data: any) Runs after decode, once a cycle through the data has closed.

---@class savepoint.Type
---@field name string
---@field quoted_name string
---@field metatable? table
---@field encode? function
---@field decode? function
---@field identity? boolean
---@field finish? function
---@field allocate? function For a class alone, whose library must make its instances.
---@field library_keys? table<string, true> With that: the keys that are not saved.
---@field needs_decoder boolean

---@class savepoint.Registry
---@field types table<string, savepoint.Type>
---@field type_of table<table, savepoint.Type> By metatable. Earlier metatables stay, for instances that outlive a reload.
---@field ctype_of? fun(value: any): table?
---@field constants table<string, any>
---@field path_depths table<string, number> How many steps each name has that a tree of constants gave.
---@field resource_values table<string, any>
---@field stand_ins? table<any, table> The tagged table for each constant and resource.
---@field runs_game_code boolean

local TYPE_RULES = {
  class = arguments.rule("a class", function(class)
    return type(class) == "table" or type(class) == "cdata"
  end),
  metatable = arguments.table,
  encode = arguments.callable,
  decode = arguments.callable,
  identity = arguments.boolean,
  finish = arguments.callable,
}

local BUILT_IN_TYPES = tables.set_of({
  "savepoint.bind", "savepoint.weak", "savepoint.weak_keys", "savepoint.weak_values",
})

local CONSTANT = arguments.rule("a table, function, userdata or coroutine", function(value)
  local sort = type(value)
  return sort ~= "nil" and sort ~= "boolean" and sort ~= "number" and sort ~= "string"
end)

-- A value that has been registered over still stands for its name, but only for as long as the game has it.
local WEAK_KEYS = { __mode = "k" }

local registry = {}

---@return savepoint.Registry
function registry.new()
  return { types = {}, type_of = {}, constants = {}, path_depths = {}, resource_values = {}, runs_game_code = false }
end

--- All cdata share one metatable, so the core asks a function.
---@param names savepoint.Registry
local function add_ctype(names, ctype, registered)
  local ffi, earlier = require("ffi"), names.ctype_of
  local istype, pointer = ffi.istype, ffi.typeof("$*", ctype)
  function names.ctype_of(value)
    -- istype also accepts a pointer to a struct, which may be null or lead to many.
    if istype(ctype, value) and not istype(pointer, value) then
      return registered
    end
    return earlier and earlier(value)
  end
end

---@param names savepoint.Registry
---@param call string
---@param name string
---@param spec savepoint.TypeSpec
function registry.add_type(names, call, name, spec)
  arguments.check(call, "a type's name", name, arguments.name)
  call = ("%s: type %s"):format(call, core.quote(name))
  arguments.check(call, "the spec", spec, arguments.table)
  arguments.options(call, spec, TYPE_RULES, "key")
  local is_ctype = type(spec.class) == "cdata"
  if BUILT_IN_TYPES[name] then
    failure.usage_error("%s: that name is taken by a type that is built in", call)
  elseif not (spec.class or spec.metatable) then
    failure.usage_error("%s: give its class or its metatable", call)
  elseif not spec.encode ~= not spec.decode or (is_ctype or spec.finish) and not spec.encode then
    failure.usage_error("%s: give both encode and decode", call)
  end
  ---@type savepoint.Type
  local registered = {
    name = name,
    quoted_name = core.quote(name),
    encode = spec.encode,
    decode = spec.decode,
    identity = spec.identity,
    finish = spec.finish,
    needs_decoder = spec.decode ~= nil and (spec.identity or spec.finish ~= nil),
  }
  if is_ctype then
    add_ctype(names, spec.class, registered)
  else
    registered.metatable = spec.metatable or classes.metatable(spec.class)
    local other = names.type_of[registered.metatable]
    if other and other.name ~= name and names.types[other.name] == other then
      failure.usage_error("%s: its class is already type %s", call, core.quote(other.name))
    end
    names.type_of[registered.metatable] = registered
  end
  names.types[name] = registered
  names.runs_game_code = names.runs_game_code or spec.encode ~= nil
end

---@param names savepoint.Registry
---@param value any
---@return savepoint.Type?
function registry.type_of(names, value)
  if type(value) == "cdata" then
    return names.ctype_of and names.ctype_of(value)
  end
  return names.type_of[debug.getmetatable(value)]
end

---@param names savepoint.Registry
---@param value any
---@return boolean?
function registry.is_resource(names, value)
  return names.stand_ins and getmetatable(names.stand_ins[value]) == core.metatables.resource
end

--- The name that the value is saved under, if that still loads as it.
---@param names savepoint.Registry
---@param value any
---@return string?
function registry.name_of_constant(names, value)
  local name = names.stand_ins and names.stand_ins[value] and names.stand_ins[value]["$const"]
  return name and rawequal(names.constants[name], value) and name or nil
end

---@param names savepoint.Registry
---@param value any
---@param name string
function registry.save_as_constant(names, value, name)
  names.stand_ins = names.stand_ins or setmetatable({}, WEAK_KEYS)
  names.stand_ins[value] = core.constant(name)
end

---@param names savepoint.Registry
---@param call string
---@param name string
---@param value any
function registry.add_constant(names, call, name, value)
  arguments.check(call, "a constant's name", name, arguments.name)
  arguments.check(call, "constant " .. core.quote(name), value, CONSTANT)
  if registry.is_resource(names, value) then
    failure.usage_error("%s: constant %s is already a resource", call, core.quote(name))
  end
  names.constants[name], names.path_depths[name] = value, nil
  registry.save_as_constant(names, value, name)
end

---@param names savepoint.Registry
---@param call string
---@param name string
---@param value table|userdata
function registry.add_resource(names, call, name, value)
  names.stand_ins = names.stand_ins or setmetatable({}, WEAK_KEYS)
  local other = names.stand_ins[value] and names.stand_ins[value]["$resource"]
  if other and other ~= name and rawequal(names.resource_values[other], value) then
    failure.usage_error("%s: its value is already resource %s", call, core.quote(other))
  end
  names.resource_values[name] = value
  names.stand_ins[value] = core.resource(name)
end

--- The registry for a call's `types` and `constants` options; nil if it has neither.
---@param call string
---@param options table
---@return savepoint.Registry?
function registry.from_options(call, options)
  if not (options.types or options.constants) then
    return nil
  end
  local names = registry.new()
  for name, spec in pairs(options.types or {}) do
    registry.add_type(names, call, name, spec)
  end
  -- In order, so that a value with two names is always saved under the same one.
  for _, name in ipairs(tables.sorted_keys(options.constants or {})) do
    registry.add_constant(names, call, name, options.constants[name])
  end
  return names
end

return registry
