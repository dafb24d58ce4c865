-- Who is in a world: its roots, the objects that its last walk found, and their IDs.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local images = require("savepoint.image.images")
local kinds = require("savepoint.world.kinds")

--- A set that remembers its order. A removal leaves `false` in the list until the list is next asked for.
---@class savepoint.Roots
---@field list any[]
---@field places table<any, integer>
---@field holes integer

---@class savepoint.Roster
---@field roots savepoint.Roots
---@field walked? savepoint.Image The last walk, or the last load.
---@field unread any[] Roots whose IDs have not been read: a constructor may add its object before it names it.
---@field added table<savepoint.Id, any> Since that walk.
---@field removed table<any, true> Since that walk.
---@field fixed table<savepoint.Id, true> Every fixed object that the world has had.
---@field fixed_count integer

---@class savepoint.Image
---@field in_use? boolean A load still reads it, so a later walk must not discard it.

local WEAK_KEYS = { __mode = "k" }

local roster = {}

---@param list any[]
---@return savepoint.Roots
local function make_roots(list)
  local roots = { list = {}, places = {}, holes = 0 }
  local count = 0
  for i = 1, #list do
    local object = list[i]
    if object and not roots.places[object] then
      count = count + 1
      roots.list[count], roots.places[object] = object, count
    end
  end
  return roots
end

---@param roots any[]
---@param walked savepoint.Image?
---@return savepoint.Roster
function roster.new(roots, walked)
  return {
    roots = make_roots(roots),
    walked = walked,
    unread = {},
    added = {},
    removed = setmetatable({}, WEAK_KEYS),
    fixed = {},
    fixed_count = 0,
  }
end

--- The roots, in a list that is not the caller's to change.
---@param state savepoint.State
---@return any[]
function roster.roots(state)
  if state.roster.roots.holes > 0 then
    state.roster.roots = make_roots(state.roster.roots.list)
  end
  return state.roster.roots.list
end

---@param members savepoint.Roster
---@param ids savepoint.Id[]
function roster.note_fixed(members, ids)
  local fixed = members.fixed
  for i = 1, #ids do
    if not fixed[ids[i]] then
      fixed[ids[i]], members.fixed_count = true, members.fixed_count + 1
    end
  end
end

---@param image savepoint.Image?
---@param id any
local function find_in(image, id)
  return image and image.objects[core.find(image, id)]
end

---@param state savepoint.State
---@param id any
local function find(state, id)
  local members = state.roster
  local object = find_in(state.loading, id) or members.added[id] or find_in(members.walked, id)
  return object and not members.removed[object] and object or nil
end

---@param state savepoint.State
---@param object any
---@return savepoint.Id?
function roster.own_id(state, object)
  return core.to_id(core.look_up(object, state.id_field))
end

--- A new ID, and the counter after it. It changes nothing.
---@param state savepoint.State
---@param counter integer
---@param object any
---@param is_taken (fun(id: savepoint.Id): any)? besides those that the world has
---@return savepoint.Id
---@return integer
function roster.next_id(state, counter, object, is_taken)
  local members = state.roster
  for _ = 1, 1000 + #members.roots.list + 2 * (members.walked and members.walked.entry_count or 0) do
    local id = counter ---@type any
    if state.make_id then
      local made = failure.call_hook("ids", state.make_id, object)
      id = core.to_id(made)
      if not id then
        local pattern = "ids: expected it to return an integer or a string that is not blank, got %s"
        failure.raise("invalid", pattern, core.quote(made))
      end
    else
      counter = counter + 1
    end
    if not (find(state, id) or members.fixed[id] or state.unclaimed.ids[id] or is_taken and is_taken(id)) then
      return id, counter
    end
  end
  return failure.raise("invalid", "ids: it returns only IDs that are in use") --[[@as any]], counter
end

--- The ID that was generated for an object, unless a load gave it to another while the object was out of the world.
---@param state savepoint.State
---@param object any
---@return savepoint.Id?
local function earlier_id(state, object)
  local id = state.generated[object]
  local holder = find(state, id)
  if not holder or rawequal(holder, object) then
    return id
  end
end

