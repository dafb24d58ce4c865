-- Copying a slot's save to another slot.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local file_headers = require("savepoint.store.file_headers")
local limits = require("savepoint.base.limits")
local names = require("savepoint.store.names")
local protection = require("savepoint.store.protection")
local recover = require("savepoint.store.recovery")
local slot_files = require("savepoint.store.slot_files")
local slot_writing = require("savepoint.store.slot_writing")
local verdicts = require("savepoint.store.verdicts")

local copying = {}

---@param path string
---@return { bytes: string, format: string, version: integer }
local function read_save(path)
  local bytes = core.read_file(path, limits.NONE.bytes)
  local is_binary, found = verdicts.is_binary(bytes), verdicts.of_file(path) or {}
  if found.verdict == "damaged" or found.verdict == "foreign" then
    file_headers.read(path, limits.NONE) -- for its reason
    failure.raise("corrupt", "the save is damaged")
  elseif is_binary and found.verdict ~= "newer" then
    core.decode(bytes, nil, limits.NONE) -- for the body's checksum
  end
  return { bytes = bytes, format = is_binary and "binary" or "json", version = found.version or 0 }
end

---@type savepoint.SlotReader
local READER = {
  max_bytes = limits.NONE.bytes,
  file = read_save,
  snapshot = function(_, path)
    local format = path:find("%.json$") and "json" or "binary"
    return { bytes = core.read_file(path, limits.NONE.bytes), format = format, version = 0 }
  end,
}

--- Raises unless `from` is a slot, and `to` is free or the call is forced. It returns the files of each.
---@param from savepoint.SlotPlace
---@param to savepoint.SlotPlace
---@param forced boolean?
---@return string[] sources
---@return string[] replaced
function copying.check(from, to, forced)
  local sources, replaced = slot_files.owned(from), slot_files.owned(to)
  if not sources[1] then
    failure.raise("not_found", "%s: there is no such slot", failure.label((slot_files.current(from))))
  elseif replaced[1] and not forced then
    failure.raise("protected", "%s: the slot exists, so only force = true can replace it", failure.label(replaced[1]))
  end
  return sources, replaced
end

--- The game's version is not known here, so what is later than the save that replaces it counts as newer.
local function write_copy(to, path, save, forced)
  core.write_file(path, { text = save.bytes }, slot_writing.prepare(to, save.format, save.version, forced))
end

--- Copies the file that a load would use, byte for byte.
---@param from savepoint.SlotPlace
---@param to savepoint.SlotPlace
---@param forced boolean?
---@return true? copied
---@return string? message
---@return savepoint.Code? code
function copying.copy(from, to, forced)
  local _, message, code = failure.catch(nil, copying.check, from, to, forced)
  if code then
    return nil, message, code
  end
  local current, fallback = recover(from, READER)
  local source = fallback or current
  if not source.result then
    return nil, source.message, source.code
  end
  local path, lifted = to.stem .. names.EXTENSIONS[source.result.format], protection.find(to)
  _, message, code = failure.catch(path, write_copy, to, path, source.result, forced)
  if code then
    return nil, message, code
  end
  protection.lift(lifted)
  return true
end

return copying
