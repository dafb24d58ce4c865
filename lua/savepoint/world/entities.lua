-- The game's own table of entities, whose objects are roots without being added.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")

local MAY_BE_OBJECT = { table = true, userdata = true }

local entities = {}

---@param state savepoint.State
---@return table
local function fetch(state)
  local found = failure.call_hook("entities", state.defaults.entities)
  if type(found) ~= "table" then
    failure.raise("hook", "entities must return a table, got %s", core.quote(found))
  end
  return found
end

--- The table's keys and values that may be objects, its sequence first. Some may come twice.
---@param state savepoint.State
---@return any[]?
function entities.candidates(state)
  if not state.defaults.entities then
    return nil
  end
  local found, list, count, length = fetch(state), {}, 0, 0
  while not rawequal(rawget(found, length + 1), nil) do
    length = length + 1
    if MAY_BE_OBJECT[type(found[length])] then
      count = count + 1
      list[count] = found[length]
    end
  end
  for key, value in next, found do
    if MAY_BE_OBJECT[type(key)] then
      count = count + 1
      list[count] = key
    end
    if MAY_BE_OBJECT[type(value)] and not (type(key) == "number" and key >= 1 and key <= length and key % 1 == 0) then
      count = count + 1
      list[count] = value
    end
  end
  return list
end

---@param who savepoint.Identity
---@param value any
---@return boolean
function entities.is_object(who, value)
  local has_kind = core.kind_of(who, value) ~= who.no_kind
  return (has_kind or core.own_hook(value, "get_save_data") ~= nil) and not who.classes[value]
end

---@param state savepoint.State
---@param object any
---@return boolean
function entities.has(state, object)
  if not (state.defaults.entities and MAY_BE_OBJECT[type(object)] and entities.is_object(state.identity, object)) then
    return false
  end
  local found = fetch(state)
  if not rawequal(rawget(found, object), nil) then
    return true
  end
  for _, value in next, found do
    if rawequal(value, object) then
      return true
    end
  end
  return false
end

return entities
