local exact = require("spec.support.exact")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local assert_reads, assert_refused = values.assert_reads, values.assert_refused

describe("another program's JSON", function()
  if helpers.HAS_INTEGERS then
    it("keeps large integers, and 3 apart from 3.0", function()
      assert_reads({ 9007199254740993, math.mininteger }, "[9007199254740993, -9223372036854775808]")
      assert_reads({ 3, 3.0, 3.0, 300.0 }, "[3, 3.0, 3e0, 3E+2]")
    end)
  else
    it("is invalid where it has an integer that this Lua would round", function()
      assert_refused("invalid", { "column 2", "cannot hold" }, "[9007199254740993]")
    end)
  end

  it("has its floats rounded correctly, however long they are", function()
    local halfway = "1.00000000000000011102230246251565404236316680908203125"
    assert_reads({ 1.0, 1 + 2 ^ -52 }, ("[%s, %s%s1]"):format(halfway, halfway, ("0"):rep(2000)))
    assert_reads(1.0, ("0.%s1e1001"):format(("0"):rep(1000)))
    assert_reads({ values.MINUS_ZERO, 0.0, 2 ^ 64 }, "[-0, 0e999, 18446744073709551616]")
  end)

  it("is invalid where it has a number that Lua cannot hold", function()
    for _, number in ipairs({ "1e400", "-1e400", "1e-400", "9223372036854775809", "1e99999999999999999999" }) do
      assert_refused("invalid", { "line 1, column 5", "cannot hold that number" }, "[1, " .. number .. "]")
    end
  end)

  it("keeps \\u0000, in values and in keys", function()
    assert_reads({ ["a\0b"] = "a\0b", ["a\0c"] = "\0\0", a = "\\u0000" }, [[
      {"a\u0000b": "a\u0000b", "a\u0000c": "\u0000\u0000", "a": "\\u0000"}]])
    assert_reads({ ["$ref\0"] = 1 }, [[{"$ref\u0000": 1}]])
  end)

  it("has every escape read", function()
    assert_reads('"\\/\b\f\n\r\téé北\240\159\142\174', [["\"\\\/\b\f\n\r\t\u00e9\u00E9\u5317\ud83c\udfae"]])
  end)

  it("has null read as nil, and [] as an empty table", function()
    assert_reads({ list = { 1, nil, 3 }, empty = {} }, '{"list": [1, null, 3, null], "gone": null, "empty": []}')
    assert_reads({ [2] = 1 }, '{"$pairs": [[1, null], [2, 1]]}')
  end)

  it("keeps keys that are not tags, or that have other keys beside them", function()
    assert_reads({ ["$schema"] = "x" }, '{"$schema": "x"}')
    assert_reads({ ["$type"] = "Dog", name = "Rex" }, '{"$type": "Dog", "name": "Rex"}')
    assert_reads({ ["$ref"] = "#/a", title = "A" }, '{"$ref": "#/a", "title": "A"}')
    assert_reads({ ["1"] = "text" }, '{"1": "text"}')
  end)

  it("reads as dkjson reads it, for every file of iso-codes", function()
    local dkjson, count = require("dkjson"), 0
    for path in helpers.shell("ls /usr/share/iso-codes/json/*.json"):gmatch("[^\n]+") do
      local expected = dkjson.decode(helpers.read_file(path), 1, nil, nil)
      exact.assert_same(expected, (assert(savepoint.read(path))))
      count = count + 1
    end
    assert.is_true(count >= 8)
  end)
end)

