-- Step 3 of a load: remembers the live world, and decides what is reused, spawned, kept and removed.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local images = require("savepoint.image.images")
local kinds = require("savepoint.world.kinds")
local plans = require("savepoint.load.plans")
local resources = require("savepoint.world.resources")
local roster = require("savepoint.world.roster")
local walks = require("savepoint.world.walks")

local matching = {}

--- Whether the record is to be applied to its live twin. It may skip the record instead.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param entry integer
---@param twin integer?
---@return boolean
local function reuses(state, plan, entry, twin)
  local saved, live = plan.saved, plan.live --[[@as savepoint.Image]]
  local kind, live_kind = images.kind(saved, entry), twin and images.kind(live, twin)
  if twin and live_kind and not live_kind.transient then
    if kind == live_kind then
      return kind.fixed or plan.traits ~= nil or not plan.options.fresh
    elseif kind == kinds.NONE and not plan.options.strict and roster.own_id(state, live.objects[twin]) then
      plans.recast(plan, entry, live_kind) -- a patch has registered its kind, or a hand left that out
      return true
    elseif live_kind.fixed or plan.options.strict then
      images.refuse(saved, entry, "invalid", "the world's %s is of another kind", core.describe(live, twin))
    end
  end
  if kind.fixed or plan.traits or plan.options.strict then
    plans.skip_unknown(plan, entry, "extra ID: the world has no such object")
    plan.needs_recheck = true
  end
  return false
end

---@param state savepoint.State
---@param plan savepoint.Plan
local function match_records(state, plan)
  local saved, live, twins, skipped = plan.saved, plan.live --[[@as savepoint.Image]], plan.twins, plan.skipped
  local order, parents, objects = saved.order, saved.parents, saved.objects
  local saved_kinds, saved_numbers = saved.kinds, saved.kind_numbers
  local live_kinds, live_numbers = live.kinds, live.kind_numbers
  local is_plain = not (plan.options.fresh or plan.options.strict or plan.traits)
  for position = 1, #order do
    local entry = order[position]
    local kind, twin = saved_kinds[saved_numbers[entry]] --[[@as savepoint.Kind]], twins[entry]
    if skipped[entry] or skipped[parents[entry]] then
      skipped[entry] = skipped[entry] or skipped[parents[entry]]
    elseif twin and is_plain and kind == live_kinds[live_numbers[twin]] then
      objects[entry] = live.objects[twin]
    elseif (twin or not is_plain or kind.fixed) and reuses(state, plan, entry, twin) then
      objects[entry] = live.objects[twin]
    end
  end
  for entry = saved.record_count + 1, plan.partial and saved.entry_count or 0 do
    plan.needs_recheck = true
    if twins[entry] and not images.kind(live, twins[entry]).transient then
      objects[entry] = live.objects[twins[entry]]
      plans.recast(plan, entry, images.kind(live, twins[entry]))
    end
  end
end

--- The saved entry with this ID, unless it is skipped.
---@param plan savepoint.Plan
---@param id savepoint.Id?
---@return integer?
function matching.loaded_entry(plan, id)
  local entry = core.find(plan.saved, id)
  return not plan.skipped[entry] and entry or nil
end

--- A function that says whether a live object which the save lacks stays.
---@param plan savepoint.Plan
---@param image savepoint.Image
---@return fun(entry: integer, owner_stays: boolean?): boolean
function matching.absence_judge(plan, image)
  local policy, gone = plan.options.strict and "error" or plan.options.absent, {}
  for _, id in ipairs(plan.saved.gone) do
    gone[id] = true
  end
  return function(entry, owner_stays)
    local kind, id, verdict = images.kind(image, entry), image.ids[entry], policy
    if matching.loaded_entry(plan, id) and not kind.transient and not owner_stays then
      return false -- the save's object takes its ID
    elseif plan.partial or kind.transient then
      return plan.partial
    elseif not policy then
      return not gone[id] and (kind.fixed or owner_stays) or false
    elseif type(policy) ~= "string" then
      verdict = failure.call_hook(core.describe(image, entry) .. ": absent", policy, image.objects[entry])
    end
    if verdict == "error" then
      images.refuse(image, entry, "invalid", "missing ID: it is in the world, but not in the save")
    elseif verdict ~= "keep" and verdict ~= "remove" then
      images.refuse(image, entry, "hook", 'absent must return "remove", "keep" or "error", got %s', core.quote(verdict))
    end
    return verdict == "keep"
  end
