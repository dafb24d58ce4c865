-- Step 1 of a load, and the migrations: opens a save, and brings it up to the game's version.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local returning = require("savepoint.load.returning")
local schema = require("savepoint.schema.declarations")
local snapshots = require("savepoint.image.snapshots")
local tables = require("savepoint.base.tables")

local upgrade = {}

---@param state savepoint.State
---@param header savepoint.FullHeader
---@param level string?
local function check_header(state, header, level)
  header.version = header.version or state.version -- a save written by hand may leave it out
  local version = header.version
  if version > state.version then
    failure.raise("too_new", "the save is from version %d of the game, and this is version %d", version, state.version)
  elseif level and header.level ~= level then
    local found = header.level and "of level " .. core.quote(header.level) or "of no level"
    failure.raise("wrong_level", "the save is %s, not of %s", found, core.quote(level))
  elseif version < state.version or not (header.schema and next(header.schema)) then
    return
  end
  local mismatches = {}
  for _, name in ipairs(tables.sorted_keys(header.schema)) do
    schema.compare(state.kind_by_name[name], header.schema[name], mismatches)
  end
  if mismatches[1] then
    local advice = "raise the world's version, and add a migration"
    failure.raise("schema_mismatch", "%s: %s", table.concat(mismatches, "; "), advice)
  end
end

---@param state savepoint.State
---@param header savepoint.FullHeader
---@return integer[]
local function due_migrations(state, header)
  local due = {}
  for version in pairs(state.migrations) do
    if version > header.version and version <= state.version then
      due[#due + 1] = version
    end
  end
  table.sort(due)
  return due
end

---@param state savepoint.State
---@param snapshot savepoint.Snapshot
---@param version integer
local function migrate(state, snapshot, version)
  local name = ("migration %d"):format(version)
  local returned = failure.call_hook(name, state.migrations[version], snapshot)
  -- To pass over it would load the old data as new, and the next save would make that permanent.
  if snapshots.is_snapshot(returned) and not rawequal(returned, snapshot) then
    failure.raise("hook", "%s returned another snapshot: it must edit the one that it is given", name)
  end
  snapshot.version = version
end

--- What must be renamed in the data of each kind that the image names.
---@param state savepoint.State
---@param image savepoint.Image
---@param header savepoint.FullHeader
---@return table<string, savepoint.Renames>
local function find_renames(state, image, header)
  local renames = {}
  for _, name in ipairs(image.kind_names) do
    renames[name] = schema.compare(state.kind_by_name[name], header.schema and header.schema[name], {})
  end
  return renames
end

--- Lets `edit` change the save as a snapshot, and checks the shape of what it leaves.
---@param edit fun(snapshot: savepoint.Snapshot)
---@return savepoint.Image
---@return savepoint.FullHeader
local function edited(state, image, header, bounds, edit)
  local snapshot = snapshots.from_image(image, header)
  edit(snapshot)
  return snapshots.open(snapshot, snapshots.header(snapshot, bounds), state.registry, bounds)
end

---@param state savepoint.State
---@param source string|savepoint.Snapshot
---@param options savepoint.Options
---@return savepoint.Image
---@return savepoint.FullHeader
local function open(state, source, options)
  local bounds = options.limits
  local header = type(source) == "string" and headers.read(source, bounds)
  if header then
    check_header(state, header, options.level)
    return core.open_image(source, bounds), header
  end
  local snapshot = type(source) == "string" and snapshots.parse(source, bounds) or source --[[@as savepoint.Snapshot]]
  header = snapshots.header(snapshot, bounds)
  check_header(state, header, options.level)
  return snapshots.open(snapshot, header, state.registry, bounds)
end

--- The save as the present game would have written it, but with the version that it had.
---@param state savepoint.State
---@param source string|savepoint.Snapshot
---@param options savepoint.Options
---@return savepoint.Image
---@return savepoint.FullHeader
---@return integer[] migrations that ran
---@return savepoint.Id[] unfit kept records that lack a link which they require
function upgrade.open(state, source, options)
  local image, header = open(state, source, options)
  local version, due = header.version, due_migrations(state, header)
  if due[1] then
    image, header = edited(state, image, header, options.limits, function(snapshot)
      for _, next_version in ipairs(due) do
        migrate(state, snapshot, next_version)
      end
    end)
  end
  local renames, returns, unfit = find_renames(state, image, header), returning.is_due(state, image, header), {}
  if next(renames) or returns then
    image, header = edited(state, image, header, options.limits, function(snapshot)
      for _, record in ipairs(snapshot.objects) do
        if renames[record.kind] then
          schema.rename(renames[record.kind], record.data)
        end
      end
      unfit = returns and returning.mend(state, snapshot) or unfit
    end)
  end
  if options.unknown == "keep" and header.schema and version < state.version then
    schema.outdate(header.schema) -- those of kept records will go into a save of the present version
  end
  header.version = version
  return image, header, due, unfit
end

return upgrade
