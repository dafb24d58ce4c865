-- Runs the game file that `run` and `check --game` are given.

local failure = require("savepoint.base.failure")
local output = require("savepoint.cli.output")

local games = {}

--- Standard output is the command's own, so what the game prints goes to standard error.
local function print_aside(...)
  local words = {}
  for position = 1, select("#", ...) do
    words[position] = tostring((select(position, ...)))
  end
  io.stderr:write(table.concat(words, "\t"), "\n")
end

--- Runs the file with the level's name as its `...`. It can require the modules that are beside it.
---@param path string
---@param level string?
---@return savepoint.World world
---@return any step
function games.load(path, level)
  local folder = path:match("^.*/") or "./"
  package.path = ("%s?.lua;%s?/init.lua;%s"):format(folder, folder, package.path)
  _G.print = print_aside
  io.output(io.stderr)
  local world, step = failure.call_hook(path, output.expect(loadfile(path, "t")), level)
  if type(world) ~= "table" or (getmetatable(world) or {}).__name ~= "savepoint.world" then
    error(("%s: expected it to return a world, got %s"):format(path, type(world)), 0)
  end
  return world, step
end

return games
