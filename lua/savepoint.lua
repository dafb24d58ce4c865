-- savepoint: the save system for Lua games. This table is the whole public API.

local refs = require("savepoint.value.refs")
local values = require("savepoint.api.values")

---@class savepoint
local savepoint = {
  encode = values.encode,
  decode = values.decode,
  write = values.write,
  read = values.read,
  peek = require("savepoint.store.peek"),
  world = require("savepoint.api.world"),
  diff = require("savepoint.inspect.diff"),
  show = require("savepoint.inspect.show"),
  slots = require("savepoint.api.slots"),
  user_dir = require("savepoint.store.user_dir"),
  bind = require("savepoint.value.binds").bind,
  ref = refs.ref,
  ref_id = refs.ref_id,
  uuid = require("savepoint.base.uuid"),
  --- Whether saves read this Lua's tables in place, which is faster than through its API.
  ---@type boolean
  fast_path = require("savepoint.core").fast_path,
}

return savepoint
