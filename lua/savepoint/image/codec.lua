-- Any value to and from bytes. A snapshot is a value too, but is written as the world that it shows.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local snapshots = require("savepoint.image.snapshots")

local codec = {}

---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param format savepoint.Format
---@return savepoint.Draft
function codec.draft(value, names, bounds, format)
  if snapshots.is_snapshot(value) then
    return snapshots.draft(value, names, bounds, format)
  elseif format.json then
    return { text = core.to_json(value, names, bounds, format.pretty) }
  end
  local body, needed = core.pack(value, names, bounds, format.sorted)
  return { body = body, compress = format.compress, format = needed }
end

---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param format savepoint.Format
---@return string
function codec.encode(value, names, bounds, format)
  if format.json or snapshots.is_snapshot(value) then
    local ready = codec.draft(value, names, bounds, format)
    return ready.text or core.frame(ready)
  end
  return core.encode(value, names, bounds, format.sorted, format.compress)
end

--- Finishes what the core has decoded.
---@param bytes string
---@param names savepoint.Registry|true|nil as the core's decode takes it
---@param bounds savepoint.Limits
---@return any
function codec.interpret(bytes, names, bounds, value, found, depth, has_names)
  if found == "world" then
    return snapshots.from_binary(bytes, bounds)
  elseif found and snapshots.is_snapshot(value) then
    return snapshots.tidy(value, nil, bounds)
  elseif found and depth > bounds.depth then
    failure.raise("limit", "tables are nested deeper than the limit of %d", bounds.depth)
  elseif names and has_names then
    return core.unpack(core.pack(value, nil, limits.NONE), names, limits.NONE)
  end
  return value
end

---@param bytes string
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@return any
function codec.decode(bytes, names, bounds)
  return codec.interpret(bytes, names or true, bounds, core.decode(bytes, names or true, bounds))
end

return codec
