-- A history's marks. The core holds their records (csrc/history); this holds the little that must be Lua's.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local identity = require("savepoint.world.identity")
local saving = require("savepoint.save.saving")
local schema = require("savepoint.schema.declarations")
local shelved = require("savepoint.save.shelved")
local shelves = require("savepoint.world.shelves")
local snapshots = require("savepoint.image.snapshots")
local stash_checks = require("savepoint.world.stash_checks")
local tables = require("savepoint.base.tables")

--- What seldom changes from mark to mark, and is held by reference.
---@class savepoint.Setting
---@field first integer It is that of the marks from this number to the next setting's.
---@field shelf savepoint.Shelf|false
---@field schema { declarations: savepoint.Schema }
---@field kinds table<string, savepoint.Kind>
---@field resources table<string, savepoint.Resource>

---@class savepoint.HistoryState
---@field world savepoint.State
---@field options savepoint.Options Those of a save.
---@field keep integer
---@field marks savepoint.Marks
---@field labels table<integer, any>
---@field fixed savepoint.FixedObjects It holds them, since nothing could make them again.
---@field settings savepoint.Setting[]
---@field is_inexact boolean The last `go` may have left the world a little unlike its mark,
---@field residue { digest: integer?, shelf: savepoint.Shelf|false }|false and this is how.

--- The world, ready to become a mark.
---@class savepoint.Candidate
---@field live savepoint.View
---@field comparison savepoint.MarkComparison With the current mark.
---@field digest? integer Of how it differs from that, if it does.
---@field next_id integer

local marks = {}

---@param set table
local function empty(set)
  for key in next, set do
    set[key] = nil
  end
end

---@param own savepoint.HistoryState
---@param position integer
local function drop_setting(own, position)
  shelves.release(table.remove(own.settings, position).shelf)
end

