-- Giving live objects their own data again. A load does that to what it leaves in the world, where that mentions an
-- object which the load takes away. Left as it was, the world could not be saved. A rollback does it too.

local absent = require("savepoint.load.absent")
local checks = require("savepoint.image.checks")
local hooks = require("savepoint.load.hooks")
local shelves = require("savepoint.world.shelves")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

local replay = {}

--- Data comes back as copies, so whatever shares a table with a chosen holder must get its data again too.
---@param view savepoint.View checked for a replay
---@param entries integer[]
---@param is_chosen table<integer, any> which it adds to
---@return integer[] chosen of `entries`
function replay.with_partners(view, entries, is_chosen)
  checks.spread(is_chosen, checks.add_edges(checks.add_edges({}, view.holds), view.holds, true))
  return tables.filter(entries, function(entry)
    return is_chosen[entry]
  end)
end

--- Who will own whom once the save is applied. A node is a live entry, or the negated entry of a record that has no
--- live object.
---@class savepoint.Owners
---@field by_save table<integer, integer>
---@field by_world table<integer, integer> Where the save names no owner, and the live one keeps its data.

---@param load savepoint.Load
---@param keeps_data table<integer, true> live entries
---@return savepoint.Owners
---@return table<integer, integer> taken the live entries that their owners must give up
local function find_owners(load, keeps_data)
  local saved, live = load.saved, load.live --[[@as savepoint.View]]
  local owners, taken, stays = { by_save = {}, by_world = {} }, {}, tables.set_of(load.staying)
  local function node_of(record)
    return live.image:find(saved.image:id(record)) or -record
  end
  for record, holder in pairs(load.partial and saved.holders or {}) do
    owners.by_save[node_of(record)] = node_of(holder)
  end
  for _, entry in ipairs(views.order(live)) do
    local parent = live.image:parent(entry)
    if keeps_data[parent] then
      local record = not (load.partial or stays[entry]) and views.find(saved, live.image:id(entry))
      if owners.by_save[entry] or record and (saved.holders[record] or saved.image:parent(record)) then
        taken[entry] = 0
      else
        owners.by_world[entry] = parent
      end
    end
  end
  return owners, taken
end

--- A partial save may give an object to one that it has since come to own. Then the newer hold is given up.
---@param owners savepoint.Owners
---@param taken table<integer, integer>
local function break_circles(owners, taken)
  local climbed_from = {}
  local function owner_of(node)
    return owners.by_save[node] or owners.by_world[node]
  end
  for _, start in ipairs(tables.sorted_keys(owners.by_save)) do
    local node = start
    while node and not climbed_from[node] do
      climbed_from[node], node = start, owner_of(node)
    end
    local first = node
    while node and climbed_from[node] == start and not owners.by_world[node] do
      node = owner_of(node) ~= first and owner_of(node) or nil
    end
    if node and climbed_from[node] == start then
      taken[node], owners.by_world[node] = 0, nil
    end
  end
end

