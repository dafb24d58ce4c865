-- An image is a world in binary, which the core holds and which never changes (csrc/image/image.h). A view is an
-- image as one call sees it: with the game's kinds and objects, and with what that call has decided about it.
--
-- Entries count from 1: the resources, then the objects, then the outside ones, which are mentioned but have no record.

local core = require("savepoint.core")
local defaults = require("savepoint.schema.defaults")
local failure = require("savepoint.base.failure")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")

---@alias savepoint.Fate
---| "unknown" Skipped: the game has no place for it.
---| "unfit" Skipped: it was kept, and no longer fits its kind.
---| "left out" Skipped: it is not persistent, or is a resource in an import.
---| "returning" It was kept, and is loaded now.
---| "found" Outside, and in the world.
---| "borrowed" The same in an import, which may link to it but not own it.
---| "owned" The same for a stash, whose child has found another owner.
---| "stashed" In a stash, so a link to it is a ref.
---| "stashed and owned" The same, and the live world has a ref to it under an owning key.
---| "stashing" Live, and on its way into a stash.
---| "missing" Outside, and nowhere.
---| "removed" Live, and the load unloads it.
---| "replaced" The same, but another object takes its place.

---@class savepoint.View
---@field image savepoint.Image
---@field kinds table<integer, savepoint.Kind|false> By kind number, from 0; false where the game lacks it.
---@field own_kinds table<integer, savepoint.Kind> By entry, where that is not the kind that the image names.
---@field objects table<integer, any> The live object of each entry that has one.
---@field fates table<integer, savepoint.Fate> For the few entries that have one.
---@field order? integer[] The objects, parents first. Ask `views.order` for it.
---@field binds? any[] The entry and the data of each bind that its last reader of real objects has made.
---@field gone savepoint.Id[] Of a save: the fixed objects that its world once had.

local SKIPPED = { unknown = true, unfit = true, ["left out"] = true }
local STASHED = { stashed = true, ["stashed and owned"] = true, stashing = true }

local views = {}

--- Another view of the same image and objects, with nothing decided yet.
---@param view savepoint.View
---@return savepoint.View
function views.again(view)
  local image, objects, held = view.image, view.objects, view.held
  return { image = image, objects = objects, held = held, kinds = view.kinds, own_kinds = view.own_kinds, fates = {} }
end

---@param view savepoint.View
---@return integer[]
function views.order(view)
  view.order = view.order or view.image:order()
  return view.order
end

---@param view savepoint.View
---@param entry integer
---@return savepoint.Kind kind that of objects with none, if the game lacks it
function views.kind(view, entry)
  return view.own_kinds[entry] or view.kinds[view.image:kind(entry)] or view.kinds[0] --[[@as savepoint.Kind]]
end

---@param view savepoint.View
---@param entry integer
---@return boolean?
function views.is_skipped(view, entry)
  return SKIPPED[view.fates[entry]]
end

--- The IDs of those entries, or of all, with the scope's pauses.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param entries integer[]?
---@return savepoint.Id[]
function views.ids(scope, view, entries)
  local count, last, found = entries and #entries or select(3, view.image:counts()), 0, nil
  repeat
    local first = last + 1
    last = scopes.next_batch(scope, count, first)
    found = view.image:ids(entries, first, last, found)
  until last == count
  return found
end

--- The record with this ID, unless it is skipped.
---@param view savepoint.View
---@param id savepoint.Id?
---@return integer?
function views.find(view, id)
  local entry = view.image:find(id)
  return entry and not SKIPPED[view.fates[entry]] and entry or nil
end

--- What the links of a view stand for: its objects, and refs to those that are stashed.
---@param view savepoint.View
---@return table<integer, any>
function views.targets(view)
  local refs = next(view.fates) and views.refs(view)
  return refs and next(refs) and tables.merge(view.objects, refs) or view.objects
end

---@param view savepoint.View
---@return table<integer, savepoint.Ref> refs for its entries that are stashed, or soon will be
function views.refs(view)
  local refs = {}
  for entry, fate in pairs(view.fates) do
    refs[entry] = STASHED[fate] and core.ref(view.image:id(entry)) or nil
  end
  return refs
end

--- Raises a failure about one entry.
---@param view savepoint.View
---@param entry integer
---@param code savepoint.Code
---@param pattern string
function views.refuse(view, entry, code, pattern, ...)
  failure.raise(code, "%s: %s", view.image:describe(entry), pattern:format(...))
end

--- Raises again what was caught while an entry was at hand. A failure keeps its code, and names the entry.
---@param view savepoint.View
---@param entry integer
---@param caught any
function views.blame(view, entry, caught)
  local message, code = failure.explain(caught)
  if message and code then
    views.refuse(view, entry, code, "%s", message)
  end
  error(caught, 0)
end

--- A function that gives an entry's data as a load would, with the game's constants and types.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param names savepoint.Registry?
---@param targets table<integer, any> what each link stands for
---@param as_refs boolean? those are IDs
---@return fun(entry: integer): table
function views.reader(scope, view, names, targets, as_refs)
  return core.reader(scope, view, targets, as_refs, names, view.edits and defaults.helpers(names))
end

--- Calls such a function, and names the entry if that fails.
---@param view savepoint.View
---@param read fun(entry: integer): table
---@param entry integer
---@return table
function views.read(view, read, entry)
  local succeeded, data = pcall(read, entry)
  if not succeeded then
    views.blame(view, entry, data)
  end
  return data
end

return views
