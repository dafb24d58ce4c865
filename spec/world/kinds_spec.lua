local libraries = require("spec.support.class_libraries")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local assert_fails, assert_raises = helpers.assert_fails, helpers.assert_raises

local HOOKS = {}

function HOOKS.get_save_data(object)
  return { value = object.value }
end

function HOOKS.apply_save_data(object, data)
  object.value = data.value
end

local function with_hooks(target)
  target.get_save_data, target.apply_save_data = HOOKS.get_save_data, HOOKS.apply_save_data
  return target
end

local function world_of(name, spec, options)
  local world = savepoint.world(options)
  world:kind(name, spec)
  return world
end

worlds.in_both_formats(describe, "a kind", function(save)
  --- Saves the object in one world, and returns what another spawns.
  local function respawn(object, spec, options)
    local world, other = world_of("Thing", spec, options), world_of("Thing", spec, options)
    world:add(object)
    assert(other:restore(save(world)))
    return other:roots()[1], other
  end

  for name, library in pairs(libraries) do
    it("needs only its class, with the inherited hooks of " .. name, function()
      local Base, Derived, construct = library(HOOKS)
      with_hooks(Base)
      local object = construct()
      object.value = 7
      local twin = respawn(object, { class = Derived })
      assert.are.equal(7, twin.value)
      assert.are.equal(getmetatable(object), getmetatable(twin))
      assert.are.equal(rawget(object, "class"), rawget(twin, "class"))
      assert.is_nil(rawget(twin, "initialised"))
      assert.is_nil(rawget(twin, "save_kind"))
      assert.is_true(name ~= "30log" or Derived.__instances[twin] == twin)
    end)

    it("has a class that is never an object, in " .. name, function()
      local Base, Derived, construct = library(HOOKS)
      local world = world_of("Base", { class = with_hooks(Base) })
      world:kind("Derived", { class = Derived })
      local object = world:add(construct())
      object.value = Derived
      assert_fails("invalid", { "value", "class", "constant" }, world:encode())
      assert_raises("got a kind's class", function()
        world:add(Derived)
      end)
      world:constant("Derived", Derived)
      local bytes = save(world)
      object.value = nil
      assert(world:restore(bytes))
      assert.are.equal(Derived, object.value)
    end)
  end

  it("takes a metatable apart from its class", function()
    local Class = with_hooks({})
    local metatable = { __index = Class }
    local twin = respawn(setmetatable({ value = 1 }, metatable), { class = Class, metatable = metatable })
    assert.are.equal(metatable, getmetatable(twin))
  end)

  it("is found by save_kind, and spawns a bare table that has it", function()
    local twin = respawn({ save_kind = "Thing", value = 2 }, HOOKS)
    assert.are.same({ save_kind = "Thing", save_id = 1, value = 2 }, twin)
  end)

  it("is found by kind_of, for children and links too", function()
    local options = { kind_of = function(entity)
      return entity.is_entity and "Thing" or nil
    end }
    local entity = { is_entity = true }
    entity.value = { me = entity }
    local twin, other = respawn(entity, HOOKS, options)
    assert.are.equal(twin, twin.value.me)
    save(other)
  end)

  it("is found by metatable first, then by save_kind, then by kind_of", function()
    local Class = helpers.class()
    local world = world_of("ByClass", with_hooks({ class = Class }), { kind_of = function(entity)
      return entity.save_id and "Asked"
    end })
    world:kind("Named", HOOKS)
    world:kind("Asked", HOOKS)
    world:add(setmetatable({ save_id = 1, save_kind = "Named" }, Class))
    world:add({ save_id = 2, save_kind = "Named" })
    world:add({ save_id = 3 })
    local records = savepoint.decode(save(world)).objects
    assert.are.same({ "ByClass", "Named", "Asked" }, { records[1].kind, records[2].kind, records[3].kind })
  end)

  it("gives hooks that come before the object's own", function()
    local Class = helpers.class({ get_save_data = error, apply_save_data = error, after_load = error })
    local spec = with_hooks({ class = Class, after_load = function(object)
      object.awake = true
    end })
    assert.are.same({ save_id = 1, value = 3, awake = true }, (respawn(setmetatable({ value = 3 }, Class), spec)))
  end)

  it("may be of userdata, whose IDs the world remembers", function()
    local values = {}
    local spec = { metatable = getmetatable(io.stdout), new = io.tmpfile, on_unload = io.close }
    function spec.get_save_data(file)
      return { value = values[file] }
    end
    function spec.apply_save_data(file, data)
      values[file] = data.value
    end
    local file = io.tmpfile()
    values[file] = { me = file }
    local twin, other = respawn(file, spec)
    assert.are_not.equal(file, twin)
    assert.are.equal(twin, values[twin].me)
    assert.are.equal(1, other:id(twin))
    assert.are.same({}, assert(other:restore(save(other))).spawned)
    assert(other:clear())
    assert.are.equal("closed file", io.type(twin))
    file:close()
  end)

  it("may have a class whose __index and __newindex raise", function()
    local methods = with_hooks({})
    local Strict = { __index = function(_, key)
      return methods[key] or error("no field " .. key)
    end, __newindex = function(_, key)
      assert(key == "value", key)
    end }
    function methods.apply_save_data(object, data)
      rawset(object, "value", data.value)
    end
    local twin, other = respawn(setmetatable({ value = 4 }, Strict), { class = Strict })
    assert.are.equal(4, twin.value)
    assert(other:restore(save(other)))
    assert(other:clear())
  end)

  it("stays with what `new` makes of another class", function()
    local Class = with_hooks(helpers.class())
    local Special = setmetatable(helpers.class(), Class)
    local _, other = respawn(setmetatable({}, Class), { class = Class, new = function()
      return setmetatable({}, Special)
    end })
    assert.are.equal("Thing", savepoint.decode(save(other)).objects[1].kind)
  end)

  it("is refused, by check too, when its instances lack a hook", function()
    local world = world_of("Thing", HOOKS)
    world:add({ save_kind = "Thing", save_id = "t" })
    local bytes, parts = save(world), { 'Thing "t"', "no apply_save_data" }
    local other = world_of("Thing", { class = helpers.class({ get_save_data = HOOKS.get_save_data }) })
    assert_fails("invalid", parts, other:check(bytes))
    other:add({ save_kind = "Thing", save_id = "t", get_save_data = HOOKS.get_save_data })
    assert(other:encode()) -- the player's progress is written, and loads once the game has the hook
    assert_fails("invalid", parts, other:restore(bytes))
    assert(other:clear())
    assert_fails("invalid", parts, other:restore(bytes))
    other:kind("Thing", { get_save_data = HOOKS.get_save_data, new = function()
      return {}
    end })
    assert_fails("invalid", parts, other:restore(bytes))
    assert.are.same({}, other:roots())
  end)

  it("may be missing, for an object that has hooks and an ID", function()
    local world = savepoint.world()
    local object = world:add(with_hooks({ save_id = "sky", value = 1 }))
    local bytes = save(world)
    object.value = 2
    assert(world:restore(bytes))
    assert.are.equal(1, object.value)
    assert.are.same({ "sky" }, assert(savepoint.world():restore(bytes)).skipped)
  end)

  it("is replaced by a hot reload, and `fresh` moves its objects to the new class", function()
    local game = worlds.game()
    local toy, door = game.world:add(game.Toy("toy", { value = 5 })), game.world:add(game.Door("door"))
    door.toy = toy
    local Reloaded = with_hooks(helpers.class())
    game.world:kind("Toy", { class = Reloaded })
    local report = assert(game.world:restore(save(game.world), { fresh = true }))
    assert.are.same({ "toy" }, report.spawned)
    assert.are.same({ "toy" }, report.removed)
    assert.are.equal(Reloaded, getmetatable(door.toy))
    assert.are.equal(5, door.toy.value)
    assert.are.equal(door, game.world:get("door"))
  end)

  it("belongs to one world", function()
    local game = worlds.game()
    game.world:add(game.Toy("toy"))
    assert.are.same({ "Toy" }, assert(savepoint.world():restore(save(game.world))).unknown_kinds)
  end)
end)

describe("registering a kind", function()
  it("raises on a mistake", function()
    local Class = helpers.class()
    local world = world_of("Thing", { class = Class })
    for part, arguments in pairs({
      ['unknown key "clas"'] = { "Other", { clas = Class } },
      ['already kind "Thing"'] = { "Other", { class = Class } },
      ["not blank"] = { " ", {} },
      ["new must be a function"] = { "Other", { new = true } },
    }) do
      assert_raises(part, function()
        world:kind(arguments[1], arguments[2])
      end)
    end
    assert_raises("colon", function()
      world.kind("Thing", {})
    end)
  end)
end)
