local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

for _, format in ipairs(helpers.FORMATS) do
  local options = { format = format }

  local function assert_returns(value)
    values.assert_returns(value, options)
  end

  local function assert_invalid(parts, value)
    helpers.assert_fails("invalid", parts, savepoint.encode(value, options))
  end

  describe("in " .. format .. ",", function()
    it("nil, booleans, numbers and strings need no table around them", function()
      assert_returns(nil)
      for _, value in ipairs({ false, true, 0, -1.5, "", "text" }) do
        assert_returns(value)
      end
    end)

    if helpers.HAS_INTEGERS then
      it("integers keep all 64 bits", function()
        assert_returns({ 9007199254740993, -9007199254740993, math.maxinteger, math.mininteger })
        for bits = 0, 62 do
          local power = math.tointeger(2 ^ bits)
          assert_returns({ power - 1, power, power + 1, -power - 1, -power, 1 - power })
        end
      end)

      it("3 and 3.0 stay apart, in a long list too", function()
        assert_returns({ 3, 3.0, 0, 0.0, 2 ^ 53, 2 ^ 63, -2 ^ 63 })
        for _, odd_one in ipairs({ 1, 100, 200 }) do
          assert_returns(values.list(200, function(i)
            return i == odd_one and 3.0 or 3
          end))
          assert_returns(values.list(200, function(i)
            return i == odd_one and 3 or 3.0
          end))
        end
      end)
    end

    it("floats keep every bit, and their sign", function()
      local floats = { values.MINUS_ZERO, 5e-324, -5e-324, 0.1 + 0.2, 1 / 3, 1.7976931348623157e308, 1e23, 0 / 0 }
      assert_returns(floats)
      assert_returns(values.list(200, function(i)
        return floats[i % #floats + 1]
      end))
    end)

    it("NaN and the infinities save and load", function()
      assert_returns({ speed = 0 / 0, range = math.huge, floor = -math.huge, [math.huge] = 1, [-math.huge] = 2 })
    end)

    it("strings and keys hold any bytes", function()
      local by_byte = {}
      for byte = 0, 255 do
        by_byte[string.char(byte)] = string.char(byte)
        assert_returns({ ("x"):rep(byte % 19) .. string.char(byte) .. "and eight more" })
      end
      assert_returns(by_byte)
      assert_returns({ ["a\0b"] = "a\0c", ["a\0"] = "\0", a = "\\u0000", ["é\0\0北"] = "\192\128" })
    end)

    it("strings of every length return, once or repeated", function()
      for _, filler in ipairs({ "s", "\255" }) do
        assert_returns(values.list(900, function(i)
          return filler:rep(i % 300)
        end))
        assert_returns(filler:rep(100000))
      end
    end)

    it("arrays keep their holes, and get no padding", function()
      assert_returns({ [1] = "a", [4] = "d" })
      assert_returns({ [900] = true })
      assert_returns({ [0] = 1, [-1] = 2 })
      assert_returns({ 1, nil, 3, nil, nil, 6, name = "mixed" })
      local long = values.list(300, tostring)
      long[150] = nil
      assert_returns(long)
    end)

    it("keys of different types stay distinct", function()
      assert_returns({ [3] = "int", [3.5] = "float", ["3"] = "text", [true] = "flag", [false] = "no", ["true"] = 1 })
      assert_returns({ [{ label = 1 }] = "first", [{ label = 2 }] = { [{ label = 3 }] = false } })
    end)

    it("tables of every size and many shapes return", function()
      assert_returns(values.list(140, function(size)
        local record = {}
        for i = 1, size do
          record["key" .. i] = i
        end
        return { record, values.list(size, math.sqrt), values.list(size, math.abs), values.list(size, tostring) }
      end))
    end)

    it("empty tables are there, and distinct", function()
      assert_returns({ bag = {}, stats = { buffs = {} } })
    end)

    it("cycles are the same cycles", function()
      local a = { b = { c = {} } }
      a.b.c.back, a.top = a.b, a
      assert_returns(a)
      local own_key = { label = 1 }
      own_key[own_key] = own_key
      assert_returns(own_key)
    end)

    it("a table of any sort that is mentioned twice is one table", function()
      local sorts = { {}, { 1 }, { x = 1 }, { [true] = 1 }, values.list(200, math.abs), values.list(200, math.sqrt) }
      for _, shared in ipairs(sorts) do
        assert_returns({ shared, { again = shared }, [shared] = shared })
      end
    end)

    it("a ref returns as itself, as a value or a key", function()
      local door = savepoint.ref("door")
      local copy = values.round_trip({ door, savepoint.ref(7), [door] = "key" }, options)
      assert.is_true(rawequal(door, copy[1]))
      assert.are.equal(7, savepoint.ref_id(copy[2]))
      assert.are.equal("key", copy[door])
    end)

    it("a string that is Lua source stays a string", function()
      assert_returns({ "return os.exit(1)", string.dump(function() end) })
    end)

    it("saving leaves the value as it was", function()
      local shared = { 1 }
      local value = { a = shared, b = shared }
      values.encode(value, options)
      assert.are.same({ a = { 1 }, b = { 1 } }, value)
      assert.is_nil(getmetatable(shared))
    end)

    it("a function, coroutine, userdata or unknown class is invalid, with its path", function()
      assert_invalid({ "cannot save a function", "constant" }, print)
      assert_invalid({ "a.b[2].c.hook: cannot save a function" }, { a = { b = { 1, { c = { hook = print } } } } })
      assert_invalid({ '["the task"]: cannot save a coroutine' }, { ["the task"] = coroutine.create(function() end) })
      assert_invalid({ "[true][2.5]: cannot save a userdata" }, { [true] = { [2.5] = io.stdout } })
      assert_invalid({ "pet: ", "unregistered metatable" }, { pet = setmetatable({}, {}) })
      assert_invalid({ "cache: ", "unregistered metatable" }, { cache = setmetatable({}, { __mode = "k", 1 }) })
      assert_invalid({ "handlers[<key>]: cannot save a function" }, { handlers = { [print] = true } })
    end)

    it("the path is right in large tables too", function()
      local list, record = values.list(500, math.abs), {}
      for i = 1, 500 do
        record["key" .. i] = i
      end
      list[321], record.key123 = print, print
      assert_invalid({ "list[321]: " }, { list = list })
      assert_invalid({ "record.key123: " }, { record = record })
    end)

    it("a key in a message cannot steer a terminal", function()
      assert_invalid({ '["\\x1B[2J\\xFF"]: ' }, { ["\27[2J\255"] = print })
    end)
  end)
end

describe("a repeated string", function()
  it("is spelt out only where it is first met and in the pool, since each copy slows a load", function()
    local list = values.list(300, function(i)
      return i > 200 and "lantern" or "filler " .. i
    end)
    local _, copies = assert(savepoint.encode(list, { compress = false })):gsub("lantern", "")
    assert.is_true(copies == 1 or copies == 2, copies .. " copies")
  end)
end)

describe("compress", function()
  it("makes a repetitive value smaller, and decode needs no option for it", function()
    local value = { ("harbor "):rep(1000000) }
    local compressed = values.encode(value, { compress = true })
    assert.is_true(#compressed < #values.encode(value) / 100)
    values.assert_reads(value, compressed)
  end)
end)

describe("ref and ref_id", function()
  it("give one table for one ID, and the ID back", function()
    assert.is_true(rawequal(savepoint.ref(3), savepoint.ref(3.0)))
    assert.is_false(savepoint.ref(3) == savepoint.ref("3"))
    assert.are.equal("3", savepoint.ref_id(savepoint.ref("3")))
  end)

  it("take nothing else for a ref", function()
    assert.is_nil(savepoint.ref_id(nil))
    for _, other in ipairs({ "door", 7, {}, { ["$ref"] = "door" }, print }) do
      assert.is_nil(savepoint.ref_id(other))
    end
  end)
end)

describe("uuid", function()
  it("gives distinct version 4 UUIDs", function()
    local seen = {}
    for _ = 1, 500 do
      local uuid = savepoint.uuid()
      assert.is_truthy(uuid:find("^" .. ("hhhhhhhh%-hhhh%-4hhh%-[89ab]hhh%-hhhhhhhhhhhh"):gsub("h", "[0-9a-f]") .. "$"))
      assert.is_nil(seen[uuid])
      seen[uuid] = true
    end
  end)

  it("neither follows nor moves the game's random generator", function()
    math.randomseed(1)
    local first, draw = savepoint.uuid(), math.random()
    math.randomseed(1)
    assert.are.equal(draw, math.random())
    math.randomseed(1)
    assert.are_not.equal(first, savepoint.uuid())
  end)
end)

describe("a programmer's mistake with values", function()
  for part, mistake in pairs({
    ['unknown option "prety" (there are: '] = { savepoint.encode, {}, { prety = true } },
    ['format must be one of "binary", "json", got "JSON"'] = { savepoint.encode, {}, { format = "JSON" } },
    ["compress must be a boolean, got 1"] = { savepoint.encode, {}, { compress = 1 } },
    ['the options must be a table, got "json"'] = { savepoint.encode, {}, "json" },
    ['unknown limit "size"'] = { savepoint.encode, {}, { limits = { size = 1 } } },
    ["depth must be a whole number"] = { savepoint.decode, "1", { limits = { depth = -1 } } },
    ["decode: the bytes must be a string, got 12"] = { savepoint.decode, 12 },
    ["write: the path must be a string with no zero byte, got a table"] = { savepoint.write, {}, "swapped.sav" },
    ["read: the path must be a string with no zero byte"] = { savepoint.read, "a\0b" },
    ["give its class"] = { savepoint.encode, {}, { types = { Vector = {} } } },
    ["give both encode and decode"] = { savepoint.encode, {}, { types = { V = { class = {}, encode = print } } } },
    ['constant "pi" must be a table'] = { savepoint.encode, {}, { constants = { pi = 3.14 } } },
    ['the ID must be an integer or a string that is not blank, got " "'] = { savepoint.ref, " " },
    ["got 1.5"] = { savepoint.ref, 1.5 },
  }) do
    it("raises, at the caller's line: " .. part, function()
      local function call()
        mistake[1](mistake[2], mistake[3])
      end
      helpers.assert_raises(part, call)
      helpers.assert_raises("values_spec.lua:", call)
    end)
  end
end)
