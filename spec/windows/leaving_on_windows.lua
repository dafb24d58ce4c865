local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("on Windows, pending saves", function()
  local here = store.shimmed_sandbox()
  local START = [[
    shim("slow", 50)
    for value = 1, 3 do
      slots:save_async("quick", tally.world(value), { fork = value == 2 })
    end ]]

  local function assert_all_landed()
    for file, value in pairs({ ["quick.sav"] = 3, ["quick.bak1"] = 2, ["quick.bak2"] = 1 }) do
      assert.are.equal(value, tally.in_file(here.path(file)))
    end
  end

  it("are finished by their own threads when the C library exits", function()
    local _, printed = here.run("shim('log') " .. START .. "os.exit(7)", { status = 7 })
    assert_all_landed()
    assert.are.equal(5, select(2, printed:gsub("call create", "")), "three saves and two backups, each made once")
  end)

  it("are made again if the program ends their threads first", function()
    here.run(START .. "require('windows').exit_process(7)", { status = 7 })
    assert_all_landed()
  end)

  it("keep their code, though the program frees the DLL", function()
    here.run(START .. "require('windows').free_library('core.dll') require('windows').sleep(100) os.exit(0)")
    assert_all_landed()
  end)
end)
