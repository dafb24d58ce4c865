-- What any of Lua 5.4, Lua 5.5 and LuaJIT has. The specs under each show that nothing absent is called.
std = "max"
max_line_length = 120
self = false -- a method need not use its object

files["spec"] = { std = "+busted" }
files["examples/love"] = { globals = { "love" } }
files["examples/host"] = { read_globals = { "engine" } }
files["spec/shipping"] = { globals = { "love" } }
files["spec/love"] = { globals = { "love" } }
files["lua/savepoint/love"] = { read_globals = { "love" } }
files["lua/savepoint/love.lua"] = { read_globals = { "love" } }
