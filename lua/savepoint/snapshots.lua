-- Snapshots to and from bytes.

local snapshots = {}

---@param value any
---@return boolean
function snapshots.is_snapshot(value)
  return type(value) == "table" and type(rawget(value, "savepoint")) == "number" and type(rawget(value, "objects")) == "table"
end

return snapshots
