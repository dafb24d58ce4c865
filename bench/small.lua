-- What a call costs when there is next to nothing to save.

local baseline = require("baseline")
local by_hand = require("by_hand")
local game = require("game")
local levels = require("levels")
local measure = require("measure")
local savepoint = require("savepoint")

---@param bench savepoint.Bench
return function(bench)
  ---@param prepare (fun(): any)? makes, untimed, what each of our calls is given
  local function compare(name, calls, target, ours, theirs, prepare)
    calls = bench.quick and 10 or calls
    local function repeated(work, make)
      return {
        prepare = function()
          local prepared = {}
          for call = 1, make and calls or 0 do
            prepared[call] = make()
          end
          return prepared
        end,
        run = function(prepared)
          for call = 2, calls do
            work(prepared[call])
            prepared[call] = nil
          end
          return work(prepared[1])
        end,
      }
    end
    local seconds = measure.race({ ours = repeated(ours, prepare), theirs = repeated(theirs) })
    bench.row(measure.speed_row(name, seconds.ours / calls, seconds.theirs / calls, target))
  end

  bench.section("Small things", baseline.name)
  local value = { name = "harbor", health = 87, speed = 2 / 3, awake = true, mood = "patrol" }
  local bytes, text = assert(savepoint.encode(value)), baseline.encode(value)
  compare("5-field table, encode", 50000, 1, function()
    return savepoint.encode(value)
  end, function()
    return baseline.encode(value)
  end)
  compare("5-field table, decode", 50000, 1, function()
    return savepoint.decode(bytes)
  end, function()
    return baseline.decode(text)
  end)

  local level = game.build(10)
  local world = levels.with_hooks(level)
  local save, their_save = assert(world:encode()), by_hand.save(level, baseline)
  compare("10-object world, encode", 2000, 1.5, function()
    return world:encode()
  end, function()
    return by_hand.save(level, baseline)
  end)
  compare("10-object world, decode to a snapshot", 2000, 1, function()
    return savepoint.decode(save)
  end, function()
    return by_hand.load(their_save, baseline)
  end)
  compare("10-object world, restore into an empty one", 500, 1, function(empty)
    return empty:restore(save)
  end, function()
    return by_hand.load(their_save, baseline)
  end, levels.with_hooks)
  compare("10-object world, restore over the live one", 2000, nil, function()
    return world:restore(save)
  end, function()
    return by_hand.load(their_save, baseline)
  end)
end
