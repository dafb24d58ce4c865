-- Loads a save of game.lua in a process of its own, and prints the bytes that its world then holds: those that are
-- resident, which Linux reports, and those on Lua's heap. holding.lua FILE

local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/workloads/?.lua;%s"):format(here, here, package.path)

local levels = require("levels")

local function sizes()
  collectgarbage()
  collectgarbage()
  local file = assert(io.open("/proc/self/status"))
  local resident = file:read("*a"):match("VmRSS:%s*(%d+)")
  file:close()
  return tonumber(resident) * 1024, collectgarbage("count") * 1024
end

local world = levels.with_hooks()
local resident_before, on_heap_before = sizes()
assert(world:load(arg[1]))
local resident, on_heap = sizes()
assert(world:get("level"))
print(("%.0f %.0f"):format(resident - resident_before, on_heap - on_heap_before))
