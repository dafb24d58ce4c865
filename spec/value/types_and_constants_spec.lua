local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local Vector, Colour = helpers.class(), helpers.class()
local SWORD = { damage = 3, swing = function() end }

local function vector(x, y)
  return setmetatable({ x = x, y = y }, Vector)
end

local function colour(hex)
  return setmetatable({ hex = hex, cached = print }, Colour)
end

local function hex_of(value)
  return value.hex
end

for _, format in ipairs(helpers.FORMATS) do
  local options = {
    format = format,
    types = { Vector = { class = Vector }, Colour = { class = Colour, encode = hex_of, decode = colour } },
    constants = { sword = SWORD, greet = print, Vector = Vector, console = io.stdout },
  }

  local function with_colour(encode, decode)
    return { format = format, types = { Colour = { class = Colour, encode = encode, decode = decode } } }
  end

  describe("a type in " .. format, function()
    it("with a class alone gets its metatable back, as a value or a key", function()
      values.assert_returns({ at = vector(1, vector(2, 3)), [vector(4, 5)] = true }, options)
      values.assert_returns(vector(), options)
    end)

    it("with a class alone is still one table when it is mentioned twice, or inside itself", function()
      local shared = vector(1, 2)
      shared.itself = shared
      values.assert_returns({ shared, shared }, options)
    end)

    it("is read raw, whatever its metamethods do", function()
      local Guarded = { __index = error, __newindex = error, __len = error, __pairs = error, __metatable = "hidden" }
      local guarded = { format = format, types = { Guarded = { metatable = Guarded } } }
      local copy = values.round_trip(setmetatable({ 1, x = 2 }, Guarded), guarded)
      assert.is_true(rawequal(Guarded, debug.getmetatable(copy)))
      assert.are.same({ 1, 2 }, { rawget(copy, 1), rawget(copy, "x") })
    end)

    it("with encode and decode is saved as what encode returns", function()
      values.assert_returns({ colour("#f00"), colour(false), colour(nil), colour({ vector(1, 2), SWORD }) }, options)
    end)

    it("may reuse the table that its encode returns", function()
      local scratch = {}
      local reusing = with_colour(function(value)
        scratch[1] = value.hex
        return scratch
      end, function(data)
        return colour(data[1])
      end)
      values.assert_returns({ colour("red"), colour("green") }, reusing)
    end)

    it("keeps its results apart when the collector reuses their addresses", function()
      local littering = with_colour(function(value)
        collectgarbage("step")
        return { { ("shade %d "):format(value.hex):rep(9) } }
      end, function(data)
        return colour(tonumber(data[1][1]:match("%d+")))
      end)
      values.assert_returns(values.list(500, colour), littering)
    end)

    it("can be a userdata", function()
      local streams = { out = io.stdout, err = io.stderr }
      local stream = { class = debug.getmetatable(io.stdout) }
      function stream.encode(file)
        return file == io.stdout and "out" or "err"
      end
      function stream.decode(name)
        return streams[name]
      end
      values.assert_returns({ io.stderr, [io.stdout] = 1 }, { format = format, types = { Stream = stream } })
    end)

    it("whose encode or decode raises is a hook failure, with the traceback", function()
      local function raise()
        error("out of paint")
      end
      local parts = { 'type "Colour"', "out of paint", "stack traceback" }
      local raising = with_colour(raise, raise)
      local message = helpers.assert_fails("hook", parts, savepoint.encode({ wall = colour() }, raising))
      assert.is_truthy(message:find("^wall: "))
      values.assert_refused("hook", parts, values.encode(colour("red"), options), raising)
    end)

    it("whose encode yields is a hook failure", function()
      coroutine.wrap(function()
        local yielding = with_colour(coroutine.yield, colour)
        helpers.assert_fails("hook", { "yield" }, savepoint.encode(colour("red"), yielding))
      end)()
    end)

    it("whose decode returns nothing is invalid", function()
      local bytes = values.encode({ colour("red") }, options)
      values.assert_refused("invalid", { "decode returned nothing" }, bytes, with_colour(hex_of, function() end))
    end)

    it("whose encode returns the value itself is invalid", function()
      local endless = with_colour(function(value)
        return { value }
      end, colour)
      helpers.assert_fails("invalid", { "contains itself" }, savepoint.encode(colour("red"), endless))
    end)

    it("that was saved as no table cannot be given a class", function()
      local as_class = { types = { Colour = { class = Colour } } }
      values.assert_refused("invalid", { 'type "Colour"' }, values.encode(colour("red"), options), as_class)
    end)
  end)

  describe("a constant in " .. format, function()
    it("returns as the very same thing, as a value or a key", function()
      local copy = values.round_trip({ SWORD, print, Vector, io.stdout, [SWORD] = 2, [print] = 3 }, options)
      assert.is_true(copy[1] == SWORD and copy[2] == print and copy[3] == Vector and copy[4] == io.stdout)
      assert.are.same({ 2, 3 }, { copy[SWORD], copy[print] })
    end)

    it("loads as whatever has its name now", function()
      local patched = { damage = 5 }
      local copy = values.decode(values.encode({ item = SWORD }, options), { constants = { sword = patched } })
      assert.are.equal(patched, copy.item)
    end)

    it("is recognised before its type", function()
      local origin = vector(0, 0)
      local both = { format = format, types = options.types, constants = { origin = origin } }
      assert.is_true(rawequal(origin, values.round_trip(origin, both)))
    end)
  end)

  describe("an unknown type or constant in " .. format, function()
    it("stays tagged, and is written back unchanged", function()
      local shared = vector(1, 2)
      local value = { at = shared, again = shared, tint = colour("red"), item = SWORD }
      local tagged = values.decode(values.encode(value, options))
      assert.are.same({ ["$type"] = "Vector", value = { x = 1, y = 2 } }, tagged.at)
      assert.are.same({ ["$const"] = "sword" }, tagged.item)
      values.assert_reads(value, values.encode(tagged, { format = format }), options)
    end)
  end)
end
