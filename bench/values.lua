-- encode and decode of plain tables, with default options.

local baseline = require("baseline")
local codecs = require("codecs")
local measure = require("measure")
local tables = require("tables")
local through_api = require("through_api")

-- Each has its targets against lua-cjson, for encode and for decode.
local WORKLOADS = { { "entities", 6, 2 }, { "tiles", 25, 4.5 }, { "particles", 35, 9 }, { "journal", 2.2, 1.6 } }
local UNDER_LUAJIT = { [2] = 0.8 }

---@param bench savepoint.Bench
return function(bench)
  local count = bench.quick and 1000 or 100000
  bench.section(("Values: tables.lua at %d"):format(count), baseline.name)
  for _, workload in ipairs(WORKLOADS) do
    local name, value = workload[1], tables[workload[1]](count)
    local contenders, ours, theirs = codecs(value)
    function contenders.through_api()
      return through_api(contenders.encode)
    end
    local seconds = measure.race(contenders)
    local targets = baseline.has_targets and workload or UNDER_LUAJIT
    bench.row(measure.speed_row(name .. ", encode", seconds.encode, seconds.their_encode, targets[2]))
    bench.row(measure.speed_row("*with no fast path*", seconds.through_api, seconds.their_encode))
    bench.row(measure.speed_row(name .. ", decode", seconds.decode, seconds.their_decode, targets[3]))
    bench.row(measure.size_row(name .. ", bytes", #ours, #theirs))
  end
end
