local helpers = require("spec.support.helpers")

describe("a Windows Lua that a spec starts", function()
  it("has wine's preloader, without which it would now and then fail to start", function()
    assert.matches("preloader", (helpers.run_lua([[require("windows").shell("readlink /proc/$PPID/exe")]])))
  end)
end)
