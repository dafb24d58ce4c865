local helpers = require("spec.support.helpers")

local PROGRAM = [[
  local savepoint = require("savepoint")
  local value = { 1.5, 1e-7, 1.25e300, 0.1 + 0.2, 1234567, { a = 1, B = 2, ["ä"] = 3, z = 4, [0.5] = 5 } }
  local function results()
    local json = assert(savepoint.encode(value, { format = "json" }))
    return table.concat({
      json,
      assert(savepoint.encode(value, { sorted = true })),
      assert(savepoint.encode(savepoint.decode(json), { sorted = true })),
      (select(2, savepoint.encode({ [2.5e-9] = print }))),
    })
  end
  local in_c = results()
  assert(os.setlocale("de_DE.UTF-8") or os.setlocale("German_Germany"), "the locale is missing")
  assert(rawget(_G, "jit") or ("%.1f"):format(1.5) == "1,5", "the locale has no decimal comma")
  io.write(results() == in_c and "same" or "different")
]]

describe("a German locale", function()
  it("changes no number, key order or message", function()
    local folder = helpers.make_folder()
    finally(function()
      helpers.remove_folder(folder)
    end)
    local quoted = helpers.shell_quote(folder)
    local output, status = helpers.shell(("LD_PRELOAD= localedef -i de_DE -f UTF-8 %s/de_DE.UTF-8"):format(quoted))
    assert.are.equal(0, status, output)
    local command = ("LOCPATH=%s %s -e %s"):format(quoted, helpers.lua(), helpers.shell_quote(PROGRAM))
    assert.are.equal("same", (helpers.shell(command)))
  end)
end)
