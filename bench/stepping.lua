-- Loading game.lua across frames, beside a plain load.

local game = require("game")
local levels = require("levels")
local measure = require("measure")

local STEP = 0.004

--- Steps a load to its end. It adds the longest step, and the most that the fraction was ever off, to `found`.
---@param world savepoint.World
---@param path string
---@param found { longest: number[], uneven: number[] }
local function load_in_steps(world, path, found)
  local job, start, times, fractions = world:begin_load(path), measure.cpu_time(), { [0] = 0 }, {}
  repeat
    local finished, fraction = job:step(STEP)
    times[#times + 1], fractions[#fractions + 1] = measure.cpu_time() - start, fraction
  until finished
  local longest, uneven = 0, 0
  for position, time in ipairs(times) do
    longest = math.max(longest, time - times[position - 1])
    uneven = math.max(uneven, math.abs(fractions[position] - time / times[#times]))
  end
  table.insert(found.longest, longest)
  table.insert(found.uneven, uneven)
  return job:wait()
end

---@param bench savepoint.Bench
---@param name string
---@param path string
---@param make_world fun(): savepoint.World
local function compare(bench, name, path, make_world)
  local found = { longest = {}, uneven = {} }
  local seconds = measure.race({
    plain = { prepare = make_world, run = function(world)
      return world:load(path)
    end },
    stepped = { prepare = make_world, run = function(world)
      return load_in_steps(world, path, found)
    end },
  })
  local longest, uneven = measure.median(found.longest), measure.median(found.uneven)
  bench.row(measure.time_row(name .. ": all the steps, beside a plain load", seconds.stepped, seconds.plain, 1.2))
  bench.row(measure.time_row("the longest step, beside them all", longest, seconds.stepped, 0.1))
  bench.row(measure.time_row("the most that the fraction is off", uneven * seconds.stepped, seconds.stepped))
end

---@param bench savepoint.Bench
return function(bench)
  local count, path = bench.quick and 1000 or 100000, bench.folder .. "/level.sav"
  local live = levels.with_hooks(game.build(count))
  assert(live:save(path))
  local function same_level()
    return live
  end
  -- Lua's own default. The interpreter of Lua 5.4 chooses the other mode, whose major collections cannot pause.
  local is_generational = _VERSION >= "Lua 5.4" and collectgarbage("incremental") == "generational"
  bench.section(("Loading across frames: game.lua at %d objects, %g ms a step"):format(count, STEP * 1000), "beside")
  compare(bench, "into an empty world", path, levels.with_hooks)
  compare(bench, "over the live world", path, same_level)
  if is_generational then
    collectgarbage("generational")
    compare(bench, "the same, with a generational collector", path, same_level)
  end
end
