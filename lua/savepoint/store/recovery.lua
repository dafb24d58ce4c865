-- Reading a slot: its file, or if that is damaged or missing, the first one behind it that is not.

local failure = require("savepoint.base.failure")
local legacy = require("savepoint.store.legacy")
local slot_files = require("savepoint.store.slot_files")
local verdicts = require("savepoint.store.verdicts")

--- The failures that a file of another program's can cause.
local MAY_BE_LEGACY = { corrupt = true, invalid = true, too_new = true }

--- What to do with a slot's save. Each function returns a result, or raises a failure.
---@class savepoint.SlotReader
---@field file fun(path: string): table
---@field snapshot fun(snapshot: savepoint.Snapshot, path: string): table For what `legacy` returns.
---@field max_bytes integer

---@class savepoint.Attempt
---@field path string
---@field result? table
---@field message? string
---@field code? savepoint.Code
---@field is_legacy boolean `legacy` claimed the file, or raised on it.
---@field is_lost boolean A backup can make up for it.

---@param slot savepoint.SlotPlace
---@param path string
---@param reader savepoint.SlotReader
---@return savepoint.Attempt
local function attempt(slot, path, reader)
  -- Every key now, since a load may use up memory.
  local made = { path = path, result = false, message = false, code = false, is_legacy = false, is_lost = false }
  made.result, made.message, made.code = failure.catch(path, reader.file, path)
  made.is_lost = verdicts.LOST[made.code] or false
  if MAY_BE_LEGACY[made.code] then
    local snapshot, message, code = failure.catch(path, legacy.read, slot, path, reader.max_bytes)
    if snapshot then
      made.is_legacy, made.is_lost = true, false
      made.result, made.message, made.code = failure.catch(path, reader.snapshot, snapshot, path)
    elseif code then
      made.is_legacy, made.is_lost, made.message, made.code = true, code == "hook", message, code
    end
  end
  return made
end

---@param slot savepoint.SlotPlace
---@param reader savepoint.SlotReader
---@return savepoint.Attempt current
---@return savepoint.Attempt? fallback
return function(slot, reader)
  local path, has_current, older = slot_files.current(slot)
  local current = attempt(slot, path, reader)
  if not current.is_lost then
    return current
  end
  local fallbacks = slot_files.fallbacks(slot, older)
  for _, fallback_path in ipairs(fallbacks) do
    local fallback = attempt(slot, fallback_path, reader)
    if not fallback.is_lost then
      return current, fallback
    end
  end
  local legacy_file = slot_files.legacy_file(slot)
  local is_alone = legacy_file and not fallbacks[1] and (not has_current or slot_files.is_unrelated(slot, path))
  local last = legacy_file and attempt(slot, legacy_file, reader)
  if not last or MAY_BE_LEGACY[last.code] and not last.is_legacy then
    return current
  elseif is_alone then
    return last
  end
  return current, not last.is_lost and last or nil
end
