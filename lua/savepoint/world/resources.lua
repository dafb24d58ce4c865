-- Named state outside the hierarchy.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local kinds = require("savepoint.world.kinds")
local registry = require("savepoint.value.registry")
local tables = require("savepoint.base.tables")

--- A resource serves as its own kind, so that a load treats it like any reused object.
---@class savepoint.Resource: savepoint.Kind
---@field name string
---@field value table|userdata

local resources = {}

---@param value table
---@param data table
local function refill(value, data)
  for key in next, value do
    rawset(value, key, nil)
  end
  for key, item in next, data do
    rawset(value, key, item)
  end
end

---@param state savepoint.State
---@param name string
---@param value table|userdata
---@param hooks savepoint.Hooks?
function resources.register(state, name, value, hooks)
  arguments.check("resource", "the name", name, arguments.name)
  local call = "resource " .. core.quote(name)
  arguments.check(call, "its value", value, arguments.object)
  hooks = arguments.options(call, hooks, kinds.HOOK_RULES, "hook")
  local gets = hooks.get_save_data or core.own_hook(value, "get_save_data")
  local applies = hooks.apply_save_data or core.own_hook(value, "apply_save_data")
  if not gets ~= not applies or type(value) == "userdata" and not gets then
    failure.usage_error("%s: it needs both get_save_data and apply_save_data, as methods or as hooks", call)
  end
  registry.add_resource(state.registry, call, name, value)
  state.resources[name] = tables.merge(hooks, { name = name, value = value, set_fields = refill })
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
