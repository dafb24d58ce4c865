-- Going to a mark. It is a load whose plan has only what differs from the mark, and what shares a table with that.

local absent = require("savepoint.load.absent")
local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local identity = require("savepoint.world.identity")
local loading = require("savepoint.load.loading")
local marks = require("savepoint.history.marks")
local open = require("savepoint.load.open")
local plan = require("savepoint.load.plan")
local refs = require("savepoint.value.refs")
local schema = require("savepoint.schema.declarations")
local shelves = require("savepoint.world.shelves")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

--- The source of such a load.
---@class savepoint.Trip
---@field history savepoint.HistoryState
---@field number integer
---@field setting? savepoint.Setting This and the next two are the mark's.
---@field header? savepoint.FullHeader
---@field may_vary? boolean
---@field walked? savepoint.View A save's walk of the world, if an undo has made one,
---@field comparison? savepoint.MarkComparison and how that compares with this mark.
---@field redo? savepoint.Candidate What becomes the next mark, if the load succeeds.

---@class savepoint.Load
---@field work savepoint.Work Of a trip.

---@class (partial) savepoint.LoadReport
---@field not_marked? string Of an undo: why the world that it left could not be marked for redo.

local going = {}

--- Whether a save's walk has all that a load must see. It passes over what is not persistent, or waits for a stash.
---@param walked savepoint.View
local function is_complete(walked)
  local _, record_count, entry_count = walked.image:counts()
  for entry = record_count + 1, entry_count do
    if views.kind(walked, entry).transient then
      return false
    end
  end
  return not (walked.left_out[1] or walked.has_rebuilt)
end

--- A save's walk as the world to roll back to: with no link dropped, and with its refs.
---@param walked savepoint.View
---@return savepoint.View
local function as_remembered(walked)
  local live, _, record_count, entry_count = views.again(walked), walked.image:counts()
  for entry = record_count + 1, entry_count do
    live.objects[entry] = live.objects[entry] or core.ref(live.image:id(entry))
  end
  live.fixed, live.broken = walked.fixed, {}
  return live
end

--- The remembered world without the links that a mark would drop. If one of them cannot be dropped, they all stay.
---@param load savepoint.Load
---@return savepoint.View
local function as_marked(load)
  local live = load.live --[[@as savepoint.View]]
  local view, _, record_count, entry_count = views.again(live), live.image:counts()
  local is_shelved = load.state.shelf and core.find_shelved(load.state.shelf.box, live.image, true) or {}
  for entry = record_count + 1, entry_count do
    local has_target = is_shelved[entry] ~= nil or live.image:find(refs.ref_id(live.objects[entry]))
    view.fates[entry] = not has_target and "missing" or nil
  end
  view.broken = live.broken
  if not next(view.fates) then
    return live
  end
  local request = { purpose = "replay", drops_dangling = load.options.dangling == "drop" }
  local checked, caught = pcall(checks.run, load.scope, view, request)
  if not checked and select(2, failure.explain(caught)) ~= "invalid" then
    error(caught, 0)
  end
  return checked and view or live
end

--- Remembers the live world, and makes an image with the records that it needs.
---@param load savepoint.Load
local function compare(load)
  local trip = load.source --[[@as savepoint.Trip]]
  local own, walked, comparison = trip.history, trip.walked, trip.comparison
  if walked and is_complete(walked) then
    comparison = comparison or core.compare_with_mark(load.scope, own.marks, walked, { fixed = own.fixed })
    load.live = as_remembered(walked)
  else
    load.live = walks.remember(load.scope, load.state)
    comparison = core.compare_with_mark(load.scope, own.marks, as_marked(load), { fixed = own.fixed })
  end
  load.saved, load.work = core.rebuild_mark(load.scope, own.marks, comparison, load.live, own.fixed)
  load.header = trip.header
end

