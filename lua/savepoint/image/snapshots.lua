-- Snapshots to and from images and bytes. Every snapshot that leaves here has been through an image, which
-- checks its shape and puts it in order.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local defaults = require("savepoint.schema.defaults")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local schema = require("savepoint.schema.declarations")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")

---@class savepoint.Record
---@field id savepoint.Id
---@field kind? string
---@field parent? savepoint.Id
---@field included? boolean It is neither root nor child, and is saved because something links to it.
---@field data? table Links in it are refs; constants and typed values are tagged tables.

--- A saved world as a plain table.
---@class savepoint.Snapshot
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
---@field partial? savepoint.Partial
---@field unclaimed? savepoint.Id[] Records that the game kept without loading them.

local LATEST_FORMAT = 2
-- The snapshot, its objects and a record stand above a record's data.
local LEVELS_ABOVE_DATA = 3

local RULES = tables.merge(headers.RULES, {
  savepoint = arguments.whole(1),
  objects = arguments.list_of("records", arguments.table),
  roots = headers.IDS,
  gone = headers.IDS,
  resources = arguments.table,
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
  local resources = {}
  for position, name in ipairs(tables.sorted_keys(snapshot.resources or {})) do
    if not arguments.name.accepts(name) then
      failure.raise("invalid", "the snapshot: resources: expected a name, got %s", core.quote(name))
    end
    resources[position] = { name = name, data = snapshot.resources[name] }
  end
  local records, roots = core.sorted(snapshot.objects, "id"), snapshot.roots or {}
  local view = scopes.finish(scope, core.assemble, records, resources, roots, names, bounds, sorted, snapshot.savepoint)
  view.gone = distinct(snapshot.gone)
  return view
end

--- A function that gives an entry's record, as it stands in a snapshot.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param as_loaded boolean? with its fields renamed and filled in, if a check has planned that
---@return fun(entry: integer): savepoint.Record
---@return savepoint.Id[] ids by entry
function snapshots.record_reader(scope, view, as_loaded)
  local image = view.image
  local ids, kind_names, kind, parent = image:ids(), image:kind_names(), image.kind, image.parent
  local read = core.reader(scope, view, ids, true, nil, as_loaded and defaults.helpers() or nil)
  local is_included = image:included()
  return function(entry)
    local name, owner = kind_names[kind(image, entry)], ids[parent(image, entry)]
    local record = { id = ids[entry], kind = name, parent = owner, data = read(entry) }
    if is_included[entry] then
      record.included = true
    end
    return record
  end, ids
end

---@param scope savepoint.Scope
---@param view savepoint.View
---@param header savepoint.FullHeader a private copy, which becomes part of the snapshot
---@return savepoint.Snapshot
function snapshots.from_view(scope, view, header)
  local read, ids = snapshots.record_reader(scope, view)
  local records, resources = {}, {}
  local resource_count, record_count = view.image:counts()
  for entry = 1, resource_count do
    resources[ids[entry]] = read(entry).data
  end
  for entry = resource_count + 1, record_count do
    records[entry - resource_count] = read(entry)
  end
  local snapshot = {
    savepoint = math.max(view.image:format(), header.format or 1),
    objects = core.sorted(records, "id"),
    resources = resources,
    roots = view.image:ids(view.image:roots()),
    gone = view.gone[1] and distinct(view.gone) or view.gone,
  }
  for key in pairs(headers.RULES) do
    snapshot[key] = header[key]
  end
  return setmetatable(snapshot, core.metatables.snapshot)
end

local function read_binary(scope, bytes, bounds)
  local header = headers.read(bytes, bounds) --[[@as savepoint.FullHeader]]
  return snapshots.from_view(scope, scopes.finish(scope, core.open_image, bytes, bounds), header)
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
  return snapshots.from_view(scope, view, headers.copy(header, names, bounds))
end

--- A checked copy, in order, that shares nothing with the snapshot or the game.
---@param snapshot savepoint.Snapshot
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@return savepoint.Snapshot
function snapshots.tidy(snapshot, names, bounds)
  return scopes.run(copy_through_image, snapshot, names, bounds)
end

--- The view as a binary save. That uses its image up.
---@param view savepoint.View
---@param header savepoint.FullHeader
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param format savepoint.Format
---@return savepoint.Draft
function snapshots.draft_binary(view, header, names, bounds, format)
  local packed, header_format = headers.pack(header, names, bounds, format.sorted)
  local needed, body = math.max(view.image:format(), header_format), core.seal(view)
  if #packed + #body > bounds.bytes then
    failure.raise("limit", "the data is larger than the limit of %d bytes", bounds.bytes)
  end
  return { header = packed, body = body, compress = format.compress, format = needed }
end

--- JSON for a snapshot that is tidy already.
---@param snapshot savepoint.Snapshot
---@param bounds savepoint.Limits
---@param format savepoint.Format
---@return savepoint.Draft
function snapshots.draft_json(snapshot, bounds, format)
  local text = core.to_json(snapshot, nil, headers.deeper(bounds, LEVELS_ABOVE_DATA), format.pretty)
  return { text = text, format = snapshot.savepoint }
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
  if format.json then
    snapshot = snapshots.tidy(snapshot, names, bounds)
    snapshot.saved_at = saved_at
    return snapshots.draft_json(snapshot, bounds, format)
  end
  local header = snapshots.header(snapshot, bounds)
  header.saved_at = saved_at
  return scopes.run(function(scope)
    local view = snapshots.to_view(scope, snapshot, names, bounds, format.sorted)
    return snapshots.draft_binary(view, header, names, bounds, format)
  end)
end

return snapshots
