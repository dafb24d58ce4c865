-- The first step of a load: opens the save, brings it up to the game's version, and finds the game's kinds for it.

local changes_since = require("savepoint.schema.changes")
local core = require("savepoint.core")
local earlier_names = require("savepoint.value.earlier_names")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local limits = require("savepoint.base.limits")
local saved_kinds = require("savepoint.world.saved_kinds")
local schema = require("savepoint.schema.declarations")
local snapshots = require("savepoint.image.snapshots")
local tables = require("savepoint.base.tables")
local variants = require("savepoint.schema.variants")

---@class savepoint.LoadReport
---@field version integer Of the game that wrote the save.
---@field level? string
---@field meta? any
---@field spawned savepoint.Id[]
---@field removed savepoint.Id[]
---@field kept savepoint.Id[] Live objects that the save lacks, and that stay.
---@field skipped savepoint.Id[] Records, and resources by name, that were not loaded.
---@field unknown_kinds string[]
---@field unknown_types string[] Their values have loaded as tagged tables.
---@field unknown_fields string[] As "Kind.field".
---@field dropped_links string[]
---@field migrations integer[] The versions whose migrations ran.
---@field objects? integer Of a stash: how many it holds.
---@field with? any Of an unstash: the value that went with the stash.
---@field ids? table<savepoint.Id, savepoint.Id> Of an import: old to new.

---@class savepoint.Load
---@field saved savepoint.View
---@field header savepoint.FullHeader
---@field report savepoint.LoadReport
---@field resources table<integer, savepoint.Resource>
---@field is_binary? boolean
---@field partial boolean The save is not the whole world, so its links out go to live objects.
---@field traits? string[] If it holds only those.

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
    tables.append(mismatches, changes_since(schema.declarer(state, name), header.schema[name]).mismatches)
  end
  if mismatches[1] then
    local advice = "raise the world's version, and add a migration"
    failure.raise("schema_mismatch", "%s: %s", table.concat(mismatches, "; "), advice)
  end
end

---@param load savepoint.Load
---@param snapshot savepoint.Snapshot
---@param header savepoint.FullHeader its own
local function take_snapshot(load, snapshot, header)
  local names, bounds = load.state.registry, load.options.limits
  load.saved, load.header = snapshots.to_view(load.scope, snapshot, names, bounds), headers.copy(header, names, bounds)
end

---@param load savepoint.Load
local function read_source(load)
  if load.saved then -- an earlier step has made the image, and its header
    return
  end
  local source, bounds = load.source, load.options.limits
  local header = type(source) == "string" and headers.read(source, bounds)
  load.is_binary = header and true
  if header then
    check_header(load.state, header, load.options.level)
    load.saved, load.header = snapshots.open_binary(load.scope, source --[[@as string]], bounds), header
    return
  end
  local snapshot = type(source) == "string" and snapshots.parse(source, bounds) or source --[[@as savepoint.Snapshot]]
  header = snapshots.header(snapshot, bounds)
  check_header(load.state, header, load.options.level)
  take_snapshot(load, snapshot, header)
end

---@param load savepoint.Load
---@return integer[] versions whose migrations ran
local function migrate(load)
  local state, due = load.state, {}
  for version in pairs(state.migrations) do
    due[#due + 1] = version > load.header.version and version <= state.version and version or nil
  end
  if not due[1] then
    return due
  end
  table.sort(due)
  local snapshot = snapshots.from_view(load.scope, load.saved, load.header, load.options.limits)
  core.free(load.saved.image)
  for _, version in ipairs(due) do
    local name = ("migration %d"):format(version)
    local returned = failure.call_hook(name, state.migrations[version], snapshot)
    -- To pass over it would load the old data as new, and the next save would make that permanent.
    if snapshots.is_snapshot(returned) and not rawequal(returned, snapshot) then
      failure.raise("hook", "%s returned another snapshot: it must edit the one that it is given", name)
    end
    snapshot.version = version
  end
  take_snapshot(load, snapshot, snapshots.header(snapshot, load.options.limits))
  return due
end

--- The game's resources as the save has them, by entry.
---@param load savepoint.Load
local function find_resources(load)
  local image, declared = load.saved.image, load.header.schema or {}
  local count = load.imports and 0 or image:counts()
  load.resources = {}
  if count == 0 then
    return
  end
  local source_of = {}
  for entry = 1, count do -- a record under the present name comes before one under an earlier name
    local name = earlier_names.present(load.state.registry.resource_values, image:id(entry) --[[@as string]])
    source_of[name] = name ~= image:id(entry) and source_of[name] or entry
  end
  for present_name, entry in pairs(source_of) do
    local name = image:id(entry) --[[@as string]]
    local resource = load.state.resources[present_name] ---@type savepoint.Kind?
    if resource and resource.record then
      local changes = changes_since(resource, declared[schema.name_of_resource(name)], load.report.migrations[1] ~= nil)
      resource = variants.as_saved(resource, changes.sources)
    end
    load.resources[entry] = resource --[[@as savepoint.Resource?]]
  end
end

---@param load savepoint.Load
return function(load)
  read_source(load)
  local state, version = load.state, load.header.version
  local migrations = migrate(load)
  local header, meta = load.header, load.header.meta
  if type(meta) == "table" then
    meta = core.unpack(core.pack(meta, state.registry, limits.NONE), state.registry, limits.NONE)
  end
  load.report = setmetatable({
    version = version, level = header.level, meta = meta, migrations = migrations,
    removed = {}, kept = {}, skipped = {},
  }, core.metatables.report)
  load.partial, load.traits = load.imports or header.partial ~= nil, header.partial and header.partial.traits
  if load.imports and load.traits then
    failure.raise("invalid", "a snapshot of some traits cannot be imported: it does not hold whole objects")
  end
  local kinds = saved_kinds.new(state, header.schema, migrations[1] ~= nil, load.traits)
  saved_kinds.assign(kinds, load.saved)
  load.report.unknown_kinds = next(kinds.unknown) and tables.sorted_keys(kinds.unknown) or {}
  find_resources(load)
  if header.schema and version < state.version then
    schema.outdate(header.schema) -- those of kept records will go into a save of the present version
  end
end
