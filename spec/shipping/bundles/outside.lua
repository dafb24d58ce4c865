-- For the checks of `make bundles`, which `make test-bundles` runs.

local assert = require("luassert")
local busted = require("busted")
local helpers = require("spec.support.helpers")

local quote = helpers.shell_quote
local CHECKOUT = helpers.shell("pwd"):gsub("\n$", "")

local outside = { BUNDLES = assert(os.getenv("BUNDLES")) }

--- Gives each spec of the calling block an empty folder.
function outside.use_folders()
  busted.before_each(function()
    outside.folder = helpers.make_folder()
  end)
  busted.after_each(function()
    helpers.remove_folder(outside.folder)
  end)
end

--- Runs shell lines in that folder, with none of the checkout on Lua's paths, and returns what they print.
function outside.run(lines, expected_status)
  local start = "unset LUA_PATH LUA_CPATH SAVEPOINT_LUA MAKEFLAGS MAKELEVEL; set -e; checkout=%s bundles=%s; cd %s\n"
  start = start:format(quote(CHECKOUT), quote(outside.BUNDLES), quote(outside.folder))
  local output, status = helpers.shell(start .. lines)
  assert.are.equal(expected_status or 0, status, output)
  return (output:gsub("\r\n", "\n"))
end

return outside
