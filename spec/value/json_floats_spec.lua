-- FLOATS=n tries that many random floats.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local RANDOM_COUNT = tonumber(os.getenv("FLOATS")) or 20000
local LEAST = 5e-324

--- The significant digits of a number's text, and the power of ten that they are scaled by.
local function take_apart(text)
  local whole, fraction, exponent = text:match("^(%d+)%.?(%d*)e?([+-]?%d*)$")
  local digits, zeros = (whole .. fraction):match("^0*(.-)(0*)$")
  return digits, (tonumber(exponent) or 0) - #fraction + #zeros
end

local function plus_one(digits)
  local head, nines = ("0" .. digits):match("^(.-)(9*)$")
  return head:sub(1, -2) .. string.char(head:byte(-1) + 1) .. ("0"):rep(#nines)
end

local function assert_shortest(float)
  local text = values.json(float)
  if tonumber(text) ~= float or savepoint.decode(text) ~= float or tonumber(values.json(-float)) ~= -float then
    error(("%s does not read back as %.17g"):format(text, float))
  elseif not text:find("[.e]") then -- LuaJIT saves a whole number as an integer
    return assert.is_false(helpers.HAS_INTEGERS)
  end
  local digits, exponent = take_apart(text)
  -- If anything shorter reads back, so does one of these two, which lie on either side.
  for _, shorter in ipairs({ "0" .. digits:sub(1, -2), plus_one(digits:sub(1, -2)) }) do
    if #digits > 1 and tonumber(shorter .. "e" .. exponent + 1) == float then
      error(("%s is longer than it need be"):format(text))
    end
  end
  -- LuaJIT's own printf rounds a tie up, not to even.
  local nearest = helpers.HAS_INTEGERS and ("%." .. #digits - 1 .. "e"):format(float)
  if nearest and tonumber(nearest) == float and take_apart(nearest) ~= digits then
    error(("%s is nearer than %s"):format(nearest, text))
  end
end

local function assert_shortest_around(float)
  for steps = -2, 2 do
    local neighbour = float + steps * math.max(float * 2 ^ -53, LEAST)
    if neighbour > 0 and neighbour < math.huge then
      assert_shortest(neighbour)
    end
  end
end

describe("a float's JSON is the shortest text that reads back, and the nearest of those,", function()
  it("at and beside every power of two", function()
    local power = LEAST
    while power < math.huge do
      assert_shortest_around(power)
      power = power * 2
    end
    assert_shortest_around(1.7976931348623157e308)
  end)

  it("at and beside every power of ten", function()
    for exponent = -323, 308 do
      assert_shortest_around(tonumber("1e" .. exponent))
    end
  end)

  it("for subnormals", function()
    local random = helpers.random_source(2)
    for count = 1, 1000 do
      assert_shortest(count * LEAST)
      assert_shortest(random(67108863) * 2 ^ random(26) * LEAST)
    end
  end)

  it("for random bits", function()
    local random = helpers.random_source(1)
    for _ = 1, RANDOM_COUNT do
      local exponent = random(4) == 1 and random(90) - 30 or random(2046) - 1023
      assert_shortest((1 + (random(67108863) * 67108864 + random(67108863)) / 2 ^ 52) * 2 ^ exponent)
    end
  end)

  it("for numbers that a person typed", function()
    local random = helpers.random_source(3)
    for _ = 1, RANDOM_COUNT / 10 do
      assert_shortest(tonumber(random(99999) .. "e" .. random(600) - 310))
    end
  end)
end)

describe("JSON gives back", function()
  it("each power of two, and the float just below it", function()
    for exponent = -1021, 1023 do
      for _, float in ipairs({ 2 ^ exponent, 2 ^ exponent * (1 - 2 ^ -53) }) do
        assert.are.equal(float, savepoint.decode(values.json(float)))
      end
    end
  end)
end)
