-- Loads of a save whose kinds have changed since, and a snapshot of a part of the world.

local game = require("game")
local levels = require("levels")
local measure = require("measure")

---@param bench savepoint.Bench
---@param level table
local function measure_loads(bench, level)
  local saver = levels.with_fields(level)
  local save = levels.without_hooks(saver.encode, saver)
  local function restoring(changes)
    return function()
      local world = levels.with_changed_actors(changes)
      return levels.without_hooks(world.restore, world, save)
    end
  end
  local seconds = measure.race({
    plain = restoring({}),
    renamed = restoring({ health = false, life = { type = "integer", min = 0, max = 100, was = "health" } }),
    added = restoring({ mana = { type = "integer", default = 3 } }),
  })
  bench.section("A load after a patch, into an empty world", "with no patch")
  bench.row(measure.time_row("a field of each actor renamed", seconds.renamed, seconds.plain, 1.3))
  bench.row(measure.time_row("a field added to each actor", seconds.added, seconds.plain, 1.3))
end

---@param bench savepoint.Bench
---@param level table
local function measure_snapshots(bench, level)
  local world, zone = levels.with_hooks(level), level.children[1]
  assert(world:encode())
  local seconds = measure.race({
    whole = function()
      return world:snapshot()
    end,
    zone = function()
      return world:snapshot({ roots = { zone.save_id } })
    end,
  })
  bench.section("A snapshot of one root", "the whole world")
  bench.row(measure.speed_row(("a zone of %d objects"):format(#zone.children), seconds.zone, seconds.whole))
end

---@param bench savepoint.Bench
return function(bench)
  local level = game.build(bench.quick and 1000 or 100000)
  measure_loads(bench, level)
  measure_snapshots(bench, level)
end
