local both_paths = require("spec.support.both_paths")
local helpers = require("spec.support.helpers")
local property = require("spec.support.property")
local savepoint = require("savepoint")
local values = require("spec.support.values")

describe("the fast path", function()
  local function path_with(setting)
    local source = helpers.shell_quote("io.write(tostring(require('savepoint').fast_path))")
    return (helpers.shell(("SAVEPOINT_NO_FAST_PATH=%s %s -e %s"):format(setting, helpers.lua(), source)))
  end

  it("is taken under 64-bit Lua 5.4 and LuaJIT, unless the environment forbids it", function()
    local is_known = _VERSION == "Lua 5.4" and string.packsize("T") == 8
      or _VERSION == "Lua 5.1" and require("ffi").abi("gc64")
    assert.are.equal(tostring(is_known), path_with(""))
    assert.are.equal(tostring(is_known), path_with("0"))
    assert.are.equal("false", path_with("1"))
  end)

  it("gives the API's bytes for plain data of every layout", function()
    property.run(both_paths.check_plain_data, 1, 60)
  end)

  it("gives the API's bytes, when they are sorted, for values and worlds of every sort", function()
    property.run(both_paths.check_value, 1, 40)
    property.run(both_paths.check_world, 1, 40)
  end)

  it("sees items past the length that # has left in a table", function()
    local list = values.list(21, tostring)
    list[30] = "last"
    assert.is_true(#list >= 21)
    assert.are.equal("last", values.round_trip({ list })[1][30])
  end)

  it("writes large tables of scalars as the API does", function()
    local names, mixed = {}, values.list(2000, function(position)
      return position * position - 70
    end)
    for position = 1, 100 do
      names["name " .. position], names[position + 0.5] = position % 3 == 0, "text " .. position % 7
    end
    for _, last in ipairs({ 1, 0.5, "text" }) do
      mixed[2000] = last
      for _, value in ipairs({ names, mixed, { names, mixed } }) do
        values.assert_reads(value, both_paths.agree(savepoint.encode, value))
      end
    end
  end)

  it("names the place of a value that cannot be saved", function()
    local list = values.list(50, function()
      return { bag = { { item = 1 }, { item = 2 } } }
    end)
    list[45].bag[2].item = print
    local _, message = both_paths.agree(savepoint.encode, { list = list })
    assert.matches("list[45].bag[2].item", message, 1, true)
  end)

  it("holds each table that it has written, so that no new one can be taken for it", function()
    local world, Typed, written, freed = savepoint.world(), {}, setmetatable({}, { __mode = "k" }), 0
    local function watched(contents)
      written[contents] = true
      return contents
    end
    local function count()
      collectgarbage()
      local alive = 0
      for _ in pairs(written) do
        alive = alive + 1
      end
      return alive
    end
    world:type("Typed", { metatable = Typed })
    for id = 1, 10 do
      world:add({
        save_id = id,
        get_save_data = function()
          freed = freed + 5 * (id - 1) - count()
          -- The typed value stops the fast path while two tables are open.
          return { watched({}), watched({ watched({ setmetatable({}, Typed), watched({}) }) }), watched({}) }
        end,
      })
    end
    assert(world:encode())
    assert.are.equal(0, freed)
  end)

  it("sees what the API sees when hooks, encoders and the collector resize the tables being walked", function()
    -- A new process has a small heap, so the collector gets round it many times in one save.
    local output, status = helpers.run_lua([[
      package.path = "./?.lua;" .. package.path
      local saved = 0
      for seed = 1, 25 do
        saved = saved + (require("spec.support.both_paths").check_hostile_world(seed) and 1 or 0)
      end
      io.write(saved)]])
    assert.are.equal(0, status, output)
    assert.is_true(tonumber(output) >= 10, output)
  end)
end)
