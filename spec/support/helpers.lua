-- What every spec may need. Specs run from the top of the checkout, under Lua 5.4 and LuaJIT.

local helpers = {}

helpers.FORMATS = { "binary", "json" }

--- False under LuaJIT, which has one number type.
helpers.HAS_INTEGERS = math.type ~= nil

--- A plain class: its instances' metatable is the class itself.
function helpers.class(methods)
  methods = methods or {}
  methods.__index = methods
  return methods
end

function helpers.shell_quote(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

--- Runs a shell command, and returns what it printed on both streams, and its exit status.
function helpers.shell(command)
  local pipe = assert(io.popen("(" .. command .. ") 2>&1; printf '\\n%s' $?"))
  local output, status = pipe:read("*a"):match("^(.*)\n(%d+)$")
  pipe:close()
  return output, tonumber(status)
end

function helpers.make_folder()
  return (helpers.shell("mktemp -d"):gsub("\n$", ""))
end

function helpers.remove_folder(folder)
  helpers.shell("rm -rf " .. helpers.shell_quote(folder))
end

function helpers.read_file(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

function helpers.write_file(path, bytes)
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
end

--- The interpreter that the specs run under, as a command.
function helpers.lua()
  return os.getenv("SAVEPOINT_LUA") or rawget(_G, "jit") and "luajit" or "lua5.4"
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

--- Asserts that `slip` raises an error that holds `part`.
function helpers.assert_raises(part, slip)
  local assert = require("luassert")
  local succeeded, message = pcall(slip)
  assert.is_false(succeeded)
  assert.is_truthy(tostring(message):find(part, 1, true), ("%q is not in: %s"):format(part, tostring(message)))
end

helpers.random_source = require("spec.support.random_source")

return helpers
