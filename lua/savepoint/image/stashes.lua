-- A stash is an image of its own, compressed, on a shelf that the core holds (csrc/stash/shelf.h). This turns records
-- into stashes and back.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local records = require("savepoint.image.records")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")

--- What a snapshot says of a stash, apart from its records.
---@class savepoint.StashInfo
---@field roots? savepoint.Id[] Those of its objects that were roots, in their order.
---@field with? any
---@field holds? savepoint.Id[] The objects outside it that it keeps in the world's saves, as included ones.

---@class savepoint.StashContents: savepoint.Contents
---@field holds? savepoint.Id[]

--- For the core's `shelve`.
---@class savepoint.ShelfChange
---@field name string
---@field frame? string Without one, the stash goes.

---@class savepoint.View
---@field shelf? savepoint.ShelfBox|false Of a save: its stashes.
---@field holds_on_to? savepoint.Id[] Of a stash.

local INFO_RULES = { roots = headers.IDS, with = arguments.anything, holds = headers.IDS }

-- The value that goes with a stash is in a resource of this name, under this key.
local stashes = { WITH = "with" }

--- Calls `work` with a scope of its own, so that a loop over stashes has one open at a time. A failure names the stash.
---@param scope savepoint.Scope
---@param name string
---@param work fun(scope: savepoint.Scope, name: string, ...): any
---@return any
function stashes.visit(scope, name, work, ...)
  local succeeded, result = pcall(scopes.within, scope, work, name, ...)
  local message, code = failure.explain(not succeeded and result)
  if message and code and name ~= "" then
    failure.raise(code, "stash %s: %s", core.quote(name), message)
  elseif not succeeded then
    error(result, 0)
  end
  return result
end

---@param scope savepoint.Scope
---@param name string
---@param contents savepoint.StashContents
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param sorted boolean?
---@return savepoint.ShelfChange
function stashes.pack(scope, name, contents, names, bounds, sorted)
  local view = records.to_view(scope, contents, names, bounds, sorted)
  local draft = { format = view.image:format() }
  draft.body = core.seal(view)
  return { name = name, frame = core.pack_stash(name, draft, #contents.objects, contents.holds or {}) }
end

---@param scope savepoint.Scope
---@param shelf savepoint.ShelfBox
---@param name string of a stash that it has
---@param bounds savepoint.Limits
---@return savepoint.View
function stashes.open(scope, shelf, name, bounds)
  local frame, holds = core.stash_frame(shelf, name)
  local view = scopes.finish(scope, core.open_image, frame, bounds)
  view.holds_on_to, view.own_kinds, view.fates = holds, {}, {}
  return view
end

---@param scope savepoint.Scope
---@param view savepoint.View
---@param as_loaded boolean?
---@return savepoint.StashContents
function stashes.read(scope, view, as_loaded)
  local contents = records.from_view(scope, view, as_loaded) --[[@as savepoint.StashContents]]
  contents.holds = view.holds_on_to
  return contents
end

---@param snapshot savepoint.Snapshot
---@return table<string, savepoint.StashContents>
local function start_contents(snapshot)
  local by_name = {}
  for name, info in next, snapshot.stashes or {} do
    if not (arguments.name.accepts(name) and type(info) == "table") then
      local pattern = "the snapshot: stashes: expected a table under each name, got %s under %s"
      failure.raise("invalid", pattern, core.quote(info), core.quote(name))
    end
    headers.check_keys("stash " .. core.quote(name), info, INFO_RULES)
    local resources = { [stashes.WITH] = not rawequal(info.with, nil) and { [stashes.WITH] = info.with } or nil }
    by_name[name] = {
      savepoint = snapshot.savepoint, objects = {}, roots = info.roots, holds = info.holds, resources = resources,
    }
  end
  return by_name
end

--- Sorts a snapshot's records into the live ones and those of each stash.
---@param snapshot savepoint.Snapshot
---@return savepoint.Record[] live
---@return table<string, savepoint.StashContents>
function stashes.sort_out(snapshot)
  local by_name, objects, live, is_stashed = start_contents(snapshot), snapshot.objects, {}, {}
  for position = 1, #objects do
    local record = objects[position]
    local name = rawget(record, "stash")
    if not name and name == nil then -- under LuaJIT, == alone would call an FFI value's __eq
      live[#live + 1] = record
    elseif arguments.name.accepts(name) then
      by_name[name] = by_name[name] or { savepoint = snapshot.savepoint, objects = {} }
      is_stashed[core.to_id(record.id) or record] = true
      table.insert(by_name[name].objects, record)
    else
      local pattern = "object %s: stash: expected a name that is not blank, got %s"
      failure.raise("invalid", pattern, core.quote(record.id), core.quote(name))
    end
  end
  -- A live object cannot have a stashed owner. It is a root until that returns.
  for position, record in ipairs(next(is_stashed) and live or {}) do
    if is_stashed[rawget(record, "parent")] then
      live[position] = tables.merge(record)
      live[position].parent = nil
    end
  end
  return live, by_name
end

--- A stash's objects must not be in the rest of the save too.
---@param view savepoint.View with a shelf
function stashes.refuse_duplicates(view)
  local shelf, _, record_count = view.shelf --[[@as savepoint.ShelfBox]], view.image:counts()
  for entry in pairs(core.find_shelved(shelf, view.image)) do
    if entry <= record_count then
      local name = core.quote(core.stash_of(shelf, view.image:id(entry)))
      failure.raise("invalid", "%s: duplicate ID: a record in stash %s has it too", view.image:describe(entry), name)
    end
  end
end

--- Gives the view of a snapshot's live records the shelf of the others.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param by_name table<string, savepoint.StashContents>
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param sorted boolean?
function stashes.shelve(scope, view, by_name, names, bounds, sorted)
  local changes = {}
  for position, name in ipairs(tables.sorted_keys(by_name)) do
    scopes.pace(scope, position)
    changes[position] = stashes.visit(scope, name, stashes.pack, by_name[name], names, bounds, sorted)
  end
  view.shelf = core.shelve(scope, false, changes)
  if select(3, core.shelf_size(view.shelf)) > bounds.bytes then
    failure.raise("limit", "the data is larger than the limit of %d bytes", bounds.bytes)
  end
  stashes.refuse_duplicates(view)
end

---@param scope savepoint.Scope
---@param name string
---@param shelf savepoint.ShelfBox
---@param bounds savepoint.Limits
---@param list savepoint.Record[] which it adds to
---@return savepoint.StashInfo
local function read_into_snapshot(scope, name, shelf, bounds, list)
  local contents = stashes.read(scope, stashes.open(scope, shelf, name, bounds))
  for _, record in ipairs(contents.objects) do
    list[#list + 1], record.stash = record, name
  end
  local info = { roots = contents.roots, holds = contents.holds[1] and contents.holds or nil }
  info.with = (contents.resources[stashes.WITH] or {})[stashes.WITH]
  return info
end

--- Adds the stashes' records to `list`, and returns the rest of what a snapshot says of them.
---@param scope savepoint.Scope
---@param shelf savepoint.ShelfBox
---@param bounds savepoint.Limits
---@param list savepoint.Record[]
---@return table<string, savepoint.StashInfo>
function stashes.unshelve(scope, shelf, bounds, list)
  local infos = {}
  for position, name in ipairs(core.stash_names(shelf)) do
    scopes.pace(scope, position)
    infos[name] = stashes.visit(scope, name, read_into_snapshot, shelf, bounds, list)
  end
  return infos
end

return stashes
