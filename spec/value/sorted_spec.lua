local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

--- A table with an entry for each of 1 to `count`, added in a shuffled order.
local function shuffled(count, seed, entry)
  local random, order, built = helpers.random_source(seed), {}, {}
  for i = 1, count do
    table.insert(order, random(i), i)
  end
  for _, i in ipairs(order) do
    local key, value = entry(i)
    built[key] = value
  end
  return built
end

local ENTRIES = {
  ["strings"] = function(i)
    return "key " .. i, i
  end,
  ["long strings, as keys and repeated as values"] = function(i)
    return ("long "):rep(20) .. i, ("long "):rep(20) .. i % 3
  end,
  ["a sequence"] = function(i)
    return i, i
  end,
  ["scalars of every type"] = function(i)
    return i <= 2 and i == 1 or ({ i, -i, i + 0.5, tostring(i) })[i % 4 + 1], i
  end,
  ["refs"] = function(i)
    return savepoint.ref(i % 2 == 0 and i or "id " .. i), true
  end,
  ["tables"] = function(i)
    return { at = { x = i } }, true
  end,
  ["tables that only their values tell apart"] = function(i)
    return {}, { i }
  end,
}

for _, options in ipairs({ { format = "binary", sorted = true }, { format = "json" } }) do
  describe("sorted " .. options.format, function()
    for keys, entry in pairs(ENTRIES) do
      it("gives the same bytes in any order of insertion, for " .. keys, function()
        for _, count in ipairs({ 5, 300 }) do
          local first = values.encode(shuffled(count, 1, entry), options)
          for seed = 2, 4 do
            assert.are.equal(first, values.encode(shuffled(count, seed, entry), options))
          end
        end
      end)
    end

    it("gives the same bytes for every NaN", function()
      local nan = 0 / 0
      local function with(number)
        return { number, values.list(200, function()
          return number
        end) }
      end
      assert.are.equal(values.encode(with(nan), options), values.encode(with(-nan), options))
    end)

    it("gives the same bytes in another process", function()
      local source = [[
        local value = { a = 1, b = { [{ 1 }] = 1, [{ 2 }] = 2, c = "c", [true] = "c" }, c = 3, d = 4, e = 5 }
        print(require("savepoint").encode(value, { format = %q, sorted = true }):byte(1, -1))]]
      local first, status = helpers.run_lua(source:format(options.format))
      assert.are.equal(0, status, first)
      assert.are.equal(first, (helpers.run_lua(source:format(options.format))))
    end)
  end)
end
