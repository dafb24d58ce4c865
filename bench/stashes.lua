-- Whether cost follows what is in play: a live level of game.lua, with and without a great many zones in stashes.

local levels = require("levels")
local measure = require("measure")

local ZONE = 101 -- objects, with the zone itself

-- No turn starts while the last one's save is still being written.
local pending

---@param name string
---@param ours number
---@param theirs number
---@param most number?
local function time_row(name, ours, theirs, most)
  local row = measure.speed_row(name, ours, theirs)
  row.ratio, row.unit, row.at_most = ours / theirs, "times the time", most
  return row
end

--- The turns of a world in which one zone leaves and returns, and that saves in the background.
---@param contenders table
---@param name string
---@param path string
local function add_contenders(contenders, name, path)
  local world = levels.with_hooks()
  assert(world:load(path))
  local function have_zone(stashed)
    return function()
      assert(not pending or pending:wait())
      if stashed ~= (world:stash_of("zone_1") ~= nil) then
        assert(stashed and world:stash("zone", { "zone_1" }) or world:unstash("zone"))
      end
    end
  end
  local calls = {
    stash = { false, "stash", "zone", { "zone_1" } },
    unstash = { true, "unstash", "zone" },
    encode = name == "alone" and { false, "encode" } or nil,
    -- With a zone stashed, the live actors that targeted its own have refs.
    save_async = { name ~= "alone", "save_async", path .. ".new" },
  }
  for call, plan in pairs(calls) do
    contenders[call .. " " .. name] = { prepare = have_zone(plan[1]), run = function()
      local result = world[plan[2]](world, plan[3], plan[4])
      pending = call == "save_async" and result or nil
      return result
    end }
  end
end

---@param bench savepoint.Bench
return function(bench)
  local live_count, zone_count = bench.quick and 1000 or 10000, bench.quick and 20 or 10000
  local stashed_count, folder, contenders = zone_count * ZONE, bench.folder, {}
  measure.run_script("", "stashed_saves", live_count, zone_count, folder)
  add_contenders(contenders, "alone", folder .. "/alone.sav")
  add_contenders(contenders, "stashed", folder .. "/stashed.sav")
  local seconds = measure.race(contenders, measure.wall_time)
  assert(not pending or pending:wait())
  local function load(name)
    return function()
      return levels.with_hooks():load(("%s/%s.sav"):format(folder, name))
    end
  end
  local loads = measure.race({ stashed = load("stashed"), live = load("live") })
  local function held(name)
    local resident, on_heap = measure.run_script("", "holding", ("%s/%s.sav"):format(folder, name)):match("(%S+) (%S+)")
    return tonumber(resident), tonumber(on_heap)
  end
  local resident, on_heap = held("stashed")
  local resident_alone, on_heap_alone = held("alone")

  local title = "Stashes: game.lua at %d objects, and %d more in %d stashes"
  bench.section(title:format(live_count, stashed_count, zone_count), "beside")
  for _, call in ipairs({ "stash", "unstash" }) do
    local ours, name = seconds[call .. " stashed"], ("`%s` of one zone, beside "):format(call)
    bench.row(time_row(name .. "an `encode` of the live part", ours, seconds["encode alone"], 3))
    bench.row(time_row(name .. "the same with nothing else stashed", ours, seconds[call .. " alone"], 1.2))
  end
  local name = "the call of `save_async`, beside the same with nothing stashed"
  bench.row(time_row(name, seconds["save_async stashed"], seconds["save_async alone"], 1.5))
  bench.row(time_row("load, beside the same with everything live", loads.stashed, loads.live, 0.2))
  for position, sizes in ipairs({ { resident, resident_alone }, { on_heap, on_heap_alone } }) do
    bench.row({
      name = (position == 1 and "memory" or "Lua's heap") .. ", beside the same with nothing stashed",
      ours = measure.size(sizes[1]), theirs = measure.size(sizes[2]),
      ratio = (sizes[1] - sizes[2]) / stashed_count, unit = "bytes for each stashed object",
      at_most = position == 1 and 64 or nil,
    })
  end
end
