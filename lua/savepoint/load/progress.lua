-- How far a load has come, as a fraction that should grow evenly with time. As each step begins, it gets a share of
-- what is left of the whole, by what it is likely to cost beside the steps after it.

local apply = require("savepoint.load.apply")
local commit = require("savepoint.load.commit")
local core = require("savepoint.core")
local match = require("savepoint.load.match")
local open = require("savepoint.load.open")
local plan = require("savepoint.load.plan")
local spawn = require("savepoint.load.spawn")

---@class savepoint.Progress
---@field start number The fraction at which the present step began,
---@field share number and how much that adds.
---@field records number How many it is likely to go through,
---@field done number and how many it has.

-- Each loop of a load, in order: its step, what it goes through, and what one of those costs, in tenths of a
-- microsecond on bench/workloads/game.lua. A loop that calls a hook is left out where no kind has that hook.
local LOOPS = {
  { open, "saved", 2.5 }, -- it cannot know their number beforehand, so its share comes all at once
  { match.against_world, "live", 18 },
  { match.check, "saved", 1 },
  { plan.absent_objects, "leaving", 10 },
  { plan.absent_objects, "spawns", 3 },
  { plan.parts, "reuses", 3 },
  { spawn.all, "spawns", 3.5 },
  { apply.reset, "reuses", 3 },
  { apply.reset, "reuses", 4, "before_load" },
  { apply.data, "saved", 23 },
  { commit.prepare, "saved", 3 },
  { commit.prepare, "entities", 2 },
  { commit.unload, "leaving", 4, "on_unload" },
  { commit.wake, "saved", 4, "after_load" },
}

-- Only the end of a job is 1.
local MOST = 0.999

local progress = {}

---@return savepoint.Progress
function progress.new()
  return { start = 0, share = 0, records = 1, done = 0 }
end

--- What the load knows so far, and a guess at the rest.
---@param load savepoint.Load
---@return table<string, integer>
local function estimate_counts(load)
  local state = load.state
  local is_empty = state.roots.count == 0 and not state.defaults.entities
  local live = is_empty and 0 or state.identity.is_walked and core.index_size(state.identity) or nil
  live = load.live and select(2, load.live.image:counts()) or live
  local saved = load.header and load.header.objects or math.max(live or 0, 1)
  live = live or saved
  local leaving = load.unmatched and #load.unmatched or math.max(live - saved, 0)
  local reuses = math.min(live - leaving, saved)
  return {
    saved = saved, live = live, leaving = leaving, reuses = reuses, spawns = saved - reuses,
    entities = state.defaults.entities and 2 * live + saved or 0, -- three passes compare the old with the new
  }
end

--- It looks only where that runs none of the game's code.
---@param state savepoint.State
---@param name string
local function any_kind_has(state, name)
  for _, kind in pairs(state.kinds) do
    local methods = kind.metatable and rawget(kind.metatable, "__index")
    if kind[name] or type(methods) == "table" and rawget(methods, name) then
      return true
    end
  end
  return false
end

---@param own savepoint.Progress
---@return number
function progress.fraction(own)
  return own.start + own.share * math.min(own.done / own.records, 1)
end

--- Call it before each step.
---@param own savepoint.Progress
---@param load savepoint.Load
---@param step function
function progress.enter(own, load, step)
  local counts, records, cost, later = estimate_counts(load), 0, 0, 0
  local is_reached = false
  for _, loop in ipairs(LOOPS) do
    is_reached = is_reached or loop[1] == step
    local count = is_reached and (not loop[4] or any_kind_has(load.state, loop[4])) and counts[loop[2]] or 0
    if loop[1] == step then
      records, cost = records + count, cost + count * loop[3]
    else
      later = later + count * loop[3]
    end
  end
  own.start = progress.fraction(own)
  own.share = cost > 0 and math.max(MOST - own.start, 0) * cost / (cost + later) or 0
  own.records, own.done = math.max(records, 1), 0
end

return progress
