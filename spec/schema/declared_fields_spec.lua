local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local ref = savepoint.ref
local LINKS = { type = "list", of = "link" }
local POINT = { type = "record", fields = { x = "number", y = { type = "number", default = 7 } } }

-- A declaration, values that fit it, and values that do not with what is said of them.
local CASES = {
  { "boolean", { true, false }, { [0] = "v: expected a boolean, got 0", yes = 'got "yes"' } },
  {
    { type = "integer", min = 1, max = 99 },
    { 1, 99 },
    { [0] = "got 0", [250] = "v: expected an integer from 1 to 99, got 250", [1.5] = "got 1.5", ["3"] = 'got "3"' },
  },
  { { type = "integer", min = 0 }, { 0, 2 ^ 53 }, { [-1] = "an integer of at least 0", [2 ^ 64] = "an integer" } },
  { "number", { 3, -0.5, 1e308 }, { [math.huge] = "expected a finite number", [true] = "got true" } },
  { { type = "number", max = 0.5 }, { 0.5, -9 }, { [1] = "a finite number of at most 0.5, got 1" } },
  { { type = "number", one_of = { 1, 2.5 } }, { 1, 2.5 }, { [2] = "expected one of 1, 2.5, got 2" } },
  { "string", { "", "a\0\255" }, { [5] = "expected a string, got 5", [{}] = "got an empty table" } },
  { { type = "string", one_of = { "idle", "flee" } }, { "flee" }, { fle = 'one of "idle", "flee", got "fle"' } },
  {
    { type = "list", of = "number", length = 3 },
    { { 1, 2, 3 }, { 0.5, 1.5, 2.5 } },
    { [{ 1, 2 }] = "expected a list of 3, got a list of 2", [{ 1, 0 / 0, 3 }] = "v[2]: expected a finite number" },
  },
  {
    { type = "list", of = "string" },
    { {}, { "a", "b" } },
    { [{ "a", [3] = "c" }] = "holes or other keys", [{ a = "b" }] = "named keys", [{ 1 }] = "v[1]: expected a string" },
  },
  { { type = "map", of = "integer" }, { {}, { a = 1, [7] = 2 }, { 4 } }, { [{ gold = "x" }] = "v.gold: expected an" } },
  { POINT, { { x = 1, y = 2 } }, { [{ x = "far" }] = "v.x: expected a finite", [{ 1, 2 }] = "expected a record" } },
  { { type = "list", of = POINT }, { { { x = 1, y = 2 } } }, { [{ { x = 1 }, { x = true } }] = "v[2].x: expected" } },
  { "link", {}, { a = 'expected a link, got "a"', [{}] = "expected a link" } },
  { "any", { false, "x", { { 1 }, k = {} } }, {} },
}

