local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local show = savepoint.show

describe("show", function()
  it("writes a small value on one line, as snapshots do", function()
    local value = { 1, 2.5, to = savepoint.ref(7), ["a b"] = { true } }
    assert.are.equal('{ 1, 2.5, ["a b"] = { true }, to = ref(7) }', show(value))
    assert.are.same({ "nil", '"a\\n"', "a function", "{}" }, { show(nil), show("a\n"), show(print), show({}) })
  end)

  it("names classes, and runs none of their metamethods", function()
    local Goomba = { __name = "Goomba", __tostring = error, __index = error, __pairs = error, __len = error }
    local goomba = setmetatable({ hp = 1 }, Goomba)
    goomba.itself = goomba
    assert.are.equal("Goomba { hp = 1, itself = Goomba <cycle> }", show(goomba))
  end)

  it("writes a bind as its call, live or in a snapshot", function()
    local world = savepoint.world()
    world:constant("print", print)
    local state = world:resource("state", { savepoint.bind(print, nil, 3), setmetatable({ 1 }, { __mode = "v" }) })
    assert.are.equal("{ bind(a function, nil, 3), { 1 } }", show(state))
    local expected = '{ bind(constant("print"), nil, 3), savepoint.weak_values({ 1 }) }'
    assert.are.equal(expected, show(world:snapshot().resources.state))
  end)

  it("gives a large table a line for each entry, and shares lines between a list's numbers", function()
    local numbers = {}
    for position = 1, 30 do
      numbers[position] = 1000 + position
    end
    local lines = {
      "{",
      "  again = {",
      "    " .. table.concat(numbers, ", ", 1, 16) .. ",",
      "    " .. table.concat(numbers, ", ", 17, 30) .. ",",
      "  },",
      '  name = "Ida",',
      "  numbers = { " .. table.concat(numbers, ", ", 1, 14) .. ", ... 16 more },",
      "}",
    }
    assert.are.equal(table.concat(lines, "\n"), show({ name = "Ida", numbers = numbers, again = numbers }))
  end)

  it("stops early in what is huge or deep", function()
    local wide, deep = {}, {}
    for position = 1, 20000 do
      wide[position], deep = { wide }, { deep, deep }
    end
    assert.matches("  %.%.%. %d+ more\n}$", show(wide))
    assert.is_true(#show(wide) + #show(deep) < 200000)
  end)

  it("lets snapshots and worlds print themselves", function()
    local world = savepoint.world()
    assert.are.same({ tostring(world), tostring(world:snapshot()) }, { show(world), show(world:snapshot()) })
  end)

  it("is how the REPL prints a table", function()
    local output = helpers.run_lua("dofile('bin/repl.lua') print(1, fridge, nil)")
    assert.matches('1\t{ apples = 3, save_id = "fridge" }\tnil', output)
  end)
end)
