-- What a saved world says about itself, apart from its records.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local schema = require("savepoint.schema.declarations")
local tables = require("savepoint.base.tables")

--- How a snapshot was narrowed.
---@class savepoint.Partial
---@field traits? string[]
---@field kinds? string[]
---@field roots? savepoint.Id[]

---@class savepoint.Header
---@field version? integer The game's.
---@field level? string
---@field meta? any
---@field fingerprint? string Of the declared fields.
---@field saved_at? integer As os.time gives it.
---@field objects integer How many there are.

---@class savepoint.FullHeader: savepoint.Header
---@field schema? savepoint.Schema
---@field next_id? integer
---@field partial? savepoint.Partial
---@field unclaimed? savepoint.Id[]
---@field format? integer Of a copy: the one that its values need.

-- A schema nests a little whatever the limit is.
local LEAST_DEPTH = 200

local headers = {}

headers.IDS = arguments.list_of("IDs", arguments.id)

local PARTIAL_RULES = {
  traits = arguments.keys,
  kinds = arguments.names,
  roots = headers.IDS,
}

--- The keys that a header shares with a snapshot.
headers.RULES = {
  version = arguments.whole(0),
  level = arguments.string,
  meta = arguments.anything,
  saved_at = arguments.rule("a time in seconds", function(value)
    return type(value) == "number" and value > -2 ^ 53 and value < 2 ^ 53
  end),
  schema = arguments.table,
  next_id = arguments.whole(1, 9007199254740992),
  partial = arguments.table,
  unclaimed = headers.IDS,
}

local BINARY_RULES = tables.merge(headers.RULES, { fingerprint = arguments.string, objects = arguments.whole(0) })

--- Says what a rule has refused. For a list, that is its first wrong item.
---@param value any
---@param rule savepoint.Rule
local function describe(value, rule)
  if type(value) ~= "table" or not rule.accepts({}) then
    return core.quote(value)
  end
  local position = 1
  while rawget(value, position) ~= nil and rule.accepts({ rawget(value, position) }) do
    position = position + 1
  end
  local item = rawget(value, position)
  return (item == nil and "a table with other keys, and nothing" or core.quote(item)) .. " at position " .. position
end

--- Refuses a table from a save that has an unknown key or a wrong value.
---@param where string
---@param given table
---@param rules table<string, savepoint.Rule>
function headers.check_keys(where, given, rules)
  for key, value in next, given do
    if not rules[key] then
      local known = table.concat(tables.sorted_keys(rules), ", ")
      failure.raise("invalid", "%s has the unknown key %s (there are: %s)", where, core.quote(key), known)
    elseif not rules[key].accepts(value) then
      local rule = rules[key]
      failure.raise("invalid", "%s: %s: expected %s, got %s", where, key, rule.expected, describe(value, rule))
    end
  end
end

---@param header savepoint.FullHeader
---@param bounds savepoint.Limits
---@return savepoint.FullHeader
function headers.check(header, bounds)
  if header.level and #header.level > bounds.level then
    failure.raise("limit", "the level's name is longer than the limit of %d bytes", bounds.level)
  elseif header.objects > bounds.objects then
    failure.raise("limit", "there are more objects than the limit of %d", bounds.objects)
  elseif header.partial then
    headers.check_keys("partial", header.partial, PARTIAL_RULES)
  end
  header.version, header.next_id = core.to_id(header.version), core.to_id(header.next_id)
  return setmetatable(header, core.metatables.report) -- so that what `peek` returns prints readably
end

--- The limits for a document that has the game's values `levels` tables down.
---@param bounds savepoint.Limits
---@param levels integer
---@return savepoint.Limits
function headers.deeper(bounds, levels)
  local depth = math.min(math.max(bounds.depth + levels, LEAST_DEPTH), limits.NONE.depth)
  return { bytes = bounds.bytes, depth = depth, objects = bounds.objects, id = bounds.id }
end

---@param header savepoint.FullHeader
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param sorted boolean?
---@return string
---@return integer format
function headers.pack(header, names, bounds, sorted)
  return core.pack(header, names, headers.deeper(bounds, 1), sorted)
end

--- A copy that shares nothing with the game, and has its constants and types tagged.
---@param header savepoint.FullHeader
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@return savepoint.FullHeader
function headers.copy(header, names, bounds)
  local packed, format = headers.pack(header, names, bounds)
  local copy = core.unpack(packed, nil, limits.NONE)
  copy.format = format
  return copy
end

function headers.refuse_plain_value()
  local advice = 'It may be another program\'s file: slots can read those with the option "legacy"'
  failure.raise("corrupt", "not a saved world: it holds a plain value. %s", advice)
end

--- The header of a binary world, from as little as its head; nil for JSON.
---@param bytes string
---@param bounds savepoint.Limits
---@return savepoint.FullHeader?
function headers.read(bytes, bounds)
  local document = core.header(bytes, bounds.bytes)
  if document == nil then
    return nil
  elseif not document then
    headers.refuse_plain_value()
  end
  local header = core.unpack(document, nil, headers.deeper(bounds, 1))
  if type(header) ~= "table" or getmetatable(header) or header.objects == nil then
    failure.raise("corrupt", "the header is malformed")
  end
  headers.check_keys("the header", header, BINARY_RULES)
  if header.schema and next(header.schema) then
    schema.fingerprint(header.schema)
  end
  return headers.check(header, bounds)
end

return headers
