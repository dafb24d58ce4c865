-- Decides which key of one table is which of another, for keys that are tables and so have no name to go by.

local core = require("savepoint.core")
local limits = require("savepoint.base.limits")
local notation = require("savepoint.inspect.notation")

local DIGEST_DEPTH = 8
-- Keys that look alike to that depth are told apart by their whole encoding, while this many bytes last.
local TIE_BYTES = 16 * 1024 * 1024

---@class savepoint.KeyMatcher
---@field digests table<integer, table<table, string>> By depth.
---@field tie_bytes integer
---@field partners table<table, table> Tables that are already known to be each other's.

local table_keys = {}

---@param partners table<table, table>
---@return savepoint.KeyMatcher
function table_keys.matcher(partners)
  local digests = {}
  for depth = 1, DIGEST_DEPTH do
    digests[depth] = {}
  end
  return { digests = digests, tie_bytes = TIE_BYTES, partners = partners }
end

---@param matcher savepoint.KeyMatcher
---@param depth integer
---@return string
local function digest(matcher, value, depth)
  if type(value) == "string" then
    return core.hash(value)
  elseif type(value) ~= "table" or notation.is_name(value) then
    return notation.value(value)
  elseif depth == 0 then
    return "{}"
  end
  local known = matcher.digests[depth]
  if not known[value] then
    local entries = {}
    for key, item in next, value do
      entries[#entries + 1] = digest(matcher, key, depth - 1) .. "=" .. digest(matcher, item, depth - 1)
    end
    known[value] = core.hash(table.concat(core.sorted(entries), ",")) .. "{}"
  end
  return known[value]
end

--- The keys, each with what it can be recognised by, in an order that depends on contents alone.
---@param matcher savepoint.KeyMatcher
---@param owner table
---@param keys any[]
local function describe(matcher, owner, keys)
  local items, counts = {}, {}
  for position, key in ipairs(keys) do
    local deep = digest(matcher, key, DIGEST_DEPTH)
    local entry = deep .. digest(matcher, rawget(owner, key), DIGEST_DEPTH)
    items[position] = { key = key, whole = entry, entry = entry, deep = deep, shallow = digest(matcher, key, 1) }
    counts[entry] = (counts[entry] or 0) + 1
  end
  for _, item in ipairs(items) do
    if counts[item.entry] > 1 and matcher.tie_bytes > 0 then
      local packed, bytes = pcall(core.pack, { item.key, rawget(owner, item.key) }, nil, limits.NONE, true)
      matcher.tie_bytes = packed and matcher.tie_bytes - #bytes or 0
      item.whole = packed and item.entry .. core.hash(bytes) or item.entry
    end
  end
  return core.sorted(items, "whole")
end

---@param olds table[]
---@param news table[]
---@param likeness string the field by which to pair those that are still single
local function pair_by(olds, news, likeness)
  local singles = {}
  for position = #news, 1, -1 do
    local new = news[position]
    if not new.partner then
      new.next_single, singles[new[likeness]] = singles[new[likeness]], new
    end
  end
  for _, old in ipairs(olds) do
    local new = not old.partner and singles[old[likeness]]
    if new then
      old.partner, new.partner, singles[old[likeness]] = new, old, new.next_single
    end
  end
end

--- Pairs keys of `a` with keys of `b`, the most alike first. A key with no partner has only `old` or `new`.
---@param matcher savepoint.KeyMatcher
---@param a table
---@param a_keys any[]
---@param b table
---@param b_keys any[]
---@return { old: any, new: any }[]
function table_keys.match(matcher, a, a_keys, b, b_keys)
  local olds, news, matches = describe(matcher, a, a_keys), describe(matcher, b, b_keys), {}
  for _, old in ipairs(olds) do
    old.identity = matcher.partners[old.key] or old.key
  end
  for _, new in ipairs(news) do
    new.identity = new.key
  end
  for _, likeness in ipairs({ "identity", "whole", "entry", "deep", "shallow" }) do
    pair_by(olds, news, likeness)
  end
  for position, old in ipairs(olds) do
    matches[position] = { old = old.key, new = old.partner and old.partner.key }
  end
  for _, new in ipairs(news) do
    matches[#matches + 1] = not new.partner and { new = new.key } or nil
  end
  return matches
end

return table_keys
