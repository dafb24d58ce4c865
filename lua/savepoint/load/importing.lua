-- Adds a snapshot's objects to a world as new ones. It touches no live object, so it need not walk the world.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local kinds = require("savepoint.world.kinds")
local loading = require("savepoint.load.loading")
local matching = require("savepoint.load.matching")
local plans = require("savepoint.load.plans")
local roster = require("savepoint.world.roster")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local walks = require("savepoint.world.walks")

---@param state savepoint.State
---@param plan savepoint.Plan
local function find_outside(state, plan)
  local saved = plan.saved
  -- The new IDs must pass over those of children too, so a world that has never been walked is walked now.
  local is_fresh = not state.roster.walked and walks.refresh(state)
  for _, entry in ipairs(tables.sorted_keys(saved.linked_out)) do
    if not is_fresh and not roster.get(state, saved.ids[entry]) then
      is_fresh = walks.refresh(state)
    end
    local object = roster.get(state, saved.ids[entry])
    plan.needs_recheck = true
    if object then
      saved.objects[entry] = object
      plans.recast(plan, entry, kinds.of(state, object))
    end
  end
end

---@param state savepoint.State
---@param plan savepoint.Plan
local function renumber(state, plan)
  local saved, report, given = plan.saved, plan.report, {}
  local function is_given(id)
    return given[id]
  end
  local spawn_ids, link_ids = {}, {}
  for entry = 1, saved.entry_count do
    link_ids[entry] = saved.link_ids[entry]
  end
  plan.next_id = state.next_id
  for position, entry in ipairs(plan.spawns) do
    if images.kind(saved, entry).fixed then
      images.refuse(saved, entry, "invalid", "it cannot be imported, since it cannot be spawned")
    end
    local id
    id, plan.next_id = roster.next_id(state, plan.next_id, nil, is_given)
    given[id], spawn_ids[entry], link_ids[entry] = true, id, id
    report.ids[saved.ids[entry]], report.spawned[position] = id, id
  end
  saved.spawn_ids, saved.link_ids = spawn_ids, link_ids
end

---@param state savepoint.State
---@param source string|savepoint.Snapshot
---@param options savepoint.Options
local function import(state, source, options)
  local plan = plans.start(state, source, options, true)
  local saved = plan.saved
  plan.report.ids = {}
  find_outside(state, plan)
  matching.list_work(plan)
  plans.finish(state, plan)
  renumber(state, plan)
  local report = loading.carry_out(state, plan, function(outcome)
    for _, entry in ipairs(plan.spawns) do
      local parent = saved.parents[entry]
      state.roster.added[saved.spawn_ids[entry]] = saved.objects[entry]
      if parent == 0 or parent > saved.record_count then
        roster.add(state, saved.objects[entry])
      end
    end
    for _, object in ipairs(outcome.new_roots) do
      roster.add(state, object)
    end
  end)
  core.discard(saved)
  return report
end

---@param state savepoint.State
---@param options savepoint.Options
---@param source string|savepoint.Snapshot
---@return savepoint.LoadReport
return function(state, options, source)
  -- A prefab belongs to no level, and is never the whole roster.
  local relaxed = { unknown = options.unknown, dangling = options.dangling, limits = options.limits }
  return (state_of_world.exclusively(state, "import", import, source, relaxed))
end
