-- In a bundle this file stands in for the C module: it loads the one in cores/ that suits this system and this Lua.

local jit = package.loaded.jit
local ON_WINDOWS = package.config:sub(1, 1) == "\\"
local JIT_NAMES = { Windows = "windows", OSX = "macos", Linux = "linux" }

--- Only LuaJIT knows its machine. Under another Lua each candidate is tried, and the system refuses the wrong ones.
---@return string[]
local function core_names()
  local platforms = jit and { (JIT_NAMES[jit.os] or jit.os:lower()) .. "-" .. jit.arch }
    or ON_WINDOWS and { "windows-x64" }
    or { "linux-x64", "macos-arm64", "macos-x64" }
  local lua = jit and "luajit" or _VERSION:lower():gsub(" ", "")
  local names = {}
  for i, platform in ipairs(platforms) do
    names[i] = ("%s-%s.%s"):format(platform, lua, ON_WINDOWS and "dll" or "so")
  end
  return names
end

---@param path string
---@param failures string[]
---@return function?
local function load_from_folder(path, failures)
  local open, reason = package.loadlib(path, "luaopen_savepoint_core")
  failures[#failures + 1] = not open and ("%s: %s"):format(path, reason) or nil
  return open
end

local folder = debug.getinfo(1, "S").source:match("^@(.*[/\\])") or "savepoint/"
local load_core = package.loaded["love.filesystem"] and require("savepoint.core.love") or load_from_folder
local names, failures = core_names(), {}

for _, name in ipairs(names) do
  local open = load_core(folder .. "cores/" .. name, failures)
  if open then
    return open()
  end
end

local MISSING = "savepoint has no core that loads on this system. It needs %s, from `make bundles`, and tried:\n\t%s"
error(MISSING:format(table.concat(names, " or "), table.concat(failures, "\n\t")), 0)
