-- Steps 4 and 5 of a load: spawns what is missing, and applies every record. These loops are the hot path, so
-- one protected call covers them all, and `progress` says where they stopped.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local lifecycle = require("savepoint.load.lifecycle")
local mending = require("savepoint.load.mending")
local plans = require("savepoint.load.plans")
local resources = require("savepoint.world.resources")
local validation = require("savepoint.schema.validation")

---@class savepoint.Progress
---@field entry? integer The one at hand.
---@field kept_entry? integer The live one at hand, while kept objects are mended.
---@field mended? boolean That has begun.
---@field hook? string The one that is running.
---@field refusal? string Why the load stopped itself, if no hook raised.
---@field touched table<integer, true> Reused entries and resources that game code has been let at.
---@field applied integer How far down the order records have been applied.
---@field made table<any, true> What `new` and class libraries have returned.

local LACKS_HOOK = "it has no %s, and its kind declares no fields"

local REQUIRED_HOOKS = { "get_save_data", "apply_save_data" }

local applying = {}

---@param progress savepoint.Progress
---@param why string
local function refuse(progress, why)
  progress.refusal = why
  error(why)
end

--- Makes an object with the game's own code, and gives it its ID and, where its class does not tell, its kind.
---@param state savepoint.State
---@param kind savepoint.Kind
---@param id savepoint.Id
---@param data table?
---@param parent any
---@return any object nil if `new` returned something else
---@return any returned
function applying.construct(state, kind, id, data, parent)
  local object
  if kind.new then
    object = kind.new(id, data, parent)
  else
    object = kind.allocate and kind.allocate() or setmetatable({}, kind.metatable)
  end
  if type(object) == "table" then
    rawset(object, state.id_field, id)
    if state.kind_by_metatable[debug.getmetatable(object)] ~= kind then
      rawset(object, "save_kind", kind.name)
    end
  elseif type(object) == "userdata" then
    state.generated[object] = id
  else
    return nil, object
  end
  return object
end

--- The core makes each run of plain instances; the game's code makes those in between.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
local function spawn_all(state, plan, progress)
  local saved, spawns, metatables, read = plan.saved, plan.spawns, {}, nil
  local objects, ids = saved.objects, saved.spawn_ids or saved.ids
  for number, kind in ipairs(saved.kinds) do
    metatables[number] = kind and not (kind.new or kind.allocate) and kind.metatable
  end
  progress.hook = "new"
  local position = 1
  while spawns[position] do
    local entry = spawns[position]
    if metatables[saved.kind_numbers[entry]] then
      position = core.spawn_blanks(saved, spawns, position, ids, state.id_field, metatables)
    else
      local kind, parent = images.kind(saved, entry), saved.parents[entry]
      progress.entry, position = entry, position + 1
      if kind.new_takes_data then -- a constructor may attach itself to its parent
        read = read or validation.data_reader(state, saved, saved.link_ids, true)
        progress.touched[parent] = true
      end
      local data = kind.new_takes_data and read and read(entry) or nil
      local object, returned = applying.construct(state, kind, ids[entry], data, objects[parent])
      if not object then
        refuse(progress, "new: expected it to return the object, got " .. core.quote(returned))
      elseif progress.made[object] then
        refuse(progress, "new: expected a new object, got one that it has already returned")
      end
      objects[entry], progress.made[object] = object, true
    end
  end
end

--- The objects' own hooks of one name, by entry; and the first of `entries` that has neither that nor fields.
---@param image savepoint.Image
---@param entries integer[]
---@param name string
---@return table<integer, function>
---@return integer?
local function find_required(image, entries, name)
  local hooks, count = core.look_up_all(image.objects, image.resource_count + 1, image.record_count, name)
  local all_declare = true
  for _, kind in ipairs(image.kinds) do
    all_declare = all_declare and (not kind or kind[name] or kind.record)
  end
  hooks = hooks or {}
  if count == #image.order or all_declare and not image.has_kindless then
    return hooks
  end
  for position = 1, #entries do
    if not hooks[entries[position]] then
      local kind = image.kinds[image.kind_numbers[entries[position]]] --[[@as savepoint.Kind]]
      if not (kind[name] or kind.record) then
        return hooks, entries[position]
      end
    end
  end
  return hooks
end

--- The hook that a kind's empty instances would lack. What `new` makes shows only once it is made.
---@param kind savepoint.Kind|false
---@return string?
local function hook_lacked_by(kind)
  if not kind or kind.new or kind.record or kind.fixed then
    return nil
  end
  -- It has no other metamethod of the class, such as __gc.
  local probe = setmetatable({}, { __index = kind.metatable and rawget(kind.metatable, "__index") })
  for _, name in ipairs(REQUIRED_HOOKS) do
    if not (kind[name] or type(getmetatable(probe).__index) == "function" or core.look_up(probe, name)) then
      return name
    end
  end
