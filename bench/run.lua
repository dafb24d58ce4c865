-- Runs the benchmarks and prints their tables as Markdown: run.lua [--quick] [--chart FILE.svg] [NAME...]

local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/workloads/?.lua;%s"):format(here, here, package.path)

local chart = require("chart")
local measure = require("measure")

local ALL = { "worlds", "values", "json", "small", "changes", "slots", "background", "stashes", "history", "stepping" }
local UNDER_LUAJIT = { "worlds", "values", "history", "stepping" }
local CHARTED = { worlds = true, values = true }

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

---@param title string
---@param baseline string
local function print_section(title, baseline)
  print(("\n### %s\n\n| | savepoint | %s | ratio | target |\n|---|--:|--:|---|---|"):format(title, baseline))
end

---@param row savepoint.BenchRow
local function print_row(row)
  local target = ""
  if row.at_least or row.at_most then
    local missed = row.ratio < (row.at_least or 0) or row.ratio > (row.at_most or math.huge)
    local verdict = missed and ": **missed**" or ": met"
    target = ("at %s %g"):format(row.at_least and "least" or "most", row.at_least or row.at_most)
    target = quick and target or target .. verdict
  end
  local ratio = (row.ratio < 100 and "%.3g %s" or "%.0f %s"):format(row.ratio, row.unit or "times faster")
  print(("| %s | %s | %s | %s | %s |"):format(row.name, row.ours, row.theirs, ratio, target))
  io.stdout:flush()
end

---@param name string
local function run_here(name)
  local folder = assert(io.popen("mktemp -d")):read("*l")
  ---@type savepoint.Bench
  local bench = { quick = quick, folder = folder, section = print_section, row = print_row }
  local succeeded, problem = xpcall(dofile(("%s/%s.lua"):format(here, name)), debug.traceback, bench)
  os.execute(("rm -rf '%s'"):format(folder))
  assert(succeeded, problem)
end

--- Each gets a process of its own, so that none inherits the heap that another has left.
---@param names string[]
local function run_apart(names)
  local charted = {}
  for _, name in ipairs(names) do
    local output = measure.run_script("", "run", name, quick and "--quick" or nil)
    io.write(output)
    io.stdout:flush()
    charted[#charted + 1] = CHARTED[name] and output or nil
  end
  if chart_path then
    chart.write(chart_path, charted)
  end
end

if #chosen == 1 and not chart_path then
  run_here(chosen[1])
else
  run_apart(chosen[1] and chosen or rawget(_G, "jit") and UNDER_LUAJIT or ALL)
end
