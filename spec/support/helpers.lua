-- What every spec may need. Specs run from the top of the checkout, under Lua 5.4 and LuaJIT.

-- A LuaJIT from before April 2022, as Debian 12 has, now and then compiles this function's loop wrongly, and crashes.
if rawget(_G, "jit") and package.loaded["luassert.util"] then
  rawget(_G, "jit").off(package.loaded["luassert.util"].deepcompare, true)
end

local helpers = {}

helpers.FORMATS = { "binary", "json" }

--- False under LuaJIT, which has one number type.
helpers.HAS_INTEGERS = math.type ~= nil

helpers.ON_WINDOWS = package.config:sub(1, 1) == "\\"

--- A plain class: its instances' metatable is the class itself.
function helpers.class(methods)
  methods = methods or {}
  methods.__index = methods
  return methods
end

function helpers.shell_quote(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

local function read_output(command)
  local pipe = assert(io.popen(command))
  local output = pipe:read("*a")
  pipe:close()
  return output
end

local function scratch_file(name)
  return ("%s/%s-%d"):format(os.getenv("WINEPREFIX"), name, require("windows").process())
end

--- Under wine, io.popen is Windows' own. The specs' commands go to the Linux around it.
local function read_linux_output(command)
  local path = scratch_file("output")
  require("windows").shell(("{ %s; } | cat >%s"):format(command, helpers.shell_quote(path)))
  local output = helpers.read_file(path)
  os.remove(path)
  return output
end

--- Runs a shell command, and returns what it printed on both streams, and its exit status.
function helpers.shell(command)
  local read = helpers.ON_WINDOWS and read_linux_output or read_output
  local output, status = read("(" .. command .. ") 2>&1; printf '\\n%s' $?"):match("^(.*)\n(%d+)$")
  return output, tonumber(status)
end

function helpers.make_folder()
  return (helpers.shell("mktemp -d"):gsub("\n$", ""))
end

function helpers.remove_folder(folder)
  helpers.shell("rm -rf " .. helpers.shell_quote(folder))
end

--- Whether io.open would misread it: on Windows it takes the local code page, and refuses some characters.
local function needs_shell(path)
  return helpers.ON_WINDOWS and path:find('[%c\128-\255:*?"<>|]')
end

function helpers.read_file(path)
  if needs_shell(path) then
    local bytes, status = helpers.shell("cat " .. helpers.shell_quote(path))
    return status == 0 and bytes or error(bytes)
  end
  local file = assert(io.open(path, "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

function helpers.write_file(path, bytes)
  if needs_shell(path) then
    local plain = scratch_file("input")
    helpers.write_file(plain, bytes)
    assert(helpers.shell(("mv %s %s"):format(helpers.shell_quote(plain), helpers.shell_quote(path))) == "")
    return
  end
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
end

--- The interpreter that the specs run under, as a command.
function helpers.lua()
  local chosen = os.getenv(helpers.ON_WINDOWS and "WINDOWS_LUA_COMMAND" or "SAVEPOINT_LUA")
  return chosen or rawget(_G, "jit") and "luajit" or "lua5.4"
end

--- Runs Lua source in a new process, and returns its output and exit status.
function helpers.run_lua(source)
  return helpers.shell(helpers.lua() .. " -e " .. helpers.shell_quote(source))
end

--- Asserts that a call failed with `code`, and that its message holds each of `parts`:
--- `assert_fails("invalid", { "guard_7" }, world:encode())`.
function helpers.assert_fails(code, parts, result, message, actual_code)
  local assert = require("luassert") -- only here, so that the rest loads where there is no busted
  assert.is_nil(result)
  assert.are.equal(code, actual_code, message)
  for _, part in ipairs(parts) do
    assert.is_truthy(message:find(part, 1, true), ("%q is not in: %s"):format(part, message))
  end
  return message
end

--- Asserts that `mistake` raises an error that holds `part`.
function helpers.assert_raises(part, mistake)
  local assert = require("luassert")
  local succeeded, message = pcall(mistake)
  assert.is_false(succeeded)
  assert.is_truthy(tostring(message):find(part, 1, true), ("%q is not in: %s"):format(part, tostring(message)))
end

helpers.random_source = require("spec.support.random_source")

--- An item of the list by `play.random`, or nil if it is empty.
function helpers.pick(play, list)
  return list[play.random(math.max(#list, 1))]
end

return helpers
