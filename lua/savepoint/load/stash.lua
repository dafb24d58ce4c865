-- The planning of `stash` and `drop_stash`. Both are loads of nothing, which change the shelf and mend the holders.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local holders = require("savepoint.load.holders")
local identity = require("savepoint.world.identity")
local resources = require("savepoint.world.resources")
local shelves = require("savepoint.world.shelves")
local stashes = require("savepoint.image.stashes")
local stashing = require("savepoint.save.stashing")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

--- The source of such a load.
---@class savepoint.StashRequest
---@field name string
---@field objects? any[] Or their IDs.
---@field with? any

---@class savepoint.Load
---@field with? savepoint.Resource It holds the value that goes with a stash.
---@field going? table<integer, true> The live entries that go into the stash, and that of `with`.

local stash = {}

---@param load savepoint.Load
local function begin(load)
  local request = load.source --[[@as savepoint.StashRequest]]
  if shelves.has(load.state.shelf, request.name) then
    failure.raise("invalid", "that name is in use: unstash or drop it first")
  end
  holders.load_nothing(load)
  load.with = resources.unregistered(stashes.WITH, { [stashes.WITH] = request.with })
  holders.look(load, load.with)
end

---@param load savepoint.Load
---@return integer[]
local function find_given(load)
  local live, entries = load.live --[[@as savepoint.View]], {}
  for position, given in ipairs(load.source.objects) do
    local id = core.to_id(given)
    local entry = live.image:find(id or core.id_of(load.identity, given))
    if not entry or not (id or rawequal(live.objects[entry], given)) then
      local name = core.quote(id or core.id_of(load.identity, given) or given)
      failure.raise("invalid", "objects[%d]: %s is not in the world", position, name)
    end
    entries[position] = entry
  end
  return entries
end

--- The included objects that nothing reaches once these entries have gone.
---@param load savepoint.Load
---@param going table<integer, true>
---@return integer[]
local function find_dependants(load, going)
  local live = load.live --[[@as savepoint.View]]
  local included = tables.sorted_keys(live.image:included())
  if not included[1] then
    return included
  end
  local view, family, reached = views.again(live), live.image:family(included), {}
  checks.run(load.scope, view, { purpose = "replay", lists_links = true })
  local edges, hangs_on = checks.add_edges(checks.add_edges({}, view.links, true), view.holds, true), tables.set_of(family)
  for holder in pairs(edges) do
    reached[holder] = holder > 0 and not hangs_on[holder] or nil
  end
  for _, entry in ipairs(family) do
    checks.add_edges(edges, { entry, live.image:parent(entry) or entry })
  end
  for entry in pairs(load.state.shelf and core.find_held(load.state.shelf.box, live.image) or {}) do
    reached[entry] = true
  end
  for entry in pairs(going) do
    edges[entry] = nil
  end
  checks.spread(reached, edges)
  return tables.filter(included, function(entry)
    return not reached[entry]
  end)
end

---@param load savepoint.Load
local function choose(load)
  local live, given = load.live --[[@as savepoint.View]], find_given(load)
  local with_entry = live.image:counts()
  local going = tables.set_of(tables.append({ with_entry }, live.image:family(given)))
  load.leaving = live.image:family(tables.append(given, find_dependants(load, going)))
  load.going = tables.set_of(tables.append({ with_entry }, load.leaving))
  load.report.removed = live.image:ids(load.leaving)
  for _, entry in ipairs(load.leaving) do
    load.moves.from_roots[live.objects[entry]] = true
  end
end

