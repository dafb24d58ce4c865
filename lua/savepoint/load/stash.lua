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
  local view, family, reached = views.again(live), live.image:held_by_links(), {}
  for _, entry in ipairs(family) do
    view.fates[entry] = "found"
  end
  checks.run(load.scope, view, { purpose = "replay", lists_links = true })
  local edges = checks.add_edges(checks.add_edges({}, view.links, true), view.holds, true)
  local is_in_family = tables.set_of(family)
  for holder in pairs(edges) do
    reached[holder] = holder > 0 and not is_in_family[holder] or nil
  end
  for _, entry in ipairs(family) do -- an included owner and its children stay together
    local parent = live.image:parent(entry) or entry
    checks.add_edges(edges, { entry, parent, parent, entry })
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
      local pattern = "it shares a table, or a value with identity, with %s, which stays: "
        .. "stash both, give each its own, or make that a constant or an object"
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
local function list_buried(load)
  local shelf, live, buried = load.state.shelf, load.live --[[@as savepoint.View]], {}
  for _, id in ipairs(identity.gone(load.identity, live)) do
    buried[id] = not shelves.stash_of(shelf, id) or nil
  end
  if not (shelf and next(shelf.buried)) then
    return buried
  end
  -- While a level that was built again is waiting for its stash, its dead only seem to be alive.
  local is_level_waiting = (shelves.find_stashed(shelf, live)[1] or math.huge) <= select(2, live.image:counts())
  return is_level_waiting and tables.merge(shelf.buried, buried) or buried
end

--- No two records may have one ID, wherever they are.
---@param load savepoint.Load
local function refuse_duplicates(load)
  local shelf, live = load.state.shelf, load.live --[[@as savepoint.View]]
  for _, entry in ipairs(live.duplicates) do
    if load.going[entry] or load.going[live.image:find(live.image:id(entry))] then
      views.refuse(live, entry, "invalid", "duplicate ID: another object in the world has it too")
    end
  end
  for _, entry in ipairs(shelf and load.leaving or {}) do
    local name = shelf and core.stash_of(shelf.box, live.image:id(entry))
    if name then
      local other = name ~= shelves.KEPT and "an object in stash " .. core.quote(name) or "a record that was kept"
      views.refuse(live, entry, "invalid", "duplicate ID: it is also that of %s", other)
    end
  end
end

---@param load savepoint.Load
local function shelve(load)
  local state, live = load.state, load.live --[[@as savepoint.View]]
  local contents, dropped_links = stashing.record(load.scope, state, live, load.leaving, load.with, load.options)
  local change = stashes.pack(load.scope, load.source.name, contents, nil, load.options.limits)
  local shelf = shelves.change(load.scope, state, state.shelf, { change }) --[[@as savepoint.Shelf]]
  shelf.buried, load.shelf = list_buried(load), shelf
  load.report.objects, load.report.dropped_links = #contents.objects, dropped_links
  identity.forget_fixed(load.identity, load.report.removed)
end

stash.PLANNING = { begin, choose, refuse_duplicates, shelve, mend_holders }

---@param load savepoint.Load
local function drop(load)
  local state, name = load.state, load.source.name
  holders.load_nothing(load)
  holders.look(load)
  local view = views.again(load.live)
  load.shelf = shelves.change(load.scope, state, state.shelf, { { name = name } })
  for _, entry in ipairs(shelves.find_stashed(state.shelf, view, true)) do
    view.fates[entry] = "removed"
  end
  for _, entry in ipairs(shelves.find_stashed(load.shelf, view, true)) do
    view.fates[entry] = nil
  end
  if next(view.fates) then
    holders.find(load, view)
    holders.mend(load, view, {})
  end
end

stash.PLANNING_A_DROP = { drop }

return stash
