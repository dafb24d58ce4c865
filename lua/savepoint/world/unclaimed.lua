-- What a save held and the game lacks, such as a mod that is switched off. With unknown = "keep" it waits
-- here as snapshot records, and later saves write it back.

local snapshots = require("savepoint.snapshot.snapshots")

---@class savepoint.Unclaimed
---@field records? savepoint.Record[]
---@field ids table<savepoint.Id, true>
---@field resources? table<string, table>
---@field schema? savepoint.Schema

local unclaimed = {}

---@return savepoint.Unclaimed
function unclaimed.none()
  return { ids = {} }
end

---@param plan savepoint.Plan
---@return savepoint.Unclaimed
function unclaimed.collect(plan)
  if plan.options.unknown ~= "keep" or not next(plan.skipped) then
    return unclaimed.none()
  end
  local saved, declared = plan.saved, plan.header.schema or {}
  local read, kept = snapshots.record_reader(saved), { records = {}, ids = {}, resources = {}, schema = {} }
  for entry = 1, saved.record_count do
    local record = plan.skipped[entry] == "unknown" and read(entry)
    if record and entry <= saved.resource_count then
      kept.resources[record.id] = record.data
    elseif record then
      kept.records[#kept.records + 1], kept.ids[record.id] = record, true
      if record.kind then
        kept.schema[record.kind] = declared[record.kind]
      end
    end
  end
  return kept
end

return unclaimed