describe("JSON that was edited by hand", function()
  local value = { name = "café", at = { 1, 2.5, -3 }, bag = { { item = "rope" } } }
  local clean = values.json(value, { pretty = true })

  for edit, text in pairs({
    ["a byte order mark"] = "\239\187\191" .. clean,
    ["CRLF"] = clean:gsub("\n", "\r\n"),
    ["CR alone"] = clean:gsub("\n", "\r"),
    ["tabs"] = clean:gsub("  ", "\t"),
    ["space around everything"] = "\n " .. clean:gsub("[,:%[%]{}]", " \n%0\t ") .. "\n\n",
    ["an escaped accent"] = clean:gsub("é", "\\u00e9"),
    ["line comments"] = "// a \"save\" /*\n" .. clean:gsub("\n", " // ], é\r") .. "// the end",
    ["comments around everything"] = "/**/" .. clean:gsub("[,:%[%]{}]", "/* 7, \n // **/%0/*8*/"),
    ["trailing commas"] = clean:gsub("%s*[%]}]", ",%0"),
    ["comments after trailing commas"] = clean:gsub("%s*[%]}]", ", // 4\n%0"),
    ["reordered keys"] = '{"name":"café","bag":[{"item":"rope"}],"at":[1,2.5,-3]}',
  }) do
    it("reads like the clean text, with " .. edit, function()
      assert_reads(value, text)
    end)
  end

  it("keeps what looks like a comment inside a string, and reads pairs around comments", function()
    assert_reads({ "http://a/*b*/", ",]" }, '["http://a/*b*/", ",]"]')
    assert_reads({ [2] = 3, [5] = 6 }, '{"$pairs": [[2, /* 9 */ 3,], [5, 6,],],}')
  end)

  it("may give a tag's value before its name", function()
    local Vector = helpers.class()
    local text = '[{"value": {"x": [1, 2, "s"], "y": {"value": [3], "$type": "V"}}, "$type": "V"}, 4, "end"]'
    local expected = { setmetatable({ x = { 1, 2, "s" }, y = setmetatable({ 3 }, Vector) }, Vector), 4, "end" }
    assert_reads(expected, text, { types = { V = { class = Vector } } })
  end)

  it("may mention a shared table before it is given, under any label", function()
    local shared = { x = 1 }
    assert_reads({ shared, shared }, '[{"$same": "home"}, {"value": {"x": 1}, "$table": "home"}]')
  end)

  it("is corrupt in UTF-16 or UTF-32, with or without a mark, and says what to do", function()
    for mark, unit in pairs({
      ["\255\254"] = "%0\0",
      ["\254\255"] = "\0%0",
      ["\255\254\0\0"] = "%0\0\0\0",
      ["\0\0\254\255"] = "\0\0\0%0",
    }) do
      local text = ('{"a": 1}'):gsub(".", unit)
      assert_refused("corrupt", { "UTF-16 or UTF-32; save it as UTF-8" }, mark .. text)
      assert_refused("corrupt", { "UTF-16 or UTF-32; save it as UTF-8" }, text)
    end
  end)
end)

describe("broken JSON", function()
  for _, case in ipairs({
    { "[,]", 2, "unexpected ','" },
    { '{"a": 1,,}', 9, "unexpected ','" },
    { "[1],", 4, "unexpected ','" },
    { "[1 2]", 4, "is a comma or a colon missing?" },
    { '{"a" 1}', 6, "is a comma or a colon missing?" },
    { "[1,, 2]", 4, "unexpected ','" },
    { "[1: 2]", 3, "unexpected ':'" },
    { '{"a", 1}', 5, "unexpected ','" },
    { '{"a": 1, 2}', 10, "unexpected '2'" },
    { "{1: 2}", 2, "unexpected '1'" },
    { '{"a":}', 6, "unexpected '}'" },
    { '{"a"}', 5, "unexpected '}'" },
    { '{"a": 1: 2}', 8, "unexpected ':'" },
    { "[1}", 3, "unexpected '}'" },
    { "{a: 1}", 2, "double quotes" },
    { "['a']", 2, "double quotes" },
    { "[“a”]", 2, "unexpected U+201C" },
    { "[1,\194\1602]", 4, "unexpected U+00A0" },
    { "[True]", 2, "true, false and null" },
    { "[NaN]", 2, '"$float"' },
    { "[1] / note", 5, "a comment starts with // or /*" },
    { "[1] /*/", 5, "lacks its closing */" },
    { "[1/**/2]", 7, "is a comma or a colon missing?" },
    { "// nothing", 11, "ends too early" },
    { "[1] [2]", 5, "after the end of the JSON" },
    { "1, 2", 2, "unexpected ','" },
    { "[1]\0", 4, "unexpected U+0000" },
    { "[01]", 2, "needless 0" },
    { "[1.]", 4, "in a number" },
    { "[-]", 3, "in a number" },
    { "[1e+]", 5, "in a number" },
    { "[.5]", 2, "unexpected '.'" },
    { "[+1]", 2, "unexpected '+'" },
    { "[0x10]", 3, "unexpected 'x'" },
    { [["a\uZZZZb"]], 3, "four hexadecimal digits" },
    { [["\ud83c"]], 2, "half of a surrogate pair" },
    { [["\udfae\ud83c"]], 2, "half of a surrogate pair" },
    { [["C:\saves"]], 5, "after a backslash" },
    { '"a\tb"', 3, "U+0009 in a string" },
    { '["open, 1]\n', 11, "closing quote" },
    { '"caf\233"', 5, "not UTF-8" },
    { '"\192\128"', 2, "not UTF-8" },
    { '"\237\160\128"', 2, "not UTF-8" },
    { '"\244\144\128\128"', 2, "not UTF-8" },
    { '{"a": 1, "a": 2}', 10, 'duplicate key "a"' },
    { '{"a": null, "a": 2}', 13, 'duplicate key "a"' },
    { [[{"é": 1, "\u00e9": 2}]], 10, 'duplicate key "é"' },
    { '{"$pairs": [[1, 1], [1.0, 2]]}', 2, "duplicate key 1" },
    { "  ", 3, "ends too early" },
    { "```json\n{}\n```", 1, "Markdown fence" },
    { "return {}", 1, "neither JSON nor a binary save" },
    { ("\0"):rep(64), 1, "neither JSON nor a binary save" },
  }) do
    it(("is corrupt, with its place and cause: %s"):format(case[1]:gsub("[^ -~]", "?")), function()
      assert_refused("corrupt", { ("line 1, column %d: "):format(case[2]), case[3] }, case[1])
    end)
  end

  it("has its lines counted in any style, and its columns in characters, as an editor does", function()
    for _, line_end in ipairs({ "\n", "\r\n", "\r" }) do
      assert_refused("corrupt", { "line 3, column 7: " }, (('[\n1,\n"北門", ?]'):gsub("\n", line_end)))
    end
    assert_refused("corrupt", { "line 1, column 2: " }, "\239\187\191[?]")
  end)

  it("has the lines and columns of comments counted too", function()
    assert_refused("corrupt", { "line 4, column 10: " }, "// one\n[1, /* two\nthree\n北 */ 2,  ?]")
    assert_refused("invalid", { "line 2, column 8: " }, "[1, // 2\n/* é */1e400,]")
  end)

  it("may be another program's file, unless it began as JSON", function()
    for _, text in ipairs({ "return { gold = 1 }", "{ gold = 1 }", "-- save", "gold=1", "\240\1", "\137PNG" }) do
      assert_refused("corrupt", { "another program's", '"legacy"' }, text)
    end
    assert.not_matches("legacy", (select(2, savepoint.decode('{"gold": 1,,}'))))
  end)

  it("is corrupt wherever the grammar says so, in every short run of tokens", function()
    local TOKENS = { "[", "]", "{", "}", ",", ":", "1", '"k"' }
    local function is_json(text) -- by folding it up from the inside
      local count
      text = text:gsub(" ", ""):gsub('"k"', "s")
      repeat
        local before = text
        text = text:gsub("%[[1s],?%]", "1"):gsub("%[%]", "1"):gsub("%[[1s],([1s][,%]])", "[%1")
        text = text:gsub("{s:[1s],?}", "1"):gsub("{}", "1")
        count = #before - #text
      until count == 0
      return text == "1" or text == "s"
    end
    local function try(text, left)
      local code = select(3, savepoint.decode(text))
      if code ~= (not is_json(text) and "corrupt" or nil) then
        error(("%s gives %s"):format(text, tostring(code)))
      end
      for _, token in ipairs(left > 0 and TOKENS or {}) do
        try(text .. " " .. token, left - 1)
      end
    end
    try(" ", 4)
    try("{", 5)
  end)

  it("is corrupt when it is cut at any length", function()
    local text = [[{"a": [1, -2.5e+3, true, false, null], "é\u00e9\ud83c\udfae\n": {"$ref": "x"}}]]
    assert.is_table(savepoint.decode(text))
    for length = 0, #text - 1 do
      assert_refused("corrupt", {}, text:sub(1, length))
    end
  end)
end)

