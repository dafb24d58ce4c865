-- Goes through cJSON, zstd and xxHash, and raises if a value does not come back. It needs nothing but savepoint.

local savepoint = require("savepoint")

local text = ("ahoy "):rep(10000)
local nested = {}
for _ = 1, 150 do
  nested = { nested }
end

for _, options in ipairs({ { format = "json" }, { compress = true } }) do
  local bytes = assert(savepoint.encode({ text = text, nested = nested, nan = 0 / 0, far = math.huge }, options))
  local value = assert(savepoint.decode(bytes))
  assert(value.text == text and value.nested[1][1] and value.nan ~= value.nan and value.far == math.huge)
  assert(options.format or #bytes < #text / 10, "it was not compressed")
  assert(not savepoint.decode(bytes:sub(1, -3)), "a save that was cut short was read")
end
print("JSON and compressed saves come back")
