-- Opens a file as far as it will go, with no game at hand.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local limits = require("savepoint.base.limits")
local output = require("savepoint.cli.output")
local salvage = require("savepoint.cli.salvage")
local snapshots = require("savepoint.image.snapshots")

---@class savepoint.OpenedSave
---@field path string
---@field bytes? string
---@field format? "binary"|"json"
---@field header? savepoint.FullHeader
---@field snapshot? savepoint.Snapshot With a `problem`, the records that could be made out.
---@field is_plain? boolean It holds a `value`, and no world.
---@field value? any
---@field problem? string Why savepoint.read would refuse it.
---@field code? savepoint.Code

-- The game may have raised any of its limits.
local BOUNDS = limits.NONE

local saves = {}

--- What has the shape of records and resources in JSON that may be no valid snapshot.
---@param parsed table
---@return savepoint.Snapshot
local function make_out(parsed)
  local records, resources, stashes = {}, {}, {}
  for _, record in next, type(parsed.objects) == "table" and parsed.objects or {} do
    if type(record) == "table" and core.to_id(record.id) then
      local data = type(record.data) == "table" and record.data or {}
      local id, kind, parent = core.to_id(record.id), core.to_id(record.kind), core.to_id(record.parent)
      records[#records + 1] = { id = id, kind = kind, parent = parent, data = data }
      records[#records].included = record.included == true or nil
      records[#records].stash = type(record.stash) == "string" and record.stash or nil
    end
  end
  for name, data in next, type(parsed.resources) == "table" and parsed.resources or {} do
    resources[name] = type(data) == "table" and data or nil
  end
  for name, info in next, type(parsed.stashes) == "table" and parsed.stashes or {} do
    stashes[name] = type(name) == "string" and type(info) == "table" and { with = info.with } or nil
  end
  return { savepoint = 1, objects = core.sorted(records, "id"), resources = resources, stashes = stashes }
end

--- Also true where a mistake in an editor has spoilt one of the two keys that make JSON a world.
local function is_meant_as_world(value)
  if type(value) ~= "table" then
    return false
  end
  return type(value.savepoint) == "number" or value.savepoint ~= nil and type(value.objects) == "table"
end

---@param save savepoint.OpenedSave
---@param ignores_checksum boolean?
local function fill(save, ignores_checksum)
  local bytes = core.read_file(save.path, BOUNDS.bytes)
  save.bytes = bytes
  local head = core.header(bytes, BOUNDS.bytes)
  save.format = head == nil and "json" or "binary"
  if ignores_checksum and head ~= nil then
    bytes = salvage(bytes, function(warning)
      output.complain(save.path .. ": " .. warning)
    end)
  end
  if head then
    save.header = headers.read(bytes, BOUNDS)
    save.snapshot = snapshots.from_binary(bytes, BOUNDS)
    return
  end
  local value = core.decode(bytes, nil, BOUNDS)
  if head == nil and is_meant_as_world(value) then
    save.snapshot = make_out(value)
    save.header = snapshots.header(value, BOUNDS)
    save.snapshot = snapshots.tidy(value, nil, BOUNDS)
  else
    save.is_plain, save.value = true, value
  end
end

--- Never raises for what is in the file: that is the save's `problem`.
---@param path string
---@param ignores_checksum boolean?
---@return savepoint.OpenedSave
function saves.open(path, ignores_checksum)
  local save = { path = path }
  save.problem, save.code = select(2, failure.catch(nil, fill, save, ignores_checksum))
  return save
end

--- Raises the save's problem, if it has one.
---@param save savepoint.OpenedSave
---@return savepoint.OpenedSave
function saves.expect_whole(save)
  if save.problem then
    error(save.path .. ": " .. save.problem, 0)
  end
  return save
end

--- The save's snapshot. A plain value stands as the one resource of an empty world.
---@param save savepoint.OpenedSave
---@return savepoint.Snapshot
function saves.as_snapshot(save)
  local value = type(save.value) == "table" and not getmetatable(save.value) and save.value or { save.value }
  return save.snapshot or { savepoint = 1, objects = {}, resources = { value = value } }
end

--- The snapshot or the value, ready to be printed as JSON.
---@param save savepoint.OpenedSave
---@return any
function saves.contents(save)
  return save.snapshot or save.value
end

return saves
