-- What a load keeps may mention an object that the load removes, replaces or gives to another owner. Left so, the
-- world could not be saved. So it is given its own data again, with those mentions dropped or redirected.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local images = require("savepoint.image.images")
local lifecycle = require("savepoint.load.lifecycle")
local matching = require("savepoint.load.matching")
local mentions = require("savepoint.load.mentions")
local refs = require("savepoint.value.refs")
local sharing = require("savepoint.load.sharing")
local tables = require("savepoint.base.tables")

--- What becomes of a live object that kept ones cannot go on mentioning as they did.
---@class savepoint.Fate
---@field entry integer
---@field leaves? boolean
---@field successor? integer The saved entry that is spawned in its place.
---@field taken? boolean An object of the save owns it, or its successor.

---@class savepoint.Mends
---@field fates table<any, savepoint.Fate>
---@field entries integer[] Live entries: resources, then objects, parents first.
---@field is_mended table<integer, true> The same.
---@field data table<integer, table>
---@field mentions savepoint.Mention[]

local mending = {}

--- The live entries that the load leaves as they are.
---@param plan savepoint.Plan
---@return integer[]
local function list_kept(plan)
  local saved, live, is_saved, kept = plan.saved, plan.live --[[@as savepoint.Image]], {}, {}
  for entry = 1, saved.resource_count do
    is_saved[saved.ids[entry]] = true
  end
  for entry = 1, live.resource_count do
    kept[#kept + 1] = not is_saved[live.ids[entry]] and entry or nil
  end
  for _, entry in ipairs(plan.staying) do
    kept[#kept + 1] = entry
  end
  return kept
end

--- Calls `note` with each live entry whose ID an object of the save owns, once it is loaded.
---@param plan savepoint.Plan
---@param note fun(twin: integer?)
local function each_taken(plan, note)
  local saved, live = plan.saved, plan.live --[[@as savepoint.Image]]
  -- A parent's record tells what it owns, unless that is outside the snapshot, or under a key that was left out.
  local read = plan.partial and core.reader(saved, saved.link_ids, true)
  local search, found = mentions.searcher(function(value, owning)
    return owning and refs.ref_id(value)
  end, function(value)
    return not refs.ref_id(value)
  end)
  for _, entry in ipairs(saved.order) do
    if read and not plan.skipped[entry] then
      search(entry, read(entry), images.kind(saved, entry))
    elseif saved.parents[entry] > 0 and not plan.skipped[entry] then
      note(plan.twins[entry])
    end
  end
  for _, mention in ipairs(found) do
    note(core.find(live, refs.ref_id(mention.key)))
    note(core.find(live, refs.ref_id(mention.place.holder[mention.key])))
  end
end

---@param plan savepoint.Plan
---@return table<any, savepoint.Fate>
local function find_fates(plan)
  local saved, live, fates, stays = plan.saved, plan.live --[[@as savepoint.Image]], {}, {}
  for _, entry in ipairs(plan.leaving) do
    local record = matching.loaded_entry(plan, live.ids[entry])
    local succeeds = record and images.kind(saved, record) == images.kind(live, entry)
    fates[live.objects[entry]] = { entry = entry, leaves = true, successor = succeeds and record or nil }
  end
  for _, entry in ipairs(plan.staying) do
    stays[entry] = true
  end
  if plan.staying[1] then
    each_taken(plan, function(twin)
      -- Outside a partial load, one that stays only shares its number with the save's object.
      if twin and stays[live.parents[twin]] and (plan.partial or not stays[twin]) then
        local object = live.objects[twin]
        fates[object] = fates[object] or { entry = twin }
        fates[object].taken = true
      end
    end)
  end
  return fates
end

---@param fate savepoint.Fate?
---@param owning boolean
local function is_dropped(fate, owning)
  return fate and (fate.leaves and not fate.successor or owning and fate.taken)
end

---@param state savepoint.State
---@param live savepoint.Image
---@param fates table<any, savepoint.Fate>
local function stale_mention_searcher(state, live, fates)
  local is_object, names = {}, state.registry
  for entry = 1, live.entry_count do
    is_object[live.objects[entry]] = true
  end
  return mentions.searcher(function(value, owning)
    return fates[value] and (fates[value].leaves or owning)
  end, function(value)
    local metatable = debug.getmetatable(value)
    local is_named = names.stand_ins and names.stand_ins[value]
    return not (is_object[value] or is_named) and (not metatable or names.type_of[metatable])
  end)
end

--- Gives a dropped mention its line in the report, or refuses the load where its field cannot be empty.
---@param plan savepoint.Plan
---@param mention savepoint.Mention
---@param fate savepoint.Fate
local function report_drop(plan, mention, fate)
  local live, trait = plan.live --[[@as savepoint.Image]], mention.trait
  local line = ("%s: %s: %s %s, which the load %s"):format(
    core.describe(live, mention.place.entry),
    type(trait) == "string" and failure.label(trait) or "[" .. core.quote(trait) .. "]",
    mention.owning and "holds" or "links to",
    core.describe(live, fate.entry),
    mention.owning and fate.taken and "gives to another owner" or "removes"
  )
  local record = mention.place.field
  local field = record and record.fields and record.fields[mention.key]
  if field and field.type == "link" and not field.optional then
    failure.raise("invalid", "%s, and the field cannot be empty: declare it optional or weak", line)
  end
  table.insert(plan.report.dropped_links, line)
end

--- Works out what must be mended, if anything. It changes nothing but the plan.
---@param state savepoint.State
---@param plan savepoint.Plan
function mending.prepare(state, plan)
  local live, kept = plan.live --[[@as savepoint.Image]], list_kept(plan)
  local fates = kept[1] and find_fates(plan) or {}
  if not next(fates) then
    return
  end
  local read, data, mendable = core.reader(live, live.objects, false, state.registry), {}, {}
  local search, found = stale_mention_searcher(state, live, fates)
  for _, entry in ipairs(kept) do
    local kind = entry > live.resource_count and images.kind(live, entry) or nil
    if not kind or lifecycle.can_apply(kind, live.objects[entry]) then
      mendable[#mendable + 1], data[entry] = entry, read(entry)
      search(entry, data[entry], kind)
    end
  end
  for _, mention in ipairs(found) do
    for _, value in ipairs({ mention.key, rawget(mention.place.holder, mention.key) }) do
      if is_dropped(fates[value], mention.owning) then
        report_drop(plan, mention, fates[value])
      end
    end
  end
  if found[1] then
    local is_mended = mentions.records(found)
    local entries = sharing.with_partners(live, mendable, is_mended)
    plan.mends = { fates = fates, entries = entries, is_mended = is_mended, data = data, mentions = found }
  end
end

---@param mends savepoint.Mends
---@param spawned table<integer, any>
local function edit_data(mends, spawned)
  local closes = {}
  local function mended(value, owning)
    local fate = mends.fates[value]
    if is_dropped(fate, owning) then
      return nil
    end
    return fate and fate.successor and spawned[fate.successor] or value
  end
  for _, mention in ipairs(mends.mentions) do
    local holder, field = mention.place.holder, mention.place.field
    local value = rawget(holder, mention.key)
    if closes[holder] == nil and (mention.owning or field and field.type == "list") then
      closes[holder] = tables.is_sequence(holder)
    end
    local key = mended(mention.key, mention.owning)
    rawset(holder, mention.key, nil)
    if not (rawequal(key, nil) or rawequal(value, nil)) then
      rawset(holder, key, mended(value, mention.owning))
    end
  end
  for holder, was_sequence in pairs(closes) do
    if was_sequence then
      tables.close_gaps(holder)
    end
  end
end

--- Resets what is mended, and applies its data. It raises whatever a hook raises.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
function mending.run(state, plan, progress)
  local live, mends = plan.live --[[@as savepoint.Image]], plan.mends --[[@as savepoint.Mends]]
  edit_data(mends, plan.saved.objects)
  progress.mended = true
  lifecycle.replay(state, live, mends.entries, function(entry)
    return mends.data[entry]
  end, function(entry, name, hook, ...)
    progress.kept_entry, progress.hook = entry, name
    hook(...)
  end)
  progress.kept_entry = nil
end

return mending
