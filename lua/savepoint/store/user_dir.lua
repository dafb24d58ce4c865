local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local names = require("savepoint.store.names")

local UNDER_HOME = { linux = "/.local/share", macos = "/Library/Application Support" }

--- The XDG specification has a relative path ignored.
---@param variable string
---@return string?
local function folder_from(variable)
  local path = os.getenv(variable)
  return path and path:sub(1, 1) == "/" and path:gsub("/+$", "") or nil
end

--- The platform's place for a game's saves. It does not make the folder.
---@param game string
---@return string? path
---@return string? message
---@return savepoint.Code? code
return function(game)
  arguments.check("user_dir", "the game", game, arguments.name)
  local fault = names.fault(game)
  if fault then
    failure.usage_error("user_dir: %s cannot name a folder: %s", core.quote(game), fault)
  end
  local home = folder_from("HOME")
  local base = core.platform == "linux" and folder_from("XDG_DATA_HOME") or home and home .. UNDER_HOME[core.platform]
  if not base then
    return nil, "there is no place for saves: HOME is not set to a folder", "not_found"
  end
  return base .. "/" .. game
end
