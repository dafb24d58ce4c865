local class_libraries = require("spec.support.class_libraries")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local Goomba = helpers.class()

local function world_of(spec, options)
  local world = savepoint.world(options)
  spec.class, spec.all_fields = spec.class or Goomba, true
  world:kind("Goomba", spec)
  return world
end

local function goomba(world, fields)
  return world:add(setmetatable(fields, Goomba))
end

local function is_function(_, value)
  return type(value) == "function"
end

worlds.in_both_formats(describe, "a kind with all_fields", function(save)
  for _, count in ipairs({ 0, 3, 32, 33, 69 }) do
    it(("saves an object of %d keys, and not its ID or kind"):format(count), function()
      local world, fields = world_of({}), {}
      for number = 1, count do
        fields["field_" .. number] = { number }
      end
      local object = goomba(world, { save_id = "g", save_kind = "Goomba" })
      for key, value in pairs(fields) do
        object[key] = value
      end
      local bytes, other = save(world), world_of({})
      assert.are.same(fields, savepoint.decode(bytes).objects[1].data)
      assert(other:restore(bytes))
      fields.save_id = "g"
      assert.are.same(fields, other:get("g"))
      assert.are.equal(Goomba, getmetatable(other:get("g")))
    end)
  end

  it("saves keys that are no strings, links and children", function()
    local world = world_of({})
    local child = setmetatable({ save_id = "child" }, Goomba)
    goomba(world, { save_id = "g", 10, 20, [true] = "yes", [child] = 1.5, children = { child } })
    local other = world_of({})
    assert(other:restore(save(world)))
    local loaded, loaded_child = other:get("g"), other:get("child")
    assert.are.same({ 10, 20, "yes", 1.5 }, { loaded[1], loaded[2], loaded[true], loaded[loaded_child] })
    assert.is_true(rawequal(loaded_child, loaded.children[1]) and not other:is_root(loaded_child))
  end)

  for name, skip in pairs({ list = { "draw", "absent" }, ["function"] = is_function }) do
    it(("removes the keys that a save lacks, and leaves those that a %s skips"):format(name), function()
      local world = world_of({ skip = skip })
      local object = goomba(world, { save_id = "g", hp = 3, draw = print })
      local bytes = save(world)
      object.hp, object.burning, object[1], object.draw = nil, true, "x", type
      assert(world:restore(bytes))
      assert.are.same({ save_id = "g", hp = 3, draw = type }, object)
    end)
  end

  for name, skip in pairs({
    list = { "sprite", "cache" },
    ["function"] = function(key)
      return key == "sprite" or key == "cache"
    end,
  }) do
    it(("does not load a key that a %s has come to skip"):format(name), function()
      local old = world_of({})
      goomba(old, { save_id = "g", hp = 3, sprite = "old", cache = "old" })
      local world = world_of({ skip = skip })
      local object = goomba(world, { save_id = "g", sprite = "new" })
      assert(world:restore(save(old)))
      assert.are.same({ save_id = "g", hp = 3, sprite = "new" }, object)
    end)
  end

  it("checks, renames and fills in the fields that it declares, and keeps the others", function()
    local old = world_of({})
    goomba(old, { save_id = "g", health = 3, mood = "cross", 7 })
    local fields = { hp = { type = "integer", was = "health" }, speed = { type = "number", default = 2 } }
    local world = world_of({ fields = fields })
    assert.are.same({}, assert(world:restore(save(old))).unknown_fields)
    assert.are.same({ save_id = "g", hp = 3, speed = 2, mood = "cross", 7 }, world:get("g"))
    assert(world:restore(save(world), { strict = true }))
    world:get("g").hp = "full"
    helpers.assert_fails("invalid", { 'Goomba "g": hp: expected an integer' }, world:encode())
  end)

  it("gives a field the value of its tag, and not what was saved under its name", function()
    local old = world_of({ fields = { a = { type = "integer", tag = 1 }, b = "integer" } })
    goomba(old, { save_id = "g", a = 1, b = 2 })
    local world = world_of({ fields = { b = { type = "integer", tag = 1 } } })
    assert(world:restore(save(old)))
    assert.are.same({ save_id = "g", b = 1 }, world:get("g"))
  end)

  it("is rolled back when a later hook raises", function()
    local world = world_of({ skip = { "sprite" } })
    local object = goomba(world, { save_id = "a", hp = 1, sprite = print })
    world:add({ save_id = "b", get_save_data = function()
      return {}
    end, apply_save_data = function(self)
      self.apply_save_data = function() end
      error("it broke")
    end })
    local bytes = save(world)
    object.hp, object.burning = nil, true
    helpers.assert_fails("hook", { "it broke" }, world:restore(bytes))
    assert.are.same({ save_id = "a", burning = true, sprite = print }, object)
  end)

  it("keeps its other keys in a restore of some traits", function()
    local world = world_of({})
    local bag = {}
    local object = goomba(world, { save_id = "g", x = 1, bag = bag })
    local snapshot = assert(world:snapshot({ traits = { "x", "y" } }))
    object.x, object.y, object.hp = 2, 2, 5
    assert(world:restore(snapshot))
    assert.are.same({ save_id = "g", x = 1, hp = 5, bag = {} }, object)
    assert.is_true(rawequal(bag, object.bag))
  end)

  for name, make in pairs(class_libraries) do
    it("works with the classes of " .. name, function()
      local _, Class, construct = make({})
      local world, other = world_of({ class = Class }), world_of({ class = Class })
      local object = world:add(construct())
      object.hp = 3
      assert(other:restore(save(world)))
      local loaded = other:roots()[1]
      assert.are.equal(3, loaded.hp)
      assert.is_true(rawequal(rawget(object, "class"), rawget(loaded, "class")))
    end)
  end
end)

