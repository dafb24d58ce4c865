local bind = require("savepoint").bind
local exact = require("spec.support.exact")
local property = require("spec.support.property")

describe("generated data", function()
  it("returns exactly as a value, in binary and in JSON", function()
    property.run(property.check_value, 1, 200)
  end)

  it("returns exactly as a world, in binary and in JSON, with an empty diff", function()
    property.run(property.check_world, 1, 100)
  end)

  it("is compared by a check that sees a changed sign, key, metatable or sharing", function()
    local shared = {}
    for _, pair in ipairs({
      { 0.0, -1 / math.huge },
      { 0 / 0, 0 },
      { { [3] = 1 }, { ["3"] = 1 } },
      { {}, { 1 } },
      { {}, setmetatable({}, {}) },
      { setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" }) },
      { bind(print, 1), bind(print, 2) },
      { { shared, shared }, { {}, {} } },
      { { {}, {} }, { shared, shared } },
      { { [{ label = 1, x = 1 }] = 1 }, { [{ label = 1, x = 2 }] = 1 } },
    }) do
      assert.is_false((pcall(exact.assert_same, pair[1], pair[2])))
    end
  end)
end)
