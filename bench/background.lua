-- How long each kind of save stops the game, in wall time, beside the save of by_hand.lua.

local baseline = require("baseline")
local by_hand = require("by_hand")
local game = require("game")
local levels = require("levels")
local measure = require("measure")
local probe = require("probe")
local savepoint = require("savepoint")

local IDLE_FRAMES = 20

--- One frame: every object moves. After a fork, that makes the system copy every page that holds a position.
local function move_everything(level)
  for _, zone in ipairs(level.children) do
    for _, object in ipairs(zone.children) do
      object.position.x = object.position.x + 1
    end
  end
end

--- The longest frame, from the one that calls `save` until some time after its job, if it gives one, is done.
---@param level table
---@param save fun(): savepoint.Job?
local function worst_frame(level, save)
  collectgarbage()
  local worst, frames_left, start = 0, IDLE_FRAMES, measure.wall_time()
  local job = save()
  while frames_left > 0 do
    move_everything(level)
    frames_left = frames_left - ((not job or job:done()) and 1 or 0)
    local now = measure.wall_time()
    worst, start = math.max(worst, now - start), now
  end
  assert(not job or job:wait())
  return worst
end

--- The median of each save's worst frame, by name.
---@param level table
---@param saves table<string, fun(): savepoint.Job?>
local function race_frames(level, saves)
  local worst = {}
  for round = 1, measure.rounds do
    for name, save in pairs(saves) do
      worst[name] = worst[name] or {}
      worst[name][round] = worst_frame(level, save)
    end
  end
  for name, samples in pairs(worst) do
    worst[name] = measure.median(samples)
  end
  return worst
end

---@param bench savepoint.Bench
return function(bench)
  local count = bench.quick and 1000 or 100000
  local level, slots, pending = game.build(count), savepoint.slots(bench.folder .. "/background"), nil
  local world = levels.with_hooks(level)
  local function start(fork)
    pending = slots:save_async("level", world, { fork = fork })
    return pending
  end
  --- No turn starts while the last one's job still runs.
  local function alone(run, argument)
    return {
      run = run,
      prepare = function()
        assert(not pending or pending:wait())
        return argument
      end,
    }
  end
  local function save_by_hand()
    return by_hand.save(level, baseline)
  end
  assert(slots:save("level", world))

  -- A fork slows the next write to every page, so the forks race last, and apart.
  local seconds = measure.race({
    by_hand = alone(save_by_hand),
    threaded = alone(start, false),
    json = alone(function()
      pending = slots:save_async("text", world, { format = "json" })
      return pending
    end),
    walk = alone(function()
      return world:encode()
    end),
  }, measure.wall_time)
  local forks = measure.race({ save = alone(start, true), bare = alone(probe.fork) }, measure.wall_time)
  local digest, loaded = game.digest(level), levels.with_hooks()
  assert(slots:load("level", loaded))
  assert(game.digest(loaded:get("level")) == digest, "the slot does not hold the level")
  loaded:clear()

  local frames = race_frames(level, {
    idle = function() end,
    by_hand = function()
      save_by_hand()
    end,
    plain = function()
      assert(slots:save("level", world))
    end,
    threaded = function()
      return start(false)
    end,
    forked = function()
      return start(true)
    end,
  })

  local theirs = "by hand with " .. baseline.name
  bench.section(("Background saves: the call, for game.lua at %d objects"):format(count), theirs)
  bench.row(measure.speed_row("forked", forks.save, seconds.by_hand, baseline.has_targets and 100 or nil))
  bench.row(measure.floor_row(forks.bare, seconds.by_hand))
  bench.row(measure.speed_row("threaded", seconds.threaded, seconds.by_hand))

  bench.section("The threaded call, beside the walk alone", "world:encode")
  for _, call in ipairs({ { "threaded", seconds.threaded }, { "threaded, as JSON", seconds.json } }) do
    local row = measure.speed_row(call[1], call[2], seconds.walk)
    row.ratio, row.unit, row.at_most = call[2] / seconds.walk, "times the time", 1.1
    bench.row(row)
  end

  local idle = measure.duration(frames.idle)
  bench.section(("The worst frame of a game that moves every object (%s with no save)"):format(idle), theirs)
  bench.row(measure.speed_row("with a plain save", frames.plain, frames.by_hand))
  bench.row(measure.speed_row("with a threaded save", frames.threaded, frames.by_hand))
  bench.row(measure.speed_row("with a forked save", frames.forked, frames.by_hand))
end
