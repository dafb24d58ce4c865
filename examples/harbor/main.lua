-- Plays the harbor and saves it. A second process, this same script with the save's path, then loads it.

local level = dofile(arg[0]:gsub("[^/\\]*$", "") .. "level.lua")
local world = level.build()

if arg[1] then
  assert(world:load(arg[1]))
  io.write(level.describe(world))
  return
end

local ON_WINDOWS = package.config:sub(1, 1) == "\\"

local function quoted(word)
  return ON_WINDOWS and '"' .. word .. '"' or "'" .. word:gsub("'", [['\'']]) .. "'"
end

local function in_second_process(path)
  local first = -1
  while arg[first - 1] do
    first = first - 1
  end
  local lua = os.getenv("SAVEPOINT_LUA") or quoted(arg[first])
  local command = ("%s %s %s"):format(lua, quoted(arg[0]), quoted(path))
  local process = assert(io.popen(ON_WINDOWS and quoted(command) or command)) -- cmd.exe drops the outer quotes
  local output = process:read("*a")
  process:close()
  return output
end

print("A new game:\n" .. level.describe(world))

level.actions.flip(world)
level.actions.bite(world)
level.actions.plug(world)
level.actions.crate(world)
local played = level.describe(world)
print("The player flips the switch, bites the apple, plugs in the winch and drops a crate:\n" .. played)

local path = require("savepoint").uuid() .. ".sav"
local report = assert(world:save(path))
local loaded = in_second_process(path)
os.remove(path)
print(("Saved %d objects. A second process loads them:\n%s"):format(report.objects, loaded))

assert(loaded == played, "the second process shows another harbor")
print("Both processes show the same harbor.")
