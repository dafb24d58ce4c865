-- Types, constants and resources by name, in the tables where the core looks them up.

local arguments = require("savepoint.base.arguments")
local classes = require("savepoint.value.classes")
local core = require("savepoint.core")
local earlier_names = require("savepoint.value.earlier_names")
local failure = require("savepoint.base.failure")
local lookalikes = require("savepoint.value.lookalikes")
local tables = require("savepoint.base.tables")

-- The core calls these two.
require("savepoint.value.advice")
require("savepoint.value.decoding")

---@class savepoint.TypeSpec
---@field class? any The class; for a userdata its metatable; under LuaJIT, an FFI ctype too.
---@field metatable? table The instances' metatable, where that is not the class.
---@field encode? fun(value: any): any Turns a value into saveable data.
---@field decode? fun(data: any): any Turns that back.
---@field identity? boolean A value that is mentioned twice is encoded once, and loads as one value.
---@field finish? fun(value: any, data: any) Runs after decode, once a cycle through the data has closed.
---@field was? string|string[] Earlier names.

---@class savepoint.ConstantSpec
---@field was? string|string[] Earlier names.

---@class savepoint.Type
---@field name string
---@field quoted_name string
---@field was string[]
---@field metatable? table
---@field encode? function
---@field decode? function
---@field identity? boolean
---@field finish? function
---@field allocate? function For a class alone, whose library must make its instances.
---@field library_keys? table<string, true> With that: the keys that are not saved,
---@field trim? fun(instance: table): table and a copy without them.
---@field needs_decoder boolean

---@class savepoint.Registry
---@field types table<string, savepoint.Type>
---@field type_of table<table, savepoint.Type> By metatable. Earlier ones stay, for instances that outlive a reload.
---@field classes savepoint.Classes Those of kinds too.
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
  was = arguments.name_or_names,
}
local CONSTANT_RULES = { was = arguments.name_or_names }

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
  return {
    types = {}, type_of = {}, classes = setmetatable({}, WEAK_KEYS), constants = {}, path_depths = {},
    resource_values = {}, runs_game_code = false,
  }
end

--- Notes what a class is registered as, and lets an explicit metatable stand for its lookalikes in `by_metatable`.
---@param names savepoint.Registry
---@param sort "kind"|"type"
---@param name string
---@param spec { class: table?, metatable: table? }
---@param by_metatable table<table, any>
---@return table[] tables that are the class's own, and so no instances
function registry.add_class(names, sort, name, spec, by_metatable)
  local own, given = { spec.metatable or classes.metatable(spec.class), spec.class }, spec.metatable
  if given then
    lookalikes.add(names, by_metatable, given)
    local methods = classes.has_only_metamethods(given) and rawget(given, "__index")
    own[#own + 1] = type(methods) == "table" and not names.classes[methods] and methods or nil
  end
  for _, class in ipairs(own) do
    names.classes[class] = { sort = sort, name = name }
  end
  return own
end

--- For a class alone, whose library must make its instances.
---@param registered savepoint.Type
---@param class table
local function use_library(registered, class)
  local keys = tables.set_of(classes.library_keys(class))
  registered.allocate, registered.library_keys, registered.needs_decoder = classes.allocator(class), keys, true
  function registered.trim(instance)
    local copy = tables.merge(instance)
    for key in next, keys do
      copy[key] = nil
    end
    return copy
  end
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
    was = earlier_names.check(names.types, call, name, spec.was),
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
    local other = rawget(names.type_of, registered.metatable)
    if other and other.name ~= name and names.types[other.name] == other then
      if not tables.set_of(registered.was)[other.name] then
        failure.usage_error("%s: its class is already type %s", call, other.quoted_name)
      end
      names.types[other.name] = nil
    end
    names.type_of[registered.metatable] = registered
    registry.add_class(names, "type", name, spec, names.type_of)
    if spec.class and not spec.encode and classes.allocator(spec.class) then
      use_library(registered, spec.class)
    end
  end
  names.types[name] = registered
  earlier_names.add(names.types, name, registered.was)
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
---@param spec savepoint.ConstantSpec?
function registry.add_constant(names, call, name, value, spec)
  arguments.check(call, "a constant's name", name, arguments.name)
  arguments.check(call, "constant " .. core.quote(name), value, CONSTANT)
  if registry.is_resource(names, value) then
    failure.usage_error("%s: constant %s is already a resource", call, core.quote(name))
  end
  if spec then
    call = "constant " .. core.quote(name)
    local was = arguments.options(call, spec, CONSTANT_RULES, "key").was
    earlier_names.add(names.constants, name, earlier_names.check(names.constants, call, name, was))
  end
  names.constants[name], names.path_depths[name] = value, nil
  registry.save_as_constant(names, value, name)
end

---@param names savepoint.Registry
---@param call string
---@param name string
---@param value table|userdata
---@param earlier string|string[]?
---@return string? renamed the earlier name that the value had until now
function registry.add_resource(names, call, name, value, earlier)
  local values = names.resource_values
  local was = earlier_names.check(values, call, name, earlier)
  names.stand_ins = names.stand_ins or setmetatable({}, WEAK_KEYS)
  local other = names.stand_ins[value] and names.stand_ins[value]["$resource"]
  local renamed = other ~= name and rawequal(rawget(values, other), value) and other or nil
  if renamed and not tables.set_of(was)[renamed] then
    failure.usage_error("%s: its value is already resource %s", call, core.quote(other))
  end
  values[renamed or name] = nil
  values[name], names.stand_ins[value] = value, core.resource(name)
  earlier_names.add(values, name, was)
  return renamed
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
