-- When objects go into a stash or come out of one, whatever mentions them gets its own data again, with refs in place
-- of the objects or the other way round. Nothing else in the world is touched.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local hooks = require("savepoint.load.hooks")
local identity = require("savepoint.world.identity")
local replay = require("savepoint.load.replay")
local resources = require("savepoint.world.resources")
local stash_checks = require("savepoint.world.stash_checks")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

--- How the roots change.
---@class savepoint.Moves
---@field from_roots table<any, true>
---@field to_roots any[]
---@field root_records integer[] The same, as saved entries.

---@class savepoint.Load
---@field moves? savepoint.Moves

local holders = {}

--- Walks the world. A record that cannot be made may mention anything, so that fails as it would in a save.
---@param load savepoint.Load
---@param extra savepoint.Resource? it comes after the world's own
function holders.look(load, extra)
  local scope, state = load.scope, load.state
  stash_checks.follow_declarations(scope, state)
  state.identity.includes = state.identity.includes or load.options.dangling == "include"
  local request = { resources = tables.append(resources.in_order(state), { extra }), generates = true }
  local live = walks.walk(scope, state, request)
  local broken, why = next(live.broken)
  if broken then
    walks.to_save(scope, state, load.options)
    views.refuse(live, broken, "invalid", "%s", why)
  end
  load.live, load.identity, load.partial, load.gone = live, identity.copy(state.identity), true, {}
  identity.restart_fixed(load.identity, live.fixed)
end

--- For a call that loads no records.
---@param load savepoint.Load
function holders.load_nothing(load)
  load.saved = tables.merge(walks.nothing(load.state), { holders = {}, loose = {} })
  load.entries, load.spawns, load.moves = {}, {}, { from_roots = {}, to_roots = {}, root_records = {} }
  load.report = setmetatable({ removed = {}, dropped_links = {} }, core.metatables.report)
end

--- The live records, resources first and then parents first.
---@param live savepoint.View
---@param left_out table<integer, any>
---@return integer[]
function holders.records(live, left_out)
  local entries, order, count = {}, views.order(live), 0
  for entry = 1, live.image:counts() do
    if not left_out[entry] then
      count = count + 1
      entries[count] = entry
    end
  end
  for position = 1, #order do
    if not left_out[order[position]] then
      count = count + 1
      entries[count] = order[position]
    end
  end
  return entries
end

--- Finds the mentions of the view's entries that have a fate.
---@param load savepoint.Load
---@param view savepoint.View another of the live image
---@param entries integer[]? the records to look in, if not all
---@param taken table<integer, integer>?
function holders.find(load, view, entries, taken)
  view.successors = view.successors or {}
  checks.run(load.scope, view, { purpose = "replay", entries = entries, taken = taken, lists_links = true })
  tables.append(load.report.dropped_links, view.dropped_links)
end

--- Plans to give their data to the holders that were found, before any other.
---@param load savepoint.Load
---@param view savepoint.View
---@param left_out table<integer, any>
function holders.mend(load, view, left_out)
  local entries = replay.with_partners(view, next(view.changed) and holders.records(view, left_out) or {}, view.changed)
  if not entries[1] then
    return
  end
  hooks.require_applier(load.scope, view, entries)
  replay.validate(load, view, entries)
  table.insert(load.parts, 1, { view = view, entries = entries, reused = entries, reader = function()
    return replay.reader(load, view)
  end })
end

return holders
