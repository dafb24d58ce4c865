-- The stashes of a snapshot. One that was made or edited by hand may name a stash only in its records.

local tables = require("savepoint.base.tables")

---@class savepoint.StashSummary
---@field name string
---@field objects integer
---@field with any

---@param snapshot savepoint.Snapshot
---@return savepoint.StashSummary[] in the order of their names
return function(snapshot)
  local by_name, list = {}, {}
  for name, info in next, type(snapshot.stashes) == "table" and snapshot.stashes or {} do
    by_name[name] = { name = name, objects = 0 }
    if type(info) == "table" then
      by_name[name].with = info.with
    end
  end
  for _, record in ipairs(snapshot.objects or {}) do
    local name = type(record) == "table" and record.stash
    if name then
      by_name[name] = by_name[name] or { name = name, objects = 0 }
      by_name[name].objects = by_name[name].objects + 1
    end
  end
  for position, name in ipairs(tables.sorted_keys(by_name)) do
    list[position] = by_name[name]
  end
  return list
end
