-- Saving and loading game.lua as a compressed, synced file, beside by_hand.lua, which only makes and takes a string.

local baseline = require("baseline")
local by_hand = require("by_hand")
local game = require("game")
local levels = require("levels")
local measure = require("measure")
local savepoint = require("savepoint")
local through_api = require("through_api")

local TARGETS = baseline.has_targets
    and { save_hooks = 3, save_fields = 4.5, save_all = 4.5, load_empty = 2, load_over = 1.5, file = 5, memory = 1 }
  or { encode_hooks = 0.9, encode_fields = 1.3, encode_all = 1.3, load_over = 1 }

local SAVES = {
  { "save_hooks", "save, with hooks" },
  { "save_fields", "save, with declared fields" },
  { "save_all", "save, with `all_fields`" },
  { "encode_hooks", "encode, with hooks" },
  { "encode_fields", "encode, with declared fields" },
  { "encode_api", "*with no fast path*" },
  { "encode_all", "encode, with `all_fields`" },
}
local LOADS = {
  { "load_empty", "load into an empty world" },
  { "load_fields", "the same, with declared fields" },
  { "load_over", "load over the live world" },
}

---@param level table
---@param path string
---@return table<string, function>
local function savers(level, path)
  local hooks, fields, all = levels.with_hooks(level), levels.with_fields(level), levels.with_all_fields(level)
  local function hookless(world, method, argument)
    return function()
      return levels.without_hooks(world[method], world, argument)
    end
  end
  return {
    by_hand = function()
      return by_hand.save(level, baseline)
    end,
    save_hooks = function()
      return hooks:save(path)
    end,
    save_fields = hookless(fields, "save", path),
    save_all = hookless(all, "save", path),
    encode_hooks = function()
      return hooks:encode()
    end,
    encode_fields = hookless(fields, "encode"),
    encode_api = function()
      return through_api(hookless(fields, "encode"))
    end,
    encode_all = hookless(all, "encode"),
  }
end

---@param live savepoint.World
---@param path string
---@param text string
---@return table<string, function>
local function loaders(live, path, text)
  return {
    by_hand = function()
      return by_hand.load(text, baseline)
    end,
    load_empty = function()
      return levels.with_hooks():load(path)
    end,
    load_fields = function()
      local world = levels.with_fields()
      return levels.without_hooks(world.load, world, path)
    end,
    load_over = function()
      return live:load(path)
    end,
  }
end

---@param bench savepoint.Bench
---@param count integer
---@param targets table<string, number>
local function measure_level(bench, count, targets)
  local level, path = game.build(count), bench.folder .. "/level.sav"
  local digest, live = game.digest(level), levels.with_hooks(level)
  local function add_rows(rows, seconds)
    for _, row in ipairs(rows) do
      bench.row(measure.speed_row(row[2], seconds[row[1]], seconds.by_hand, targets[row[1]]))
    end
  end
  bench.section(("Worlds: game.lua at %d objects"):format(count), "by hand with " .. baseline.name)
  -- Saves have a race of their own: whatever comes after a load pays for malloc sorting the blocks that it has freed,
  -- and finds the level's new tables scattered over them.
  add_rows(SAVES, measure.race(savers(level, path)))
  local text, report = by_hand.save(level, baseline), assert(live:save(path))
  add_rows(LOADS, measure.race(loaders(live, path, text)))
  local loaded = levels.with_hooks()
  assert(loaded:load(path))
  assert(game.digest(loaded:get("level")) == digest and game.digest(level) == digest, "the level has changed")

  bench.row(measure.size_row("file", report.bytes, #text, targets.file))
  local function peak(work)
    return assert(tonumber(measure.run_script("", "apart", work, "game", count, path)))
  end
  if targets == TARGETS then
    bench.row(measure.size_row("peak extra memory of a save", peak("save"), peak("by_hand"), targets.memory))
  end
end

---@param bench savepoint.Bench
---@param count integer
---@param width integer
local function measure_wide_objects(bench, count, width)
  local declared, by_name, by_all = {}, savepoint.world(), savepoint.world()
  for position = 1, width do
    declared["field_" .. position] = "number"
  end
  by_name:kind("Wide", { fields = declared })
  by_all:kind("Wide", { all_fields = true })
  for id = 1, count do
    local object = { save_kind = "Wide", save_id = id }
    for position = 1, width do
      object["field_" .. position] = position % 2 == 0 and id or id / 7
    end
    by_name:add(object)
    by_all:add(object)
  end
  local seconds = measure.race({
    declared = function()
      return by_name:encode()
    end,
    all = function()
      return by_all:encode()
    end,
  })
  bench.section(("%d objects of %d fields"):format(count, width), "with declared fields")
  bench.row(measure.speed_row("encode, with `all_fields`", seconds.all, seconds.declared))
end

---@param bench savepoint.Bench
return function(bench)
  measure_level(bench, bench.quick and 1000 or 100000, TARGETS)
  for _, count in ipairs(bench.quick and { 100 } or { 10000, 1000 }) do
    measure_level(bench, count, {})
  end
  measure_wide_objects(bench, bench.quick and 100 or 10000, 69)
end
