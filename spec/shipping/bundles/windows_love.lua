-- There is no Windows LÖVE to test with. This gives a Windows LuaJIT as much of LÖVE as the loader calls, for a game
-- that is packed, and whose save folder has a Japanese name. A Linux shell does the work on that folder.

local helpers = require("spec.support.helpers")

local quote = helpers.shell_quote
local SAVES = helpers.shell("pwd"):gsub("\n$", "/セーブ")

local function in_saves(command, path)
  return helpers.shell(command:format(quote(SAVES .. "/" .. path)))
end

package.loaded["love.data"] = {
  hash = function(_, bytes)
    return #bytes
  end,
  encode = function(_, _, hash)
    return tostring(hash)
  end,
}

package.loaded["love.filesystem"] = {
  getRealDirectory = function()
    return "Z:/nowhere/game.exe"
  end,
  getSourceBaseDirectory = function()
    return "Z:/nowhere"
  end,
  getSaveDirectory = function()
    return "Z:" .. SAVES
  end,
  getDirectoryItems = function()
    return {}
  end,
  createDirectory = function(path)
    in_saves("mkdir -p %s", path)
  end,
  remove = function(path)
    in_saves("rm -f %s", path)
  end,
  read = function(path)
    return path:find("^savepoint%-cores") and in_saves("cat %s", path) or helpers.read_file(path)
  end,
  write = function(path, bytes)
    helpers.write_file("written", bytes)
    return in_saves("mv written %s", path)
  end,
}

local savepoint = require("savepoint")
print("gold: " .. savepoint.decode(assert(savepoint.encode(12))))
