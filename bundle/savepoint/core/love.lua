-- Loads a core that is among a LÖVE game's files. The system cannot load one from inside a .love file or a fused game,
-- so that one is first copied to the save folder.

local data = require("love.data")
local filesystem = require("love.filesystem")

local COPIES = "savepoint-cores"

---@class savepoint.SystemFiles Both take UTF-8 paths, as LÖVE gives them.
---@field loadlib fun(path: string, symbol: string): function?, string?
---@field rename fun(from: string, to: string)
local system = package.loaded.jit.os == "Windows" and require("savepoint.core.windows")
  or { loadlib = package.loadlib, rename = os.rename }

---@param name string
---@param current string
local function remove_other_versions(name, current)
  for _, item in ipairs(filesystem.getDirectoryItems(COPIES)) do
    if item:sub(-#name) == name and COPIES .. "/" .. item ~= current then
      filesystem.remove(COPIES .. "/" .. item)
    end
  end
end

--- Another thread or process may be doing the same, or running the copy, so it is never written in place.
---@param bytes string
---@param name string
---@return string? path
---@return string? reason
local function copy_out(bytes, name)
  local copy = ("%s/%s-%s"):format(COPIES, data.encode("string", "hex", data.hash("md5", bytes)), name)
  local saves = filesystem.getSaveDirectory() .. "/"
  if filesystem.read(copy) ~= bytes then
    local partial = ("%s.%p-%d.tmp"):format(copy, system, os.time())
    filesystem.createDirectory(COPIES)
    local written, reason = filesystem.write(partial, bytes)
    if written then
      system.rename(saves .. partial, saves .. copy)
    end
    filesystem.remove(partial)
    if not written then
      return nil, ("it cannot be copied to the save folder, %s: %s"):format(saves, reason)
    end
    remove_other_versions(name, copy)
  end
  return saves .. copy
end

---@param path string as love.filesystem knows it
---@param failures string[] gets a line for each place that had no core to load
---@return function? open
return function(path, failures)
  local function try(real_path)
    local open, reason = system.loadlib(real_path, "luaopen_savepoint_core")
    failures[#failures + 1] = not open and ("%s: %s"):format(real_path, reason) or nil
    return open
  end

  local name, holder = path:match("[^/]*$"), filesystem.getRealDirectory(path)
  local open = holder and try(holder .. "/" .. path)
    or try(filesystem.getSourceBaseDirectory() .. "/savepoint/cores/" .. name)
  if open then
    return open
  end
  local bytes, reason = filesystem.read(path)
  local copy
  if bytes then
    copy, reason = copy_out(bytes, name)
  end
  failures[#failures + 1] = not copy and ("%s, in the game: %s"):format(path, reason) or nil
  return copy and try(copy)
end
