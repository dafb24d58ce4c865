local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local function assert_written(text, value, options)
  assert.are.equal(text, values.json(value, options))
  values.assert_reads(value, text, options)
end

describe("written JSON", function()
  it("is ordinary for ordinary data, with its keys in the order of their bytes", function()
    assert_written('{"B":true,"a":[1,"two",false],"ab":{},"é":-2.5}', {
      a = { 1, "two", false },
      ["é"] = -2.5,
      ab = {},
      B = true,
    })
    assert_written("null", nil)
  end)

  it("is indented with `pretty`, but keeps a short array of numbers, and a tag, on one line", function()
    local value = { at = { 1, 2.5, -3 }, bag = {}, names = { "a", 1 }, to = savepoint.ref("door"), map = { [5] = 1 } }
    assert_written(table.concat({
      "{",
      '  "at": [1, 2.5, -3],',
      '  "bag": {},',
      '  "map": {"$pairs": [',
      "    [5, 1]",
      "  ]},",
      '  "names": [',
      '    "a",',
      "    1",
      "  ],",
      '  "to": {"$ref": "door"}',
      "}",
      "",
    }, "\n"), value, { pretty = true })
  end)

  it("puts 16 numbers of a long array on each line", function()
    local sixteen = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16"
    assert_written("[" .. sixteen .. "]\n", values.list(16, math.abs), { pretty = true })
    assert_written("[\n  " .. sixteen .. ",\n  17\n]\n", values.list(17, math.abs), { pretty = true })
  end)

  it("escapes quotes, backslashes and control characters, and nothing else", function()
    assert_written([["\"\\/\n\r\t\u0000\u001b\u007f\u009bé北"]], '"\\/\n\r\t\0\27\127\194\155é北')
  end)

  it("gives a float its shortest text", function()
    for text, float in pairs({
      ["0.1"] = 0.1,
      ["0.30000000000000004"] = 0.1 + 0.2,
      ["-0.0"] = values.MINUS_ZERO,
      ["0.0001"] = 1e-4,
      ["1e-5"] = 1e-5,
      ["0.0078125"] = 2 ^ -7,
      ["123456.789"] = 123456.789,
      ["1e23"] = 1e23,
      ["5e-324"] = 5e-324,
      ["5.684341886080802e-14"] = 2 ^ -44,
      ["2.2250738585072014e-308"] = 2 ^ -1022,
      ["1.7976931348623157e308"] = 1.7976931348623157e308,
    }) do
      assert_written(text, float)
    end
  end)

  if helpers.HAS_INTEGERS then
    it("gives a whole float a point or an exponent", function()
      assert_written("[3,3.0,1000000000000000.0,1e16,-9223372036854775808]", { 3, 3.0, 1e15, 1e16, math.mininteger })
    end)
  end

  it("tags what JSON lacks", function()
    local Vector, shared = helpers.class(), { 1 }
    assert_written('[{"$float":"nan"},{"$float":"inf"},{"$float":"-inf"}]', { 0 / 0, math.huge, -math.huge })
    assert_written('[{"$bytes":"/w=="},{"$bytes":"/2E="},{"$bytes":"/2Fi"}]', { "\255", "\255a", "\255ab" })
    assert_written('{"$pairs":[[1,"a"],[false,0],[4,"d"],[0.5,0],["x",0]]}', {
      "a",
      [4] = "d",
      x = 0,
      [0.5] = 0,
      [false] = 0,
    })
    assert_written('[{"$ref":7},{"$const":"greet"}]', { savepoint.ref(7), print }, { constants = { greet = print } })
    assert_written('{"$type":"V","value":[1]}', setmetatable({ 1 }, Vector), { types = { V = { class = Vector } } })
    assert_written('[{"$table":1,"value":[1]},{"$same":1}]', { shared, shared })
  end)

  it("keeps a game's own key that looks like a tag", function()
    assert_written('{"$pairs":[["$ref","door"]]}', { ["$ref"] = "door" })
    for tag in ("$ref $const $resource $type $table $same $float $bytes $pairs"):gmatch("%S+") do
      local look_alikes = { { [tag] = "nan" }, { [tag] = 1, value = {} }, { [tag] = { { 1, 2 } } } }
      values.assert_returns(look_alikes, { format = "json" })
    end
    assert_written('{"$schema":"x","$types":1}', { ["$schema"] = "x", ["$types"] = 1 })
  end)

  it("changes by one line when one value changes", function()
    local value = { [{ "first" }] = 1, [{ "second" }] = 2, [{ "third" }] = 3, name = "harbor" }
    local before = values.json(value, { pretty = true })
    for key, old in pairs(value) do
      value[key] = 77777
      local after = values.json(value, { pretty = true })
      assert.are.equal(before, (after:gsub("77777", values.json(old))))
      value[key] = old
    end
  end)
end)
