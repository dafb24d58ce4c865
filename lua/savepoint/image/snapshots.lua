-- Snapshots to and from images and bytes. Every snapshot that leaves here has been through an image, which
-- checks its shape and puts it in order.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local records = require("savepoint.image.records")
local schema = require("savepoint.schema.declarations")
local scopes = require("savepoint.base.scopes")
local stashes = require("savepoint.image.stashes")
local tables = require("savepoint.base.tables")

--- A saved world as a plain table.
---@class savepoint.Snapshot: savepoint.Contents
---@field savepoint integer The format: 2 if it uses anything that format 1 lacks.
---@field objects savepoint.Record[] In the order of their IDs.
---@field version? integer The game's.
---@field level? string
---@field meta? any
---@field saved_at? integer
---@field schema? savepoint.Schema
---@field next_id? integer
---@field roots? savepoint.Id[]
---@field gone? savepoint.Id[] Fixed objects that the world once had.
---@field resources? table<string, table>
---@field stashes? table<string, savepoint.StashInfo>
---@field partial? savepoint.Partial
---@field unclaimed? savepoint.Id[] Records that the game kept without loading them.

local LATEST_FORMAT, FORMAT_OF_STASHES = 2, 2
-- The snapshot, its objects and a record stand above a record's data.
local LEVELS_ABOVE_DATA = 3

local RULES = tables.merge(headers.RULES, {
  savepoint = arguments.whole(1),
  objects = arguments.list_of("records", arguments.table),
  roots = headers.IDS,
  gone = headers.IDS,
  resources = arguments.table,
  stashes = arguments.table,
})

local snapshots = {}

---@param value any
---@return boolean
function snapshots.is_snapshot(value)
  return type(value) == "table"
    and type(rawget(value, "savepoint")) == "number"
    and type(rawget(value, "objects")) == "table"
end

