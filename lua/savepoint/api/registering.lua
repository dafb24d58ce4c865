-- The methods with which a game tells a world about its classes and its named values.

local classes = require("savepoint.value.classes")
local constant_trees = require("savepoint.value.constant_trees")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local kinds = require("savepoint.world.kinds")
local registry = require("savepoint.value.registry")
local resources = require("savepoint.world.resources")
local state = require("savepoint.world.state")

---@class savepoint.World
local World = {}

--- In `world:constant("items", require "items")` the third argument is a path, since `require` returns two values.
local function if_table(options)
  return type(options) == "table" and options or nil
end

--- Registers a kind of object, or replaces it.
---@param name string
---@param spec savepoint.KindSpec?
function World:kind(name, spec)
  kinds.register(state.of_idle(self, "kind"), name, spec)
end

--- Registers a type: a class of values that are no objects.
---@param name string
---@param spec savepoint.TypeSpec
function World:type(name, spec)
  local own = state.of_idle(self, "type")
  local class = type(spec) == "table" and (spec.metatable or spec.class)
  local kind = type(class) == "table" and kinds.registered_with(own.identity, classes.metatable(class))
  if kind then
    failure.usage_error("type %s: its class is already kind %s", core.quote(name), core.quote(kind.name))
  end
  registry.add_type(own.registry, "type", name, spec)
end

--- Registers something that belongs to the game's code, and is saved by name only. Returns it.
---@generic T
---@param name string
---@param value T
---@param spec savepoint.ConstantSpec?
---@return T
function World:constant(name, value, spec)
  registry.add_constant(state.of_idle(self, "constant").registry, "constant", name, value, if_table(spec))
  return value
end

--- Makes the table a constant, and each table, function and userdata in it, named by its path. Returns it.
---@generic T: table
---@param name string
---@param tree T
---@param options savepoint.TreeOptions?
---@return T
function World:constant_tree(name, tree, options)
  local own = state.of_idle(self, "constant_tree")
  constant_trees.add(own.registry, name, tree, if_table(options), function(value)
    return kinds.is_object(own.identity, value)
  end)
  return tree
end

--- Registers named state outside the hierarchy, and returns it. Without hooks, a load refills this same table.
---@generic T
---@param name string
---@param value T
---@param hooks savepoint.ResourceSpec?
---@return T
function World:resource(name, value, hooks)
  resources.register(state.of_idle(self, "resource"), name, value, hooks)
  return value
end

return World
