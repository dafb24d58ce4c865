-- Finds where a record's data mentions certain values, and whether it owns them there.

--- One entry of a table in the data.
---@class savepoint.Mention
---@field holder table
---@field key any
---@field trait any The key of the data that it lies under.
---@field owning boolean
---@field field? savepoint.Field The holder's declaration.

local mentions = {}

---@param field savepoint.Field?
---@param key any
---@return savepoint.Field?
function mentions.inner_field(field, key)
  return field and (field.of or field.fields and field.fields[key])
end

---@param kind savepoint.Kind?
---@param key any
local function owns_under(kind, key)
  for _, owning_key in ipairs(kind and kind.owning_keys or {}) do
    if rawequal(key, owning_key) then
      return true
    end
  end
  return false
end

--- A function that lists a record's entries whose key or value is wanted. A resource has no kind.
---@param is_wanted fun(value: any, owning: boolean): any
---@param is_data fun(value: table): any whether to look inside a table
---@return fun(data: table, kind: savepoint.Kind?): savepoint.Mention[]
function mentions.finder(is_wanted, is_data)
  -- Tables that have been searched, and whether as owned. Those of records that held nothing stay here.
  local barren = {}
  return function(data, kind)
    local found, seen, waiting = {}, {}, { { holder = data, field = kind and kind.record } }
    local function look_at(value, trait, owning, field)
      if is_wanted(value, owning) then
        return true
      end
      local earlier = seen[value] or barren[value]
      if type(value) == "table" and (not earlier or owning and not earlier.owning) and is_data(value) then
        seen[value] = { holder = value, trait = trait, owning = owning, field = field }
        waiting[#waiting + 1] = seen[value]
      end
    end
    while waiting[1] do
      local place = table.remove(waiting)
      local is_top = rawequal(place.trait, nil)
      for key, value in next, place.holder do
        local trait, owning = is_top and key or place.trait or false, place.owning or is_top and owns_under(kind, key)
        local in_key = look_at(key, trait, owning)
        if look_at(value, trait, owning, mentions.inner_field(place.field, key)) or in_key then
          found[#found + 1] = { holder = place.holder, key = key, trait = trait, owning = owning, field = place.field }
        end
      end
    end
    for holder, place in pairs(found[1] and {} or seen) do
      barren[holder] = place
    end
    return found
  end
end

return mentions