--- Checks all of a snapshot but its records.
---@param snapshot savepoint.Snapshot
---@param bounds savepoint.Limits
---@return savepoint.FullHeader
function snapshots.header(snapshot, bounds)
  local shape = rawget(snapshot, "savepoint")
  if type(shape) == "number" and shape > LATEST_FORMAT then
    local pattern = "the save is in format %s, and this savepoint reads up to format %d"
    failure.raise("too_new", pattern, core.quote(shape), LATEST_FORMAT)
  end
  headers.check_keys("the snapshot", snapshot, RULES)
  if not (shape and rawget(snapshot, "objects")) then
    failure.raise("invalid", "the snapshot lacks the key %s", shape and '"objects"' or '"savepoint"')
  end
  local header = { objects = #snapshot.objects, fingerprint = schema.fingerprint(snapshot.schema or {}) }
  for key in pairs(headers.RULES) do
    header[key] = snapshot[key]
  end
  return headers.check(header, bounds)
end

--- The snapshot of JSON text that is meant as one, unchecked.
---@param text string
---@param bounds savepoint.Limits
---@return savepoint.Snapshot
function snapshots.parse(text, bounds)
  local value = core.decode(text, nil, headers.deeper(bounds, LEVELS_ABOVE_DATA))
  if type(value) ~= "table" or value.savepoint == nil and value.objects == nil then
    headers.refuse_plain_value()
  end
  return value
end

---@param view savepoint.View
---@return integer
local function format_of(view)
  return view.shelf and FORMAT_OF_STASHES or view.image:format()
end

---@param ids savepoint.Id[]?
---@return savepoint.Id[]
local function distinct(ids)
  return tables.sorted_keys(tables.set_of(ids or {}))
end

--- The records of a snapshot whose header has been checked. They share nothing with it, or with the game.
---@param scope savepoint.Scope
---@param snapshot savepoint.Snapshot
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param sorted boolean?
---@return savepoint.View
function snapshots.to_view(scope, snapshot, names, bounds, sorted)
  local live, stashed = stashes.sort_out(snapshot)
  local view = records.to_view(scope, tables.merge(snapshot, { objects = live }), names, bounds, sorted)
  view.gone = distinct(snapshot.gone)
  if next(stashed) then
    stashes.shelve(scope, view, stashed, names, bounds, sorted)
  end
  return view
end

--- The view of a binary world, with its stashes unopened.
---@param scope savepoint.Scope
---@param bytes string
---@param bounds savepoint.Limits
---@return savepoint.View
function snapshots.open_binary(scope, bytes, bounds)
  local view = scopes.finish(scope, core.open_image, bytes, bounds)
  local resource_count, record_count = view.image:counts()
  view.shelf = scopes.finish(scope, core.open_shelf, bytes, bounds, record_count - resource_count) --[[@as any]]
  if view.shelf then
    stashes.refuse_duplicates(view)
  end
  return view
end

---@param scope savepoint.Scope
---@param view savepoint.View
---@param header savepoint.FullHeader a private copy, which becomes part of the snapshot
---@param bounds savepoint.Limits for its stashes
---@return savepoint.Snapshot
function snapshots.from_view(scope, view, header, bounds)
  local snapshot = records.from_view(scope, view) --[[@as savepoint.Snapshot]]
  snapshot.stashes = view.shelf and stashes.unshelve(scope, view.shelf, bounds, snapshot.objects) or nil
  snapshot.savepoint = math.max(format_of(view), header.format or 1)
  snapshot.objects = core.sorted(snapshot.objects, "id")
  snapshot.gone = view.gone[1] and distinct(view.gone) or view.gone
  for key in pairs(headers.RULES) do
    snapshot[key] = header[key]
  end
  return setmetatable(snapshot, core.metatables.snapshot)
end

local function read_binary(scope, bytes, bounds)
  local header = headers.read(bytes, bounds) --[[@as savepoint.FullHeader]]
  return snapshots.from_view(scope, snapshots.open_binary(scope, bytes, bounds), header, bounds)
end

---@param bytes string
---@param bounds savepoint.Limits
---@return savepoint.Snapshot
function snapshots.from_binary(bytes, bounds)
  return scopes.run(read_binary, bytes, bounds)
end

local function copy_through_image(scope, snapshot, names, bounds)
  local header = snapshots.header(snapshot, bounds)
  local view = snapshots.to_view(scope, snapshot, names, bounds)
  return snapshots.from_view(scope, view, headers.copy(header, names, bounds), bounds)
end

--- A checked copy, in order, that shares nothing with the snapshot or the game.
---@param snapshot savepoint.Snapshot
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@return savepoint.Snapshot
function snapshots.tidy(snapshot, names, bounds)
  return scopes.run(copy_through_image, snapshot, names, bounds)
end

--- The view as a binary save, which the core turns into JSON if that is the format. That uses its image up.
---@param view savepoint.View
---@param header savepoint.FullHeader
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param format savepoint.Format
---@return savepoint.Draft
function snapshots.draft_binary(view, header, names, bounds, format)
  local packed, header_format = headers.pack(header, names, bounds, format.sorted)
  local needed, body, size = math.max(format_of(view), header_format), core.seal(view)
  if #packed + size + (view.shelf and select(3, core.shelf_size(view.shelf)) or 0) > bounds.bytes then
    core.free(body)
    failure.raise("limit", "the data is larger than the limit of %d bytes", bounds.bytes)
  end
  local shelf = view.shelf and core.keep_shelf(view.shelf) or nil
  local draft = { header = packed, body = body, shelf = shelf, compress = format.compress, format = needed }
  if format.json then
    draft.json = { pretty = format.pretty, limits = bounds, depth = headers.deeper(bounds, LEVELS_ABOVE_DATA).depth }
  end
  return draft
end

---@param snapshot savepoint.Snapshot
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param format savepoint.Format
---@return savepoint.Draft
function snapshots.draft(snapshot, names, bounds, format)
  local saved_at = rawget(snapshot, "saved_at")
  if format.to_file then
    saved_at = saved_at or os.time()
  end
  local header = snapshots.header(snapshot, bounds)
  header.saved_at = saved_at
  return scopes.run(function(scope)
    local view = snapshots.to_view(scope, snapshot, names, bounds, format.sorted)
    return snapshots.draft_binary(view, header, names, bounds, format)
  end)
end

return snapshots
