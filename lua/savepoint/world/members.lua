-- Adding, removing and looking up a world's objects.

local core = require("savepoint.core")
local entities = require("savepoint.world.entities")
local identity = require("savepoint.world.identity")
local kinds = require("savepoint.world.kinds")
local roots = require("savepoint.world.roots")
local tables = require("savepoint.base.tables")

local members = {}

--- Indexes the roots that were added since it last ran. That waits until an ID is needed, because a constructor may
--- add its object before it names it.
---@param state savepoint.State
function members.read_ids(state)
  local unread = state.unread
  if unread[1] then
    state.unread = {}
    identity.enter(state.identity, unread)
  end
end

--- This and the next need the IDs to have been read.
---@param state savepoint.State
---@param id any
---@return any
function members.get(state, id)
  local saved = state.call and state.call.loading
  return saved and saved.objects[saved.image:find(id)] or core.holder_of(state.identity, id)
end

---@param state savepoint.State
---@param object any
---@return savepoint.Id?
function members.id(state, object)
  local id = core.id_of(state.identity, object)
  if state.roots.places[object] or rawequal(members.get(state, id), object) then
    return id
  elseif not state.call and entities.has(state, object) then -- it has come since the last walk
    identity.enter(state.identity, { object })
    return core.id_of(state.identity, object)
  end
end

---@param state savepoint.State
---@param object any
---@return boolean
function members.is_root(state, object)
  return state.roots.places[object] ~= nil or entities.has(state, object)
end

--- A new list: those that were added, and then the game's entities.
---@param state savepoint.State
---@return any[]
function members.roots(state)
  local list, candidates = tables.merge(roots.list(state.roots)), entities.candidates(state)
  return candidates and roots.new(tables.append(list, tables.filter(candidates, function(value)
    return kinds.is_object(state.identity, value)
  end))).list or list
end

---@param state savepoint.State
---@param object any
function members.remove(state, object)
  local deferred = state.call and state.call.deferred
  if deferred then
    deferred[#deferred + 1] = { object = object, adds = false }
  else
    members.read_ids(state)
    core.leave(state.identity, core.id_of(state.identity, object), object)
    roots.remove(state.roots, object)
  end
end

---@param state savepoint.State
---@param object any
function members.add(state, object)
  local deferred = state.call and state.call.deferred
  if deferred then
    deferred[#deferred + 1] = { object = object, adds = true }
  elseif roots.add(state.roots, object) then
    state.unread[#state.unread + 1] = object
  end
end

return members
