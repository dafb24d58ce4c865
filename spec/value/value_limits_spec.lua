local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local Vector = helpers.class()
local NAMES = { types = { Vector = { class = Vector } }, constants = { greet = print } }

--- Each table holds the one before, but a sorted walk meets them all from the top.
local function ladder()
  local rungs = { constant = print }
  for i = 1, 30 do
    rungs[("%02d"):format(i)] = { rungs[("%02d"):format(i - 1)] }
  end
  return rungs
end

local SAMPLES = {
  { 1 },
  { { { "three" } } },
  { a = { 0 / 0, "\255", savepoint.ref(1), print } },
  { [{ {} }] = { [true] = {} } },
  { setmetatable({ x = setmetatable({}, Vector) }, Vector) },
  { values.list(200, math.sqrt) },
  ladder(),
}

--- The least value of a limit with which `attempt(options)` succeeds. One less must fail as `limit`.
local function least(limit, base, attempt)
  local low, high = 0, 100000
  while low < high do
    local middle, options = math.floor((low + high) / 2), values.in_format(base.format, base)
    options.limits, options.types, options.constants = { [limit] = middle }, NAMES.types, NAMES.constants
    local result, message, code = attempt(options)
    if result then
      high = middle
    else
      helpers.assert_fails("limit", { "limit of " .. middle }, result, message, code)
      low = middle + 1
    end
  end
  return low
end

describe("a limit", function()
  for _, base in ipairs({
    { format = "binary", sorted = true },
    { format = "binary", sorted = true, compress = true },
    { format = "json" },
    { format = "json", pretty = true },
  }) do
    local name = base.format .. (base.compress and ", compressed" or base.pretty and ", indented" or "")
    for _, limit in ipairs({ "depth", "bytes" }) do
      it(("on %s that lets a value be saved lets it be loaded, in %s"):format(limit, name), function()
        for _, value in ipairs(SAMPLES) do
          local bytes
          local to_save = least(limit, base, function(options)
            local encoded, message, code = savepoint.encode(value, options)
            bytes = encoded or bytes
            return encoded, message, code
          end)
          local to_load = least(limit, base, function(options)
            return savepoint.decode(bytes, options)
          end)
          -- JSON is made from binary, which must fit too, and is the larger for a tiny value.
          assert.is_true(to_load == to_save or limit == "bytes" and base.format == "json" and to_load < to_save)
        end
      end)
    end
  end

  for _, format in ipairs(helpers.FORMATS) do
    it("on depth counts tables, and names the path, in " .. format, function()
      local options = { format = format, limits = { depth = 3 } }
      values.assert_returns(values.chain(3, "next"), options)
      local parts = { "next.next.next: tables are nested deeper than the limit of 3" }
      helpers.assert_fails("limit", parts, savepoint.encode(values.chain(4, "next"), options))
    end)
  end

  it("on bytes counts JSON's text", function()
    local text = ("x"):rep(98)
    values.assert_returns(text .. '"', { format = "json", limits = { bytes = 200 } })
    values.assert_reads(text, '"' .. text .. '"', { limits = { bytes = 100 } })
    values.assert_refused("limit", { "99 bytes" }, '"' .. text .. '"', { limits = { bytes = 99 } })
  end)

  it("on bytes counts a compressed save as it is when decompressed", function()
    local bytes = values.encode(("x"):rep(100000), { compress = true })
    assert.is_true(#bytes < 1000)
    values.assert_refused("limit", { "1000 bytes" }, bytes, { limits = { bytes = 1000 } })
  end)

  it("may be math.huge", function()
    values.assert_returns({ {} }, { limits = { bytes = math.huge, depth = math.huge } })
  end)
end)

describe("deep data", function()
  local function depth_of(chain, key)
    local depth = 0
    while chain do
      depth, chain = depth + 1, chain[key]
    end
    return depth
  end

  it("returns from 1,000,000 tables down in binary, and is refused one further", function()
    local chain = values.chain(1000000, 1)
    assert.are.equal(1000000, depth_of(values.round_trip(chain), 1))
    local message = helpers.assert_fails("limit", { "limit of 1000000" }, savepoint.encode({ chain }))
    assert.is_true(#message < 1000)
    values.assert_refused("limit", { "limit of 1000000" }, values.encode({ chain }, { limits = { depth = 1000001 } }))
  end)

  it("returns through every sort of key, sorted or not", function()
    for _, key in ipairs({ "next", true, 5 }) do
      for _, sorted in ipairs({ false, true }) do
        assert.are.equal(20000, depth_of(values.round_trip(values.chain(20000, key), { sorted = sorted }), key))
      end
    end
  end)

  it("returns when it goes down through keys and types", function()
    local chain = {}
    for _ = 1, 20000 do
      chain = setmetatable({ [chain] = true }, Vector)
    end
    local copy, depth = values.round_trip(chain, NAMES), 0
    while getmetatable(copy) == Vector do
      copy, depth = next(copy), depth + 1
    end
    assert.are.equal(20000, depth)
  end)

  it("returns from 1,000 levels of JSON, and is refused when written any deeper", function()
    assert.are.equal(1000, depth_of(values.round_trip(values.chain(1000, "next"), { format = "json" }), "next"))
    local too_deep = { list = { 1, { [true] = values.chain(1000, "next") } } }
    local parts = { "list[2][true].next.next", "1000 levels", "binary goes deeper" }
    helpers.assert_fails("limit", parts, savepoint.encode(too_deep, { format = "json" }))
    values.assert_refused("limit", { "column 1001" }, ("["):rep(1001) .. ("]"):rep(1001))
    values.assert_refused("limit", { "column 1001" }, ("["):rep(1000000))
  end)

  it("needs no more than a small C stack in binary", function()
    local source = [[
      local savepoint, chain = require("savepoint"), {}
      for _ = 1, 50000 do chain = { [chain] = 1, [{}] = 2 } end
      assert(savepoint.decode(assert(savepoint.encode(chain))))]]
    local output, status = helpers.shell("ulimit -s 256; " .. helpers.lua() .. " -e " .. helpers.shell_quote(source))
    assert.are.equal(0, status, output)
  end)

  it("counts JSON's tags as levels, so that what is written can be read", function()
    for levels, leaf in pairs({ [1] = 0 / 0, [3] = { [true] = 1 } }) do
      local chain, innermost = values.chain(1000 - levels, 1)
      innermost[1] = leaf
      assert.is_table(values.round_trip(chain, { format = "json" }))
      helpers.assert_fails("limit", { "1000 levels" }, savepoint.encode({ chain }, { format = "json" }))
    end
  end)
end)
