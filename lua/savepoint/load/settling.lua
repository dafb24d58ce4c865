-- Works out who is in the world once a load has applied its records. It changes nothing that a rollback needs.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local matching = require("savepoint.load.matching")
local roster = require("savepoint.world.roster")
local strangers = require("savepoint.load.strangers")
local walks = require("savepoint.world.walks")

---@class savepoint.Outcome
---@field roster? savepoint.Roster The world's next; an import only adds to the present one.
---@field new_roots any[]
---@field strangers? savepoint.Image
---@field unwanted integer[] Entries of `strangers`.

local settling = {}

---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return savepoint.Outcome
---@return table<any, true> removed
local function judge_strangers(state, plan, progress)
  local image, entries, removed = strangers.find(state, plan, progress)
  local outcome = { strangers = image, unwanted = {}, new_roots = {} }
  if image then
    local judge, stays = matching.absence_judge(plan, image), {}
    local is_kept_id = {}
    for _, entry in ipairs(plan.partial and {} or plan.staying) do
      is_kept_id[plan.live.ids[entry] or false] = true
    end
    for _, entry in ipairs(entries) do
      local object, owner_stays = image.objects[entry], stays[image.parents[entry]]
      local id = image.ids[entry]
      local is_held = owner_stays and not matching.loaded_entry(plan, id)
      stays[entry] = plan.imports or (not is_kept_id[id] and judge(entry, is_held))
      if not stays[entry] then
        table.insert(outcome.unwanted, entry)
      elseif not owner_stays then
        table.insert(outcome.new_roots, object)
      end
      matching.report_absent(state, plan, object, id, stays[entry])
    end
  end
  return outcome, removed
end

--- The roots for certain, and the objects that are roots if nothing owns them any longer.
---@param state savepoint.State
---@param plan savepoint.Plan
---@return any[] roots
---@return any[] doubtful
local function list_roots(state, plan)
  local saved, live = plan.saved, plan.live --[[@as savepoint.Image]]
  local roots, doubtful, stays = {}, {}, {}
  for _, entry in ipairs(plan.leaving) do
    stays[entry] = false
  end
  for _, entry in ipairs(plan.partial and live.roots or {}) do
    roots[#roots + 1] = stays[entry] == nil and live.objects[entry] or nil
  end
  for _, entry in ipairs(saved.roots) do
    roots[#roots + 1] = saved.objects[entry]
  end
  for _, entry in ipairs(plan.staying) do
    local object, parent = live.objects[entry], live.parents[entry]
    local is_held = stays[parent] and not (plan.mends and plan.mends.is_mended[parent])
    stays[entry] = true
    if state.roster.roots.places[object] then
      roots[#roots + 1] = object
    elseif not (is_held or images.kind(live, entry).transient) then
      doubtful[#doubtful + 1] = object
    end
  end
  for _, entry in ipairs(plan.partial and saved.order or {}) do
    doubtful[#doubtful + 1] = saved.objects[entry]
  end
  return roots, doubtful
end

--- Walks the loaded world, and adds to `roots` each doubtful object that nothing owns.
---@param state savepoint.State
---@param roots any[]
---@param doubtful any[]
---@return savepoint.Image
local function walk_loaded(state, roots, doubtful)
  local all = {}
  for _, list in ipairs({ roots, doubtful }) do
    for _, object in ipairs(list) do
      all[#all + 1] = object
    end
  end
  local image = walks.leniently(state, { roots = all, generates = true })
  core.drop_records(image)
  for _, entry in ipairs(image.roots) do
    roots[#roots + 1] = image.parents[entry] == 0 and image.objects[entry] or nil
  end
  return image
end

---@param saved savepoint.Image
---@param reuses integer[]
---@return savepoint.Id[]
local function fixed_ids(saved, reuses)
  local ids, kinds, numbers = {}, saved.kinds, saved.kind_numbers
  for position = 1, #reuses do
    if kinds[numbers[reuses[position]]].fixed then
      ids[#ids + 1] = saved.ids[reuses[position]]
    end
  end
  return ids
end

---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return savepoint.Outcome
function settling.prepare(state, plan, progress)
  local outcome, removed = judge_strangers(state, plan, progress)
  state.next_id = math.max(state.next_id, plan.next_id)
  for object, id in pairs(plan.new_ids) do
    state.generated[object] = id
  end
  if not plan.live then
    return outcome
  end
  local roots, doubtful = list_roots(state, plan)
  for _, object in ipairs(outcome.new_roots) do
    roots[#roots + 1] = object
  end
  local is_the_save = not (plan.partial or plan.staying[1] or outcome.new_roots[1])
  local image = is_the_save and plan.saved or walk_loaded(state, roots, doubtful)
  for position, object in ipairs(next(removed) and roots or {}) do
    roots[position] = not removed[object] and object
  end
  local members = roster.new(roots, image)
  for object in pairs(removed) do
    members.removed[object] = true
  end
  if plan.partial then
    members.fixed, members.fixed_count = state.roster.fixed, state.roster.fixed_count
  else
    roster.note_fixed(members, plan.saved.gone)
  end
  roster.note_fixed(members, is_the_save and fixed_ids(plan.saved, plan.reuses) or image.fixed)
  outcome.roster = members
  return outcome
end

return settling
