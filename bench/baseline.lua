-- The serializer that savepoint is measured beside: lua-cjson, or under LuaJIT its own string.buffer.

if rawget(_G, "jit") then
  local buffer = require("string.buffer")
  return { name = "string.buffer", encode = buffer.encode, decode = buffer.decode, has_targets = false }
end

local cjson = require("cjson")
return { name = "lua-cjson", encode = cjson.encode, decode = cjson.decode, has_targets = true }
