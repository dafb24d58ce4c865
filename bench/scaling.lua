-- What each object costs in a world ten times as large. Callgrind counts the instructions, which takes minutes.

local measure = require("measure")

local SHAPES = {
  { "game", "game.lua" },
  { "shapes", "every table a different shape" },
  { "children", "one object owns all" },
  { "chain", "a chain of owners" },
}

---@param bench savepoint.Bench
return function(bench)
  local small, path = bench.quick and 1000 or 100000, bench.folder .. "/scaling.sav"
  local callgrind = ("valgrind --tool=callgrind --toggle-collect=counted --callgrind-out-file='%s.out'"):format(path)

  local function per_object(shape, count)
    local costs = {}
    for _, work in ipairs({ "save", "load" }) do
      local bytes = tonumber(measure.run_script("", "apart", work, shape, count, path))
      local counted = measure.run_script(callgrind, "apart", work, shape, count, path)
      local instructions = tonumber(counted:match("Collected : (%d+)"))
      costs[work] = { bytes = bytes / count, instructions = instructions / count }
    end
    return costs
  end

  bench.section(("Scaling: each object's cost at %d objects"):format(10 * small), ("at %d"):format(small))
  for _, shape in ipairs(SHAPES) do
    local few, many = per_object(shape[1], small), per_object(shape[1], 10 * small)
    for _, work in ipairs({ "save", "load" }) do
      for _, unit in ipairs({ "instructions", "bytes" }) do
        bench.row({
          name = ("%s, %s"):format(shape[2], work),
          ours = ("%.0f %s"):format(many[work][unit], unit),
          theirs = ("%.0f"):format(few[work][unit]),
          ratio = many[work][unit] / few[work][unit],
          unit = "times as many",
          at_most = 1.3,
        })
      end
    end
  end
end
