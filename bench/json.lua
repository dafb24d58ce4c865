-- JSON beside lua-cjson, which keeps 14 digits and sorts nothing.

local baseline = require("baseline")
local codecs = require("codecs")
local measure = require("measure")
local tables = require("tables")

local JSON = { format = "json" }

--- The particles, with every float below 0.001.
local function small_floats(count)
  local columns = tables.particles(count)
  for _, column in pairs(columns) do
    for i = 1, count do
      column[i] = column[i] / 2 ^ 20
    end
  end
  return columns
end

---@param bench savepoint.Bench
return function(bench)
  local count = bench.quick and 1000 or 100000
  bench.section(("JSON: tables.lua at %d"):format(count), baseline.name)
  for _, name in ipairs({ "entities", "tiles", "particles", "small floats", "journal" }) do
    local seconds = measure.race((codecs((tables[name] or small_floats)(count), JSON)))
    for _, work in ipairs({ "encode", "decode" }) do
      local row = measure.speed_row(name .. ", " .. work, seconds[work], seconds["their_" .. work])
      row.ratio, row.unit, row.at_most = 1 / row.ratio, "times the time", 2
      bench.row(row)
    end
  end
end
