-- Loading a slot, and remembering what did not load.

local loading = require("savepoint.load.loading")
local protection = require("savepoint.store.protection")
local recover = require("savepoint.store.recovery")
local tables = require("savepoint.base.tables")
local verdicts = require("savepoint.store.verdicts")

--- The failures of a load that give no reason to guard the file.
local HARMLESS = { not_found = true, wrong_level = true, cancelled = true }

---@param attempt savepoint.Attempt
local function has_loaded(attempt)
  return attempt.result or attempt.code == "after_load"
end

--- A file that did not load is set aside by the save that replaces it, however sound it looks.
---@param slots savepoint.SlotsState
---@param attempt savepoint.Attempt?
local function remember(slots, attempt)
  if not attempt or HARMLESS[attempt.code] or has_loaded(attempt) and not next(slots.unloadable) then
    return
  end
  local found = verdicts.of_file(attempt.path)
  if found and found.digest then
    slots.unloadable[found.digest] = not has_loaded(attempt) or nil
  end
end

---@param slot savepoint.SlotPlace
---@param current savepoint.Attempt
---@param fallback savepoint.Attempt?
local function take_note(slot, current, fallback)
  if fallback and fallback.result then
    fallback.result.recovered_from, fallback.result.recovered_because = fallback.path, current.message
  end
  remember(slot.slots, current)
  remember(slot.slots, fallback)
end

---@param slot savepoint.SlotPlace
---@param world savepoint.State
---@param options savepoint.Options
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
return function(slot, world, options)
  local lifted = protection.find(slot)
  local held ---@type savepoint.Protection
  -- A load across frames may never end, so a slot that was protected is so again whenever it pauses.
  if options.pause and lifted[1] then
    local pause = options.pause --[[@as function]]
    options = tables.merge(options)
    function options.pause()
      held.reason = lifted[1].reason
      pause()
      held.reason = false
    end
  end
  local reader = {
    max_bytes = options.limits.bytes,
    file = function(path)
      return loading.from_file(world, options, path)
    end,
    snapshot = function(snapshot)
      return loading.restore(world, options, snapshot)
    end,
  }
  -- Lifted meanwhile, so that an after_load hook can save.
  protection.lift(lifted)
  held = protection.reserve(slot)
  local returned, current, fallback = pcall(recover, slot, reader)
  if not returned then
    held.reason = tostring(current)
    error(current, 0)
  end
  local last = fallback or current
  held.reason = not has_loaded(last) and (not HARMLESS[last.code] and last.message or lifted[1] and lifted[1].reason)
  if not held.reason then
    slot.slots.protections[slot.stem] = nil
  end
  pcall(take_note, slot, current, fallback) -- memory may have run out, and the outcome must still arrive
  if last.result then
    return last.result
  end
  return nil, last.message, last.code
end
