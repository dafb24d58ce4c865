local helpers = require("spec.support.helpers")
local libraries = require("spec.support.class_libraries")
local savepoint = require("savepoint")

local assert_fails = helpers.assert_fails

local function restore(world, saved)
  return assert(world:restore(assert(saved:encode())))
end

for _, format in ipairs(helpers.FORMATS) do
  describe("a metatable of metamethods, in " .. format, function()
    local Camera = {}

    local function new_camera(fields)
      return setmetatable(fields, { __index = Camera })
    end

    it("stands for its lookalikes as a type", function()
      local options = { format = format, types = { Camera = { metatable = { __index = Camera } } } }
      local camera = new_camera({ zoom = 2 })
      local loaded = savepoint.decode(assert(savepoint.encode({ camera, camera }, options)), options)
      assert.are.equal(loaded[1], loaded[2])
      assert.are.equal(Camera, getmetatable(loaded[1]).__index)
      for _, other in ipairs({ { __index = Camera, __call = print }, { __index = {} }, {} }) do
        assert_fails("invalid", { "unregistered metatable" }, savepoint.encode(setmetatable({}, other), options))
      end
    end)

    it("stands for its lookalikes as a kind", function()
      local function new_world()
        local world = savepoint.world({ format = format })
        world:kind("Camera", { metatable = { __index = Camera }, all_fields = true })
        return world
      end
      local world, other = new_world(), new_world()
      local first = world:add(new_camera({ save_id = 1, children = { new_camera({ zoom = 2 }) } }))
      assert.are.same({}, restore(world, world).spawned)
      assert.are.equal(first, world:get(1))
      restore(other, world)
      assert.are.equal(2, other:get(1).children[1].zoom)
      assert.is_nil(other:get(1).save_kind)
      first.model = new_camera({}) -- a subclass, which looks like an instance
      world:kind("Drone", { metatable = { __index = first.model }, all_fields = true })
      assert_fails("invalid", { "kind's class" }, world:encode())
    end)

    it("does not stand for one that is registered itself, nor does a class", function()
      local world, own = savepoint.world({ format = format }), { __index = Camera }
      world:kind("Camera", { metatable = own, all_fields = true })
      world:type("Lens", { metatable = { __index = Camera } })
      world:add(setmetatable({ lens = new_camera({}) }, own))
      assert.are.equal("Lens", assert(world:snapshot()).objects[1].data.lens["$type"])
      local options = { types = { Empty = { metatable = {} }, Methods = { metatable = { draw = print } } } }
      assert_fails("invalid", {}, savepoint.encode(setmetatable({}, {}), options))
      assert_fails("invalid", {}, savepoint.encode(setmetatable({}, { draw = print }), options))
    end)
  end)

  describe("a type, in " .. format, function()
    for name, library in pairs(libraries) do
      it("takes a class of " .. name, function()
        local _, Vector, new = library({})
        local options = { format = format, types = { Vector = { class = Vector } } }
        local vector = new()
        vector.x, vector.ring = 1, { vector }
        local bytes = assert(savepoint.encode({ vector, [vector] = true }, options))
        assert.is_nil(savepoint.decode(bytes)[1].value.class)
        local loaded = assert(savepoint.decode(bytes, options))
        local copy = loaded[1]
        assert.are.equal(getmetatable(vector), getmetatable(copy))
        assert.are.equal(rawget(vector, "class"), rawget(copy, "class"))
        assert.is_true(copy.x == 1 and rawequal(copy.ring[1], copy) and loaded[copy])
        assert.is_true(name ~= "30log" or Vector.__instances[copy] ~= nil)
      end)
    end

    it("gets a default from its library's allocator", function()
      local _, Vector = libraries.middleclass()
      local world = savepoint.world({ format = format })
      world:type("Vector", { class = Vector })
      local camera = world:resource("camera", {}, { fields = { at = "Vector" } })
      assert(world:restore({ savepoint = 1, objects = {}, resources = { camera = {} } }))
      assert.are.equal(Vector, rawget(camera.at, "class"))
    end)
  end)
end

