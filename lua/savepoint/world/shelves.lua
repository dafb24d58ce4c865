-- A world's shelf has the records that are saved and not live: its stashes, and what a load has kept of kinds that the
-- game lacks, which is one more stash, with no name. A shelf never changes; a call that changes it makes another.

local core = require("savepoint.core")
local schema = require("savepoint.schema.declarations")
local tables = require("savepoint.base.tables")

---@class savepoint.Shelf
---@field box savepoint.ShelfBox
---@field schema savepoint.Schema What its records were written under, for kinds that the game lacks too.
---@field written_under table What `schema.of` gave then.
---@field buried table<savepoint.Id, true> The fixed objects that were gone at the last stash or load. A level that is
--- built again has them once more, and `unstash` unloads them.

local shelves = { KEPT = "" }

--- A shelf whose box is the scope's.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param base savepoint.Shelf|false
---@param changes savepoint.ShelfChange[]
---@param declared savepoint.Schema? if not those of `base`: for the kinds that the game lacks
---@return savepoint.Shelf|false
function shelves.change(scope, state, base, changes, declared)
  local box = core.shelve(scope, base and base.box, changes)
  if core.shelf_size(box) == 0 then
    return false
  end
  local present = schema.of(state)
  local declarations = tables.merge(present.declarations)
  for name, fields in pairs(declared or base and base.schema or {}) do
    declarations[name] = declarations[name] or not schema.declarer(state, name) and fields or nil
  end
  return { box = box, schema = declarations, written_under = present, buried = base and base.buried or {} }
end

--- The same shelf, which then outlasts any call, until it is released or collected.
---@param shelf savepoint.Shelf|false
---@return savepoint.Shelf|false
function shelves.keep(shelf)
  return shelf and tables.merge(shelf, { box = core.keep_shelf(shelf.box) })
end

--- It cannot fail.
---@param shelf savepoint.Shelf|false one that was kept
function shelves.release(shelf)
  if shelf then
    core.free(shelf.box)
  end
end

--- It cannot fail.
---@param state savepoint.State
---@param shelf savepoint.Shelf|false one that was kept, and that the world now owns
function shelves.install(state, shelf)
  shelves.release(state.shelf)
  state.shelf, state.identity.shelf = shelf, shelf and shelf.box
end

---@param shelf savepoint.Shelf|false
---@param name string
---@return boolean
function shelves.has(shelf, name)
  return shelf and core.has_stash(shelf.box, name)
end

---@param shelf savepoint.Shelf|false
---@return string[] names of the stashes, sorted
function shelves.names(shelf)
  local names = shelf and core.stash_names(shelf.box) or {}
  if names[1] == shelves.KEPT then
    table.remove(names, 1)
  end
  return names
end

---@param shelf savepoint.Shelf|false
---@param id any
---@return string?
function shelves.stash_of(shelf, id)
  local name = shelf and core.stash_of(shelf.box, id)
  return name ~= shelves.KEPT and name or nil
end

--- The entries whose IDs a stash has.
---@param shelf savepoint.Shelf|false
---@param view savepoint.View
---@param outside_only boolean?
---@return integer[] entries in order
function shelves.find_stashed(shelf, view, outside_only)
  local found = shelf and core.find_shelved(shelf.box, view.image, outside_only) or {}
  return next(found) and tables.filter(tables.sorted_keys(found), function(entry)
    return found[entry]
  end) or found
end

--- Adds to the list the view's objects that stashes keep in the world's saves.
---@param list any[]
---@param shelf savepoint.Shelf|false
---@param view savepoint.View
---@param leaves table<integer, any> entries to pass over
function shelves.add_held(list, shelf, view, leaves)
  for _, entry in ipairs(shelf and tables.sorted_keys(core.find_held(shelf.box, view.image)) or {}) do
    list[#list + 1] = not leaves[entry] and view.objects[entry] or nil
  end
end

return shelves
