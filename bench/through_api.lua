-- Calls `work` with tables read through Lua's API, as in a Lua that has no fast path, and returns what it does.

local savepoint = require("savepoint")

---@param work function
return function(work, ...)
  local registry = debug.getregistry()
  registry["savepoint.fast_path"] = false
  local result = work(...)
  registry["savepoint.fast_path"] = savepoint.fast_path
  return result
end
