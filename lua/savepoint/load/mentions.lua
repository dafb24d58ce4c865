-- Finds where records' data mentions certain values, and whether it owns them there. A table that several records
-- share is searched once.

--- A table in the data.
---@class savepoint.Place
---@field holder table
---@field entry integer The record that it was first met in.
---@field is_top? boolean It is that record's data.
---@field trait any The key of the data that it lies under.
---@field owning? boolean
---@field field? savepoint.Field Its declaration.
---@field sources savepoint.Place[] The tables that hold it.

--- One entry of such a table.
---@class savepoint.Mention
---@field place savepoint.Place
---@field key any
---@field trait any
---@field owning boolean

local mentions = {}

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

--- A function that searches one record, and the list to which it adds each entry whose key or value is wanted.
---@param is_wanted fun(value: any, owning: boolean): any
---@param is_data fun(value: table): any whether to look inside a table
---@return fun(entry: integer, data: table, kind: savepoint.Kind?) search A resource has no kind.
---@return savepoint.Mention[] found
function mentions.searcher(is_wanted, is_data)
  local found, places, waiting = {}, {}, {}
  local function look_at(value, source, trait, owning, field)
    if is_wanted(value, owning) then
      return true
    elseif type(value) == "table" and is_data(value) then
      local place = places[value]
      if not place or owning and not place.owning then
        local sources = place and place.sources or {}
        place = { holder = value, entry = source.entry, trait = trait, owning = owning, field = field }
        places[value], waiting[#waiting + 1], place.sources = place, place, sources
      end
      place.sources[#place.sources + 1] = source
    end
  end
  return function(entry, data, kind)
    waiting[1] = { holder = data, entry = entry, is_top = true, field = kind and kind.record, sources = {} }
    while waiting[1] do
      local place = table.remove(waiting)
      local field = place.field
      for key, value in next, place.holder do
        local trait, owning = place.trait, place.owning
        if place.is_top then
          trait, owning = key, owns_under(kind, key)
        end
        local inner = field and (field.of or field.fields and field.fields[key])
        local in_key = look_at(key, place, trait, owning)
        if look_at(value, place, trait, owning, inner) or in_key then
          found[#found + 1] = { place = place, key = key, trait = trait, owning = owning }
        end
      end
    end
  end, found
end

--- The entries whose records hold one of these mentions.
---@param found savepoint.Mention[]
---@return table<integer, true>
function mentions.records(found)
  local entries, seen, waiting = {}, {}, {}
  for position, mention in ipairs(found) do
    waiting[position] = mention.place
  end
  while waiting[1] do
    local place = table.remove(waiting)
    if place.is_top then
      entries[place.entry] = true
    end
    for _, source in ipairs(seen[place] and {} or place.sources) do
      waiting[#waiting + 1] = source
    end
    seen[place] = true
  end
  return entries
end

return mentions
