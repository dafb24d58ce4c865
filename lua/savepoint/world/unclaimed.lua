-- What a save held and the game lacks, such as a mod that is switched off. With unknown = "keep" it waits
-- here as snapshot records, and later saves write it back.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local snapshots = require("savepoint.image.snapshots")

---@class savepoint.Unclaimed
---@field records? savepoint.Record[]
---@field ids table<savepoint.Id, true>
---@field resources? table<string, table>
---@field schema? savepoint.Schema Of the kinds that the game lacks.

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
  local kept = { records = {}, ids = {}, resources = {}, schema = {} }
  local read = snapshots.record_reader(saved, saved.ids) -- links to skipped records too
  for entry = 1, saved.record_count do
    local record = plan.skipped[entry] == "unknown" and read(entry)
    if record and entry <= saved.resource_count then
      kept.resources[record.id] = record.data
    elseif record then
      -- The fields of a known kind have their present names by now, so it takes its own too.
      record.kind = images.kind(saved, entry).name or record.kind
      kept.records[#kept.records + 1], kept.ids[record.id] = record, true
    end
  end
  for _, name in ipairs(plan.report.unknown_kinds) do
    kept.schema[name] = declared[name]
  end
  return kept
end

--- The IDs of the kept records that a walk has written back, in order; nil if there are none.
---@param kept savepoint.Unclaimed
---@param image savepoint.Image
---@return savepoint.Id[]?
function unclaimed.written(kept, image)
  local ids = {}
  for id in pairs(kept.ids) do
    ids[#ids + 1] = not image.objects[core.find(image, id)] and id or nil
  end
  return ids[1] and core.sorted(ids)
end

return unclaimed
