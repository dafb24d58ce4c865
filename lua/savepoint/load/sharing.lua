-- Remembered data comes back as copies. So objects that share a table must get theirs together, or it would be split.

local core = require("savepoint.core")

---@class savepoint.Image
---@field has_shared? boolean Of a lenient walk: it met some table twice.

local sharing = {}

--- For each entry, those that it shares a table with.
---@param live savepoint.Image
---@param entries integer[]
---@return table<integer, table<integer, true>>
local function find_partners(live, entries)
  -- With no registry and links as refs, no game code runs, and only data has no metatable.
  local read, first_in, partners = core.reader(live, live.objects, true), {}, {}
  local waiting = {}
  local function look_at(value, entry)
    if type(value) ~= "table" or (debug.getmetatable(value) or core.metatables.typed) ~= core.metatables.typed then
      return
    end
    local other = first_in[value]
    if not other then
      first_in[value], waiting[#waiting + 1] = entry, value
    elseif other ~= entry then
      partners[entry], partners[other] = partners[entry] or {}, partners[other] or {}
      partners[entry][other], partners[other][entry] = true, true
    end
  end
  for _, entry in ipairs(entries) do
    waiting[1] = read(entry)
    while waiting[1] do
      for key, value in next, table.remove(waiting) do
        look_at(key, entry)
        look_at(value, entry)
      end
    end
  end
  return partners
end

--- Those of `entries` that are chosen, or share a table with one that is, however indirectly. It adds them to the set.
---@param live savepoint.Image
---@param entries integer[]
---@param is_chosen table<integer, true>
---@return integer[]
function sharing.with_partners(live, entries, is_chosen)
  local partners, waiting, chosen = live.has_shared and next(is_chosen) and find_partners(live, entries) or {}, {}, {}
  for entry in pairs(is_chosen) do
    waiting[#waiting + 1] = entry
  end
  while waiting[1] do
    for partner in pairs(partners[table.remove(waiting)] or {}) do
      waiting[#waiting + 1] = not is_chosen[partner] and partner or nil
      is_chosen[partner] = true
    end
  end
  for _, entry in ipairs(entries) do
    chosen[#chosen + 1] = is_chosen[entry] and entry or nil
  end
  return chosen
end

return sharing
