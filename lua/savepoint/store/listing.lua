-- The slots under a folder, as a load menu wants them.

local codec = require("savepoint.image.codec")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local names = require("savepoint.store.names")
local peek = require("savepoint.store.peek")
local slot_files = require("savepoint.store.slot_files")
local snapshots = require("savepoint.image.snapshots")

--- A slot's header; or, if that cannot be read, why not.
---@class savepoint.Slot: savepoint.Header
---@field name string With its folders, as `load` takes it.
---@field objects? integer
---@field error? string
---@field code? savepoint.Code
---@field backup? savepoint.Header Of the save that a load of this damaged slot would fall back on.

---@class savepoint.Search
---@field dir string
---@field names string[]
---@field entered table<string, true> The folders that it is inside, by identity, since links can form a circle.

--- Adds the slots in a folder and in those below it. One below that cannot be listed is passed over.
---@param search savepoint.Search
---@param prefix string the folder's name and a slash, or nothing
---@return true
local function find_slots(search, prefix)
  local folder, seen = core.join(search.dir, prefix), {}
  local files = core.sorted(core.list_folder(folder))
  local own_identity = select(3, core.file_info(folder)) or folder
  search.entered[own_identity] = true
  for _, file in ipairs(files) do
    local slot = names.slot_of(file)
    if not seen[slot] then
      local sort, _, identity = core.file_info(core.join(folder, file))
      if sort == "folder" and not search.entered[identity] then
        failure.catch(nil, find_slots, search, prefix .. file .. "/")
      elseif slot and (sort == "file" or not sort) then
        search.names[#search.names + 1], seen[slot] = prefix .. slot, true
      end
    end
  end
  search.entered[own_identity] = nil
  core.sweep_beside(folder)
  return true
end

--- Whether an unreadable slot is no slot at all: the game's settings, say, or the "._" file that macOS leaves beside
--- each that it copies to a foreign disk.
---@param path string
local function is_stranger(path)
  local value = failure.catch(path, function()
    return codec.decode(core.read_file(path, limits.DEFAULT.bytes), nil, limits.DEFAULT)
  end)
  return value ~= nil and not snapshots.is_snapshot(value) or select(2, core.split(path)):find("^%._")
end

---@param stem string
---@param name string
---@param format string
---@param options table?
---@return savepoint.Slot? slot
---@return number? changed_at
local function describe(stem, name, format, options)
  local is_named, message, code = failure.catch(nil, names.check, name)
  if not is_named then
    return { name = name, error = message, code = code }
  end
  local current, fallback, changed_at = slot_files.read(stem, format, function(path)
    return peek(path, options)
  end)
  if current.code == "corrupt" and not fallback and is_stranger(current.path) then
    return nil
  end
  local slot = current.result or { error = current.message, code = current.code, backup = fallback and fallback.result }
  slot.name = name
  return slot, changed_at
end

---@param slots savepoint.Slot[] in the order of their names
---@param changed_at table<savepoint.Slot, number>
local function sort_newest_first(slots, changed_at)
  local keys = {}
  for place, slot in ipairs(slots) do
    local time = changed_at[slot] or 0
    keys[slot] = { (slot.backup or slot).saved_at or math.floor(time), time, -place }
  end
  table.sort(slots, function(a, b)
    local first, second = keys[a], keys[b]
    local key = first[1] ~= second[1] and 1 or first[2] ~= second[2] and 2 or 3
    return first[key] > second[key]
  end)
end

---@param dir string
---@param folder string?
---@param format string
---@param options table? those of `peek`
---@return savepoint.Slot[]? slots
---@return string? message
---@return savepoint.Code? code
return function(dir, folder, format, options)
  local path, search = folder and core.join(dir, folder) or dir, { dir = dir, names = {}, entered = {} }
  core.settle(path)
  local found, message, code = failure.catch(path, find_slots, search, folder and folder .. "/" or "")
  if not found and code ~= "not_found" then
    return nil, message, code
  end
  local slots, changed_at = {}, {}
  for _, name in ipairs(search.names) do
    local slot, time = describe(core.join(dir, name), name, format, options)
    if slot then
      slots[#slots + 1], changed_at[slot] = slot, time
    end
  end
  sort_newest_first(slots, changed_at)
  return slots
end
