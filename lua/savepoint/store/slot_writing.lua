-- Getting a slot ready to be written. These raise failures.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local file_names = require("savepoint.store.file_names")
local names = require("savepoint.store.names")
local order = require("savepoint.store.order")
local search = require("savepoint.store.search")
local slot_files = require("savepoint.store.slot_files")
local targets = require("savepoint.store.targets")
local verdicts = require("savepoint.store.verdicts")

-- The slots' folder may hold much else, such as the whole game.
local MOST_FILES_SURVEYED = 2000

local slot_writing = {}

---@param slots savepoint.SlotsState
---@param prefixes string[]
local function survey(slots, prefixes)
  order.notice(slots.clock, core.pending_order(slots.dir))
  for name in pairs(search(slots, prefixes, MOST_FILES_SURVEYED)) do
    order.notice(slots.clock, not names.fault(name) and slot_files.order(slot_files.locate(slots, name)) or nil)
  end
end

--- The order for a new save to the slot. The clock may have been set back since the last run, so the first save
--- looks at the other slots, starting with those in its own folder.
---@param slot savepoint.SlotPlace
---@return number
function slot_writing.next_order(slot)
  local slots = slot.slots
  if not slots.is_surveyed then
    local folder = slot.name:match("^(.*)/")
    verdicts.try(survey, slots, { folder and file_names.encode(folder, true) .. "/" or "", folder and "" })
    slots.is_surveyed = true
  end
  order.notice(slots.clock, core.pending_order(slot.stem))
  order.notice(slots.clock, slot_files.order(slot))
  return order.next(slots.clock)
end

function slot_writing.refuse_plain_value()
  failure.raise("protected", "it holds a plain value and is no slot, so only force = true can replace it")
end

--- Makes the slot's folder, and says how the core is to write there.
---@param slot savepoint.SlotPlace
---@param format string
---@param version number the game's
---@param forced boolean?
---@return savepoint.Target
function slot_writing.prepare(slot, format, version, forced)
  local path = slot.stem .. names.EXTENSIONS[format]
  local other = slot.stem .. names.EXTENSIONS[slot_files.OTHER_FORMAT[format]]
  local target = targets.new(slot.stem, slot.slots.backups, version, { path, other }, function(file)
    local found = slot_files.judge(slot, file, version)
    if file == path and found and found.is_plain and not forced then
      slot_writing.refuse_plain_value()
    end
    return found
  end)
  target.forced, target.other_format = forced, select(2, core.split(other))
  target.other_is_older = select(3, slot_files.current(slot)) == other
  core.make_folders((core.split(path)))
  return target
end

return slot_writing
