-- Which of two saves is the newer. A save's order is a time in microseconds, raised where need be above that of the
-- saves before it. It is kept in the file (csrc/store/stamp.h), so neither file times nor the clock can upset it.

local core = require("savepoint.core")
local file_headers = require("savepoint.store.file_headers")
local limits = require("savepoint.base.limits")
local verdicts = require("savepoint.store.verdicts")

local PER_SECOND = 1e6
-- A wild `saved_at` must leave room for later orders in a float.
local LATEST_SECOND = 8e9

local order = {}

--- An order below those of all saves that name their time.
---@param seconds number
---@return number
function order.before_all(seconds)
  return math.min(math.max(seconds, 0) / LATEST_SECOND, 1)
end

--- Of a file without a stamp. The file's time counts only within the second that the save names. A file that names
--- none is older than all that do.
---@param path string
---@param saved_at number?
---@return number
function order.unstamped(path, saved_at)
  local changed_at = select(2, core.file_info(path)) or 0
  if not saved_at then
    return order.before_all(changed_at)
  end
  local delay = changed_at - saved_at
  local fraction = delay >= 0 and delay < 2 and math.min(delay, 1 - 1 / PER_SECOND) or 0
  return math.floor((math.min(math.max(saved_at, 1), LATEST_SECOND) + fraction) * PER_SECOND)
end

---@param path string
---@return number?
local function read_order(path)
  local bounds = limits.NONE
  local bytes = core.read_file(path, bounds.bytes, "start", true)
  local stamped = core.read_stamp(bytes)
  if not (stamped or verdicts.is_binary(bytes)) then
    bytes = core.read_file(path, bounds.bytes, "whole", true)
    stamped = core.read_stamp(bytes)
  end
  if not stamped and (verdicts.is_binary(bytes) or bytes:find('"savepoint"', 1, true)) then
    return order.unstamped(path, file_headers.of_bytes(bytes, bounds).saved_at)
  end
  return stamped
end

--- Nil if the file is no saved world, or its start cannot be read. It waits for no save.
---@param path string
---@return number?
function order.of_file(path)
  return core.file_info(path) == "file" and verdicts.try(read_order, path) or nil
end

--- The highest order that is known in a folder of slots.
---@class savepoint.Clock
---@field latest number

---@type table<string, savepoint.Clock>
local clocks = setmetatable({}, { __mode = "v" })

--- All `slots` of one folder share it.
---@param dir string
---@return savepoint.Clock
function order.clock(dir)
  local key = core.join(dir, "")
  local clock = clocks[key] or { latest = 0 }
  clocks[key] = clock
  return clock
end

---@param clock savepoint.Clock
---@param seen number?
function order.notice(clock, seen)
  clock.latest = math.max(clock.latest, seen or 0)
end

--- The order for a new save.
---@param clock savepoint.Clock
---@return number
function order.next(clock)
  clock.latest = math.floor(math.max(core.now() * PER_SECOND, clock.latest + 1))
  return clock.latest
end

return order
