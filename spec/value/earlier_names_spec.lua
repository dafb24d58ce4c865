local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local assert_fails, assert_raises = helpers.assert_fails, helpers.assert_raises

local Vector, SWORD = {}, {}

for _, format in ipairs(helpers.FORMATS) do
  local function old_save()
    local world = savepoint.world({ format = format })
    world:type("Vec", { class = Vector })
    world:constant("blade", SWORD)
    local score = world:resource("points", { total = 5 }, { fields = { total = { type = "integer", tag = 1 } } })
    world:kind("Hero", { fields = { at = "Vec", bag = "any" } })
    world:add({ save_kind = "Hero", save_id = "hero", at = setmetatable({ x = 1 }, Vector), bag = { SWORD, score } })
    return assert(world:encode())
  end

  describe("an earlier name, in " .. format, function()
    it("loads for a type, a constant and a resource, and is not saved again", function()
      local world = savepoint.world()
      world:type("Vector", { class = Vector, was = { "V", "Vec" } })
      world:constant("sword", SWORD, { was = "blade" })
      local score = world:resource("score", {}, { was = "points", fields = { sum = { type = "integer", tag = 1 } } })
      world:kind("Hero", { fields = { at = "Vector", bag = "any" } })
      local report = assert(world:restore(old_save(), { unknown = "error", unknown_types = "error" }))
      assert.are.same({ {}, {}, {} }, { report.skipped, report.dropped_links, report.unknown_types })
      local hero = world:get("hero")
      assert.is_true(getmetatable(hero.at) == Vector and hero.bag[1] == SWORD and hero.bag[2] == score)
      assert.are.same({ sum = 5 }, score)
      local text = assert(world:encode({ format = "json" }))
      assert.is_nil(text:find('"Vec"') or text:find("blade") or text:find("points"))
    end)

    it("does not hide a resource's changed field", function()
      local world = savepoint.world()
      world:resource("score", { total = "" }, { was = "points", fields = { total = "string" } })
      assert_fails("schema_mismatch", { "score.total" }, world:restore(old_save()))
    end)
  end)

  describe("a type that the game lacks, in " .. format, function()
    local function new_world(options)
      local world = savepoint.world(options)
      world:kind("Hero", { all_fields = true })
      return world
    end

    it("is reported, and stays tagged", function()
      local world = new_world()
      assert.are.same({ "Vec" }, assert(world:check(old_save())).unknown_types)
      local report = assert(world:restore(old_save()))
      assert.matches('unknown_types %(1%): "Vec"', tostring(report))
      assert.are.equal("Vec", world:get("hero").at["$type"])
    end)

    it('is refused with unknown_types = "error"', function()
      local parts = { 'Hero "hero": at: unknown type "Vec"' }
      for _, call in ipairs({ "restore", "check", "import" }) do
        local world = new_world()
        assert_fails("invalid", parts, world[call](world, old_save(), { unknown_types = "error" }))
        assert.are.same({}, world:roots())
      end
      assert_fails("invalid", parts, new_world({ unknown_types = "error" }):restore(old_save()))
    end)

    it("does not count in a record that is skipped", function()
      assert.are.same({}, assert(savepoint.world():restore(old_save(), { unknown_types = "error" })).unknown_types)
    end)
  end)
end

describe("an earlier name", function()
  it("works for a plain value's type", function()
    local bytes = savepoint.encode(setmetatable({}, Vector), { types = { Vec = { class = Vector } } })
    local types = { Vector = { class = Vector, was = "Vec" } }
    assert.are.equal(Vector, getmetatable(savepoint.decode(bytes, { types = types })))
  end)

  it("gives way to what has that name now", function()
    local world = savepoint.world()
    local now = world:resource("points", {})
    local score = world:resource("score", { kept = true }, { was = "points" })
    assert(world:restore({ savepoint = 1, objects = {}, resources = { points = { 1 } } }))
    assert.are.same({ { 1 }, { kept = true } }, { now, score })
  end)

  it("gives way to a record under the present name", function()
    for _, earlier in ipairs({ "a", "z" }) do
      local world = savepoint.world()
      local score = world:resource("score", {}, { was = earlier })
      local report = world:restore({ savepoint = 1, objects = {}, resources = { [earlier] = { 1 }, score = { 2 } } })
      assert.are.same({ { 2 }, { earlier } }, { score, report.skipped })
    end
  end)

  it("renames what a running game has registered", function()
    local world = savepoint.world()
    world:type("Vec", { class = Vector })
    local score = world:resource("points", { setmetatable({}, Vector) })
    local before = assert(world:snapshot())
    world:type("Vector", { class = Vector, was = "Vec" })
    world:resource("score", score, { was = "points" })
    score[1] = nil
    assert(world:restore(before))
    local resources = assert(world:snapshot()).resources
    assert.is_nil(resources.points)
    assert.are.equal("Vector", resources.score[1]["$type"])
  end)

  it("belongs to only one of each sort", function()
    local world = savepoint.world()
    world:type("A", { class = {}, was = "old" })
    world:constant("A", {}, { was = "old" })
    world:resource("A", {}, { was = "old" })
    assert_raises('"A" also was "old"', function() world:type("B", { class = {}, was = "old" }) end)
    assert_raises('"A" also was "old"', function() world:constant("B", {}, { was = "old" }) end)
    assert_raises('"A" also was "old"', function() world:resource("B", {}, { was = "old" }) end)
    assert_raises('unknown key "wsa"', function() world:constant("C", {}, { wsa = "old" }) end)
  end)

  it("is not what `require` returns second", function()
    assert.are.equal(SWORD, savepoint.world():constant("sword", SWORD, "./sword.lua"))
  end)
end)
