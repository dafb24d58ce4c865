-- Players' saves outlive every release. The files in spec/fixtures/format-1 were written by the first one: never
-- write them again, and never change what they are expected to hold.

local exact = require("spec.support.exact")
local helpers = require("spec.support.helpers")
local property = require("spec.support.property")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local FIXTURES = "spec/fixtures/format-1/"
local ref = savepoint.ref

local Vector, Nothing, SWORD = helpers.class(), helpers.class(), { damage = 3 }
local NAMES = {
  constants = { sword = SWORD },
  types = {
    Vector = { class = Vector },
    Nothing = {
      class = Nothing,
      encode = function() end,
      decode = function()
        return setmetatable({}, Nothing)
      end,
    },
  },
}

local function fixture_value()
  local shared = { name = "shared" }
  shared.itself = shared
  return {
    booleans = { false, true },
    integers = { 0, 47, 48, -1, 300, -9007199254740992 },
    floats = { 3.0, 0.1, values.MINUS_ZERO, 5e-324, 0 / 0, math.huge, -math.huge },
    strings = { "", "café 北門", "a\0b\n", "\255\254", ("long "):rep(30), "twice", "twice" },
    many_integers = values.list(150, function(i)
      return i * i - 100
    end),
    many_floats = values.list(150, function(i)
      return i + 0.5
    end),
    many_shapes = values.list(60, function(i)
      return { ["key" .. i] = "key" .. i, again = "key" .. i }
    end),
    keys = { "first", [4] = "hole", [2.5] = "float", [true] = "flag", ["$ref"] = "no tag", [{ label = 1 }] = "table" },
    empty = {},
    shared = { shared, shared },
    refs = { ref("door"), ref(7) },
    item = SWORD,
    at = setmetatable({ x = 1, y = 2 }, Vector),
    nothing = setmetatable({}, Nothing),
  }
end

--- The world that the fixtures load into: one fixed door, and everything else to be spawned.
local function fixture_world()
  local Thing = helpers.class()
  function Thing:get_save_data()
    return self.data
  end
  function Thing:apply_save_data(data)
    self.data = data
  end
  local world, score = savepoint.world({ version = 3 }), {}
  world:kind("Thing", { class = Thing })
  world:kind("Lamp", { class = helpers.class(), fields = { watts = { type = "integer", tag = 1 } } })
  world:type("Vector", NAMES.types.Vector)
  world:constant("sword", SWORD)
  world:resource("score", score)
  local hooks = { get_save_data = Thing.get_save_data, apply_save_data = Thing.apply_save_data }
  local function add_fixed(id)
    return world:add(setmetatable({ save_id = id, data = {} }, { __index = hooks }))
  end
  return world, score, add_fixed
end

--- The same entries, and tables among them are the very same tables.
local function assert_holds(expected, actual)
  for _, entries in ipairs({ expected, actual }) do
    for key in pairs(entries) do
      assert.is_true(rawequal(expected[key], actual[key]), tostring(key))
    end
  end
end

describe("files of format 1", function()
  for _, name in ipairs({ "value.sav", "value-compressed.sav", "value.json" }) do
    it("still give their value: " .. name, function()
      values.assert_reads(fixture_value(), helpers.read_file(FIXTURES .. name), NAMES)
    end)
  end

  it("still give 64-bit integers, or say that this Lua cannot hold them", function()
    local bytes = helpers.read_file(FIXTURES .. "integers.sav")
    if helpers.HAS_INTEGERS then
      values.assert_reads({ 9007199254740993, math.maxinteger, math.mininteger }, bytes)
    else
      values.assert_refused("invalid", { "9007199254740993" }, bytes)
    end
  end)

  for _, name in ipairs({ "world.sav", "world-compressed.sav", "world.json" }) do
    it("still give their header: " .. name, function()
      assert.are.same({
        version = 3,
        level = "harbor",
        meta = { minutes = 90, thumbnail = "\137PNG" },
        saved_at = 1700000000,
        objects = 4,
        fingerprint = "dffa10aff36de665",
      }, savepoint.peek(FIXTURES .. name))
    end)

    it("still give their world: " .. name, function()
      local world, score, add_fixed = fixture_world()
      local door = add_fixed("door")
      add_fixed("guard")
      local report = assert(world:load(FIXTURES .. name))
      local house, crate, lamp = world:get("house"), world:get(1), world:get("lamp")
      assert.are.same({ "guard" }, report.removed)
      assert_holds({ door, house }, world:roots())
      assert_holds({ points = 12, best = house }, score)
      assert_holds({ save_id = "lamp", watts = 40 }, lamp)
      assert_holds({ crate, lamp }, house.data.children)
      assert_holds({ [2] = door }, house.data.visitors)
      assert.are.equal(score, house.data.score)
      assert_holds({ open = true, keys = house.data.keys }, door.data)
      assert.are.same({ "iron" }, door.data.keys)
      assert_holds({ at = crate.data.at, item = SWORD, [door] = "key" }, crate.data)
      exact.assert_same(setmetatable({ x = 1.5, y = -2 }, Vector), crate.data.at)
      assert.are.equal(2, world:snapshot().next_id)
    end)
  end

  it("still give a partial world, with its links out", function()
    local snapshot = assert(savepoint.read(FIXTURES .. "partial.sav"))
    assert.are.same({ roots = { 1 } }, snapshot.partial)
    local crate = snapshot.objects[1]
    assert.are.same({ 1, "house", "key" }, { #snapshot.objects, crate.parent, crate.data[ref("door")] })
  end)
end)

if helpers.HAS_INTEGERS then
  describe("a reader that follows docs/format.md", function()
    local assert_agrees = require("spec.support.reader_check")

    it("agrees with savepoint on generated values and worlds", function()
      for seed = 1, 40 do
        assert_agrees(values.encode(property.generate_value(seed), property.with_names({ sorted = seed % 2 == 0 })))
        assert_agrees(assert(property.generate_world(seed):encode()))
      end
    end)

    it("agrees on the fixtures, which between them use every tag", function()
      local used = {}
      for _, name in ipairs({ "value.sav", "integers.sav", "world.sav", "world-compressed.sav", "partial.sav" }) do
        for tag in pairs(assert_agrees(helpers.read_file(FIXTURES .. name))) do
          used[tag >= 0xC0 and 0xC0 or tag] = true
        end
      end
      for tag in ("00 01 02 03 04 05 06 07 08 09 0A 0B 0C 10 4F 50 7F 80 81 82 83 84 85 88 BF C0"):gmatch("%x+") do
        assert.is_true(used[tonumber(tag, 16)], tag)
      end
      local json = helpers.read_file(FIXTURES .. "value.json") .. helpers.read_file(FIXTURES .. "world.json")
      for tag in helpers.read_file("docs/format.md"):gmatch('`{("%$%a+")') do
        assert.is_truthy(json:find(tag, 1, true), tag)
      end
    end)

    it("checks sums with the published XXH64", function()
      local xxh64 = require("spec.support.xxh64")
      assert.are.equal("ef46db3751d8e999", ("%x"):format(xxh64("")))
      assert.are.equal("44bc2cf5ad770999", ("%x"):format(xxh64("abc")))
    end)
  end)
end
