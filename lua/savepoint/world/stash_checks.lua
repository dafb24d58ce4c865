-- Checks stashes without loading them, and brings them up to the game's declarations. Every stash of a world is then
-- written under the same ones, so a save need say only those.

local changes_since = require("savepoint.schema.changes")
local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local limits = require("savepoint.base.limits")
local saved_kinds = require("savepoint.world.saved_kinds")
local schema = require("savepoint.schema.declarations")
local scopes = require("savepoint.base.scopes")
local shelves = require("savepoint.world.shelves")
local stashes = require("savepoint.image.stashes")
local tables = require("savepoint.base.tables")

---@class savepoint.StashCheck
---@field state savepoint.State
---@field shelf savepoint.ShelfBox
---@field kinds savepoint.SavedKinds
---@field request savepoint.CheckRequest
---@field bounds savepoint.Limits
---@field exists? fun(id: savepoint.Id): any Whether a link out of a stash has a target. Without it, all are left as
--- they are, and the stashes that differ are written anew.
---@field is_included? table<savepoint.Id, true> The live objects that only links keep in the world.
---@field checked? fun(name: string, view: savepoint.View)

local stash_checks = {}

---@param scope savepoint.Scope
---@param name string
---@param job savepoint.StashCheck
---@param view savepoint.View
---@return savepoint.ShelfChange
local function rewrite(scope, name, job, view)
  local contents, resource_count, record_count = stashes.read(scope, view, true), view.image:counts()
  for position, record in ipairs(contents.objects) do
    local kind = view.kinds[view.image:kind(resource_count + position)]
    record.kind = kind and kind.name or record.kind
  end
  -- As in a load, a child that its owner no longer has under an owning key becomes a root.
  for _, entry in ipairs(view.loose or {}) do
    local parent = view.image:parent(entry) --[[@as integer]]
    if parent <= record_count and view.kinds[view.image:kind(parent)] then
      contents.objects[entry - resource_count].parent = nil
    end
  end
  return stashes.pack(scope, name, contents, nil, job.bounds)
end

--- A migration may have given the stash a link to an included object, or moved a record with one into it.
---@param job savepoint.StashCheck
---@param view savepoint.View
---@return boolean holds_more
local function hold_included(job, view)
  local held, count = tables.set_of(view.holds_on_to), #view.holds_on_to
  for position = 2, job.is_included and #view.links or 0, 2 do
    local id = view.image:id(view.links[position])
    held[id] = held[id] or job.is_included[id]
  end
  view.holds_on_to = tables.sorted_keys(held)
  return #view.holds_on_to > count
end

---@param scope savepoint.Scope
---@param name string
---@param job savepoint.StashCheck
---@return savepoint.ShelfChange?
local function check_one(scope, name, job)
  local view = stashes.open(scope, job.shelf, name, job.bounds)
  local any_renamed = saved_kinds.assign(job.kinds, view)
  local _, record_count, entry_count = view.image:counts()
  for entry = record_count + 1, entry_count do
    view.fates[entry] = (not job.exists or job.exists(view.image:id(entry))) and "stashed" or nil
  end
  checks.run(scope, view, job.request)
  if job.request.purpose == "load" then
    checks.validate_objects(scope, view, job.state.registry)
  end
  if job.checked then
    job.checked(name, view)
  end
  local differs = not job.exists and (hold_included(job, view) or view.edits or any_renamed)
  return differs and rewrite(scope, name, job, view) or nil
end

--- Returns the shelf as it then is, which is the scope's.
---@param scope savepoint.Scope
---@param job savepoint.StashCheck
---@return savepoint.ShelfBox
function stash_checks.run(scope, job)
  local changes = {}
  for _, name in ipairs(core.stash_names(job.shelf)) do
    scopes.rest(scope)
    changes[#changes + 1] = stashes.visit(scope, name, check_one, job)
  end
  return core.shelve(scope, job.shelf, changes)
end

---@param state savepoint.State
---@param declared savepoint.Schema
local function has_renamed_fields(state, declared)
  for name, fields in pairs(declared) do
    if next(changes_since(state.identity.kind_by_name[name], fields).sources) then
      return true
    end
  end
  return false
end

--- A game may register a kind after a load, or again in a hot reload. If that renames fields, the shelf must follow
--- before anything says that it was written under the new declarations.
---@param scope savepoint.Scope
---@param state savepoint.State
function stash_checks.follow_declarations(scope, state)
  local shelf = state.shelf
  if not shelf or shelf.written_under == schema.of(state) then
    return
  end
  local box = has_renamed_fields(state, shelf.schema) and stash_checks.run(scope, {
    state = state,
    shelf = shelf.box,
    kinds = saved_kinds.new(state, shelf.schema),
    request = { purpose = "replay" },
    bounds = limits.NONE,
  })
  local base = { box = box or shelf.box, schema = shelf.schema, buried = shelf.buried, written_under = {} }
  shelves.install(state, shelves.keep(shelves.change(scope, state, base, {})))
end

return stash_checks
