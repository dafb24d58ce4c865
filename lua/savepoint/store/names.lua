-- Which texts can name a slot or a folder of slots, and which files a name stands for.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")

local names = {}

names.MOST_BACKUPS = 99
names.EXTENSIONS = { binary = ".sav", json = ".json" }

-- File systems take 255 bytes, and the longest ending is a backup's.
local LONGEST_PART = 255 - #(core.backup_suffix .. names.MOST_BACKUPS)
local BACKUP_ENDING = "%" .. core.backup_suffix .. "%d+$"
local BACKUP_FILE = "^(.+)%" .. core.backup_suffix .. "[1-9]%d*$"

--- Whether it is named as a slot's current file is.
---@param file string
---@return boolean
function names.has_extension(file)
  return (file:find("%.sav$") or file:find("%.json$")) ~= nil
end

--- The stem of the slot that a file belongs to, if any.
---@param file string
---@param legacy_extension string?
---@return string?
function names.slot_of(file, legacy_extension)
  local stem = file:match("^(.+)%.sav$") or file:match("^(.+)%.json$") or file:match(BACKUP_FILE)
  if stem or not legacy_extension or #file <= #legacy_extension then
    return stem
  end
  stem = file:sub(1, #file - #legacy_extension)
  local is_savepoints = file:sub(1, #core.temporary_prefix) == core.temporary_prefix
    or core.verdicts[file:match("%.(%l+)%-%d+$") or ""]
  return stem .. legacy_extension == file and not is_savepoints and stem or nil
end

--- A folder's name without a closing slash; nil for the top.
---@param folder string?
---@return string?
function names.tidy_folder(folder)
  return folder ~= "" and folder and folder:gsub("(.)/$", "%1") or nil
end

--- Letter case is ignored, as some file systems ignore it.
---@param part string
---@param is_folder boolean
---@return string?
local function fault_of_part(part, is_folder)
  local lower = part:lower()
  if ("\\" .. part .. "\\"):find("\\..\\", 1, true) then
    return '".." would leave the folder'
  elseif part == "" or part == "." then
    return 'a part of it is empty or "."'
  elseif #part > LONGEST_PART then
    return ("a part of it is longer than %d bytes"):format(LONGEST_PART)
  elseif lower:sub(1, #core.temporary_prefix) == core.temporary_prefix then
    return "it starts as a temporary file's name does"
  elseif lower:find(BACKUP_ENDING) then
    return "it ends as a backup's name does"
  elseif is_folder and names.slot_of(lower) then
    return "a folder in it is named like a slot's file"
  end
end

--- Why the text cannot be a name; nil if it can.
---@param name string
---@param is_folder boolean?
---@return string?
function names.fault(name, is_folder)
  if name:sub(1, 1) == "/" then
    return "an absolute path would leave the folder"
  elseif name:find("\0", 1, true) then
    return "it holds a zero byte"
  elseif not core.is_utf8(name) then
    return "it is not UTF-8"
  end
  for part, after in (name .. "/"):gmatch("([^/]*)/()") do
    local fault = fault_of_part(part, is_folder or after <= #name + 1)
    if fault then
      return fault
    end
  end
end

--- Raises a failure unless the text can be a name. Players type these.
---@param name string
---@param is_folder boolean?
---@return true
function names.check(name, is_folder)
  local fault = names.fault(name, is_folder)
  if fault then
    failure.raise("invalid", "%s cannot name a %s: %s", core.quote(name), is_folder and "folder" or "slot", fault)
  end
  return true
end

return names