--- It needs no memory.
---@param own savepoint.HistoryState
local function forget(own)
  core.forget_marks(own.marks)
  empty(own.labels)
  empty(own.fixed)
  while own.settings[1] do
    drop_setting(own, #own.settings)
  end
  own.is_inexact, own.residue = false, false
end

---@param world savepoint.State
---@param options savepoint.Options
---@param keep integer
---@return savepoint.HistoryState
function marks.new(world, options, keep)
  local own = {
    world = world, options = options, keep = keep, marks = core.new_history(keep),
    labels = {}, fixed = {}, settings = {}, is_inexact = false, residue = false,
  }
  world.histories[own] = forget
  return own
end

---@param own savepoint.HistoryState
---@param number integer
---@return savepoint.Setting
function marks.setting(own, number)
  local position = #own.settings
  while own.settings[position].first > number do
    position = position - 1
  end
  return own.settings[position]
end

--- Walks and checks the world as a save does, and compares it with the current mark.
---@param scope savepoint.Scope
---@param own savepoint.HistoryState
---@return savepoint.Candidate
function marks.survey(scope, own)
  local state = own.world
  stash_checks.follow_declarations(scope, state)
  local live = saving.walk(scope, state, own.options)
  identity.note_fixed(state.identity, live.fixed)
  live.gone = identity.gone(state.identity, live)
  if state.shelf then
    live.gone = shelved.gone(state.shelf, live.gone)
  end
  core.seek_mark(own.marks, core.nearby_marks(own.marks) or 0)
  -- Only the game can put its table of entities in order.
  local request = { fixed = own.fixed, makes_delta = true, any_order = state.defaults.entities ~= nil }
  local comparison, digest = core.compare_with_mark(scope, own.marks, live, request)
  return { live = live, comparison = comparison, digest = digest, next_id = state.identity.next_id }
end

---@param first savepoint.Shelf|false
---@param second savepoint.Shelf|false
---@return boolean
local function is_same_shelf(first, second)
  return first == second or first and second and core.have_same_stashes(first.box, second.box)
end

--- Whether the game has changed the world since it made, or went to, the current mark.
---@param own savepoint.HistoryState
---@param candidate savepoint.Candidate
---@return boolean
function marks.has_played(own, candidate)
  local shelf, residue = own.world.shelf, own.residue
  if residue and residue.digest == candidate.digest and residue.shelf == shelf then
    return false
  end
  local marked = marks.setting(own, core.nearby_marks(own.marks) or 0).shelf
  return candidate.digest ~= nil or not is_same_shelf(marked, shelf)
end

--- Notes how the world differs from the mark that it has just gone to, so that an undo does not take that for play.
---@param call savepoint.Call
---@param state savepoint.State
---@param own savepoint.HistoryState
function marks.note_residue(call, state, own)
  own.is_inexact = false
  own.residue = { digest = marks.survey(call, own).digest, shelf = state.shelf }
end

--- Does the part of adding a mark that needs memory of Lua's.
---@param own savepoint.HistoryState
---@param label any
function marks.prepare(own, label)
  local state, last = own.world, own.settings[#own.settings]
  local declared, number = schema.of(state), select(5, core.nearby_marks(own.marks))
  local shelf = state.shelf
  local has_shelf = last and is_same_shelf(last.shelf, shelf) and (not shelf or last.shelf.buried == shelf.buried)
  if not (has_shelf and last.schema == declared) then
    local registered = last and last.schema == declared and last
    table.insert(own.settings, {
      first = number, shelf = shelves.keep(shelf), schema = declared,
      kinds = registered and registered.kinds or tables.merge(state.kinds),
      resources = registered and registered.resources or tables.merge(state.resources),
    })
  end
  own.labels[number] = label
end

--- Adds the mark that has been prepared, after the current one.
---@param own savepoint.HistoryState
---@param candidate savepoint.Candidate
---@param for_redo boolean? the current mark stays so, and this cannot fail
---@return integer number
function marks.add(own, candidate, for_redo)
  local settings, before = own.settings, core.nearby_marks(own.marks) or 0
  local number = core.add_mark(own.marks, candidate.comparison, candidate.next_id, own.fixed, own.labels, for_redo)
  local _, _, _, oldest = core.nearby_marks(own.marks)
  while settings[2] and settings[#settings - 1].first > before do
    drop_setting(own, #settings - 1)
  end
  while settings[2] and settings[2].first <= oldest do
    drop_setting(own, 1)
  end
  own.is_inexact, own.residue = false, false
  return number
end

---@param call savepoint.Call
---@param state savepoint.State
---@param own savepoint.HistoryState
---@param label any
---@return integer number
function marks.mark(call, state, own, label)
  local candidate = marks.survey(call, own)
  identity.learn(state.identity, candidate.live)
  if candidate.live.left_out[1] then
    identity.enter(state.identity, candidate.live.left_out)
  end
  marks.prepare(own, label)
  return marks.add(own, candidate)
end

--- Makes the core hold a mark's records, and returns what else there is to know of it.
---@param own savepoint.HistoryState
---@param number integer
---@return savepoint.FullHeader
---@return savepoint.Setting
---@return boolean? may_vary
function marks.seek(own, number)
  local next_id, may_vary = core.seek_mark(own.marks, number)
  if not next_id then
    failure.raise("not_found", "the history has no mark %s", core.quote(number))
  end
  local setting = marks.setting(own, number)
  local header = { version = own.world.version, schema = setting.schema.declarations, next_id = next_id, objects = 0 }
  return header, setting, may_vary
end

---@param call savepoint.Call
---@param state savepoint.State
---@param own savepoint.HistoryState
---@param number integer
---@return savepoint.Snapshot
function marks.snapshot(call, state, own, number)
  local header, setting = marks.seek(own, number)
  local view, bounds = core.rebuild_mark(call, own.marks), own.options.limits
  local gone = view.gone
  header.level, header.meta = own.options.level, own.options.meta
  if setting.shelf then
    view.objects, view.fates, view.dropped_links = {}, {}, {}
    shelved.mark(setting.shelf, view)
    view, header.unclaimed = shelved.complete(call, setting --[[@as savepoint.State]], view, bounds)
    view.gone, header.schema = gone, setting.shelf.schema
  end
  return snapshots.from_view(call, view, headers.copy(header, state.registry, bounds), bounds)
end

return marks