end

--- Adds an object to the report's `kept` or `removed`, under a new ID if it has none. A partial load, which keeps
--- nearly everything, lists only what it removes.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param object any
---@param id savepoint.Id?
---@param stays boolean
function matching.report_absent(state, plan, object, id, stays)
  if plan.partial and stays then
    return
  elseif id == nil then
    id, plan.next_id = roster.next_id(state, plan.next_id, object, function(candidate)
      return core.find(plan.saved, candidate) or core.find(plan.live, candidate)
    end)
    plan.new_ids[object] = stays and id or nil
  end
  table.insert(stays and plan.report.kept or plan.report.removed, id)
end

--- Whether another run of the game may have given the object's ID to something else.
---@param state savepoint.State
---@param object any
local function is_counted(state, object)
  return state.defaults.ids ~= "uuid" and not roster.own_id(state, object)
end

---@param state savepoint.State
---@param plan savepoint.Plan
---@param records table<integer, integer> the saved entry of each live one
local function judge_the_rest(state, plan, records)
  local live, reused = plan.live --[[@as savepoint.Image]], plan.saved.objects
  local order, parents, stays, judge = live.order, live.parents, {}, nil
  local partial, record_count = plan.partial, plan.saved.record_count
  for position = 1, #order do
    local entry = order[position]
    local record, owner_stays = records[entry], stays[parents[entry]]
    local is_outside = partial and record and record > record_count -- a partial snapshot only mentions it
    if owner_stays or is_outside or not reused[record] then
      local object, id = live.objects[entry], live.ids[entry] --[[@as savepoint.Id?]]
      -- What a kept owner holds is not the save's object just because the counter gave both one number.
      local is_namesake = record and owner_stays and not partial and is_counted(state, object)
      if is_namesake then
        reused[record], id = nil, nil
      end
      if is_outside or not reused[record] then
        judge = judge or matching.absence_judge(plan, live)
        stays[entry] = judge(entry, owner_stays and (is_namesake or not matching.loaded_entry(plan, id)))
        table.insert(stays[entry] and plan.staying or plan.leaving, entry)
        matching.report_absent(state, plan, object, id, stays[entry])
      end
    end
  end
end

---@param plan savepoint.Plan
function matching.list_work(plan)
  local saved, skipped = plan.saved, plan.skipped
  local spawns, reused, order, objects = plan.spawns, plan.reuses, saved.order, saved.objects
  local spawn_count, reuse_count = 0, 0
  for position = 1, #order do
    local entry = order[position]
    if objects[entry] then
      reuse_count = reuse_count + 1
      reused[reuse_count] = entry
    elseif not skipped[entry] then
      spawn_count = spawn_count + 1
      spawns[spawn_count] = entry
    end
  end
  plan.report.spawned = core.pick(saved.ids, spawns)
end

--- Whether every record is simply spawned, as when a game starts and loads: no record then needs a look.
---@param plan savepoint.Plan
local function spawns_all(plan)
  local saved = plan.saved
  if plan.live.order[1] or saved.has_kindless or plan.partial or plan.options.strict or next(plan.skipped) then
    return false
  end
  for _, kind in ipairs(saved.kinds) do
    if not kind or kind.fixed then
      return false
    end
  end
  return true
end

---@param state savepoint.State
---@param plan savepoint.Plan
function matching.against_world(state, plan)
  local records
  plan.live = walks.leniently(state, { resources = resources.for_walk(state) })
  plan.next_id = math.max(plan.next_id, core.highest_id(plan.live) + 1)
  if spawns_all(plan) then
    plan.spawns, plan.report.spawned = plan.saved.order, core.pick(plan.saved.ids, plan.saved.order)
    return
  end
  plan.twins, records = core.match(plan.saved, plan.live)
  match_records(state, plan)
  judge_the_rest(state, plan, records)
  matching.list_work(plan)
end

return matching
