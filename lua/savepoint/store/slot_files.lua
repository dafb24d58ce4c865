-- The files of one slot. Its stem is their path, less the extension.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local names = require("savepoint.store.names")

local EXTENSIONS = names.EXTENSIONS
local OTHER_FORMAT = { binary = "json", json = "binary" }

--- The failures that a backup can make up for.
local LOST = { corrupt = true, not_found = true }

local slot_files = {}

---@param path string
local function file_time(path)
  local sort, changed_at = core.file_info(path)
  return sort == "file" and changed_at or nil
end

--- The slot's file, or where it would be in `format`. After a crash or a copy there may be one of each format:
--- then the newer, and the older.
---@param stem string
---@param format string
---@return string path
---@return number? changed_at
---@return string? older
function slot_files.current(stem, format)
  local path, other = stem .. EXTENSIONS[format], stem .. EXTENSIONS[OTHER_FORMAT[format]]
  local changed_at, other_changed_at = file_time(path), file_time(other)
  if other_changed_at and other_changed_at > (changed_at or -math.huge) then
    return other, other_changed_at, changed_at and path
  end
  return path, changed_at, other_changed_at and other
end

--- The files that stand behind the current one, newest first. They are looked for past the number of backups that
--- the game keeps now, and past any that a player has removed.
---@param stem string
---@param older string?
---@return string[]
local function fallbacks(stem, older)
  local found = { older }
  for place = 1, names.MOST_BACKUPS do
    local path = stem .. core.backup_suffix .. place
    found[#found + 1] = file_time(path) and path or nil
  end
  return found
end

--- Waits for the saves that are on their way to the slot.
---@param stem string
function slot_files.settle(stem)
  core.settle(stem)
  for _, extension in pairs(EXTENSIONS) do
    core.settle(stem .. extension)
  end
end

---@class savepoint.Attempt
---@field path string
---@field result? table
---@field message? string
---@field code? savepoint.Code

--- Reads the current file, and if that is damaged or missing, each fallback until one is not.
---@param stem string
---@param format string
---@param read fun(path: string): table?, string?, savepoint.Code?
---@return savepoint.Attempt current
---@return savepoint.Attempt? fallback
---@return number? changed_at of the current file
function slot_files.read(stem, format, read)
  local function attempt(path)
    local made = { path = path, result = false, message = false, code = false } -- now: a load may use up memory
    made.result, made.message, made.code = read(path)
    return made
  end
  local path, changed_at, older = slot_files.current(stem, format)
  local current = attempt(path)
  if not LOST[current.code] then
    return current, nil, changed_at
  end
  for _, fallback_path in ipairs(fallbacks(stem, older)) do
    local fallback = attempt(fallback_path)
    if not LOST[fallback.code] then
      return current, fallback, changed_at
    end
  end
  return current, nil, changed_at
end

--- What two names of one slot share, be it through a link or a file system that ignores letter case.
---@param stem string
---@return string
function slot_files.identity(stem)
  local path, changed_at = slot_files.current(stem, "binary")
  return select(3, core.file_info(changed_at and path or fallbacks(stem)[1] or path)) or stem
end

--- The current file goes last, so that a crash cannot bring an earlier save back in its place.
---@param stem string
---@param format string
---@return true? removed
---@return string? message
---@return savepoint.Code? code
function slot_files.remove(stem, format)
  local current, _, older = slot_files.current(stem, format)
  local paths, removed = fallbacks(stem, older), false
  table.insert(paths, 1, current)
  for i = #paths, 1, -1 do
    local done, message, code = failure.catch(paths[i], core.remove_file, paths[i])
    if not done and (code ~= "not_found" or i == 1 and not removed) then
      return nil, message, code
    end
    removed = removed or done
  end
  return true
end

--- Makes the slot's folder, and says how the core is to write there.
---@param stem string
---@param format string
---@param backups integer
---@param forced boolean?
---@return savepoint.SlotTarget
function slot_files.prepare(stem, format, backups, forced)
  local folder, file = core.split(stem)
  core.make_folders(folder)
  return { stem = file, other_format = file .. EXTENSIONS[OTHER_FORMAT[format]], backups = backups, forced = forced }
end

return slot_files
