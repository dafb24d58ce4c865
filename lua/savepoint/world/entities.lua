-- The game's own table of entities, whose objects are roots without being added.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local kinds = require("savepoint.world.kinds")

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

---@param state savepoint.State
---@param object any
---@return boolean
function entities.has(state, object)
  if not (state.defaults.entities and kinds.is_object(state.identity, object)) then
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
