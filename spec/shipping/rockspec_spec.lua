local helpers = require("spec.support.helpers")

describe("the library's rockspec", function()
  it("lists the C files that there are; if not, run `make rockspec`", function()
    local listed = {}
    for path in helpers.read_file("rockspec/savepoint-1.0.0-1.rockspec"):gmatch('"(csrc/[^"]*%.c)"') do
      listed[path] = true
    end
    local present = {}
    for path in helpers.shell("find csrc -name '*.c'"):gmatch("[^\n]+") do
      present[path] = true
    end
    assert.is_true(present["csrc/module.c"])
    assert.are.same(present, listed)
  end)
end)
