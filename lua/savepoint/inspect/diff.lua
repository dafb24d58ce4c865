-- What changed between two snapshots.

local arguments = require("savepoint.base.arguments")
local comparison = require("savepoint.inspect.comparison")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local notation = require("savepoint.inspect.notation")
local snapshots = require("savepoint.image.snapshots")
local stash_list = require("savepoint.inspect.stash_list")
local tables = require("savepoint.base.tables")

---@class savepoint.Change
---@field id savepoint.Id The object's, or the name of the resource or stash.
---@field trait? any The key in the save data. None for a changed kind, parent or stash, or for a resource or stash
--- that came or went.
---@field field? string The path below the trait, as `[2].count`. With no trait, "kind", "parent" or "stash".
---@field from any
---@field to any

---@class savepoint.Diff
---@field same boolean
---@field added savepoint.Record[]
---@field removed savepoint.Id[]
---@field changed savepoint.Change[]
---@field resources savepoint.Change[]
---@field stashes? savepoint.Change[] If either snapshot has any. The data of each is `{ with = value }`.
---@field skipped? savepoint.Id[] Of an audit: the objects that it could make no scratch instance of.

local RECORD_FIELDS = { "kind", "parent", "stash" }
local SNAPSHOT = arguments.rule("a snapshot", snapshots.is_snapshot)
local EPSILON = arguments.rule("a number of at least 0", function(value)
  return value == nil or type(value) == "number" and value >= 0
end)

---@param which string
---@param snapshot savepoint.Snapshot
---@return table<savepoint.Id, savepoint.Record>
local function index_records(which, snapshot)
  arguments.check("diff", which, snapshot, SNAPSHOT)
  local by_id = {}
  for position, record in ipairs(snapshot.objects) do
    if type(record) ~= "table" or not core.to_id(record.id) then
      failure.usage_error("diff: objects[%d] of %s is not a record with an ID", position, which)
    elseif by_id[record.id] then
      failure.usage_error("diff: %s has two records with the ID %s", which, core.quote(record.id))
    end
    by_id[record.id] = record
  end
  return by_id
end

---@param comparing savepoint.Comparison
---@param changes savepoint.Change[]
---@param id savepoint.Id
local function compare_data(comparing, changes, id, old, new)
  comparison.run(comparing, old, new, function(keys, depth, from, to)
    local field = depth > 1 and notation.path(keys, 2, depth) or nil
    changes[#changes + 1] = { id = id, trait = keys[1], field = field, from = from, to = to }
  end)
end

---@param comparing savepoint.Comparison
---@param changes savepoint.Change[]
---@param old savepoint.Record
---@param new savepoint.Record
local function compare_records(comparing, changes, old, new)
  for _, field in ipairs(RECORD_FIELDS) do
    if old[field] ~= new[field] then
      changes[#changes + 1] = { id = old.id, field = field, from = old[field], to = new[field] }
    end
  end
  compare_data(comparing, changes, old.id, old.data or {}, new.data or {})
end

---@param comparing savepoint.Comparison
---@param olds table<string, table>
---@param news table<string, table>
---@return savepoint.Change[]
local function compare_by_name(comparing, olds, news)
  local changes = {}
  for _, name in ipairs(tables.sorted_keys(tables.merge(olds, news))) do
    compare_data(comparing, changes, name, olds[name], news[name])
  end
  return changes
end

---@param snapshot savepoint.Snapshot
---@return table<string, { with: any }>
local function stash_data(snapshot)
  local by_name = {}
  for _, stash in ipairs(stash_list(snapshot)) do
    by_name[stash.name] = { with = stash.with }
  end
  return by_name
end

--- Compares the objects, resources and stashes of two snapshots. Without `epsilon`, 3 and 3.0 differ.
---@param a savepoint.Snapshot
---@param b savepoint.Snapshot
---@param epsilon number? Numbers this close count as equal.
---@return savepoint.Diff
return function(a, b, epsilon)
  local olds, news = index_records("the first argument", a), index_records("the second argument", b)
  arguments.check("diff", "epsilon", epsilon, EPSILON)
  local comparing, added, removed, changed = comparison.new(epsilon or 0), {}, {}, {}
  for _, old in ipairs(core.sorted(a.objects, "id")) do
    if news[old.id] then
      compare_records(comparing, changed, old, news[old.id])
    else
      removed[#removed + 1] = old.id
    end
  end
  for _, new in ipairs(b.objects) do
    added[#added + 1] = not olds[new.id] and new or nil
  end
  local resources = compare_by_name(comparing, a.resources or {}, b.resources or {})
  local old_stashes, new_stashes = stash_data(a), stash_data(b)
  local stashes = compare_by_name(comparing, old_stashes, new_stashes)
  return setmetatable({
    same = not (added[1] or removed[1] or changed[1] or resources[1] or stashes[1]),
    added = core.sorted(added, "id"),
    removed = removed,
    changed = changed,
    resources = resources,
    stashes = (next(old_stashes) or next(new_stashes)) and stashes,
  }, core.metatables.diff)
end
