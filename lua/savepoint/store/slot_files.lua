-- The files of one slot. Its stem is their path, less the ending.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local file_names = require("savepoint.store.file_names")
local legacy = require("savepoint.store.legacy")
local names = require("savepoint.store.names")
local order = require("savepoint.store.order")
local targets = require("savepoint.store.targets")
local verdicts = require("savepoint.store.verdicts")

local EXTENSIONS = names.EXTENSIONS

---@class savepoint.SlotPlace
---@field slots savepoint.SlotsState
---@field name string
---@field stem string

local slot_files = {}

slot_files.OTHER_FORMAT = { binary = "json", json = "binary" }

--- One that the system will not describe counts, so that reading it says why.
---@param path string
---@return boolean
local function exists(path)
  local sort = core.file_info(path)
  return sort == "file" or sort == "unknown"
end

--- Where one of a slot's two files stands against the other.
---@param path string
---@return number
local function standing(path)
  local known = order.of_file(path)
  local verdict = not known and (verdicts.of_file(path) or {}).verdict
  -- A load goes on from a damaged file to the other, so there the time decides only whether the player is told.
  return known
    or verdict == "foreign" and -1
    or verdict == "newer" and math.huge
    or order.unstamped(path, (select(2, core.file_info(path))))
end

--- The slot's file, or where it would be. After a crash or a copy there may be one of each format: then the newer,
--- and the older.
---@param slot savepoint.SlotPlace
---@return string path
---@return boolean exists
---@return string? older
function slot_files.current(slot)
  local format = slot.slots.format or "binary"
  local path, other = slot.stem .. EXTENSIONS[format], slot.stem .. EXTENSIONS[slot_files.OTHER_FORMAT[format]]
  local has_own, has_other = exists(path), exists(other)
  if has_other and (not has_own or standing(other) > standing(path)) then
    return other, true, has_own and path or nil
  end
  return path, has_own, has_other and other or nil
end

--- The files that stand behind the current one, newest first. They are looked for past the number of backups that
--- the game keeps now, and past any that a player has removed.
---@param slot savepoint.SlotPlace
---@param older string?
---@return string[]
function slot_files.fallbacks(slot, older)
  local found = { older }
  for place = 1, names.MOST_BACKUPS do
    local path = targets.backup(slot.stem, place)
    found[#found + 1] = exists(path) and path or nil
  end
  return found
end

--- The file with the `legacy_extension`, if there is one.
---@param slot savepoint.SlotPlace
---@return string?
function slot_files.legacy_file(slot)
  local path = slot.slots.legacy_extension and slot.stem .. slot.slots.legacy_extension
  return path and core.file_info(path) == "file" and path or nil
end

--- Every file that has a name of the slot's, newest first.
---@param slot savepoint.SlotPlace
---@return string[]
function slot_files.all(slot)
  local current, has_current, older = slot_files.current(slot)
  local paths = slot_files.fallbacks(slot, older)
  if has_current then
    table.insert(paths, 1, current)
  end
  paths[#paths + 1] = slot_files.legacy_file(slot)
  return paths
end

--- Whether a file that has a name of the slot's is something else, such as the game's settings.
---@param slot savepoint.SlotPlace
---@param path string
---@return boolean
function slot_files.is_unrelated(slot, path)
  local found = verdicts.of_file(path)
  local needs_claim = found and (found.is_plain or found.may_be_legacy and path == slot_files.legacy_file(slot))
  return needs_claim and not legacy.claims(slot, path) or false
end

--- The slot's own files, newest first.
---@param slot savepoint.SlotPlace
---@return string[]
function slot_files.owned(slot)
  local paths = {}
  for _, path in ipairs(slot_files.all(slot)) do
    paths[#paths + 1] = not slot_files.is_unrelated(slot, path) and path or nil
  end
  return paths
end

--- Where the slot's file is, or would be.
---@param slot savepoint.SlotPlace
---@return string
function slot_files.path(slot)
  local usual = slot.stem .. EXTENSIONS[slot.slots.format or "binary"]
  local path, has_current = slot_files.current(slot)
  path = has_current and path or slot_files.legacy_file(slot) or usual
  return path ~= usual and slot_files.is_unrelated(slot, path) and usual or path
end

--- The order of the slot's newest file that has one; nil if it has no file of its own.
---@param slot savepoint.SlotPlace
---@return number?
function slot_files.order(slot)
  local current, has_current, older = slot_files.current(slot)
  if not has_current then
    local path = slot_files.legacy_file(slot)
    return path and order.unstamped(path)
  end
  local known = order.of_file(current)
  for _, path in ipairs(known and {} or slot_files.fallbacks(slot, older)) do
    known = known or order.of_file(path)
  end
  return known or order.unstamped(current)
end

--- Where a valid name's files are. Names were once stored as typed, and a slot that has such files stays there.
---@param slots savepoint.SlotsState
---@param name string
---@return savepoint.SlotPlace
function slot_files.locate(slots, name)
  local stored = file_names.encode(name)
  local slot = { slots = slots, name = name, stem = core.join(slots.dir, stored) }
  if stored == name or not core.takes_any_name then
    return slot
  end
  local as_typed = { slots = slots, name = name, stem = core.join(slots.dir, name) }
  local path = slot_files.all(as_typed)[1]
  if not path or core.file_info(path) ~= "file" then
    return slot
  end
  local has_both = slot_files.all(slot)[1] -- as after two machines' folders are merged
  return has_both and (slot_files.order(slot) or 0) > (slot_files.order(as_typed) or 0) and slot or as_typed
end

--- Waits for the saves that are on their way to the slot.
---@param slot savepoint.SlotPlace
function slot_files.await_saves(slot)
  core.await_saves(slot.stem)
  for _, extension in pairs(EXTENSIONS) do
    core.await_saves(slot.stem .. extension)
  end
end

--- What two names of one slot share, be it through a link or a file system that ignores letter case.
---@param slot savepoint.SlotPlace
---@return string
function slot_files.identity(slot)
  local path, has_current = slot_files.current(slot)
  return select(3, core.file_info(has_current and path or slot_files.all(slot)[1] or path)) or slot.stem
end

--- The file's verdict for this game. A file that is sound to look at has none better than its last load.
---@param slot savepoint.SlotPlace
---@param path string
---@param version number
---@return savepoint.Finding?
function slot_files.judge(slot, path, version)
  local found = verdicts.of_file(path, version)
  if found and found.verdict == "sound" and slot.slots.unloadable[found.digest] then
    found.verdict = "unreadable"
  elseif found and found.may_be_legacy and legacy.claims(slot, path) then
    found.verdict, found.is_plain = "legacy", false
  end
  return found
end

--- The current file goes last, so that a crash cannot bring an earlier save back in its place. It raises failures.
---@param slot savepoint.SlotPlace
---@return true
function slot_files.remove(slot)
  local paths, current, has_current = slot_files.owned(slot), slot_files.current(slot)
  if not has_current and core.is_link(current) then -- it leads nowhere
    table.insert(paths, 1, current)
  end
  if not paths[1] then
    local reason = has_current and "it holds a plain value, and so is no slot" or "there is no such slot"
    failure.raise("not_found", "%s: cannot remove: %s", failure.label(current), reason)
  end
  for i = #paths, 1, -1 do
    local _, message, code = failure.catch(paths[i], core.remove_file, paths[i])
    if code and code ~= "not_found" then
      failure.raise(code, "%s", message)
    end
  end
  return true
end

return slot_files
