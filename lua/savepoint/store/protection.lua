-- A slot whose last load failed is protected from saves, under all its names.

local slot_files = require("savepoint.store.slot_files")

---@class savepoint.Protection
---@field slot savepoint.SlotPlace
---@field reason string|false Why the load failed; false while it runs.

local protection = {}

--- Those that cover the slot.
---@param slot savepoint.SlotPlace
---@return savepoint.Protection[]
function protection.find(slot)
  local all = slot.slots.protections
  local found, identity = {}, next(all) and slot_files.identity(slot)
  for stem, held in pairs(all) do
    local is_this = held.reason and (stem == slot.stem or slot_files.identity(held.slot) == identity)
    found[#found + 1] = is_this and held or nil
  end
  return found
end

--- It needs no memory.
---@param protections savepoint.Protection[]
function protection.lift(protections)
  for i = 1, #protections do
    local slot = protections[i].slot
    slot.slots.protections[slot.stem] = nil
  end
end

--- Adds one that is not in force until it is given a reason, which then needs no memory.
---@param slot savepoint.SlotPlace
---@return savepoint.Protection
function protection.reserve(slot)
  local held = { slot = slot, reason = false }
  slot.slots.protections[slot.stem] = held
  return held
end

return protection
