-- A walk of some objects alone, for a snapshot of `roots`. It must know that they, and what they link to, are in the
-- world, and who owns them. The index says who did at the last walk, so only those owners need be asked again. Where
-- anything has changed since, it gives up, and the whole world is walked.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local identity = require("savepoint.world.identity")
local members = require("savepoint.world.members")
local resources = require("savepoint.world.resources")
local roots = require("savepoint.world.roots")
local shelves = require("savepoint.world.shelves")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@class savepoint.Subtrees
---@field view savepoint.View checked
---@field parents table<savepoint.Id, savepoint.Id> Of the objects whose owners it lacks.
---@field roots savepoint.Id[] Those of its objects that are the world's, in order.

local subtrees = {}

--- Whether each object is still under the owners that the index has for it, all the way up to a root.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param objects any[]
---@param root_places table<any, integer>
---@return table<any, any>? owner_of
local function confirm_owners(scope, state, objects, root_places)
  local who, owner_of, owners = state.identity, {}, {}
  for _, object in ipairs(objects) do
    while object and owner_of[object] == nil do
      local owner = core.known_owner(who, object)
      if owner == nil or not (owner or root_places[object]) then
        return nil
      end
      owners[#owners + 1], owner_of[object], object = owner or nil, owner, owner
    end
  end
  local view = walks.walk(scope, state, { roots = owners, alone = true, shallow = true })
  for object, owner in pairs(owner_of) do
    local entry = owner and view.image:find(core.id_of(who, object))
    local is_held = entry and rawequal(view.objects[entry], object) and not views.kind(view, entry).transient
      and rawequal(view.objects[view.image:parent(entry)], owner)
    if owner and not is_held then
      return nil
    end
  end
  return not next(view.broken) and owner_of or nil
end

--- Lets the view's links lead out, and adds their targets to `targets`. False if that would take a whole walk to know.
---@param state savepoint.State
---@param view savepoint.View
---@param targets any[]
local function find_outside(state, view, targets)
  local who, _, record_count, entry_count = state.identity, view.image:counts()
  local shelved = state.shelf and core.find_shelved(state.shelf.box, view.image) or {}
  for entry, is_stashed in pairs(shelved) do
    if entry <= record_count or not is_stashed then
      return false
    end
  end
  for entry = record_count + 1, entry_count do
    local id = view.image:id(entry)
    local object = view.objects[entry] or core.holder_of(who, id)
    local kind = object and core.kind_of(who, object)
    if shelved[entry] then
      view.fates[entry] = "stashed"
    elseif not object or view.image:find(id) then
      return false
    elseif not kind.transient then
      view.fates[entry], view.own_kinds[entry], targets[#targets + 1] = "found", kind, object
    end
  end
  return true
end

--- The fixed objects that are gone; nil if one has left the view's objects, and may be anywhere.
---@param state savepoint.State
---@param view savepoint.View
---@return savepoint.Id[]?
local function list_gone(state, view)
  local who, gone = state.identity, {}
  for id, counts in pairs(who.fixed) do
    local entry, object = view.image:find(id), core.holder_of(who, id)
    local owner = object and not entry and core.known_owner(who, object)
    if owner and view.image:find(core.id_of(who, owner)) then
      return nil
    end
    -- As in a whole walk, an object that has taken its ID must replace it.
    gone[id] = (entry and not views.kind(view, entry).fixed or counts and not (entry or object)) or nil
  end
  return tables.sorted_keys(gone)
end

---@param state savepoint.State
---@param options savepoint.Options
local function wanted_resources(state, options)
  local wanted = type(options.resources) == "table" and tables.set_of(options.resources --[[@as string[] ]])
  return tables.filter(options.resources ~= false and resources.in_order(state) or {}, function(resource)
    return not wanted or wanted[resource.name]
  end)
end

---@param state savepoint.State
---@param view savepoint.View
---@param root_places table<any, integer>
---@param owner_of table<any, any>
---@return savepoint.Subtrees
local function place(state, view, root_places, owner_of)
  local parents, by_place, unknown = {}, {}, {}
  for _, entry in ipairs(views.order(view)) do
    local object, id = view.objects[entry], view.image:id(entry)
    parents[id] = not view.image:parent(entry) and core.id_of(state.identity, owner_of[object] or {}) or nil
    by_place[#by_place + 1] = root_places[object] and { id = id, place = root_places[object] }
    unknown[#unknown + 1] = not rawequal(core.holder_of(state.identity, id), object) and object or nil
  end
  identity.enter(state.identity, unknown)
  local root_ids = core.sorted(by_place, "place")
  for position, root in ipairs(root_ids) do
    root_ids[position] = root.id
  end
  return { view = view, parents = parents, roots = root_ids }
end

---@param scope savepoint.Scope
---@param state savepoint.State
---@param options savepoint.Options
---@return savepoint.Subtrees?
function subtrees.walk(scope, state, options)
  local who, tops = state.identity, {}
  if not who.is_walked or shelves.has(state.shelf, shelves.KEPT) then
    return nil
  end
  for position, given in ipairs(options.roots) do
    local object = core.to_id(given) and core.holder_of(who, given) or given
    if core.known_owner(who, object) == nil or core.kind_of(who, object).transient then
      return nil
    end
    tops[position] = object
  end
  local root_places = state.defaults.entities and roots.new(members.roots(state)).places or state.roots.places
  local request = { roots = tops, resources = wanted_resources(state, options), limits = options.limits }
  request.alone, request.generates = true, true
  local view, targets = walks.walk(scope, state, request), tables.merge(tops)
  local owner_of = find_outside(state, view, targets) and confirm_owners(scope, state, targets, root_places)
  view.gone = owner_of and list_gone(state, view) --[[@as savepoint.Id[] ]]
  if not (owner_of and view.gone) then
    return nil
  end
  checks.run(scope, view, { purpose = "save", strict = options.strict })
  checks.validate_objects(scope, view, state.registry)
  return place(state, view, root_places, owner_of)
end

return subtrees
