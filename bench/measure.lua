-- Times contenders against one another. They take turns within one process, so that whatever else the machine
-- does falls on all alike, and only their ratios are meant to carry over to other machines.
--
-- A benchmark is a file that returns function(bench), where `bench` is a savepoint.Bench.

---@class savepoint.Contender
---@field run fun(prepared: any): any What is timed. Its result lives until the clock has stopped.
---@field prepare? fun(): any Runs before each turn, untimed.

---@class savepoint.BenchRow
---@field name string
---@field ours string
---@field theirs string The baseline's figure.
---@field ratio number
---@field unit? string What the ratio means. Default "times faster".
---@field at_least? number The ratio's target.
---@field at_most? number

---@class savepoint.Bench
---@field quick boolean Small sizes and few rounds: it shows that the benchmark runs, and no more.
---@field folder string An empty folder for files, removed afterwards.
---@field section fun(title: string, baseline: string) Starts a table.
---@field row fun(row: savepoint.BenchRow)

local measure = {}

measure.rounds = 7

--- The processor time of this process, threads included, in seconds.
measure.cpu_time = os.clock

--- Wall time in seconds.
---@type fun(): number
measure.wall_time = require("probe").wall_time

---@param samples number[]
---@return number
function measure.median(samples)
  table.sort(samples)
  return samples[math.floor((#samples + 1) / 2)]
end

--- The median seconds of each contender, by name. Each turn starts from a collected heap, with the collector on.
---@param contenders table<string, savepoint.Contender|function>
---@param clock (fun(): number)? default: processor time
---@return table<string, number>
function measure.race(contenders, clock)
  clock = clock or measure.cpu_time
  local samples, names = {}, {}
  for name in pairs(contenders) do
    samples[name], names[#names + 1] = {}, name
  end
  table.sort(names)
  for round = 1, measure.rounds do
    for _, name in ipairs(names) do
      local contender = contenders[name]
      contender = type(contender) == "function" and { run = contender } or contender
      local prepared = contender.prepare and contender.prepare()
      collectgarbage()
      collectgarbage() -- what finalisers let go of
      local start = clock()
      local result = contender.run(prepared)
      samples[name][round] = clock() - start
      assert(result, name .. " returned nothing")
    end
  end
  for name, seconds in pairs(samples) do
    samples[name] = measure.median(seconds)
  end
  return samples
end

---@param seconds number
---@return string
function measure.duration(seconds)
  if seconds < 1e-3 then
    return ("%.3g µs"):format(seconds * 1e6)
  end
  return (seconds < 0.1 and "%.1f ms" or "%.0f ms"):format(seconds * 1e3)
end

---@param bytes number
---@return string
function measure.size(bytes)
  return bytes < 1e6 and ("%.1f kB"):format(bytes / 1e3) or ("%.1f MB"):format(bytes / 1e6)
end

--- A row that says how many times faster `ours` is.
---@param name string
---@param ours number seconds
---@param theirs number seconds
---@param target number?
---@return savepoint.BenchRow
function measure.speed_row(name, ours, theirs, target)
  local row = { name = name, ratio = theirs / ours, at_least = target }
  row.ours, row.theirs = measure.duration(ours), measure.duration(theirs)
  return row
end

--- A row that says how many times as long `ours` takes.
---@param name string
---@param ours number seconds
---@param theirs number seconds
---@param most number? the target
---@return savepoint.BenchRow
function measure.time_row(name, ours, theirs, most)
  local row = measure.speed_row(name, ours, theirs)
  row.ratio, row.unit, row.at_most = ours / theirs, "times the time", most
  return row
end

--- A row for the least that the row above could cost.
---@param floor number seconds
---@param theirs number seconds
---@return savepoint.BenchRow
function measure.floor_row(floor, theirs)
  return measure.speed_row("*its floor*", floor, theirs)
end

--- Runs one of these scripts in a new process, after the command `prefix`, and returns what it printed.
---@param prefix string
---@param name string
---@param ... string|integer|nil
---@return string
function measure.run_script(prefix, name, ...)
  local script, words = assert(package.searchpath(name, package.path)), table.concat({ ... }, "' '")
  local lua = os.getenv("SAVEPOINT_LUA") or arg[-1]
  -- LuaJIT's close does not tell how a command ended.
  local pipe = assert(io.popen(("%s %s '%s' '%s' 2>&1 && echo done"):format(prefix, lua, script, words)))
  local output = pipe:read("*a")
  pipe:close()
  return (assert(output:match("^(.*)done\n$"), output))
end

--- A row that says how many times smaller `ours` is.
---@param name string
---@param ours number bytes
---@param theirs number bytes
---@param target number?
---@return savepoint.BenchRow
function measure.size_row(name, ours, theirs, target)
  local row = { name = name, ratio = theirs / ours, unit = "times smaller", at_least = target }
  row.ours, row.theirs = measure.size(ours), measure.size(theirs)
  return row
end

return measure