describe("a misused tag", function()
  for text, cause in pairs({
    ['{"$ref": " "}'] = '"$ref" needs an integer or a string that is not blank',
    ['{"$ref": 1.5}'] = '"$ref" needs',
    ['{"$ref": null}'] = '"$ref" needs',
    ['{"$const": 1}'] = '"$const" needs a name',
    ['{"$type": {}, "value": 1}'] = '"$type" needs a name',
    ['{"$float": "NaN"}'] = '"$float" needs "nan", "inf" or "-inf"',
    ['{"$float": 1}'] = '"$float" needs',
    ['{"$bytes": "a"}'] = "base64",
    ['{"$bytes": "a=b="}'] = "base64",
    ['{"$bytes": "abc\\u0000"}'] = "base64",
    ['{"$pairs": {}}'] = "an array of [key, value]",
    ['{"$pairs": [[1]]}'] = "an array of [key, value]",
    ['{"$pairs": [[1, 2, 3]]}'] = "an array of [key, value]",
    ['{"$pairs": [["a", 2, 3]]}'] = "an array of [key, value]",
    ['{"$pairs": [[null, 1]]}'] = "a key cannot be nil",
    ['{"$pairs": [[{"$float": "nan"}, 1]]}'] = "a key cannot be NaN",
    ['{"$same": 1}'] = 'no "$table" has the label 1',
    ['{"$table": 1, "value": 2}'] = "a table as its value",
    ['{"$table": 1, "value": {"$ref": 1}}'] = "a table as its value",
    ['[{"$table": 1, "value": {}}, {"$table": 1, "value": {}}]'] = "a second table has the label 1",
  }) do
    it("is invalid, with its line: " .. text, function()
      assert_refused("invalid", { "line 2, column ", cause }, "\n" .. text)
    end)
  end
end)
