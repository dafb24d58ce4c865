-- Finds the links in a record's data, in the order of their keys.

local core = require("savepoint.core")
local notation = require("savepoint.inspect.notation")
local refs = require("savepoint.value.refs")

---@class savepoint.Link
---@field id savepoint.Id
---@field to? savepoint.Node
---@field trait any The key of the save data that it is under.
---@field path string
---@field is_weak? boolean
---@field is_required? boolean Its field is declared, and cannot be empty.
---@field owns? boolean

local TYPED = core.metatables.typed
-- Where the built-in types hold their objects weakly.
local WEAK_PLACES = {
  ["savepoint.bind"] = { values = true },
  ["savepoint.weak"] = { keys = true, values = true },
  ["savepoint.weak_keys"] = { keys = true },
  ["savepoint.weak_values"] = { values = true },
}

--- The entries that could hold a link, last first, each with its declaration.
---@param holder table
---@param declared any
---@param depth integer
---@param waiting table[]
---@param weak { keys: boolean?, values: boolean? }?
local function push_entries(holder, declared, depth, waiting, weak)
  local entries = {}
  for key, value in next, holder do
    if type(value) == "table" or type(key) == "table" then
      entries[#entries + 1] = { key = key, value = value, order = refs.ref_id(key) or key, depth = depth }
    end
  end
  entries = entries[2] and core.sorted(entries, "order") or entries
  for position = #entries, 1, -1 do
    local entry = entries[position]
    entry.declared = type(declared) == "table" and (declared.fields and declared.fields[entry.key] or declared.of)
    entry.is_weak, entry.is_field = weak and weak.values, type(declared) == "table" and declared.fields ~= nil
    waiting[#waiting + 1] = entry
    if type(entry.key) == "table" then
      waiting[#waiting + 1] = { key = entry.key, value = entry.key, depth = depth, is_weak = weak and weak.keys }
    end
  end
end

--- A declaration may be just its type's name.
---@param entry table
local function is_required(entry)
  local declared = entry.is_field and entry.declared
  return declared == "link" or type(declared) == "table" and declared.type == "link" and not declared.optional
end

---@param data table
---@param fields table? its kind's declarations
---@param seen table<table, boolean> the tables that have been searched already
---@return savepoint.Link[]
---@return boolean shares whether it passed over one of those
return function(data, fields, seen)
  local links, shares, waiting, keys = {}, false, {}, {}
  push_entries(data, { fields = fields }, 1, waiting)
  while waiting[1] do
    local entry = table.remove(waiting)
    local value, depth = entry.value, entry.depth
    keys[depth] = entry.key
    local weak = getmetatable(value) == TYPED and WEAK_PLACES[value["$type"]] or nil
    value = getmetatable(value) == TYPED and value.value or value
    if refs.ref_id(value) then
      local is_weak = entry.is_weak or type(entry.declared) == "table" and entry.declared.weak
      local link = { id = refs.ref_id(value), trait = keys[1], path = notation.path(keys, 1, depth), is_weak = is_weak }
      links[#links + 1], link.is_required = link, not is_weak and is_required(entry)
    elseif seen[value] then
      shares = true
    elseif type(value) == "table" and not notation.is_name(value) then
      seen[value] = true
      push_entries(value, entry.declared, depth + 1, waiting, weak)
    end
  end
  return links, shares
end
