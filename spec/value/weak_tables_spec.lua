local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local Thing = helpers.class()

local function weak(mode, contents)
  return setmetatable(contents, { __mode = mode })
end

local function new_thing(id, fields)
  fields = fields or {}
  fields.save_id = id
  return setmetatable(fields, Thing)
end

for _, format in ipairs(helpers.FORMATS) do
  local function new_world(dangling, fields)
    local world = savepoint.world({ format = format, dangling = dangling })
    world:kind("Thing", { class = Thing, all_fields = true, fields = fields })
    return world
  end

  describe("a weak table in " .. format, function()
    it("needs no registration, and keeps its mode and its identity", function()
      for mode, loaded_mode in pairs({ k = "k", v = "v", kv = "kv", vk = "kv" }) do
        local held = {}
        local cache = weak(mode, { held, [held] = 2 })
        cache.itself = cache
        local loaded = assert(savepoint.decode(assert(savepoint.encode({ cache, cache, held }, { format = format }))))
        assert.are.same({ __mode = loaded_mode }, getmetatable(loaded[1]))
        assert.are.equal(loaded[1], loaded[2].itself)
        assert.are.equal(loaded[3], loaded[1][1])
        assert.are.equal(2, loaded[1][loaded[3]])
      end
    end)

    it("holds on to what stands for a value that the reader lacks", function()
      local options = { format = format, types = { Thing = { class = Thing } }, constants = { print = print } }
      local thing = new_thing("held")
      local bytes = savepoint.encode({ thing, weak("kv", { [thing] = 1, print, savepoint.ref("far") }) }, options)
      local loaded = assert(savepoint.decode(bytes))
      collectgarbage()
      local again = assert(savepoint.decode(savepoint.encode(loaded), options))
      assert.are.same({ 1, print, "far" }, { again[2][again[1]], again[2][1], savepoint.ref_id(again[2][2]) })
    end)

    it("is refused if its metatable holds more", function()
      local cache = setmetatable({}, { __mode = "k", __index = {} })
      helpers.assert_fails("invalid", { "unregistered metatable" }, savepoint.encode(cache, { format = format }))
    end)

    it("leaves out the entries of objects that the save lacks, and owns none", function()
      for _, dangling in ipairs({ "error", "include" }) do
        local world, friend, gone = new_world(dangling), new_thing("friend"), new_thing("gone")
        local seen = weak("k", { [friend] = 1, [gone] = 2 })
        world:add(new_thing("guard", { seen = seen, children = weak("v", { gone, friend }) }))
        world:add(friend)
        local other = new_world()
        assert.are.equal(2, #assert(other:restore(assert(world:encode()))).spawned)
        assert.are.same({ [other:get("friend")] = 1 }, other:get("guard").seen)
        assert.are.same({ [2] = other:get("friend") }, other:get("guard").children)
        assert.is_nil(assert(other:snapshot()).objects[1].parent)
      end
    end)

    it("has ordinary links further down", function()
      local world, inner = new_world(), { new_thing("gone") }
      world:add(new_thing("guard", { seen = weak("v", { inner }), inner = inner }))
      helpers.assert_fails("invalid", { "not in the world" }, world:encode())
    end)

    it("may be a resource itself", function()
      for _, dangling in ipairs({ "error", "include" }) do
        local world, friend, gone = new_world(dangling), new_thing("friend"), new_thing("gone")
        local threat = world:resource("threat", weak("k", { [friend] = 1, [gone] = 2 }))
        world:add(friend)
        assert(world:restore(assert(world:encode())))
        assert.are.same({ [friend] = 1 }, threat)
      end
    end)

    it("includes nothing through a weak field that is declared inside it", function()
      local note = { type = "record", fields = { about = { type = "link", weak = true } } }
      local world, held = new_world("include", { notes = { type = "map", of = note } }), { about = new_thing("gone") }
      world:add(new_thing("guard", { notes = weak("k", { first = held }) }))
      assert.are.equal(1, #assert(world:snapshot()).objects)
    end)

    it("fits a declared field as its table does", function()
      local world = new_world(nil, { seen = { type = "map", of = "integer" } })
      local guard = new_thing("guard", { seen = weak("k", { thief = 1 }) })
      world:add(guard)
      assert(world:restore(assert(world:encode())))
      assert.are.same({ __mode = "k" }, getmetatable(guard.seen))
      guard.seen.thief = "twice"
      helpers.assert_fails("invalid", { "seen.thief: expected an integer" }, world:encode())
    end)
  end)
end
