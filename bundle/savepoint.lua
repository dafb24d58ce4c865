-- For a Lua whose path has no ?/init.lua, as plain LuaJIT's has not. LÖVE and Lua 5.4 need only the folder.
return require("savepoint.init")