--- Reads the IDs of the roots that were added since it last ran, and gives one to each that needs it.
---@param state savepoint.State
function roster.read_ids(state)
  local members = state.roster
  local unread, nameless = members.unread, {}
  if not unread[1] then
    return
  end
  members.unread = {}
  for _, object in ipairs(unread) do
    local kind, id = kinds.of(state, object), roster.own_id(state, object)
    if id and kind.fixed and not kind.transient then
      roster.note_fixed(members, { id })
    end
    state.transient_roots[object] = kind.transient or nil
    id = id or earlier_id(state, object)
    if id then
      members.added[id] = object
    elseif not kind.fixed then
      nameless[#nameless + 1] = object
    end
  end
  for _, object in ipairs(nameless) do
    local id, counter = roster.next_id(state, state.next_id, object)
    state.next_id = counter
    state.generated[object], members.added[id] = id, object
  end
end

---@param state savepoint.State
---@param id any
---@return any
function roster.get(state, id)
  roster.read_ids(state)
  return find(state, id)
end

---@param state savepoint.State
---@param object any
---@return savepoint.Id?
function roster.id(state, object)
  roster.read_ids(state)
  local id = roster.own_id(state, object) or state.generated[object]
  return (state.roster.roots.places[object] or rawequal(find(state, id), object)) and id or nil
end

---@param state savepoint.State
---@param object any
function roster.add(state, object)
  local members = state.roster
  if state.deferred then
    state.deferred[#state.deferred + 1] = { object = object, adds = true }
  elseif not members.roots.places[object] then
    local list = members.roots.list
    list[#list + 1] = object
    members.roots.places[object] = #list
    members.unread[#members.unread + 1] = object
    members.removed[object] = nil
  end
end

---@param state savepoint.State
---@param object any
function roster.remove(state, object)
  if state.deferred then
    state.deferred[#state.deferred + 1] = { object = object, adds = false }
    return
  end
  local members, id = state.roster, roster.id(state, object)
  local roots = members.roots
  if id and rawequal(members.added[id], object) then
    members.added[id] = nil
  end
  members.removed[object] = true
  if roots.places[object] then
    roots.list[roots.places[object]], roots.places[object], roots.holes = false, nil, roots.holes + 1
    if roots.holes > #roots.list / 2 then
      roster.roots(state)
    end
  end
end

--- Carries out the adds and removes that hooks asked for meanwhile.
---@param state savepoint.State
function roster.catch_up(state)
  local deferred = state.deferred
  state.deferred = nil
  for _, change in ipairs(deferred or {}) do
    (change.adds and roster.add or roster.remove)(state, change.object)
  end
end

--- Takes a walk of the whole world as what the world knows.
---@param state savepoint.State
---@param image savepoint.Image
function roster.learn(state, image)
  local members = state.roster
  state.next_id = math.max(state.next_id, core.highest_id(image) + 1)
  roster.note_fixed(members, image.fixed)
  local earlier, added, removed = members.walked, {}, setmetatable({}, WEAK_KEYS)
  members.walked, members.added, members.removed = image, added, removed
  for object in pairs(state.transient_roots) do -- a save's walk leaves them out
    local id = members.roots.places[object] and (roster.own_id(state, object) or state.generated[object])
    if id and not core.find(image, id) then
      added[id] = object
    end
  end
  if earlier and not earlier.in_use then
    core.discard(earlier)
  end
end

--- The fixed objects that the world once had, and that a walk which it has learnt did not find.
---@param state savepoint.State
---@param image savepoint.Image
---@return savepoint.Id[]
function roster.gone(state, image)
  local gone = {}
  if state.roster.fixed_count > #image.fixed then
    for id in pairs(state.roster.fixed) do
      gone[#gone + 1] = not core.find(image, id) and id or nil
    end
  end
  return gone[2] and core.sorted(gone) or gone
end

--- A function that lists an object's children as the world last knew them.
---@param state savepoint.State
---@return fun(object: any): any[]
function roster.known_children(state)
  local members, by_owner = state.roster, nil
  return function(owner)
    local image = members.walked
    if image and not by_owner then
      by_owner = {}
      for entry, parent in ipairs(images.with_columns(image).parents) do
        local child, holder = image.objects[entry], image.objects[parent]
        if child and holder and not members.removed[child] then
          by_owner[holder] = by_owner[holder] or {}
          table.insert(by_owner[holder], child)
        end
      end
    end
    return by_owner and by_owner[owner] or {}
  end
end

return roster