--- The live entries that have no record, and can take data.
---@param load savepoint.Load
---@return integer[]
local function list_left_alone(load)
  local live, is_saved, entries = load.live --[[@as savepoint.View]], {}, {}
  for _, resource in pairs(load.resources) do
    is_saved[resource.name] = true
  end
  for entry = 1, live.image:counts() do
    entries[#entries + 1] = not is_saved[live.image:id(entry)] and entry or nil
  end
  return tables.append(entries, tables.filter(load.staying, function(entry)
    return hooks.can_apply(live, entry)
  end))
end

--- The load may put an object into a stash, take one out, or do away with a stash. Mentions of those must follow.
---@param load savepoint.Load
---@param view savepoint.View
---@param taken table<integer, integer>
local function follow_stashes(load, view, taken)
  local saved, is_owned = load.saved, {}
  local _, record_count = view.image:counts()
  for entry in pairs(saved.holders) do
    is_owned[saved.image:id(entry)] = true
  end
  for _, entry in ipairs(load.partial and {} or shelves.find_stashed(load.state.shelf, view, true)) do
    local record = views.find(saved, view.image:id(entry))
    view.successors[entry], view.fates[entry] = record, record and "replaced" or "removed"
    taken[entry] = record and (saved.holders[record] or saved.image:parent(record)) and 0 or nil
  end
  for _, entry in ipairs(shelves.find_stashed(load.shelf, view, load.partial)) do
    view.fates[entry] = entry <= record_count and "stashed" or nil
    taken[entry] = is_owned[view.image:id(entry)] and 0 or nil
  end
end

--- A view of the world in which links to what the load takes away are dropped.
---@param load savepoint.Load
---@param twins table<integer, integer> for a save of traits: the record of each live entry that keeps its other keys
---@param own_kinds table<integer, savepoint.Kind> for those
---@return savepoint.View? view nil if nothing can need that
---@return integer[] entries that it has checked, and that have no record
function replay.check(load, twins, own_kinds)
  local saved, live, entries = load.saved, load.live --[[@as savepoint.View]], list_left_alone(load)
  if not (entries[1] or next(twins)) then
    return nil, entries
  end
  local view, keeps_data = views.again(live), tables.set_of(load.staying)
  view.own_kinds, view.successors = tables.merge(live.own_kinds, own_kinds), {}
  for _, entry in ipairs(load.leaving) do
    local record = views.find(saved, live.image:id(entry))
    view.successors[entry] = record and views.kind(saved, record).name == views.kind(live, entry).name and record or nil
    view.fates[entry] = view.successors[entry] and "replaced" or "removed"
  end
  for twin, record in pairs(twins) do
    keeps_data[twin] = not absent.loses_children(load, record) or nil
  end
  local taken = {}
  if next(keeps_data) then
    local owners
    owners, taken = find_owners(load, keeps_data)
    break_circles(owners, taken)
  end
  follow_stashes(load, view, taken)
  if not (next(view.fates) or next(taken) or next(twins)) then
    return nil, entries
  end
  local checked = tables.append(tables.sorted_keys(twins), entries)
  checks.run(load.scope, view, { purpose = "replay", entries = checked, taken = taken })
  tables.append(load.report.dropped_links, view.dropped_links)
  return view, entries
end

---@class savepoint.View
---@field successors table<integer, integer> Of a replay: the record that is spawned in a live entry's place.

--- A function that reads the view, with links to the objects that the load leaves. Ask for it after they are spawned.
---@param load savepoint.Load
---@param view savepoint.View
---@return fun(entry: integer): table
function replay.reader(load, view)
  local targets = next(view.successors) and tables.merge(views.targets(view)) or views.targets(view)
  for entry, record in pairs(view.successors) do
    targets[entry] = load.saved.objects[record]
  end
  return views.reader(load.scope, view, load.state.registry, targets)
end

--- The ID that a ref to each live entry has, in what `validate` is given.
---@param load savepoint.Load
---@return savepoint.Id[]
function replay.link_ids(load)
  local ids = load.live.image:ids()
  for entry = 1, select(3, load.live.image:counts()) do
    ids[entry] = ids[entry] or -entry -- a link to an object that has no ID yet is a link all the same
  end
  return ids
end

--- Refuses the load if a kind's `validate` accepts an object as it is, but not with its links dropped.
---@param load savepoint.Load
---@param view savepoint.View
---@param entries integer[]
function replay.validate(load, view, entries)
  if not (entries[1] and checks.has_validate(view)) then
    return
  end
  local live, ids = load.live --[[@as savepoint.View]], replay.link_ids(load)
  local read_new = views.reader(load.scope, view, load.state.registry, ids, true)
  local read_old = views.reader(load.scope, live, load.state.registry, ids, true)
  for _, entry in ipairs(entries) do
    local objection = checks.objection(view, read_new, entry)
    if objection and not checks.objection(live, read_old, entry) then
      views.refuse(view, entry, "invalid", "%s, once it has lost its links to what the load takes away", objection)
    end
  end
end

return replay
