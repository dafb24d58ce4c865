-- Runs the game file that `run` and `check --game` are given.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local output = require("savepoint.cli.output")

local games = {}

--- Standard output is the command's own, so what the game prints goes to standard error.
local function print_aside(...)
  local words = {}
  for position = 1, select("#", ...) do
    words[position] = tostring((select(position, ...)))
  end
  output.aside(table.concat(words, "\t"))
end

--- `loadfile`, for a UTF-8 path on Windows too. Like it, this passes over a byte order mark and a first line of "#".
---@param path string
local function load_source(path)
  local source = output.expect(failure.catch(path, core.read_file, path, limits.NONE.bytes))
  return output.expect(load(source:gsub("^\239\187\191", ""):gsub("^#[^\n]*", ""), "@" .. path, "t"))
end

--- Has `require` look in this folder. On Windows `package.path` is in the local code page, so a searcher backs it up.
---@param folder string
local function search_in(folder)
  package.path = ("%s?.lua;%s?/init.lua;%s"):format(folder, folder, package.path)
  table.insert(package.searchers or rawget(package, "loaders"), function(name)
    for _, ending in ipairs({ ".lua", "/init.lua" }) do
      local path = folder .. name:gsub("%.", "/") .. ending
      if core.file_info(path) == "file" then
        return load_source(path), path
      end
    end
  end)
end

--- Runs the file with the level's name as its `...`. It can require the modules that are beside it.
---@param path string
---@param level string?
---@return savepoint.World world
---@return any step
function games.load(path, level)
  local folder = core.split(path)
  search_in(folder == "" and "./" or folder)
  _G.print = print_aside
  io.output(io.stderr)
  local world, step = failure.call_hook(path, load_source(path), level)
  if type(world) ~= "table" or (getmetatable(world) or {}).__name ~= "savepoint.world" then
    error(("%s: expected it to return a world, got %s"):format(path, type(world)), 0)
  end
  return world, step
end

return games