describe("a message", function()
  local function assert_refused(parts, value)
    assert_fails("invalid", parts, savepoint.encode({ value }))
  end

  --- A userdata that answers as LÖVE's do.
  local function love_object(name)
    local methods = { type = function() return name end }
    function methods.typeOf(_, asked)
      return asked == name or asked == "Object"
    end
    local userdata = rawget(_G, "newproxy") and rawget(_G, "newproxy")() or io.tmpfile()
    pcall(io.close, userdata)
    debug.setmetatable(userdata, helpers.class(methods))
    return userdata
  end

  it("names a table's class, where that or its library knows the name", function()
    local _, Middle, new_middle = libraries.middleclass()
    local _, Log, new_log = libraries["30log"]()
    rawset(Middle, "name", "Goomba")
    Log.name = "Goomba"
    local named = { new_middle(), new_log(), setmetatable({}, { __name = "Goomba" }) }
    named[4], named[5] = setmetatable({}, { __index = { __name = "Goomba" } }), require("pl.class")()
    named[5]._name = "Goomba"
    named[5] = named[5]()
    for _, instance in ipairs(named) do
      assert_refused({ "cannot save a table of class Goomba with an unregistered metatable" }, instance)
    end
    local function classic(name)
      return setmetatable({}, { super = {}, __tostring = function()
        return name or error("no name")
      end })
    end
    for _, instance in ipairs({ classic("Goomba"), setmetatable({}, helpers.class({ name = "Goomba" })) }) do
      assert_refused({ "cannot save a table of class Goomba with" }, instance)
    end
    local named_alone = setmetatable({ name = "Ida" }, {})
    for _, instance in ipairs({ classic("Object"), classic("at 3, 4"), classic(), named_alone }) do
      assert_refused({ "cannot save a table with" }, instance)
    end
    assert_refused({ "of class a\\nb" }, setmetatable({}, { __name = "a\nb" }))
  end)

  it("names a userdata's type, and says which of LÖVE's are constants", function()
    assert_refused({ "cannot save a userdata of type Image: ", "are constants", "constant_tree" }, love_object("Image"))
    assert_refused({ "cannot save a userdata of type Body: ", '"savepoint.love"' }, love_object("Body"))
    local has_ffi, ffi = pcall(require, "ffi")
    if has_ffi then
      assert_refused({ "cannot save a cdata of type int [2]: " }, ffi.new("int[2]"))
    else
      assert_refused({ "cannot save a userdata of type FILE*: " }, io.stdout)
    end
  end)

  it("gives the line for an instance whose metatable only leads to its class", function()
    for _, Camera in ipairs({ {}, { get_save_data = function() return {} end } }) do
      local world = savepoint.world()
      world:kind("Camera", { class = Camera })
      world:add(setmetatable({}, { __index = Camera }))
      assert_fails("invalid", { "root 1", "register that kind with metatable = { __index = Camera }" }, world:encode())
    end
    local Vector = {}
    local vector, types = setmetatable({}, { __index = Vector, __add = print }), { Vector = { class = Vector } }
    local parts = { "register that type with metatable = { __index = Vector, __add = ... }" }
    assert_fails("invalid", parts, savepoint.encode(vector, { types = types }))
  end)

  it("gives a fix that works for a metatable that classes share", function()
    local Goomba, shared = {}, { __index = function(instance, key) return rawget(instance, "_class")[key] end }
    local function new()
      return setmetatable({ _class = Goomba }, shared)
    end
    local world = savepoint.world()
    world:kind("Goomba", { class = Goomba, all_fields = true, skip = { "_class" } })
    world:add(new())
    assert_fails("invalid", { "root 1 is no object", 'field "_class"', 'save_kind = "Goomba"' }, world:encode())
    Goomba.save_kind = "Goomba"
    world:kind("Goomba", { class = Goomba, all_fields = true, skip = { "_class" }, new = new })
    assert(world:restore(assert(world:encode()), { fresh = true }))
    assert.are.equal(shared, getmetatable(world:roots()[1]))
  end)

  it("says what a root is, if it leads to no kind", function()
    local world, Vector = savepoint.world(), {}
    world:type("Vector", { class = Vector })
    local root = world:add(setmetatable({}, { __name = "Goomba" }))
    assert_fails("invalid", { "root 1 is no object: it is a table of class Goomba", "its kind" }, world:encode())
    setmetatable(root, Vector)
    assert_fails("invalid", { 'it is a value of type "Vector"' }, world:encode())
  end)

  for name, library in pairs(libraries) do
    it("names the kind that an unregistered subclass of " .. name .. " comes from", function()
      for _, methods in ipairs({ {}, { get_save_data = function() return {} end } }) do
        local Base, _, new = library(methods)
        Base.get_save_data = methods.get_save_data
        local world = savepoint.world()
        world:kind("Enemy", { class = Base })
        world:add(new())
        assert_fails("invalid", { 'an unregistered subclass of kind "Enemy": register it as a kind' }, world:encode())
      end
    end)
  end

  it("does not blame a dot for a plain table that is given to slots", function()
    local slots = savepoint.slots("never made")
    for _, call in ipairs({ "save", "save_async", "load" }) do
      helpers.assert_raises(call .. ": expected a world, got a table: make it a resource", function()
        slots[call](slots, "one", { gold = 1 })
      end)
    end
    helpers.assert_raises("expected a world, got nil", function() slots:autosave() end)
    helpers.assert_raises("with a dot", function() slots.save("one", savepoint.world()) end)
  end)
end)
