-- savepoint: the save system for Lua games. This table is the whole public API.

local refs = require("savepoint.refs")
local values = require("savepoint.values")

---@class savepoint
local savepoint = {
  encode = values.encode,
  decode = values.decode,
  write = values.write,
  read = values.read,
  ref = refs.ref,
  ref_id = refs.ref_id,
  uuid = require("savepoint.uuid"),
}

return savepoint