end

--- Refuses a plan that would reuse or spawn an object which cannot take its data.
---@param plan savepoint.Plan
function applying.check_hooks(plan)
  for number, kind in ipairs(plan.saved.kinds) do
    local name = hook_lacked_by(kind)
    for _, entry in ipairs(name and plan.spawns or {}) do
      if plan.saved.kind_numbers[entry] == number then
        images.refuse(plan.saved, entry, "invalid", LACKS_HOOK, name)
      end
    end
  end
  local lacking = plan.reuses[1] and select(2, find_required(plan.saved, plan.reuses, "apply_save_data"))
  if lacking then
    images.refuse(plan.saved, lacking, "invalid", LACKS_HOOK, "apply_save_data")
  end
end

---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return table<integer, function>
local function find_appliers(plan, progress)
  local function find(name)
    local hooks, lacking = find_required(plan.saved, plan.spawns, name)
    if lacking then
      progress.entry = lacking
      refuse(progress, LACKS_HOOK:format(name))
    end
    return hooks
  end
  if next(progress.made) then -- plain instances were looked at in the check
    find("get_save_data")
  end
  return find("apply_save_data")
end

--- The current data of each reused object, which a snapshot of traits is merged into.
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return table<integer, table>
local function current_data(plan, progress)
  local current = {}
  progress.hook = "get_save_data"
  for _, entry in ipairs(plan.reuses) do
    local kind, object = images.kind(plan.saved, entry), plan.saved.objects[entry]
    progress.entry = entry
    local data = (kind.get_save_data or core.look_up(object, "get_save_data") or kind.read_fields)(object)
    current[entry] = {}
    for key, value in next, data do
      current[entry][key] = value
    end
  end
  return current
end

---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
local function reset_reused(state, plan, progress)
  local saved = plan.saved
  local find = plan.reuses[1] and lifecycle.finder(saved, "before_load")
  progress.hook = "before_load"
  for entry = 1, saved.resource_count do
    local resource = not plan.skipped[entry] and state.resources[saved.ids[entry]]
    local hook = resource and resources.hook(resource, "before_load")
    if resource and hook then
      progress.entry, progress.touched[entry] = entry, true
      hook(resource.value)
    end
  end
  for _, entry in ipairs(find and plan.reuses or {}) do
    local hook = find and find(entry)
    if hook then
      progress.entry, progress.touched[entry] = entry, true
      hook(saved.objects[entry])
    end
  end
end

--- For each metatable, whether the core may set the fields of its tables itself.
local RAW_SETTABLE = {
  __index = function(known, metatable)
    known[metatable] = not (metatable and rawget(metatable, "__newindex"))
    return known[metatable]
  end,
}

---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@param hooks table<integer, function>
---@param read fun(entry: integer, into: table?): table
local function apply_objects(plan, progress, hooks, read)
  local saved, traits = plan.saved, plan.traits
  local order, objects, untidy = saved.order, saved.objects, saved.untidy
  local kinds, numbers = saved.kinds, saved.kind_numbers
  local type, metatable_of, raw_settable = type, debug.getmetatable, setmetatable({}, RAW_SETTABLE)
  for position = 1, #order do
    local entry = order[position]
    local object = objects[entry]
    if object then
      local kind = kinds[numbers[entry]] --[[@as savepoint.Kind]]
      local hook = kind.apply_save_data or hooks[entry]
      progress.applied = position
      if hook then
        hook(object, read(entry))
      elseif untidy[entry] or traits or type(object) ~= "table" or not raw_settable[metatable_of(object) or false] then
        lifecycle.set_fields(kind, object, read(entry))
      else
        local optional = kind.optional_names --[[@as string[] ]]
        for i = 1, #optional do
          object[optional[i]] = nil
        end
        read(entry, object)
      end
    end
  end
end

--- Raises whatever a hook raises. Call it protected.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
function applying.run(state, plan, progress)
  local saved = plan.saved
  spawn_all(state, plan, progress)
  local hooks = find_appliers(plan, progress)
  local current = plan.traits and current_data(plan, progress)
  reset_reused(state, plan, progress)
  if plan.mends then
    mending.run(state, plan, progress)
  end
  local read_saved = validation.data_reader(state, saved, saved.objects, false, plan.traits)
  progress.hook = "apply_save_data"
  for entry = 1, saved.resource_count do
    if not plan.skipped[entry] then
      progress.entry, progress.touched[entry] = entry, true
      resources.apply(state.resources[saved.ids[entry]], read_saved(entry))
    end
  end
  progress.entry = nil
  apply_objects(plan, progress, hooks, current and function(entry)
    return plans.with_traits(plan, current[entry], read_saved(entry))
  end or read_saved)
end

return applying
