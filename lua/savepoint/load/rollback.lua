-- Undoes a load that failed in steps 4 or 5.

local core = require("savepoint.core")
local lifecycle = require("savepoint.load.lifecycle")
local resources = require("savepoint.world.resources")
local strangers = require("savepoint.load.strangers")

local rollback = {}

--- The live entries of the resources, and of the objects, that the load had begun to change.
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return integer[], integer[]
local function find_changed(plan, progress)
  local saved, live = plan.saved, plan.live --[[@as savepoint.Image]]
  local is_changed, changed_resources, changed_objects = {}, {}, {}
  for position = 1, progress.applied do
    progress.touched[saved.order[position]] = true
  end
  for entry in pairs(progress.touched) do
    local twin = plan.twins[entry]
    if twin and rawequal(saved.objects[entry], live.objects[twin]) then
      is_changed[twin] = true
    elseif entry > 0 and entry <= saved.resource_count then
      is_changed[saved.ids[entry]] = true
    end
  end
  for entry = 1, live.resource_count do
    changed_resources[#changed_resources + 1] = is_changed[live.ids[entry]] and entry or nil
  end
  for _, entry in ipairs(live.order) do
    changed_objects[#changed_objects + 1] = is_changed[entry] and entry or nil
  end
  return changed_resources, changed_objects
end

--- Replays the remembered world over what was changed, as a load would: every reset, then every record.
---@param state savepoint.State
---@param live savepoint.Image
---@param problems string[]
---@param changed_resources integer[]
---@param changed_objects integer[]
local function put_back(state, live, problems, changed_resources, changed_objects)
  local read, find_reset = core.reader(live, live.objects, false, state.registry), lifecycle.finder(live, "before_load")
  local function apply(entry)
    if entry <= live.resource_count then
      resources.apply(state.resources[live.ids[entry]], read(entry))
    else
      lifecycle.apply(live, entry, live.objects[entry], read(entry))
    end
  end
  local entries = {}
  for _, list in ipairs({ changed_resources, changed_objects }) do
    for _, entry in ipairs(list) do
      if live.broken[entry] then
        problems[#problems + 1] = ("%s: it was not remembered: %s"):format(core.describe(live, entry), live.broken[entry])
      else
        entries[#entries + 1] = entry
      end
    end
  end
  for _, entry in ipairs(entries) do
    local resource = entry <= live.resource_count and state.resources[live.ids[entry]]
    local reset = resource and resources.hook(resource, "before_load") or not resource and find_reset and find_reset(entry)
    if reset then
      lifecycle.attempt(problems, live, entry, "before_load", reset, live.objects[entry])
    end
  end
  for _, entry in ipairs(entries) do
    lifecycle.attempt(problems, live, entry, "apply_save_data", apply, entry)
  end
end

--- Returns what could not be put back.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return string[]
function rollback.run(state, plan, progress)
  local problems, live = {}, plan.live
  local image, entries = strangers.find(state, plan, progress)
  state.loading = nil
  if image then
    lifecycle.unload(state, problems, image, entries)
  end
  lifecycle.unload(state, problems, plan.saved, plan.spawns)
  if live then
    local changed_resources, changed_objects = find_changed(plan, progress)
    put_back(state, live, problems, changed_resources, changed_objects)
    -- The roots are as they were, whatever the hooks have added and removed on the way there and back.
    state.busy, state.deferred = nil, nil
    lifecycle.after_load(state, problems, live, changed_objects, changed_resources)
  end
  return problems
end

return rollback
