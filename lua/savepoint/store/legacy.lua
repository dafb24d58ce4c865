-- Files that the game wrote before it used savepoint.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local verdicts = require("savepoint.store.verdicts")

local legacy = {}

--- The snapshot that the game's `legacy` makes of a file, if it makes one. It raises failures.
---@param slot savepoint.SlotPlace
---@param path string
---@param max_bytes integer
---@return savepoint.Snapshot?
function legacy.read(slot, path, max_bytes)
  local found = slot.slots.legacy and verdicts.of_file(path)
  if not (found and found.may_be_legacy) then
    return nil
  end
  local snapshot = failure.call_hook("legacy", slot.slots.legacy, core.read_file(path, max_bytes, nil, true), slot.name)
  if snapshot and type(snapshot) ~= "table" then
    failure.raise("hook", "legacy must return a snapshot or nil, got %s", core.quote(snapshot))
  end
  return snapshot or nil
end

--- A file on which `legacy` raises is not claimed.
---@param slot savepoint.SlotPlace
---@param path string
---@return boolean
function legacy.claims(slot, path)
  return verdicts.try(legacy.read, slot, path, limits.NONE.bytes) ~= nil
end

return legacy
