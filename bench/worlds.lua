-- Saving and loading game.lua as a compressed, synced file, beside by_hand.lua, which only makes and takes a string.

local baseline = require("baseline")
local by_hand = require("by_hand")
local game = require("game")
local levels = require("levels")
local measure = require("measure")
local probe = require("probe")

---@param bench savepoint.Bench
return function(bench)
  local count = bench.quick and 1000 or 100000
  local level, path = game.build(count), bench.folder .. "/level.sav"
  local digest, with_hooks, with_fields = game.digest(level), levels.with_hooks(level), levels.with_fields(level)
  local text, report = by_hand.save(level, baseline), assert(with_hooks:save(path))
  local seconds = measure.race({
    by_hand_save = function()
      return by_hand.save(level, baseline)
    end,
    by_hand_load = function()
      return by_hand.load(text, baseline)
    end,
    save_hooks = function()
      return with_hooks:save(path)
    end,
    save_fields = function()
      return levels.without_hooks(with_fields.save, with_fields, path)
    end,
    floor_hooks = function()
      return probe.visit_level(level, true)
    end,
    floor_fields = function()
      return probe.visit_level(level, false)
    end,
    load_empty = function()
      return levels.with_hooks():load(path)
    end,
    load_fields = function()
      return levels.without_hooks(with_fields.load, levels.with_fields(), path)
    end,
    load_over = function()
      return with_hooks:load(path)
    end,
  })
  local loaded = levels.with_hooks()
  assert(loaded:load(path))
  assert(game.digest(loaded:get("level")) == digest and game.digest(level) == digest, "the level has changed")

  local function target(ratio)
    return baseline.has_targets and ratio or nil
  end
  bench.section(("Worlds: game.lua at %d objects"):format(count), "by hand with " .. baseline.name)
  bench.row(measure.speed_row("save, with hooks", seconds.save_hooks, seconds.by_hand_save, target(2)))
  bench.row(measure.floor_row(seconds.floor_hooks, seconds.by_hand_save))
  bench.row(measure.speed_row("save, with declared fields", seconds.save_fields, seconds.by_hand_save, target(3.5)))
  bench.row(measure.floor_row(seconds.floor_fields, seconds.by_hand_save))
  bench.row(measure.speed_row("load into an empty world", seconds.load_empty, seconds.by_hand_load, target(2)))
  bench.row(measure.speed_row("the same, with declared fields", seconds.load_fields, seconds.by_hand_load))
  bench.row(measure.speed_row("load over the live world", seconds.load_over, seconds.by_hand_load, target(1)))
  bench.row(measure.size_row("file", report.bytes, #text, target(5)))
  local function peak(work)
    return assert(tonumber(measure.run_script("", "apart", work, "game", count, path)))
  end
  bench.row(measure.size_row("peak extra memory of a save", peak("save"), peak("by_hand"), target(1)))
end
