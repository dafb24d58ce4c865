-- The planning of `unstash`: a load of one stash, which leaves the rest of the world as it is.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local holders = require("savepoint.load.holders")
local kept = require("savepoint.world.kept")
local match = require("savepoint.load.match")
local plan = require("savepoint.load.plan")
local resources = require("savepoint.world.resources")
local saved_kinds = require("savepoint.world.saved_kinds")
local shelves = require("savepoint.world.shelves")
local stashes = require("savepoint.image.stashes")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

---@class savepoint.Load
---@field untouched? table<integer, true> Of an unstash: the live entries that are no holders, being reused or unloaded.
---@field mending? savepoint.View Of an unstash: the live image, as its holders get it.
---@field ref_owners table<savepoint.Id|false, integer> Of an unstash: see `owners_of_refs`.

---@param load savepoint.Load
local function open(load)
  local state, name = load.state, load.source.name
  holders.look(load)
  local shelf = state.shelf --[[@as savepoint.Shelf]]
  local kinds = saved_kinds.new(state, shelf.schema)
  load.saved = stashes.open(load.scope, shelf.box, name, load.options.limits)
  load.header = { schema = shelf.schema, objects = select(2, load.saved.image:counts()) - load.saved.image:counts() }
  saved_kinds.assign(kinds, load.saved)
  load.with = resources.unregistered(stashes.WITH, {})
  load.resources = { load.with }
  load.report = setmetatable({
    version = state.version, migrations = {}, removed = {}, kept = {}, skipped = {}, dropped_links = {},
    unknown_kinds = tables.sorted_keys(kinds.unknown),
  }, core.metatables.report)
  load.shelf = shelves.change(load.scope, state, shelf, { { name = name } })
  match.records(load)
end

--- Fixed objects that nothing matches are skipped, and so lost. If that is all of them, the game has most likely not
--- built the level, and only its own word is taken that a patch has removed them.
---@param load savepoint.Load
local function refuse_unbuilt(load)
  local saved, unmatched = load.saved, nil
  for _, record in ipairs(not load.options.unknown and next(saved.fates) and views.order(saved) or {}) do
    if saved.kinds[saved.image:kind(record)] ~= false and views.kind(saved, record).fixed then
      if saved.objects[record] then
        return
      end
      unmatched = unmatched or not views.is_skipped(saved, saved.image:parent(record) or 0) and record
    end
  end
  if unmatched then
    local advice = 'build the level before unstash, or give unknown = "skip" to go on without them'
    views.refuse(saved, unmatched, "invalid", "none of the stash's fixed objects is in the world: %s", advice)
  end
end

