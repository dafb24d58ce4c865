-- Named state outside the hierarchy.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local kinds = require("savepoint.world.kinds")
local registry = require("savepoint.value.registry")
local tables = require("savepoint.base.tables")

---@class savepoint.Resource
---@field name string
---@field value table|userdata
---@field hooks savepoint.Hooks Those that were given for it.

local resources = {}

---@param resource savepoint.Resource
---@param name string
---@return function?
function resources.hook(resource, name)
  local own = core.look_up(resource.value, name)
  if type(own) ~= "function" then
    own = nil -- a key of its data
  end
  return resource.hooks[name] or own
end

---@param state savepoint.State
---@param name string
---@param value table|userdata
---@param hooks savepoint.Hooks?
function resources.register(state, name, value, hooks)
  arguments.check("resource", "the name", name, arguments.name)
  local call = "resource " .. core.quote(name)
  arguments.check(call, "its value", value, arguments.object)
  hooks = tables.merge(arguments.options(call, hooks, kinds.HOOK_RULES, "hook"))
  local resource = { name = name, value = value, hooks = hooks }
  local gets, applies = resources.hook(resource, "get_save_data"), resources.hook(resource, "apply_save_data")
  if not gets ~= not applies or type(value) == "userdata" and not gets then
    failure.usage_error("%s: it needs both get_save_data and apply_save_data, as methods or as hooks", call)
  end
  for other, taken in pairs(state.registry.resource_values) do
    if other ~= name and rawequal(taken, value) then
      failure.usage_error("%s: its value is already resource %s", call, core.quote(other))
    end
  end
  state.resources[name] = resource
  registry.add_resource(state.registry, name, value)
end

--- What a walk writes for the resources, in the order of their names.
---@param state savepoint.State
---@param unclaimed table<string, table>? the data of those that the game lacks
---@return table[]
function resources.for_walk(state, unclaimed)
  local list = {}
  for name, resource in pairs(state.resources) do
    list[#list + 1] = { name = name, value = resource.value, get_save_data = resources.hook(resource, "get_save_data") }
  end
  for name, data in pairs(unclaimed or {}) do
    list[#list + 1] = not state.resources[name] and { name = name, value = data, unclaimed = true } or nil
  end
  return list[2] and core.sorted(list, "name") or list
end

--- Gives the data to the resource's hook; or, where it has none, refills its table.
---@param resource savepoint.Resource
---@param data table
function resources.apply(resource, data)
  local value, hook = resource.value, resources.hook(resource, "apply_save_data")
  if hook then
    return hook(value, data)
  end
  ---@cast value table
  for key in next, value do
    rawset(value, key, nil)
  end
  for key, item in next, data do
    rawset(value, key, item)
  end
end

return resources