--- For each shared table that these records lead to, one of them.
---@param edges table<integer, integer[]>
---@param holding integer[]
---@return table<integer, integer>
local function trace_shared(edges, holding)
  local holder_of, waiting = {}, tables.merge(holding)
  while waiting[1] do
    local node = table.remove(waiting)
    for _, shared in ipairs(edges[node] or {}) do
      waiting[#waiting + 1] = not holder_of[shared] and shared or nil
      holder_of[shared] = holder_of[shared] or holder_of[node] or node
    end
  end
  return holder_of
end

--- Each side would end up with a copy of its own.
---@param view savepoint.View
---@param going table<integer, true>
local function refuse_sharing(view, going)
  local edges, inside, outside = checks.add_edges({}, view.holds, true), {}, {}
  for _, holder in ipairs(tables.sorted_keys(edges)) do
    table.insert(holder < 0 and {} or going[holder] and inside or outside, holder)
  end
  local goes_with, stays_with = trace_shared(edges, inside), trace_shared(edges, outside)
  for _, shared in ipairs(tables.sorted_keys(goes_with)) do
    if stays_with[shared] then
      local pattern = "it shares a table, or a value with identity, with %s, which stays: stash both, give each its own, "
        .. "or make that a constant or an object"
      views.refuse(view, goes_with[shared], "invalid", pattern, view.image:describe(stays_with[shared]))
    end
  end
end

---@param load savepoint.Load
local function mend_holders(load)
  local view, going = views.again(load.live), load.going --[[@as table<integer, true>]]
  for entry in pairs(going) do
    view.fates[entry] = views.kind(view, entry).transient and "removed" or "stashing"
  end
  holders.find(load, view)
  refuse_sharing(view, going)
  holders.mend(load, view, going)
end

--- The fixed objects that an unstash will have to unload again.
---@param load savepoint.Load
---@param is_level_waiting boolean one has been built again, so the dead that it has are not alive
local function list_buried(load, is_level_waiting)
  local shelf, buried = load.state.shelf, {}
  for _, id in ipairs(identity.gone(load.identity, load.live)) do
    buried[id] = not shelves.stash_of(shelf, id) or nil
  end
  return shelf and is_level_waiting and tables.merge(shelf.buried, buried) or buried
end

---@param load savepoint.Load
local function shelve(load)
  local state, live, name = load.state, load.live --[[@as savepoint.View]], load.source.name
  local is_level_waiting, _, record_count = false, live.image:counts()
  local was_shelved = state.shelf and core.find_shelved(state.shelf.box, live.image) or {}
  for entry, is_stashed in pairs(was_shelved) do
    is_level_waiting = is_level_waiting or is_stashed and entry <= record_count
    if load.going[entry] then
      local where = is_stashed and "an object in stash " .. core.quote(shelves.stash_of(state.shelf, live.image:id(entry)))
      views.refuse(live, entry, "invalid", "duplicate ID: it is also that of %s", where or "a record that was kept")
    end
  end
  local contents, dropped_links = stashing.record(load.scope, state, live, load.leaving, load.with, load.options)
  tables.append(load.report.dropped_links, dropped_links)
  local change = stashes.pack(load.scope, name, contents, nil, load.options.limits)
  local shelf = shelves.change(load.scope, state, state.shelf, { change }) --[[@as savepoint.Shelf]]
  for entry in pairs(core.find_shelved(shelf.box, live.image)) do
    if entry <= record_count and not load.going[entry] and was_shelved[entry] == nil and not views.kind(live, entry).transient then
      views.refuse(live, entry, "invalid", "duplicate ID: it is also that of an object that is being stashed")
    end
  end
  shelf.buried, load.shelf, load.report.objects = list_buried(load, is_level_waiting), shelf, #contents.objects
  identity.forget_fixed(load.identity, load.report.removed)
end

stash.PLANNING = { begin, choose, shelve, mend_holders }

---@param load savepoint.Load
local function drop(load)
  local state, name = load.state, load.source.name
  holders.load_nothing(load)
  holders.look(load)
  local view = views.again(load.live)
  local _, record_count = view.image:counts()
  for _, entry in ipairs(shelves.find_stashed(state.shelf, view, true)) do
    view.fates[entry] = entry > record_count and shelves.stash_of(state.shelf, view.image:id(entry)) == name and "removed" or nil
  end
  if next(view.fates) then
    holders.find(load, view)
    holders.mend(load, view, {})
  end
  load.shelf = shelves.change(load.scope, state, state.shelf, { { name = name } })
end

stash.PLANNING_A_DROP = { drop }

return stash