--- The level has been built again. What it has made that the stash lacks goes, unless it is fixed and was not gone.
---@param load savepoint.Load
local function judge_rebuilt(load)
  local saved, live, buried = load.saved, load.live --[[@as savepoint.View]], load.state.shelf.buried
  local tops, reused, replaced, stays = {}, {}, {}, {}
  for _, record in ipairs(views.order(saved)) do
    local entry = live.image:find(saved.image:id(record))
    if entry and not views.kind(live, entry).transient then
      tops[#tops + 1], reused[entry] = entry, rawequal(saved.objects[record], live.objects[entry]) or nil
      replaced[entry] = not reused[entry] and not views.is_skipped(saved, record)
    end
  end
  for _, id in ipairs(next(buried) and live.fixed or {}) do
    tops[#tops + 1] = buried[id] and live.image:find(id) or nil
  end
  for _, entry in ipairs(live.image:family(tops)) do
    local id, kind = live.image:id(entry), views.kind(live, entry)
    if not reused[entry] then
      local must_go = replaced[entry] or kind.transient or buried[id]
      stays[entry] = not must_go and (kind.fixed or stays[live.image:parent(entry)])
      table.insert(stays[entry] and load.staying or load.leaving, entry)
      table.insert(stays[entry] and load.report.kept or load.report.removed, id)
    end
  end
  load.untouched = tables.merge(reused, tables.set_of(load.leaving))
end

--- The live holder that has each ref under an owning key, by ID.
---@param view savepoint.View
---@return table<savepoint.Id, integer>
local function owners_of_refs(view)
  local owners = {}
  for position = 1, #view.owns, 2 do
    owners[view.image:id(view.owns[position + 1]) or false] = view.owns[position]
  end
  return owners
end

--- The refs to its objects, and whatever the load unloads, are mentions to mend.
---@param load savepoint.Load
---@param taken table<integer, integer>
local function find_holders(load, taken)
  local saved, view = load.saved, views.again(load.live)
  view.successors = {}
  for _, entry in ipairs(tables.append(shelves.find_stashed(load.state.shelf, view, true), load.leaving)) do
    local record = saved.image:find(view.image:id(entry))
    local is_back = record and not views.is_skipped(saved, record)
    view.successors[entry] = is_back and record or nil
    view.fates[entry] = is_back and "replaced" or (record or load.untouched[entry]) and "removed" or nil
  end
  load.report.dropped_links = {}
  local _, record_count, entry_count = view.image:counts()
  local can_matter = next(view.fates) or next(taken) or entry_count > record_count
  holders.find(load, view, can_matter and holders.records(view, load.untouched) or {}, taken)
  load.mending, load.ref_owners = view, owners_of_refs(view)
end

--- The record's owner, if that is in the stash too.
---@param saved savepoint.View
---@param record integer
---@return integer?
local function inner_parent(saved, record)
  local parent = saved.image:parent(record)
  return parent and parent <= select(2, saved.image:counts()) and parent or nil
end

--- The live owner of a live entry, unless the unstash unloads that or replaces its data.
---@param load savepoint.Load
---@param entry integer?
---@return integer?
local function lasting_owner(load, entry)
  local owner = entry and load.live.image:parent(entry)
  return not load.untouched[owner] and owner or nil
end

--- An object gets one place: the one in its stash, or else that of its ref, or else the one where the level has built
--- it again. The other owners lose it. That takes a second look, since it is the first that finds the refs.
---@param load savepoint.Load
local function mend(load)
  local saved, live, taken = load.saved, load.live --[[@as savepoint.View]], {}
  find_holders(load, taken)
  local ref_owners, owns = load.ref_owners, load.mending.owns
  for position = 2, #owns, 2 do
    local record = load.mending.successors[owns[position]]
    taken[owns[position]] = record and inner_parent(saved, record) and 0 or nil
  end
  for _, record in ipairs(views.order(saved)) do
    local id = saved.image:id(record)
    local twin = saved.objects[record] and live.image:find(id)
    if twin and lasting_owner(load, twin) and (ref_owners[id] or inner_parent(saved, record)) then
      taken[twin] = 0
    end
  end
  if next(taken) then
    find_holders(load, taken)
  end
end

--- Refuses each claim on a live child that would make an object its own ancestor.
---@param load savepoint.Load
local function break_circles(load)
  local saved, live, ref_owners = load.saved, load.live --[[@as savepoint.View]], load.ref_owners
  local claims, claimed_by = views.again(saved), {}
  checks.run(load.scope, claims, { purpose = "replay", entries = views.order(saved), lists_links = true })
  local function owner_of(node) -- a live entry, or a negated record
    if node > 0 then
      return claimed_by[node] or lasting_owner(load, node)
    end
    local id, parent = saved.image:id(-node), inner_parent(saved, -node)
    return parent and -parent or ref_owners[id] or lasting_owner(load, saved.objects[-node] and live.image:find(id))
  end
  for position = 1, #claims.owns, 2 do
    local holder, entry = claims.owns[position], claims.owns[position + 1]
    local twin = saved.fates[entry] == "found" and not views.is_skipped(saved, holder)
      and live.image:find(saved.image:id(entry))
    local node = twin and -holder
    while node and node ~= twin do
      node = owner_of(node)
    end
    if node then
      saved.fates[entry] = "owned"
    elseif twin then
      claimed_by[twin] = -holder
    end
  end
end

--- Decides where the stash's own links lead. It cannot take back a child that has found another owner meanwhile, has
--- left play, or has come to own it.
---@param load savepoint.Load
local function find_outside(load)
  local saved, live, ref_owners = load.saved, load.live --[[@as savepoint.View]], load.ref_owners
  local is_stashed, is_included = tables.set_of(shelves.find_stashed(load.shelf, saved, true)), live.image:included()
  local _, record_count, entry_count = saved.image:counts()
  local is_above, may_circle = {}, false
  for _, record in ipairs(views.order(saved)) do
    local id = saved.image:id(record)
    ---@type integer?
    local entry = ref_owners[id] or lasting_owner(load, saved.objects[record] and live.image:find(id))
    while entry and not is_above[entry] do
      is_above[entry], entry = true, live.image:parent(entry)
    end
  end
  for entry = record_count + 1, entry_count do
    local id = saved.image:id(entry)
    local twin = saved.objects[entry] and live.image:find(id)
    if is_stashed[entry] then
      saved.objects[entry], saved.fates[entry] = nil, ref_owners[id] and "stashed and owned" or "stashed"
    elseif load.untouched[twin] then
      saved.objects[entry], saved.fates[entry] = nil, nil
    elseif is_included[twin] or lasting_owner(load, twin) then
      saved.fates[entry] = "owned"
    else
      may_circle = may_circle or is_above[twin]
    end
  end
  if may_circle then
    break_circles(load)
  end
end

---@param load savepoint.Load
local function check(load)
  local mended = load.report.dropped_links
  match.check(load)
  load.report.dropped_links = tables.append(load.report.dropped_links, mended)
  plan.list_work(load)
  load.report.spawned = load.saved.image:ids(load.spawns)
end

--- What has no owner becomes a root, and what gets one stops being a root, unless it was both before.
---@param load savepoint.Load
local function place(load)
  local saved, live, ref_owners = load.saved, load.live --[[@as savepoint.View]], load.ref_owners
  local is_included, is_loose = saved.image:included(), tables.set_of(saved.loose)
  local _, record_count = saved.image:counts()
  local from_roots, to_roots, orphans, is_root = {}, {}, {}, tables.set_of(saved.image:roots())
  for _, record in ipairs(load.entries) do
    local id, parent = saved.image:id(record), saved.holders[record] or saved.image:parent(record)
    local twin = saved.objects[record] and live.image:find(id)
    local has_owner = parent and parent <= record_count and not is_loose[record]
      or ref_owners[id]
      or lasting_owner(load, twin)
    if not (is_root[record] or has_owner or is_included[record]) then
      orphans[#orphans + 1] = record
    elseif not is_root[record] or has_owner and not saved.image:parent(record) then
      is_root[record], from_roots[twin and saved.objects[record] or false] = nil, true
    end
  end
  local root_records = tables.append(tables.filter(saved.image:roots(), function(record)
    return is_root[record]
  end), orphans)
  for entry in pairs(saved.holders) do
    from_roots[entry > record_count and saved.objects[entry] or false] = true
  end
  for _, entry in ipairs(load.leaving) do
    from_roots[live.objects[entry]] = true
  end
  for _, entry in ipairs(load.staying) do
    to_roots[#to_roots + 1] = load.untouched[live.image:parent(entry)] and live.objects[entry] or nil
  end
  load.moves = { from_roots = from_roots, to_roots = to_roots, root_records = root_records }
end

---@param load savepoint.Load
local function finish(load)
  local saved, state = load.saved, load.state
  plan.list_parts(load)
  holders.mend(load, load.mending, load.untouched)
  plan.validate(load)
  load.parts[#load.parts].applied = function()
    load.report.with = load.with.value[stashes.WITH]
  end
  local change = kept.collect(load.scope, saved, load.options.unknown == "keep", load.shelf)
  load.shelf = change and shelves.change(load.scope, state, load.shelf, { change }, load.header.schema) or load.shelf
end

return { open, refuse_unbuilt, judge_rebuilt, mend, find_outside, check, place, finish }
