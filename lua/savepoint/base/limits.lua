-- How large a save may be.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local tables = require("savepoint.base.tables")

---@class savepoint.Limits
---@field bytes? integer Decompressed size. Default 1 GiB.
---@field objects? integer Default 10,000,000.
---@field depth? integer Nested tables. Default 1,000,000.
---@field id? integer Bytes in an ID. Default 256.
---@field level? integer Bytes in a level's name. Default 256.

-- The core counts in 31 bits, so a larger limit means this one.
local MOST = 2147483647

local limits = {}

---@type savepoint.Limits
limits.DEFAULT = tables.merge(core.default_limits, { level = 256 })

--- For bytes that only pass from one part of the library to another.
---@type savepoint.Limits
limits.NONE = { bytes = MOST, objects = MOST, depth = MOST, id = MOST, level = MOST }

local RULES = {}
for name in pairs(limits.DEFAULT) do
  RULES[name] = arguments.rule("a whole number of at least 0", function(value)
    return type(value) == "number" and value >= 0 and value == math.floor(value)
  end)
end

---@param call string
---@param given savepoint.Limits?
---@param base savepoint.Limits?
---@return savepoint.Limits
function limits.resolve(call, given, base)
  base = base or limits.DEFAULT
  if not given then
    return base
  end
  local resolved = tables.merge(base)
  for name, value in pairs(arguments.options(call, given, RULES, "limit")) do
    resolved[name] = math.floor(math.min(value, MOST))
  end
  return resolved
end

return limits
