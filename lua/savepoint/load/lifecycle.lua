-- Calls objects' hooks. A hook that a kind's spec gives comes before the object's own.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local resources = require("savepoint.world.resources")

-- Past this many, a message only counts the problems.
local MOST_LISTED = 5

local lifecycle = {}

--- A function that gives an entry's hook, if it has it; nil if none has.
---@param image savepoint.Image
---@param name string
---@return (fun(entry: integer): function?)?
function lifecycle.finder(image, name)
  local own = core.look_up_all(image.objects, image.resource_count + 1, image.record_count, name)
  local any, kinds, numbers = own ~= nil, image.kinds, image.kind_numbers
  for _, kind in ipairs(kinds) do
    any = any or kind and kind[name] ~= nil
  end
  if not any then
    return nil
  end
  own = own or {}
  return function(entry)
    return kinds[numbers[entry]][name] or own[entry]
  end
end

--- Calls game code, and adds to `problems` if it raises.
---@param problems string[]
---@param image savepoint.Image
---@param entry integer
---@param name string
---@param hook function
function lifecycle.attempt(problems, image, entry, name, hook, ...)
  local succeeded, traceback = core.call(hook, ...)
  if not succeeded then
    problems[#problems + 1] = ("%s: %s raised: %s"):format(core.describe(image, entry), name, traceback)
  end
end

---@param problems string[]
---@param image savepoint.Image
---@param entries integer[]
---@param name string
---@param first integer
---@param last integer
---@param step integer
local function call_each(problems, image, entries, name, first, last, step)
  local find = entries[1] and lifecycle.finder(image, name)
  if find then
    for position = first, last, step do
      local entry = entries[position]
      local object = entry > image.resource_count and image.objects[entry]
      local hook = object and find(entry)
      if hook then
        lifecycle.attempt(problems, image, entry, name, hook, object)
      end
    end
  end
end

--- Calls on_unload, children first. One that raises does not stop the others.
---@param state savepoint.State
---@param problems string[]
---@param image savepoint.Image
---@param entries integer[] parents first
function lifecycle.unload(state, problems, image, entries)
  call_each(problems, image, entries, "on_unload", #entries, 1, -1)
  for _, entry in ipairs(entries) do
    if image.objects[entry] then
      state.generated[image.objects[entry]] = nil
    end
  end
end

--- Calls after_load on the objects among `entries`.
---@param problems string[]
---@param image savepoint.Image
---@param entries integer[] parents first
function lifecycle.wake_objects(problems, image, entries)
  call_each(problems, image, entries, "after_load", 1, #entries, 1)
end

--- Calls after_load on the resources among `entries`.
---@param state savepoint.State
---@param problems string[]
---@param image savepoint.Image
---@param entries integer[]
function lifecycle.wake_resources(state, problems, image, entries)
  for _, entry in ipairs(entries) do
    local resource = entry <= image.resource_count and state.resources[image.ids[entry]]
    local hook = resource and resources.hook(resource, "after_load")
    if resource and hook then
      lifecycle.attempt(problems, image, entry, "after_load", hook, resource.value)
    end
  end
end

--- Sets declared fields on an object that has no apply_save_data.
---@param kind savepoint.Kind
---@param object any
---@param data table
function lifecycle.set_fields(kind, object, data)
  for _, name in ipairs(kind.optional_names) do
    -- Under LuaJIT, == would call the __eq of an FFI value.
    if rawequal(data[name], nil) and not rawequal(core.look_up(object, name), nil) then
      object[name] = nil
    end
  end
  for name, value in next, data do
    object[name] = value
  end
end

--- Whether the object can take data, by a hook or by declared fields.
---@param kind savepoint.Kind
---@param object any
function lifecycle.can_apply(kind, object)
  return kind.apply_save_data or kind.record or core.look_up(object, "apply_save_data")
end

--- Applies data to one object, by its hook or its declared fields.
---@param image savepoint.Image
---@param entry integer
---@param object any
---@param data table
function lifecycle.apply(image, entry, object, data)
  local kind = images.kind(image, entry)
  local hook = kind.apply_save_data or core.look_up(object, "apply_save_data")
  if hook then
    hook(object, data)
  elseif kind.record then
    lifecycle.set_fields(kind, object, data)
  else
    error("it has no apply_save_data, and its kind declares no fields", 0)
  end
end

--- Gives resources and objects of the remembered world their data again, as a load would: every reset, then every
--- record. Each hook is called through `call`.
---@param state savepoint.State
---@param live savepoint.Image
---@param entries integer[]
---@param read fun(entry: integer): table
---@param call fun(entry: integer, name: string, hook: function, ...: any)
function lifecycle.replay(state, live, entries, read, call)
  local find_reset = lifecycle.finder(live, "before_load")
  local function apply(entry)
    if entry <= live.resource_count then
      resources.apply(state.resources[live.ids[entry]], read(entry))
    else
      lifecycle.apply(live, entry, live.objects[entry], read(entry))
    end
  end
  for _, entry in ipairs(entries) do
    local reset
    if entry <= live.resource_count then
      reset = resources.hook(state.resources[live.ids[entry]], "before_load")
    else
      reset = find_reset and find_reset(entry)
    end
    if reset then
      call(entry, "before_load", reset, live.objects[entry])
    end
  end
  for _, entry in ipairs(entries) do
    call(entry, "apply_save_data", apply, entry)
  end
end

---@param problems string[]
---@return string
function lifecycle.summarise(problems)
  local listed = table.concat(problems, "\n", 1, math.min(#problems, MOST_LISTED))
  return #problems > MOST_LISTED and ("%s\n(and %d more)"):format(listed, #problems - MOST_LISTED) or listed
end

return lifecycle
