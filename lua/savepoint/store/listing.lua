-- The slots under a folder, as a load menu wants them.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local file_headers = require("savepoint.store.file_headers")
local file_names = require("savepoint.store.file_names")
local names = require("savepoint.store.names")
local order = require("savepoint.store.order")
local recover = require("savepoint.store.recovery")
local search = require("savepoint.store.search")
local slot_files = require("savepoint.store.slot_files")
local snapshots = require("savepoint.image.snapshots")
local tables = require("savepoint.base.tables")

--- A slot's header; or, if that cannot be read, why not.
---@class savepoint.Slot: savepoint.Header
---@field name string With its folders, as `load` takes it.
---@field objects? integer
---@field error? string
---@field code? savepoint.Code
---@field backup? savepoint.Header Of the save that a load of this damaged slot would fall back on.

---@param bounds savepoint.Limits
---@param ranks table<savepoint.Header, number> gets the order of each file that is read
---@return savepoint.SlotReader
local function header_reader(bounds, ranks)
  return {
    max_bytes = bounds.bytes,
    file = function(path)
      local bytes = core.read_file(path, bounds.bytes, "head")
      local header = file_headers.of_bytes(bytes, bounds)
      ranks[header] = core.read_stamp(bytes) or order.unstamped(path, header.saved_at)
      return header
    end,
    snapshot = function(snapshot)
      return file_headers.trim(snapshots.header(snapshot, bounds))
    end,
  }
end

--- Whether what could not be read is no slot at all: the game's settings and their backups, say, or the "._" file
--- that macOS leaves beside each that it copies to a foreign disk.
---@param slot savepoint.SlotPlace
---@param current savepoint.Attempt
local function is_no_slot(slot, current)
  local is_dangling_link = current.code == "not_found" and core.is_link(current.path)
  return not (current.is_legacy or is_dangling_link or slot_files.owned(slot)[1])
    or current.code == "corrupt" and select(2, core.split(current.path)):find("^%._")
end

---@param slots savepoint.SlotsState
---@param name string
---@param reader savepoint.SlotReader
---@param ranks table<savepoint.Header, number> as the reader fills it
---@return savepoint.Slot? entry
---@return number? order
local function describe(slots, name, reader, ranks)
  local is_named, message, code = failure.catch(nil, names.check, name)
  if not is_named then
    return { name = name, error = message, code = code }, -1
  end
  local slot = slot_files.locate(slots, name)
  local current, fallback = recover(slot, reader)
  if current.code and not (fallback and fallback.result) and is_no_slot(slot, current) then
    return nil
  end
  local read = fallback or current
  local header = read.result
  local rank = ranks[header]
  if header and read.is_legacy then
    header.saved_at = header.saved_at or math.floor(select(2, core.file_info(read.path)) or 0)
    rank = order.before_all(header.saved_at)
  end
  local entry = current.result or { error = current.message, code = current.code, backup = header }
  entry.name = name
  return entry, rank or slot_files.order(slot) or 0
end

--- It raises failures.
---@param slots savepoint.SlotsState
---@param folder string? a valid name
---@param bounds savepoint.Limits
---@return savepoint.Slot[]
return function(slots, folder, bounds)
  local prefixes = { folder and file_names.encode(folder, true) .. "/" or "" }
  prefixes[2] = folder and core.takes_any_name and prefixes[1] ~= folder .. "/" and folder .. "/" or nil
  for _, prefix in ipairs(prefixes) do
    core.await_saves(core.join(slots.dir, prefix))
  end
  local found, visits = search(slots, prefixes)
  for _, visit in ipairs(visits) do
    core.sweep_beside(core.join(slots.dir, visit.prefix))
  end
  local entries, ranks, places = {}, {}, {}
  local reader = header_reader(bounds, ranks)
  for place, name in ipairs(tables.sorted_keys(found)) do
    local entry, rank = describe(slots, name, reader, ranks)
    if entry then
      entries[#entries + 1], ranks[entry], places[entry] = entry, rank, place
      order.notice(slots.clock, rank)
    end
  end
  table.sort(entries, function(a, b)
    return ranks[a] > ranks[b] or ranks[a] == ranks[b] and places[a] < places[b]
  end)
  return entries
end
