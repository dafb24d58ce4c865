-- encode and decode of plain tables, with default options.

local baseline = require("baseline")
local codecs = require("codecs")
local measure = require("measure")
local probe = require("probe")
local tables = require("tables")

local TARGETS = { { "entities", 3, 2 }, { "tiles", 9, 4.5 }, { "particles", 12, 9 }, { "journal", 1.5, 1.6 } }

---@param bench savepoint.Bench
return function(bench)
  local count = bench.quick and 1000 or 100000
  bench.section(("Values: tables.lua at %d"):format(count), baseline.name)
  for _, workload in ipairs(TARGETS) do
    local name, value = workload[1], tables[workload[1]](count)
    local contenders, ours, theirs = codecs(value)
    function contenders.visit()
      return probe.visit(value)
    end
    local seconds = measure.race(contenders)
    local targets = baseline.has_targets and workload or {}
    bench.row(measure.speed_row(name .. ", encode", seconds.encode, seconds.their_encode, targets[2]))
    bench.row(measure.floor_row(seconds.visit, seconds.their_encode))
    bench.row(measure.speed_row(name .. ", decode", seconds.decode, seconds.their_decode, targets[3]))
    bench.row(measure.size_row(name .. ", bytes", #ours, #theirs))
  end
end