--- A level that has been built again, and is waiting for a stash that the mark has too, goes on waiting.
---@param load savepoint.Load
local function keep_rebuilt(load)
  local live, is_unmatched, tops = load.live --[[@as savepoint.View]], tables.set_of(load.unmatched), {}
  for _, entry in ipairs(load.shelf and shelves.find_stashed(load.state.shelf, live) or {}) do
    local is_waiting = is_unmatched[entry] and shelves.stash_of(load.shelf, live.image:id(entry))
    tops[#tops + 1] = is_waiting and views.kind(live, entry).fixed and entry or nil
  end
  local is_kept = {}
  for _, entry in ipairs(tops[1] and live.image:family(tops) or {}) do
    if not is_unmatched[entry] then -- it holds one of the mark's objects, which saves would leave out with it
      return
    end
    is_kept[live.objects[entry]] = true
  end
  if next(is_kept) then
    function load.options.absent(object)
      return is_kept[object] and "keep" or "remove"
    end
  end
end

--- The core has matched the objects, and this does the rest of what `match` does for a file.
---@param load savepoint.Load
local function match(load)
  local trip = load.source --[[@as savepoint.Trip]]
  local saved, live, work = load.saved, load.live --[[@as savepoint.View]], load.work
  local resource_count, record_count, entry_count = saved.image:counts()
  saved.fates, saved.own_kinds, saved.holders, saved.loose = {}, {}, {}, {}
  for entry = 1, resource_count do
    saved.own_kinds[entry], saved.objects[entry] = load.resources[entry], load.resources[entry].value
  end
  for entry = record_count + 1, entry_count do
    saved.fates[entry] = "stashed"
  end
  load.entries, load.spawns, load.reuses, load.revived = work.entries, work.spawns, work.reuses, work.revived
  local is_revived = {}
  for _, entry in ipairs(work.revived) do
    is_revived[saved.objects[entry]] = true -- it may only have had another ID meanwhile
  end
  load.gone, load.unmatched = tables.set_of(saved.gone), tables.filter(work.unmatched, function(entry)
    return not is_revived[live.objects[entry]]
  end)
  load.identity, load.shelf = identity.copy(load.state.identity), trip.setting.shelf
  load.identity.shelf = load.shelf and load.shelf.box
  keep_rebuilt(load)
  core.pass_save(load.identity, saved, live, load.header.next_id)
  absent.judge(load)
  load.report.spawned = tables.append(saved.image:ids(load.spawns), saved.image:ids(load.revived))
  load.report.dropped_links, load.report.unknown_fields, load.report.unknown_types = {}, {}, {}
end

--- The records were checked when they were marked, but a declared field that one lacks needs its default.
---@param load savepoint.Load
local function fill_defaults(load)
  if next(load.header.schema) then
    local entries = tables.append(tables.merge(load.work.resources), load.entries)
    checks.run(load.scope, load.saved, { purpose = "trial", entries = entries })
  end
end

--- A resource that has not changed gets only after_load.
---@param load savepoint.Load
local function spare_resources(load)
  local changed = load.work.resources
  for _, part in ipairs(load.parts) do
    if part.view == load.saved and part.entries ~= load.entries then
      part.woken, part.entries, part.reused = part.entries, changed, changed
    end
  end
end

--- Whether the game has replaced a kind or a resource since, as in a hot reload.
---@param state savepoint.State
---@param setting savepoint.Setting
local function is_outdated(state, setting)
  for _, list in ipairs(setting.schema ~= schema.of(state) and { "kinds", "resources" } or {}) do
    for name, registered in pairs(setting[list]) do
      if state[list][name] ~= registered then
        return true
      end
    end
  end
  return false
end

--- The last step of planning. The history changes only when the world does.
---@param trip savepoint.Trip
---@return fun(load: savepoint.Load)
local function arrival(trip)
  local own = trip.history
  return function(load)
    local is_inexact = trip.may_vary or load.saved.edits ~= nil or trip.setting.schema ~= schema.of(load.state)
    function load.on_switch()
      if trip.redo then
        marks.add(own, trip.redo, true)
      end
      core.choose_mark(own.marks, own.fixed)
      own.is_inexact, own.residue = is_inexact, false
    end
  end
end

local PLANNING = { compare, open, match, fill_defaults, plan.parts, spare_resources }

---@param call savepoint.Call
---@param state savepoint.State
---@param trip savepoint.Trip with its history and its number
---@return savepoint.LoadReport
local function travel(call, state, trip)
  local own = trip.history
  trip.header, trip.setting, trip.may_vary = marks.seek(own, trip.number)
  local options = { absent = "remove", dangling = own.options.dangling, limits = own.options.limits }
  local source, planning = trip, PLANNING ---@type any, function[]
  if is_outdated(state, trip.setting) then -- any record may now be read differently, so it is loaded as a file would be
    source, planning, options.unknown = marks.snapshot(call, state, own, trip.number), loading.PLANNING, "keep"
  end
  return loading.run(call, state, options, source, tables.append(tables.merge(planning), { arrival(trip) }))
end

---@param call savepoint.Call
---@param state savepoint.State
---@param own savepoint.HistoryState
---@param number integer
---@return savepoint.LoadReport
function going.go(call, state, own, number)
  return travel(call, state, { history = own, number = number })
end

---@param call savepoint.Call
---@param state savepoint.State
---@param own savepoint.HistoryState
---@return savepoint.LoadReport
function going.redo(call, state, own)
  local _, _, after = core.nearby_marks(own.marks)
  if not after then
    failure.raise("not_found", "there is nothing to redo")
  end
  return travel(call, state, { history = own, number = after --[[@as integer]] })
end

---@param call savepoint.Call
---@param state savepoint.State
---@param own savepoint.HistoryState
---@return savepoint.LoadReport
function going.undo(call, state, own)
  local current, before = core.nearby_marks(own.marks)
  if not current then
    failure.raise("not_found", "there is nothing to undo: the history has no marks")
  end
  local surveyed, candidate = pcall(marks.survey, call, own)
  if not surveyed then -- a world that cannot be saved is just the kind that a game wants to get away from
    local message, code = failure.explain(candidate)
    if code ~= "invalid" and code ~= "hook" then
      error(candidate, 0)
    end
    local report = going.go(call, state, own, current --[[@as integer]])
    report.not_marked = message
    return report
  end
  local trip = { history = own, number = current, walked = candidate.live }
  if marks.has_played(own, candidate) then
    trip.comparison, trip.redo = candidate.comparison, own.keep > 1 and candidate or nil
    marks.prepare(own, nil)
  else
    trip.number = before or failure.raise("not_found", "there is nothing to undo")
  end
  return travel(call, state, trip)
end

return going
