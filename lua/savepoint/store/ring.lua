-- Which slot an autosave goes to.

local core = require("savepoint.core")
local names = require("savepoint.store.names")
local order = require("savepoint.store.order")
local protection = require("savepoint.store.protection")
local slot_files = require("savepoint.store.slot_files")
local verdicts = require("savepoint.store.verdicts")

local DEFAULT_KEEP, FREE = 3, -1

local ring = {}

---@param folder string?
---@param place integer
---@return string
function ring.name(folder, place)
  folder = names.tidy_folder(folder)
  return (folder and folder .. "/" or "") .. "autosave_" .. place
end

--- Whether it is a later build's slot, or its file is no slot's at all.
---@param slot savepoint.SlotPlace
---@param format string
---@param version integer
local function is_off_limits(slot, format, version)
  if core.pending_order(slot.stem) > 0 then
    return false
  elseif slot_files.is_unrelated(slot, slot.stem .. names.EXTENSIONS[format]) then
    return true
  end
  for _, path in ipairs(slot_files.all(slot)) do
    local found = verdicts.of_file(path, version)
    if found and found.verdict ~= "damaged" and found.verdict ~= "foreign" then
      return found.verdict == "newer"
    end
  end
  return false
end

--- The ring's slots: those that are free, then the rest from the oldest.
---@param slots savepoint.SlotsState
---@param options savepoint.AutosaveOptions
---@return { slot: savepoint.SlotPlace }[]
local function by_age(slots, options)
  local turns = {}
  for place = 1, options.keep or DEFAULT_KEEP do
    local slot = slot_files.locate(slots, ring.name(options.folder, place))
    local pending = core.pending_order(slot.stem) -- first, since it may land meanwhile
    turns[place] = { slot = slot, place = place, order = pending > 0 and pending or slot_files.order(slot) or FREE }
    order.notice(slots.clock, turns[place].order)
  end
  table.sort(turns, function(a, b)
    return a.order < b.order or a.order == b.order and a.place < b.place
  end)
  return turns
end

--- If every slot of the ring is protected, it is one of those, which the save then refuses.
---@param slots savepoint.SlotsState
---@param options savepoint.AutosaveOptions
---@param version integer the game's
---@return savepoint.SlotPlace
function ring.next(slots, options, version)
  local turns, has_passed_over, place = by_age(slots, options), false, 0
  local keep = #turns
  repeat
    place = place + 1
    local slot = place <= keep and turns[place].slot or slot_files.locate(slots, ring.name(options.folder, place))
    if is_off_limits(slot, options.format, version) then
      has_passed_over = true
    elseif options.force or not protection.find(slot)[1] then
      return slot
    end
  until place >= keep and not has_passed_over
  return turns[1].slot
end

return ring