for _, format in ipairs(helpers.FORMATS) do
  local options = { format = format }

  describe("declared fields, in " .. format, function()
    it("carry each value that fits", function()
      for _, case in ipairs(CASES) do
        for _, value in ipairs(case[2]) do
          local bytes = assert(schema.actor_world({ v = case[1] }, { v = value }):encode(options))
          local world = schema.actor_world({ v = case[1] })
          assert(world:restore(bytes))
          assert.are.same({ v = value }, world:get("a").data)
        end
      end
    end)

    it("refuse each value that does not, in a save and in a load", function()
      for _, case in ipairs(CASES) do
        for value, part in pairs(case[3]) do
          local parts = { 'Actor "a": v', part }
          helpers.assert_fails("invalid", parts, schema.actor_world({ v = case[1] }, { v = value }):encode(options))
          local world = schema.actor_world({ v = case[1] })
          schema.assert_refused(world, "invalid", parts, schema.actor_save(format, { v = value }))
        end
      end
    end)

    it("take 3.0 as the integer 3, at any depth", function()
      local world = schema.actor_world({ n = "integer", list = { type = "list", of = "integer" }, f = "number" })
      assert(world:restore(schema.actor_save(format, { n = 3.0, list = { 4.0 }, f = 5.0 })))
      local data = world:get("a").data
      local expected = helpers.HAS_INTEGERS and "3 4 5.0" or "3 4 5"
      assert.are.equal(expected, data.n .. " " .. data.list[1] .. " " .. data.f)
    end)

    it("fill in a missing field with its default, nil or its zero", function()
      local world = schema.actor_world({
        flag = "boolean", count = "integer", speed = "number", name = "string", anything = "any",
        level = { type = "integer", min = 1 }, mood = { type = "string", one_of = { "idle", "flee" } },
        bag = LINKS, at = { type = "list", of = "number", length = 2 }, stats = { type = "map", of = "number" },
        home = POINT, title = { type = "string", optional = true }, alive = { type = "boolean", default = true },
      })
      assert(world:restore(schema.actor_save(format, {})))
      assert.are.same({
        flag = false, count = 0, speed = 0, name = "", level = 1, mood = "idle", bag = {}, at = { 0, 0 }, stats = {},
        home = { x = 0, y = 7 }, alive = true,
      }, world:get("a").data)
    end)

    it("give each object its own copy of a default, as it was declared", function()
      local default = { "torch" }
      local world, a, new = schema.actor_world({ bag = { type = "list", of = "string", default = default } }, {})
      local b = world:add(new("Actor", "b"))
      default[1] = "edited"
      assert(world:restore(assert(world:encode(options))))
      assert.are.same({ "torch" }, a.data.bag)
      assert.are_not.equal(a.data.bag, b.data.bag)
    end)

    it("have no zero for a link", function()
      local parts = { 'Actor "a": target: missing field: expected a link' }
      schema.assert_refused(schema.actor_world({ target = "link" }), "invalid", parts, schema.actor_save(format, {}))
    end)

    it("refuse to save a field that is undeclared, or missing with no default", function()
      for part, data in pairs({ ["m: unknown field"] = { n = 1, m = 2 }, ["n: missing field"] = {} }) do
        helpers.assert_fails("invalid", { part }, schema.actor_world({ n = "integer" }, data):encode(options))
      end
    end)

    it("check the kind of a link's target", function()
      local fields = { target = { type = "link", kind = { "Actor", "Door" } } }
      local world, new = schema.game({ Actor = { fields = fields }, Door = {}, Crate = {} })
      local a = world:add(new("Actor", "a", { target = world:add(new("Door", "door")) }))
      local snapshot = assert(world:snapshot())
      schema.record(snapshot, "door").kind = "Crate"
      local parts = { 'expected a link to a "Actor" or "Door", got a link to Crate' }
      schema.assert_refused(world, "invalid", parts, savepoint.encode(snapshot, options))
      a.data.target = world:add(new("Crate", "crate"))
      helpers.assert_fails("invalid", parts, world:encode(options))
    end)

    it("drop a weak link whose target is gone, and close the gap in a list", function()
      local weak = { type = "link", weak = true }
      local world, a, new = schema.actor_world({ target = weak, seen = { type = "list", of = weak } }, {})
      local gone = new("Actor", "gone", { seen = {} })
      a.data = { target = gone, seen = { gone, a } }
      assert(world:restore(assert(world:encode(options))))
      assert.is_nil(a.data.target)
      assert.are.equal(a, a.data.seen[1])
      local report = assert(world:restore(schema.actor_save(format, { target = ref("x"), seen = { ref("x") } })))
      assert.are.same({ seen = {} }, a.data)
      assert.are.equal(2, #report.dropped_links)
    end)

    it("never drop a link that a record or a list of fixed length needs", function()
      local world, a, new = schema.actor_world({ ends = { type = "list", of = "link", length = 2 }, to = "link" }, {})
      local drop = { format = format, dangling = "drop" }
      a.data = { ends = { a, new("Actor", "gone") }, to = a }
      helpers.assert_fails("invalid", { "ends[2]", "must keep its length" }, world:encode(drop))
      a.data = { ends = { a, a }, to = new("Actor", "gone") }
      helpers.assert_fails("invalid", { "to: links to", "optional or weak" }, world:encode(drop))
    end)

    it("give its default to a field whose constant the game has lost", function()
      local old, a = schema.actor_world({ skin = { type = "any", default = "plain" } }, {})
      a.data.skin = old:constant("gold", {})
      local world = schema.actor_world({ skin = { type = "any", default = "plain" } })
      assert.are.equal(1, #assert(world:restore(assert(old:encode(options)))).dropped_links)
      assert.are.equal("plain", world:get("a").data.skin)
    end)

    it("take a registered type, with a default", function()
      local Vec, world = helpers.class(), savepoint.world()
      world:type("Vec", { class = Vec })
      local fields = { at = { type = "Vec", default = setmetatable({ x = 1 }, Vec) } }
      schema.hooked_kind(world, "Actor", { fields = fields })
      assert(world:restore(schema.actor_save(format, {})))
      assert(world:restore(assert(world:encode(options))))
      assert.are.equal(Vec, getmetatable(world:get("a").data.at))
      assert.are.equal(1, world:get("a").data.at.x)
      schema.assert_refused(world, "invalid", { 'of type "Vec"' }, schema.actor_save(format, { at = { x = 1 } }))
    end)

    it("check a shared table against each field that holds it", function()
      local shared = { 1.5 }
      local fields = { a = { type = "list", of = "number" }, b = { type = "list", of = "integer" } }
      local bytes = schema.actor_save(format, { a = shared, b = shared })
      schema.assert_refused(schema.actor_world(fields), "invalid", { "b[1]: expected an integer" }, bytes)
    end)

    it("are read from and written to an object that has no hooks", function()
      local Box, world = helpers.class(), savepoint.world()
      local fields = { n = "integer", label = { type = "string", optional = true }, children = LINKS }
      world:kind("Box", { class = Box, fields = fields })
      local inner = setmetatable({ save_id = "inner", n = 2, label = "x", children = {} }, Box)
      local box = world:add(setmetatable({ n = 1, children = { inner }, draw = print }, Box))
      local bytes = assert(world:encode(options))
      box.n, box.label, box.children = 9, "stale", {}
      assert(world:restore(bytes))
      assert.are.same({ 1, nil, print }, { box.n, box.label, box.draw })
      assert.are.same(inner, box.children[1])
    end)
  end)

  describe("validate, in " .. format, function()
    local function validated(validate, data)
      local world, new = schema.game({ Actor = { validate = validate } })
      return world, data and world:add(new("Actor", "a", data))
    end

    it("refuses a save and a load with its reason", function()
      local function validate(data)
        return data.hp <= data.max, "hp is above max"
      end
      local parts = { 'Actor "a": hp is above max' }
      helpers.assert_fails("invalid", parts, validated(validate, { hp = 9, max = 5 }):encode(options))
      local world = validated(validate, { hp = 1, max = 5 })
      schema.assert_refused(world, "invalid", parts, schema.actor_save(format, { hp = 9, max = 5 }))
    end)

    it("sees links as refs, and is `hook` if it raises", function()
      local world, a = validated(function(data)
        return savepoint.ref_id(data.self):upper() == "A"
      end, {})
      a.data.self = a
      schema.assert_refused(world, "hook", { 'Actor "a": validate raised' }, schema.actor_save(format, {}))
    end)
  end)
end

describe("a mistake in a declaration", function()
  local nested = { type = "list" }
  nested.of = nested
  local MISTAKES = {
    ['unknown type "int"'] = "int",
    ['unknown key "maximum"'] = { type = "integer", maximum = 3 },
    ['unknown key "min"'] = { type = "string", min = 3 },
    ["type must be"] = { default = 3 },
    ["its declaration must be"] = 5,
    ["a list needs `of`"] = "list",
    ["a record needs `fields`"] = "record",
    ["min is above max"] = { type = "number", min = 2, max = 1 },
    ["min must be a whole number"] = { type = "integer", min = 0.5 },
    ["one_of is empty"] = { type = "string", one_of = {} },
    ["both be optional and have a default"] = { type = "integer", optional = true, default = 1 },
    ["its default does not fit"] = { type = "integer", max = 3, default = 4 },
    ["a weak link is always optional"] = { type = "link", weak = true, optional = false },
    ["cannot lose a weak link"] = { type = "list", length = 2, of = { type = "link", weak = true } },
    ["any type is optional"] = { type = "any", optional = false },
    ["the same tag, 1"] = { type = "integer", tag = 1 },
    ["which is still a field"] = { type = "integer", was = "other" },
    ["inside themselves"] = nested,
  }

  for part, declaration in pairs(MISTAKES) do
    it("raises when it is made: " .. part, function()
      helpers.assert_raises(part, function()
        savepoint.world():kind("Actor", { fields = { v = declaration, other = { type = "string", tag = 1 } } })
      end)
    end)
  end
end)
