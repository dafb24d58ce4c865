local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local names = require("savepoint.store.names")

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
  local base, message, code = failure.catch(nil, core.user_folder)
  if not base then
    return nil, message, code
  end
  return core.join(base, game)
end
