-- Small operations on tables. They read and write raw, since a table may be the game's.

local core = require("savepoint.core")

local tables = {}

--- The items of a list, as keys.
---@generic T
---@param list T[]
---@return table<T, true>
function tables.set_of(list)
  local set = {}
  for _, item in next, list do
    set[item] = true
  end
  return set
end

---@param set table
---@return any[]
function tables.sorted_keys(set)
  local keys = {}
  for key in next, set do
    keys[#keys + 1] = key
  end
  return core.sorted(keys)
end

--- One table with the entries of all, later ones winning.
---@param ... table
---@return table
function tables.merge(...)
  local merged = {}
  for position = 1, select("#", ...) do
    for key, value in next, (select(position, ...)) do
      merged[key] = value
    end
  end
  return merged
end

--- Adds the items of `more` to the end of the list, and returns that.
---@generic T
---@param list T[]
---@param more T[]
---@return T[]
function tables.append(list, more)
  local length = #list
  for position = 1, #more do
    list[length + position] = more[position]
  end
  return list
end

---@generic T
---@param list T[]
---@param keeps fun(item: T): any
---@return T[]
function tables.filter(list, keeps)
  local filtered = {}
  for position = 1, #list do
    filtered[#filtered + 1] = keeps(list[position]) and list[position] or nil
  end
  return filtered
end

--- Moves a list's items down over its holes. A table with other keys is left alone.
---@param list table
function tables.close_gaps(list)
  for key in next, list do
    if type(key) ~= "number" or key < 1 or key % 1 ~= 0 then
      return
    end
  end
  for position, old_position in ipairs(tables.sorted_keys(list)) do
    local item = rawget(list, old_position)
    rawset(list, old_position, nil)
    rawset(list, position, item)
  end
end

return tables
