local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

local LINUX_LUA = os.getenv("LINUX_LUA")

describe("between Windows and Linux", function()
  local here = store.sandbox()

  local function succeeds(command)
    local output, status = helpers.shell(command)
    assert.are.equal(0, status, output)
    return output
  end

  it("values and worlds cross both ways, in both formats", function()
    local windows_name = helpers.HAS_INTEGERS and "5.4" or "luajit"
    for _, trip in ipairs({ { helpers.lua(), LINUX_LUA, windows_name }, { LINUX_LUA, helpers.lua(), "5.4" } }) do
      succeeds(("rm -f %s/*; %s spec/support/crossing.lua write %s"):format(here.folder, trip[1], here.folder))
      local read = succeeds(("%s spec/support/crossing.lua read %s %s"):format(trip[2], here.folder, trip[3]))
      assert.matches("^[1-9]%d* passed, 0 failed", read)
    end
  end)

  it("a folder of slots crosses both ways, with its backups and the names that Windows refuses", function()
    local names = { "quick", "港/記録", "CON", "what?", 'a:b"c', "ends.", "nul.txt" }
    assert(savepoint.write(here.path("names.json"), names))
    local on_linux = ("%s -e %s"):format(LINUX_LUA, helpers.shell_quote(([[
      local savepoint, tally = require("savepoint"), require("spec.support.tally")
      local slots, names = savepoint.slots(%q), savepoint.read(%q)
      for _, name in ipairs(names) do
        local value = tally.in_slot(slots, name)
        tally.save(slots, name, value == "not_found" and 1 or value + 1)
      end
      assert(#slots:list() == #names)]]):format(here.path("セーブ"), here.path("names.json"))))

    succeeds(on_linux)
    local slots = savepoint.slots(here.path("セーブ"))
    for _, name in ipairs(names) do
      assert.are.equal(1, (tally.in_slot(slots, name)))
      tally.save(slots, name, 2)
    end
    succeeds(on_linux)

    local listed = store.names(slots:list())
    for position, name in ipairs(names) do
      assert.are.equal(name, listed[#names + 1 - position])
      assert.are.equal(3, (tally.in_slot(slots, name)))
    end
    here.damage("セーブ/quick.sav")
    assert.are.equal(2, (tally.in_slot(slots, "quick")))
  end)
end)
