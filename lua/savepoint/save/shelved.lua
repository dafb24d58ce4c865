-- How a world's shelf takes part in a save. Stashes go into it as they are, and kept records join the live ones.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local kept = require("savepoint.world.kept")
local records = require("savepoint.image.records")
local shelves = require("savepoint.world.shelves")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@class savepoint.View
---@field has_rebuilt? boolean Of a walk: a level has been built again, and is waiting for its stash.

local shelved = {}

--- Until `unstash`, a save takes the stashed records, and nothing of what the level has built in their place.
---@param shelf savepoint.Shelf
---@param live savepoint.View
---@param rebuilt integer[] the live objects whose IDs a stash has
local function leave_out_rebuilt(shelf, live, rebuilt)
  local tops = tables.filter(rebuilt, function(entry)
    return views.kind(live, entry).fixed
  end)
  for _, id in ipairs(live.fixed) do
    tops[#tops + 1] = shelf.buried[id] and live.image:find(id) or nil
  end
  for _, entry in ipairs(live.image:family(tops)) do
    live.fates[entry] = "left out"
  end
  for _, entry in ipairs(rebuilt) do
    if not live.fates[entry] then
      local name = core.quote(shelves.stash_of(shelf, live.image:id(entry)))
      views.refuse(live, entry, "invalid", "duplicate ID: it is also that of an object in stash %s", name)
    end
    live.fates[entry] = "stashed"
  end
  live.has_rebuilt = true
end

--- Lets the walk's links lead to the shelf. It comes before the check.
---@param shelf savepoint.Shelf
---@param live savepoint.View
function shelved.mark(shelf, live)
  local rebuilt, _, record_count = {}, live.image:counts()
  for entry, is_stashed in pairs(core.find_shelved(shelf.box, live.image)) do
    if entry <= record_count then
      rebuilt[#rebuilt + 1] = is_stashed and entry or nil
    elseif is_stashed or not live.objects[entry] then -- the game may still have the object that was stashed
      live.fates[entry] = "stashed"
    end
  end
  if rebuilt[1] then
    leave_out_rebuilt(shelf, live, core.sorted(rebuilt))
  end
end

--- Takes one mention of a ref out of `holder[key]`, the last if they are in a list. A list closes up.
---@param holder table
---@param key any
---@param ref savepoint.Ref
---@param seen table<table, true>
---@return boolean found
local function remove_mention(holder, key, ref, seen)
  local value = holder[key]
  if rawequal(value, ref) and type(key) == "number" and key % 1 == 0 and key >= 1 and key <= #holder then
    table.remove(holder, key)
    return true
  elseif rawequal(value, ref) or rawequal(key, ref) then
    holder[key] = nil
    return true
  elseif type(value) ~= "table" or seen[value] then
    return false
  end
  seen[value] = true
  local keys = {}
  for inner in next, value do
    keys[#keys + 1] = inner
  end
  for position = #keys, 1, -1 do
    if remove_mention(value, keys[position], ref, seen) then
      return true
    end
  end
  return false
end

--- A rebuilt object is saved as a ref, and that can have one owner. As in an unstash, it is the one that had the ref,
--- and not the one that the level has given the object to. Only a lenient walk tells the two apart.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param live savepoint.View
---@param list savepoint.Record[] those of `live`
local function drop_second_places(scope, state, live, list)
  local owners, resource_count = {}, live.image:counts()
  for entry, fate in pairs(live.fates) do
    local owner = fate == "stashed" and live.image:parent(entry)
    if owner and not live.fates[owner] then
      owners[live.image:id(entry)] = owner
    end
  end
  if not next(owners) then
    return
  end
  local lenient = walks.walk(scope, state, {})
  checks.run(scope, lenient, { purpose = "replay", lists_links = true })
  for position = 2, #lenient.owns, 2 do
    local id = lenient.image:id(lenient.owns[position]) or false
    for _, key in ipairs(owners[id] and views.kind(live, owners[id]).owning_keys or {}) do
      if remove_mention(list[owners[id] - resource_count].data, key, core.ref(id), {}) then
        break
      end
    end
  end
end

---@param scope savepoint.Scope
---@param state savepoint.State
---@param live savepoint.View
---@param bounds savepoint.Limits
---@return savepoint.View
local function without_rebuilt(scope, state, live, bounds)
  local contents, resource_count, list = records.from_view(scope, live), live.image:counts(), {}
  drop_second_places(scope, state, live, contents.objects)
  for position, record in ipairs(contents.objects) do
    list[#list + 1] = not live.fates[resource_count + position] and record or nil
  end
  contents.objects = list
  local view = records.to_view(scope, contents, nil, bounds)
  view.dropped_links, view.fates, view.objects = live.dropped_links, {}, {}
  shelved.mark(state.shelf --[[@as savepoint.Shelf]], view)
  return view
end

--- All that a checked walk and the shelf have to save, and the IDs of the kept records in that.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param live savepoint.View
---@param bounds savepoint.Limits
---@return savepoint.View
---@return savepoint.Id[]?
function shelved.complete(scope, state, live, bounds)
  local shelf, kept_ids = state.shelf --[[@as savepoint.Shelf]], nil
  local view, box = live.has_rebuilt and without_rebuilt(scope, state, live, bounds) or live, shelf.box
  if shelves.has(shelf, shelves.KEPT) then
    view, kept_ids = kept.join(scope, state, view, bounds)
    box = core.shelve(scope, box, { { name = shelves.KEPT } })
  end
  view.shelf = core.shelf_size(box) > 0 and box
  return view, kept_ids
end

--- The save's list of fixed objects that are gone, from that of the walk.
---@param shelf savepoint.Shelf
---@param gone savepoint.Id[]
---@return savepoint.Id[]
function shelved.gone(shelf, gone)
  return tables.filter(tables.sorted_keys(tables.merge(tables.set_of(gone), shelf.buried)), function(id)
    return not shelves.stash_of(shelf, id)
  end)
end

return shelved
