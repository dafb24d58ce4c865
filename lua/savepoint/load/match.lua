-- Matches the save with the world, and then checks it: what its links may do depends on what is skipped.

local check_skipped = require("savepoint.load.skipped")
local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local identity = require("savepoint.world.identity")
local kept = require("savepoint.world.kept")
local shelves = require("savepoint.world.shelves")
local tables = require("savepoint.base.tables")
local variants = require("savepoint.schema.variants")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@class savepoint.Load
---@field identity savepoint.Identity A copy of the world's, which takes its place if the load succeeds.
---@field live? savepoint.View The world as it was. An import has none.
---@field gone table<savepoint.Id, true>
---@field unmatched integer[] Live entries, parents first: those with no record, and generated IDs under them.

local match = {}

---@param load savepoint.Load
---@return savepoint.CheckRequest
function match.request_for(load)
  local options = load.options
  return {
    purpose = "load",
    registry = load.state.registry,
    strict = options.strict,
    partial = load.partial,
    drops_dangling = options.dangling == "drop",
    refuses_unknown = options.unknown == "error" or options.strict,
    refuses_unknown_types = options.unknown_types == "error",
  }
end

--- Fills in the saved view's objects and fates.
---@param load savepoint.Load
---@param fates table<integer, savepoint.Fate> those that are known already
---@param find_outside fun(load: savepoint.Load)?
local function match_once(load, fates, find_outside)
  local saved, options, own_kinds = load.saved, load.options, {}
  local resource_count = saved.image:counts()
  saved.fates, saved.own_kinds = fates, own_kinds
  load.unmatched = core.match(saved, load.live, {
    fresh = options.fresh, strict = options.strict, partial = load.partial, traits = load.traits, gone = load.gone,
  })
  if load.traits then
    local as_saved = {}
    for entry, kind in pairs(own_kinds) do
      as_saved[kind] = as_saved[kind] or variants.as_saved(kind, {}, load.traits)
      own_kinds[entry] = as_saved[kind]
    end
  end
  for entry = 1, resource_count do
    local resource = load.resources[entry]
    own_kinds[entry], saved.objects[entry] = resource, resource and resource.value
    fates[entry] = load.imports and "left out" or not resource and "unknown" or nil
  end
  if find_outside then
    find_outside(load)
  end
end

--- Marks the records that were kept by an earlier load, and that this one does not skip.
---@param load savepoint.Load
---@return integer[]
local function mark_returning(load)
  local returning = {}
  for _, id in ipairs(load.header.unclaimed) do
    local entry = views.find(load.saved, id)
    if entry and not load.saved.fates[entry] then
      returning[#returning + 1], load.saved.fates[entry] = entry, "returning"
    end
  end
  return returning
end

---@param load savepoint.Load
---@param find_outside fun(load: savepoint.Load)? for a load with no live view
function match.records(load, find_outside)
  load.gone = tables.set_of(load.saved.gone)
  match_once(load, {}, find_outside)
  if not load.header.unclaimed then
    return
  end
  local returning, unfit = mark_returning(load), {}
  if returning[1] then
    for holder in pairs(kept.find_unfit(load.scope, load.saved, returning, match.request_for(load))) do
      unfit[holder] = holder > 0 and "unfit" or nil
    end
  end
  if next(unfit) then
    match_once(load, unfit, find_outside)
    mark_returning(load)
  end
end

--- Lets the save's links lead to stashes: its own, or for a part of a world, those of the world.
---@param load savepoint.Load
function match.stashed(load)
  local saved, shelf = load.saved, load.partial and load.state.shelf or load.saved.shelf and { box = load.saved.shelf }
  if not shelf then
    return
  end
  local _, record_count = saved.image:counts()
  for _, entry in ipairs(shelves.find_stashed(shelf, saved, load.imports or not load.partial)) do
    if entry <= record_count then
      local name = core.quote(shelves.stash_of(load.state.shelf, saved.image:id(entry)))
      views.refuse(saved, entry, "invalid", "it is in stash %s: unstash that first", name)
    end
    saved.objects[entry], saved.fates[entry] = nil, load.imports and "stashed and owned" or "stashed"
  end
end

--- Remembers the live world, whatever state it is in, and matches the save with it.
---@param load savepoint.Load
function match.against_world(load)
  load.live = walks.remember(load.scope, load.state)
  match.records(load)
  load.identity = identity.copy(load.state.identity)
  if not load.partial then
    load.identity.shelf = load.saved.shelf or false
  end
  core.pass_save(load.identity, load.saved, load.live, load.header.next_id)
end

--- Checks every record that is not skipped, and plans the edits that it needs.
---@param load savepoint.Load
function match.check(load)
  local saved, report = load.saved, load.report
  if next(saved.fates) then
    local skipped = tables.filter(tables.sorted_keys(saved.fates), function(entry)
      return views.is_skipped(saved, entry) and not (load.imports and entry <= saved.image:counts())
    end)
    check_skipped(load, skipped, match.request_for(load).refuses_unknown)
    report.skipped = saved.image:ids(skipped)
  end
  checks.run(load.scope, saved, match.request_for(load))
  report.dropped_links = saved.dropped_links
  report.unknown_types = next(saved.unknown_types) and tables.sorted_keys(saved.unknown_types) or {}
  report.unknown_fields = next(saved.unknown_fields) and tables.sorted_keys(saved.unknown_fields) or {}
end

return match
