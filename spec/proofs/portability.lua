-- portability.lua FOLDER MACHINE...: saves that are written here load on each machine, under qemu, and back.
-- FOLDER/MACHINE holds its build of the core, and FOLDER/MACHINE/root its Lua.

local helpers = require("spec.support.helpers")
local tally = require("spec.proofs.support.tally")

local EXPECTED = { s390x = "big-endian, 64-bit", i386 = "little-endian, 32-bit" }

local saves = helpers.make_folder()

local function exchange(lua, ...)
  local output, status = helpers.shell(lua .. " spec/proofs/support/exchange.lua " .. table.concat({ ... }, " "))
  tally.expect(status == 0, "%s", output)
  return output
end

tally.check("written here", exchange, helpers.lua(), "write", saves .. "/here")

for _, machine in ipairs({ table.unpack(arg, 2) }) do
  local build = helpers.shell_quote(arg[1] .. "/" .. machine)
  local lua = ("LUA_CPATH=%s/?.so qemu-%s -L %s/root %s/root/usr/bin/lua5.4"):format(build, machine, build, build)
  local there = saves .. "/" .. machine
  tally.check(machine, function()
    local found = exchange(lua, "write", there)
    tally.expect(found == EXPECTED[machine], "it is %s", found)
    print(machine .. " is " .. found)
  end)
  tally.check("from here to " .. machine, exchange, lua, "read", saves .. "/here")
  tally.check("from " .. machine .. " to here", exchange, helpers.lua(), "read", there)
  tally.check("sorted bytes are the same on " .. machine, function()
    for _, format in ipairs(helpers.FORMATS) do
      local name = "-value." .. format
      tally.expect(helpers.read_file(there .. name) == helpers.read_file(saves .. "/here" .. name), "not in " .. format)
    end
  end)
end

helpers.remove_folder(saves)
tally.finish()
