-- Undoes a load that failed in steps 4 or 5.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local lifecycle = require("savepoint.load.lifecycle")
local sharing = require("savepoint.load.sharing")
local strangers = require("savepoint.load.strangers")

local rollback = {}

--- An owner's hook may take a child from the one that has it now, so both of those count as changed too.
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@param is_changed table<integer, true>
local function note_moves(plan, progress, is_changed)
  local saved, live = plan.saved, plan.live --[[@as savepoint.Image]]
  for _, entry in ipairs(plan.reuses) do
    local parent, twin = saved.parents[entry], plan.twins[entry]
    local live_parent = live.parents[twin]
    if parent > 0 and progress.touched[parent] and not rawequal(saved.objects[parent], live.objects[live_parent]) then
      is_changed[twin], is_changed[live_parent] = true, true
    end
  end
end

--- The live entries that the load had begun to change: resources, then objects, parents first.
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return integer[]
local function find_changed(plan, progress)
  local saved, live = plan.saved, plan.live --[[@as savepoint.Image]]
  local is_changed, is_changed_name, entries = {}, {}, {}
  for position = 1, progress.applied do
    progress.touched[saved.order[position]] = true
  end
  for entry in pairs(progress.touched) do
    local twin = plan.twins[entry]
    if twin and rawequal(saved.objects[entry], live.objects[twin]) then
      is_changed[twin] = true
    elseif entry > 0 and entry <= saved.resource_count then
      is_changed_name[saved.ids[entry]] = true
    end
  end
  for _, entry in ipairs(progress.mended and plan.mends.entries or {}) do
    is_changed[entry] = true
  end
  note_moves(plan, progress, is_changed)
  for entry = 1, live.resource_count do
    entries[entry], is_changed[entry] = entry, is_changed[entry] or is_changed_name[live.ids[entry]]
  end
  for _, entry in ipairs(live.order) do
    local may_change = is_changed[entry] or lifecycle.can_apply(images.kind(live, entry), live.objects[entry])
    entries[#entries + 1] = may_change and entry or nil
  end
  return sharing.with_partners(live, entries, is_changed)
end

---@param state savepoint.State
---@param live savepoint.Image
---@param problems string[]
---@param changed integer[]
local function put_back(state, live, problems, changed)
  local remembered = {}
  for _, entry in ipairs(changed) do
    local why = live.broken[entry]
    if why then
      problems[#problems + 1] = ("%s: it was not remembered: %s"):format(core.describe(live, entry), why)
    else
      remembered[#remembered + 1] = entry
    end
  end
  lifecycle.replay(state, live, remembered, core.reader(live, live.objects, false, state.registry), function(...)
    lifecycle.attempt(problems, live, ...)
  end)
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
    local changed = find_changed(plan, progress)
    put_back(state, live, problems, changed)
    -- The roots are as they were, whatever the hooks have added and removed on the way there and back.
    state.busy, state.deferred = nil, nil
    lifecycle.wake_objects(problems, live, changed)
    lifecycle.wake_resources(state, problems, live, changed)
  end
  return problems
end

return rollback
