-- Records that are saved but not live: what a save held and the game lacks, such as a mod that is switched off. A load
-- sets them aside as snapshot records, and each save joins them to the image of its walk.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local schema = require("savepoint.schema.declarations")
local snapshots = require("savepoint.image.snapshots")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

---@class savepoint.Kept
---@field records savepoint.Record[]
---@field ids table<savepoint.Id, true>
---@field resources table<string, table>
---@field schema savepoint.Schema Of the kinds that the game lacks.
---@field format integer Of the save that they came from.

local kept = {}

--- What a load keeps of the records that it skips. The unfit ones are always among them, since the game does have
--- their kinds.
---@param scope savepoint.Scope
---@param saved savepoint.View
---@param declared savepoint.Schema? the save's
---@param keeps_unknown boolean
---@return savepoint.Kept|false
function kept.collect(scope, saved, declared, keeps_unknown)
  local is_kept = {}
  for entry, fate in pairs(saved.fates) do
    is_kept[entry] = fate == "unfit" or keeps_unknown and fate == "unknown" or nil
  end
  if not next(is_kept) then
    return false
  end
  -- Later saves declare a known kind as it is now, so its fields must take their present names.
  local entries, whole = tables.sorted_keys(is_kept), views.again(saved)
  checks.run(scope, whole, { purpose = "replay", entries = entries })
  local read = snapshots.record_reader(scope, whole, true)
  local set_aside = { records = {}, ids = {}, resources = {}, schema = {}, format = saved.image:format() }
  local resource_count = saved.image:counts()
  for _, entry in ipairs(entries) do
    local record, known = read(entry), saved.kinds[saved.image:kind(entry)]
    if entry <= resource_count then
      local name = schema.name_of_resource(record.id --[[@as string]])
      set_aside.resources[record.id], set_aside.schema[name] = record.data, declared and declared[name]
    else
      record.kind = known and known.name or record.kind
      record.parent = is_kept[saved.image:parent(entry)] and record.parent
      set_aside.records[#set_aside.records + 1], set_aside.ids[record.id] = record, true
      if not known then
        set_aside.schema[record.kind] = declared and declared[record.kind]
      end
    end
  end
  return set_aside
end

--- Lets the refs in a walk lead to kept records.
---@param set_aside savepoint.Kept
---@param live savepoint.View
function kept.allow_refs(set_aside, live)
  local _, record_count, entry_count = live.image:counts()
  for entry = record_count + 1, entry_count do
    live.fates[entry] = not live.objects[entry] and set_aside.ids[live.image:id(entry)] and "found" or nil
  end
end

--- The kept records whose IDs no live object has taken, and the owners of those that have lost theirs.
---@param set_aside savepoint.Kept
---@param live savepoint.View
---@return savepoint.Record[]
---@return table<savepoint.Id, savepoint.Id>
local function give_way(set_aside, live)
  local records, owners = {}, {}
  for _, record in ipairs(set_aside.records) do
    local rival = live.image:find(record.id)
    if rival then
      owners[record.id] = record.parent
      local line = "%s: it has the ID of a record that was kept, which this save leaves out"
      table.insert(live.dropped_links, line:format(live.image:describe(rival)))
    else
      local is_orphan = live.image:find(record.parent)
      records[#records + 1] = is_orphan and { id = record.id, kind = record.kind, data = record.data } or record
    end
  end
  return records, owners
end

--- A checked walk with the kept records added, and their IDs. Their links are weak.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param live savepoint.View
---@param bounds savepoint.Limits
---@return savepoint.View
---@return savepoint.Id[]?
function kept.join(scope, state, live, bounds)
  local set_aside = state.kept --[[@as savepoint.Kept]]
  local records, owners = give_way(set_aside, live)
  local resources, taken = {}, {}
  for name, data in pairs(set_aside.resources) do
    resources[name] = not state.resources[name] and data or nil
  end
  local snapshot = { savepoint = set_aside.format, objects = records, resources = resources }
  local view = snapshots.to_view(scope, snapshot, nil, bounds)
  view.kinds, view.own_kinds, view.fates = {}, {}, {}
  local _, record_count, entry_count = view.image:counts()
  for entry = record_count + 1, entry_count do
    local id = view.image:id(entry)
    view.fates[entry], taken[entry] = live.image:find(id) and "found" or "missing", view.image:find(owners[id])
  end
  checks.run(scope, view, { purpose = "replay", partial = true, drops_dangling = true, taken = taken })
  local joined, ids = core.join_images(scope, live, view), view.image:ids(view.image:order())
  joined.dropped_links = tables.append(live.dropped_links, view.dropped_links)
  return joined, ids[1] and core.sorted(ids)
end

--- Tries the kept records that a load could now bring back. Nothing checked them meanwhile, and what they must link to
--- may have gone. That must cost those records, and not the whole save.
---@param scope savepoint.Scope
---@param saved savepoint.View
---@param returning integer[]
---@param request savepoint.CheckRequest that of the load
---@return table<integer, any> unfit
function kept.find_unfit(scope, saved, returning, request)
  local trial = views.again(saved)
  trial.fates = saved.fates
  checks.run(scope, trial, tables.merge(request, { purpose = "trial", entries = returning }))
  local edges, family = checks.add_edges(checks.add_edges({}, trial.needs), trial.holds), {}
  for _, entry in ipairs(returning) do
    tables.append(family, { entry, saved.image:parent(entry) or 0 })
  end
  checks.spread(trial.faults, checks.add_edges(edges, family))
  local read = checks.has_validate(trial) and views.reader(scope, trial, request.registry, saved.image:ids(), true)
  for _, entry in ipairs(read and returning or {}) do
    trial.faults[entry] = trial.faults[entry] or checks.objection(trial, read --[[@as function]], entry)
  end
  checks.spread(trial.faults, edges)
  return trial.faults
end

return kept
