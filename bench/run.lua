-- Runs the benchmarks and prints their tables as Markdown: run.lua [--quick] [--chart FILE.svg] [NAME...]

local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/workloads/?.lua;%s"):format(here, here, package.path)

local measure = require("measure")

local ALL = { "worlds", "values", "json", "small", "slots", "background" }
local UNDER_LUAJIT = { "worlds", "values" }

local chosen, chart_path, quick = {}, nil, false
for position, word in ipairs(arg) do
  if word == "--quick" then
    quick, measure.rounds = true, 1
  elseif arg[position - 1] == "--chart" then
    chart_path = word
  elseif word ~= "--chart" then
    chosen[#chosen + 1] = word
  end
end

local folder = assert(io.popen("mktemp -d")):read("*l")
local rows, charted = {}, false

---@type savepoint.Bench
local bench = {
  quick = quick,
  folder = folder,
  section = function(title, baseline)
    print(("\n### %s\n\n| | savepoint | %s | ratio | target |\n|---|--:|--:|---|---|"):format(title, baseline))
  end,
  row = function(row)
    local target = row.at_least and ("at least %g"):format(row.at_least) or row.at_most and ("at most %g"):format(row.at_most)
    local missed = row.ratio < (row.at_least or 0) or row.ratio > (row.at_most or math.huge)
    target = not target and "" or quick and target or target .. (missed and ": **missed**" or ": met")
    local ratio = (row.ratio < 100 and "%.3g %s" or "%.0f %s"):format(row.ratio, row.unit or "times faster")
    print(("| %s | %s | %s | %s | %s |"):format(row.name, row.ours, row.theirs, ratio, target))
    io.stdout:flush()
    rows[#rows + 1], row.charted = row, charted and not row.unit
  end,
}

local succeeded, problem = xpcall(function()
  for _, name in ipairs(chosen[1] and chosen or rawget(_G, "jit") and UNDER_LUAJIT or ALL) do
    charted = name == "worlds" or name == "values"
    dofile(("%s/%s.lua"):format(here, name))(bench)
  end
end, debug.traceback)
os.execute(("rm -rf '%s'"):format(folder))
assert(succeeded, problem)
if chart_path then
  require("chart").write(chart_path, rows)
end
