-- A world's roots: a set that remembers its order.

local scopes = require("savepoint.base.scopes")

---@class savepoint.Roots
---@field list any[] A removal leaves `false` here until the list is next asked for.
---@field places table<any, integer>
---@field count integer

local roots = {}

---@param set savepoint.Roots
---@param object any
---@return boolean is_new
function roots.add(set, object)
  if set.places[object] then
    return false
  end
  set.list[#set.list + 1] = object
  set.places[object], set.count = #set.list, set.count + 1
  return true
end

---@param objects any[]
---@param scope savepoint.Scope? whose pauses it takes
---@return savepoint.Roots
function roots.new(objects, scope)
  local list, places, count, last = {}, {}, 0, 0
  while last < #objects do
    local first = last + 1
    last = scope and scopes.next_batch(scope, #objects, first) or #objects
    for position = first, last do
      local object = objects[position]
      if object and not places[object] then
        count = count + 1
        list[count], places[object] = object, count
      end
    end
  end
  return { list = list, places = places, count = count }
end

--- The list is not the caller's to change.
---@param set savepoint.Roots
---@return any[]
function roots.list(set)
  if #set.list > set.count then
    local compact = roots.new(set.list)
    set.list, set.places = compact.list, compact.places
  end
  return set.list
end

---@param set savepoint.Roots
---@param object any
function roots.remove(set, object)
  local place = set.places[object]
  if place then
    set.list[place], set.places[object], set.count = false, nil, set.count - 1
    if #set.list > 2 * set.count then
      roots.list(set)
    end
  end
end

return roots
