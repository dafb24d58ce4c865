local core = require("savepoint.core")

local PATTERN = "%02x%02x%02x%02x-%02x%02x-%02x%02x-%02x%02x-%02x%02x%02x%02x%02x%02x"
local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated

--- A random version 4 UUID from the system's generator.
---@return string
return function()
  local bytes = { core.random_bytes():byte(1, 16) }
  bytes[7] = 0x40 + bytes[7] % 0x10
  bytes[9] = 0x80 + bytes[9] % 0x40
  return PATTERN:format(unpack(bytes))
end