describe("a kind with all_fields", function()
  it("lets an object's own hooks come first", function()
    local world = world_of({})
    goomba(world, { hp = 3, get_save_data = function()
      return { other = 1 }
    end })
    assert.are.same({ other = 1 }, assert(world:snapshot()).objects[1].data)
  end)

  it("names the key that cannot be saved", function()
    local world = world_of({})
    goomba(world, { save_id = "g", draw = print })
    helpers.assert_fails("invalid", { 'Goomba "g": draw: cannot save a function' }, world:encode())
  end)

  it("reports a skip that raises, in a save and in a load", function()
    local raises = false
    local world = world_of({ skip = function()
      return raises and error("it broke")
    end })
    goomba(world, { save_id = "g", hp = 1 })
    local bytes = assert(world:encode())
    raises = true
    helpers.assert_fails("hook", { 'Goomba "g": skip raised', "it broke" }, world:encode())
    assert(world:clear())
    helpers.assert_fails("hook", { 'Goomba "g"', "it broke" }, world:restore(bytes))
  end)

  it("refuses what has no fields of its own to read", function()
    local Proxy, hidden = {}, { hp = 1 }
    Proxy.__index, Proxy.__newindex = hidden, hidden
    local world = world_of({ class = Proxy })
    world:add(setmetatable({}, Proxy))
    helpers.assert_fails("invalid", { "it is a proxy" }, world:encode())
    world = world_of({ class = getmetatable(io.stdout) })
    world:add(io.stdout)
    helpers.assert_fails("invalid", { "all_fields cannot read a userdata" }, world:encode())
  end)

  it("raises for a skip that could do nothing, or that hides a declared field", function()
    helpers.assert_raises("skip needs all_fields = true", function()
      savepoint.world():kind("Goomba", { skip = { "sprite" } })
    end)
    helpers.assert_raises("field Goomba.hp is declared, but is skipped", function()
      world_of({ skip = { "hp" }, fields = { hp = "integer" } })
    end)
  end)
end)

worlds.in_both_formats(describe, "a resource", function(save)
  it("leaves alone the keys that it skips", function()
    for _, skip in ipairs({ { "draw" }, is_function }) do
      local world = savepoint.world()
      local game = world:resource("game", { score = 1, save_id = 4, draw = print }, { skip = skip })
      local bytes = save(world)
      game.score, game.save_id, game.paused, game.draw = 2, nil, true, type
      assert(world:restore(bytes))
      assert.are.same({ score = 1, save_id = 4, draw = type }, game)
    end
  end)

  it("checks, renames and fills in the fields that it declares", function()
    local old, world = savepoint.world(), savepoint.world()
    old:resource("game", { points = 5, name = "Ada", turn = 2 }, { fields = { turn = { type = "integer", tag = 1 } } })
    local game = world:resource("game", {}, { fields = {
      score = { type = "integer", was = "points" },
      round = { type = "integer", tag = 1 },
      lives = { type = "integer", default = 3 },
    } })
    assert(world:restore(save(old)))
    assert.are.same({ score = 5, round = 2, lives = 3, name = "Ada" }, game)
    game.lives = "many"
    helpers.assert_fails("invalid", { 'resource "game": lives: expected an integer' }, world:encode())
  end)

  it("needs a migration when a declared field changes its type", function()
    local old, world = savepoint.world(), savepoint.world()
    old:resource("game", { score = 5 }, { fields = { score = "integer" } })
    world:resource("game", {}, { fields = { score = "string" } })
    helpers.assert_fails("schema_mismatch", { "game.score" }, world:restore(save(old)))
  end)

  it("keeps a class library's own field out of the save", function()
    local _, Class, construct = class_libraries.middleclass()
    local world = savepoint.world()
    local camera = world:resource("camera", construct())
    camera.x = 1
    local bytes = save(world)
    camera.x = 2
    assert(world:restore(bytes))
    assert.is_true(camera.x == 1 and rawequal(camera.class, Class))
  end)
end)
