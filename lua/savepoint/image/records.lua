-- Records as Lua tables, to and from an image.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local defaults = require("savepoint.schema.defaults")
local failure = require("savepoint.base.failure")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")

---@class savepoint.Record
---@field id savepoint.Id
---@field kind? string
---@field parent? savepoint.Id
---@field included? boolean It is neither root nor child, and is saved because something links to it.
---@field stash? string The one that holds it.
---@field data? table Links in it are refs; constants and typed values are tagged tables.

--- What one image holds.
---@class savepoint.Contents
---@field savepoint? integer The format: 2 if it uses anything that format 1 lacks.
---@field objects savepoint.Record[]
---@field roots? savepoint.Id[]
---@field resources? table<string, table>

local records = {}

--- The image shares nothing with the records, or with the game.
---@param scope savepoint.Scope
---@param contents savepoint.Contents
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param sorted boolean?
---@return savepoint.View
function records.to_view(scope, contents, names, bounds, sorted)
  local resources = {}
  for position, name in ipairs(tables.sorted_keys(contents.resources or {})) do
    if not arguments.name.accepts(name) then
      failure.raise("invalid", "the snapshot: resources: expected a name, got %s", core.quote(name))
    end
    resources[position] = { name = name, data = contents.resources[name] }
  end
  local list, roots, format = core.sorted(contents.objects, "id"), contents.roots or {}, contents.savepoint or 1
  local view = scopes.finish(scope, core.assemble, list, resources, roots, names, bounds, sorted, format)
  view.gone = {}
  return view
end

--- A function that gives an entry's record, as it stands in a snapshot.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param as_loaded boolean? with its fields renamed and filled in, if a check has planned that
---@return fun(entry: integer): savepoint.Record
---@return savepoint.Id[] ids by entry
function records.reader(scope, view, as_loaded)
  local image = view.image
  local ids, kind_names, kind_and_parent = image:ids(), image:kind_names(), image.kind_and_parent
  local read = core.reader(scope, view, ids, true, nil, as_loaded and defaults.helpers() or nil)
  local is_included = image:included()
  return function(entry)
    local kind, parent = kind_and_parent(image, entry)
    local record = { id = ids[entry], kind = kind_names[kind], parent = ids[parent], data = read(entry) }
    if is_included[entry] then
      record.included = true
    end
    return record
  end, ids
end

--- Its objects are in the order of their entries.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param as_loaded boolean?
---@return savepoint.Contents
function records.from_view(scope, view, as_loaded)
  local read, ids = records.reader(scope, view, as_loaded)
  local list, resources, image = {}, {}, view.image
  local resource_count, record_count = image:counts()
  for entry = 1, resource_count do
    resources[ids[entry]] = read(entry).data
  end
  while #list < record_count - resource_count do
    for position = #list + 1, scopes.next_batch(scope, record_count - resource_count, #list + 1) do
      list[position] = read(resource_count + position)
    end
  end
  return { savepoint = image:format(), objects = list, resources = resources, roots = image:ids(image:roots()) }
end

return records
