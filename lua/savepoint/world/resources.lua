-- Named state outside the hierarchy.

local arguments = require("savepoint.base.arguments")
local classes = require("savepoint.value.classes")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local kind_data = require("savepoint.world.kind_data")
local kinds = require("savepoint.world.kinds")
local registry = require("savepoint.value.registry")
local tables = require("savepoint.base.tables")
local variants = require("savepoint.schema.variants")

--- A resource serves as its own kind, so that a load treats it like any reused object.
---@class savepoint.Resource: savepoint.Kind
---@field name string
---@field value table|userdata
---@field is_weak boolean Its own entries are weak links.

---@class savepoint.ResourceSpec: savepoint.Hooks
---@field fields? table<string, savepoint.FieldType|savepoint.FieldSpec> Some of its keys; the others are saved too.
---@field skip? savepoint.Skip
---@field was? string|string[] Earlier names.

local RULES = tables.merge(kinds.HOOK_RULES, kind_data.RULES, { was = arguments.name_or_names })

local resources = {}

---@param state savepoint.State
---@param name string
---@param value table|userdata
---@param hooks savepoint.ResourceSpec?
function resources.register(state, name, value, hooks)
  arguments.check("resource", "the name", name, arguments.name)
  local call = "resource " .. core.quote(name)
  arguments.check(call, "its value", value, arguments.object)
  hooks = arguments.options(call, hooks, RULES, "hook")
  local gets = hooks.get_save_data or core.own_hook(value, "get_save_data")
  local applies = hooks.apply_save_data or core.own_hook(value, "apply_save_data")
  if not gets ~= not applies or type(value) == "userdata" and not gets then
    failure.usage_error("%s: it needs both get_save_data and apply_save_data, as methods or as hooks", call)
  elseif gets and hooks.skip then
    failure.usage_error("%s: skip does nothing for a resource with hooks: leave those keys out of its data", call)
  end
  local resource = tables.merge(hooks, { name = name, value = value, owning_keys = {} })
  resource.is_weak = not gets and rawget(debug.getmetatable(value) or {}, "__mode") ~= nil
  local class = type(value) == "table" and rawget(value, "class")
  local is_instance = type(class) == "table" and classes.metatable(class) == debug.getmetatable(value)
  kind_data.use_all_fields(resource, hooks.skip, classes.library_keys(is_instance and class or nil))
  kind_data.declare(state.registry, resource, hooks.fields)
  state.resources[registry.add_resource(state.registry, call, name, value, hooks.was) or name] = nil
  state.resources[name], state.schema = variants.compile(resource) --[[@as savepoint.Resource]], nil
end

--- A plain table that one call saves or loads as if it were a resource.
---@param name string
---@param value table
---@return savepoint.Resource
function resources.unregistered(name, value)
  local resource = { name = name, value = value, owning_keys = {}, nodes = {} }
  kind_data.use_all_fields(resource, nil, {})
  return variants.compile(resource) --[[@as savepoint.Resource]]
end

---@param state savepoint.State
---@return savepoint.Resource[] resources by name, as an image has them
function resources.in_order(state)
  local list = {}
  for _, resource in pairs(state.resources) do
    list[#list + 1] = resource
  end
  return list[2] and core.sorted(list, "name") or list
end

return resources
