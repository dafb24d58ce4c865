-- What a save held and the game lacks, such as a mod that is switched off. A load puts those records on the shelf, as
-- the stash with no name. Unlike the others, a save joins it to the live records, so every load tries them again.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local limits = require("savepoint.base.limits")
local records = require("savepoint.image.records")
local shelves = require("savepoint.world.shelves")
local stashes = require("savepoint.image.stashes")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

local kept = {}

---@param scope savepoint.Scope
---@param shelf any a savepoint.Shelf that has some
local function read_kept(scope, shelf)
  return stashes.read(scope, stashes.open(scope, shelf.box, shelves.KEPT, limits.NONE))
end

--- Like any stash, the kept records keep in the world's saves the included objects that they link to.
---@param contents savepoint.StashContents those that are kept already
---@param saved savepoint.View
---@param checked savepoint.View of the same image, with the links of the records that are to be kept
---@return savepoint.Id[]
local function list_held(contents, saved, checked)
  local held, was_held = tables.set_of(contents.holds or {}), tables.set_of(saved.holds_on_to or {})
  for position = 2, #checked.links, 2 do
    local entry = checked.links[position]
    local id = saved.image:id(entry)
    held[id] = held[id] or was_held[id] or checked.fates[entry]
  end
  return tables.sorted_keys(held)
end

--- The kept records once a load has added those that it skips; nil if it adds none. The unfit ones are always among
--- them, since the game does have their kinds.
---@param scope savepoint.Scope
---@param saved savepoint.View
---@param keeps_unknown boolean
---@param shelf savepoint.Shelf|false with those that are kept already
---@return savepoint.ShelfChange?
function kept.collect(scope, saved, keeps_unknown, shelf)
  local is_kept = {}
  for entry, fate in pairs(saved.fates) do
    is_kept[entry] = fate == "unfit" or keeps_unknown and fate == "unknown" or nil
  end
  if not next(is_kept) then
    return nil
  end
  local contents = shelves.has(shelf, shelves.KEPT) and read_kept(scope, shelf) or { objects = {}, resources = {} }
  contents.savepoint = math.max(contents.savepoint or 1, saved.image:format())
  -- Later saves declare a known kind as it is now, so its fields must take their present names.
  local entries, whole = tables.sorted_keys(is_kept), views.again(saved)
  for _, entry in ipairs(saved.image:held_by_links()) do
    whole.fates[entry] = not views.is_skipped(saved, entry) and "found" or nil -- so that the links to it are listed
  end
  checks.run(scope, whole, { purpose = "replay", entries = entries, lists_links = true })
  contents.holds = list_held(contents, saved, whole)
  local read, resource_count = records.reader(scope, whole, true), saved.image:counts()
  for _, entry in ipairs(entries) do
    local record, known = read(entry), saved.kinds[saved.image:kind(entry)]
    if entry <= resource_count then
      contents.resources[record.id] = record.data
    else
      record.kind = known and known.name or record.kind
      record.parent = is_kept[saved.image:parent(entry)] and record.parent
      table.insert(contents.objects, record)
    end
  end
  return stashes.pack(scope, shelves.KEPT, contents, nil, limits.NONE)
end

--- Leaves out the kept records whose IDs or names the live world has taken, and returns the owners that those had.
---@param contents savepoint.Contents
---@param state savepoint.State
---@param live savepoint.View
---@return table<savepoint.Id, savepoint.Id>
local function give_way(contents, state, live)
  local owners = {}
  contents.objects = tables.filter(contents.objects, function(record)
    local rival = live.image:find(record.id)
    if rival then
      owners[record.id] = record.parent
      local line = "%s: it has the ID of a record that was kept, which this save leaves out"
      table.insert(live.dropped_links, line:format(live.image:describe(rival)))
    elseif live.image:find(record.parent) then
      record.parent = nil
    end
    return not rival
  end)
  for name in pairs(state.resources) do
    contents.resources[name] = nil
  end
  return owners
end

--- A checked walk with the kept records added, and their IDs. Their links are weak.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param live savepoint.View
---@param bounds savepoint.Limits
---@return savepoint.View
---@return savepoint.Id[]?
function kept.join(scope, state, live, bounds)
  local shelf, taken = state.shelf --[[@as savepoint.Shelf]], {}
  local contents = read_kept(scope, shelf)
  local owners, view = give_way(contents, state, live), records.to_view(scope, contents, nil, bounds)
  view.kinds, view.own_kinds, view.fates = {}, {}, {}
  local _, record_count, entry_count = view.image:counts()
  for entry = record_count + 1, entry_count do
    local id = view.image:id(entry)
    view.fates[entry] = live.image:find(id) and "found" or shelves.stash_of(shelf, id) and "stashed" or "missing"
    taken[entry] = view.image:find(owners[id])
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
