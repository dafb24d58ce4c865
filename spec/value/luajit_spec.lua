local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

if helpers.HAS_INTEGERS then
  return
end

local ffi = require("ffi")

describe("under LuaJIT, a number", function()
  local function json(value)
    return (assert(savepoint.encode(value, { format = "json" })):gsub("%s+$", ""))
  end

  it("is saved as an integer when it is whole and fits 64 bits", function()
    assert.are.equal("3", json(3.0))
    assert.are.equal("9007199254740992", json(2 ^ 53))
    assert.are.equal("9223372036854774784", json(2 ^ 63 - 1024))
    assert.are.equal("-9223372036854775808", json(-2 ^ 63))
  end)

  it("is saved as a float when no integer would keep it", function()
    assert.are.equal("0.5", json(0.5))
    assert.are.equal("-0.0", json(-1 / math.huge))
    assert.matches("[.e]", json(2 ^ 63))
  end)

  it("loads from any integer that a double holds exactly", function()
    assert.are.equal(2 ^ 53, savepoint.decode("9007199254740992"))
    assert.are.equal(2 ^ 53 + 2, savepoint.decode("9007199254740994"))
    assert.are.equal(-2 ^ 63, savepoint.decode("-9223372036854775808"))
  end)

  it("is refused, not rounded, when a double does not hold it", function()
    for _, digits in ipairs({ "9007199254740993", "-9007199254740993", "9223372036854775807" }) do
      for _, pattern in ipairs({ "%s", "[1,2,%s]", '{"gold":%s}', '{"$pairs":[[%s,true]]}', '{"$ref":%s}' }) do
        helpers.assert_fails("invalid", { "line 1", "cannot hold" }, savepoint.decode(pattern:format(digits)))
      end
    end
  end)

  it("that is refused leaves the world as it was", function()
    local world = savepoint.world()
    world:kind("Purse", { fields = { gold = "integer" } })
    local purse = world:add({ save_id = "purse", save_kind = "Purse", gold = 7 })
    local save = '{"savepoint":1,"objects":[{"id":"purse","kind":"Purse","data":{"gold":9007199254740993}}]}'
    helpers.assert_fails("invalid", { "cannot hold" }, world:restore(save))
    assert.are.equal(7, purse.gold)
  end)

  for _, format in ipairs(helpers.FORMATS) do
    it("past 32 bits works as a key and as an ID in " .. format, function()
      local keyed = { "first", [2 ^ 31] = "a", [2 ^ 32 + 1] = "b", [-2 ^ 31 - 1] = "c", [2 ^ 60] = "d" }
      assert.are.same(keyed, savepoint.decode(assert(savepoint.encode(keyed, { format = format }))))

      local world = savepoint.world()
      world:kind("Star", { fields = { name = "string" } })
      world:add({ save_id = 2 ^ 40 + 1, save_kind = "Star", name = "Vega" })
      local bytes = assert(world:encode({ format = format }))
      world:clear()
      assert(world:restore(bytes))
      assert.are.equal("Vega", world:get(2 ^ 40 + 1).name)
    end)
  end
end)

describe("FFI cdata", function()
  -- LuaJIT calls __eq whatever the other operand is, so this one raises on `vector == nil`, as many games' do.
  local Vector = ffi.metatype(ffi.typeof("struct { double x, y; }"), {
    __eq = function(a, b)
      return a.x == b.x and a.y == b.y
    end,
  })
  local Colour = ffi.typeof("struct { uint8_t red; }")

  local TYPES = {
    Vector = {
      class = Vector,
      encode = function(vector)
        return { vector.x, vector.y }
      end,
      decode = function(data)
        return Vector(data[1], data[2])
      end,
    },
    Colour = {
      class = Colour,
      encode = function(colour)
        return colour.red
      end,
      decode = function(red)
        return Colour(red)
      end,
    },
  }

  local function new_world(fields)
    local world = savepoint.world()
    world:type("Vector", TYPES.Vector)
    world:type("Colour", TYPES.Colour)
    world:kind("Ship", { fields = fields })
    return world
  end

  for _, format in ipairs(helpers.FORMATS) do
    describe("in " .. format, function()
      local options = { format = format, types = TYPES }

      local function copy(value)
        return assert(savepoint.decode(assert(savepoint.encode(value, options)), { types = TYPES }))
      end

      it("comes back through its registered type, told apart from other ctypes", function()
        local loaded = copy({ Vector(1.5, -2), Colour(200), Vector(3, 4) })
        assert.is_true(ffi.istype(Vector, loaded[1]) and ffi.istype(Colour, loaded[2]))
        assert.are.same({ 1.5, -2, 200, 3, 4 }, { loaded[1].x, loaded[1].y, loaded[2].red, loaded[3].x, loaded[3].y })
      end)

      it("works as a key", function()
        local key, value = next(copy({ [Vector(5, 6)] = "buoy" }))
        assert.are.same({ 5, 6, "buoy" }, { key.x, key.y, value })
      end)

      it("is saved by value from inside an FFI array", function()
        local fleet = ffi.new(ffi.typeof("$[2]", Vector), { { 1, 2 }, { 3, 4 } })
        local loaded = copy({ fleet[0], fleet[1] })
        assert.are.same({ 1, 2, 3, 4 }, { loaded[1].x, loaded[1].y, loaded[2].x, loaded[2].y })
      end)

      it("can be a constant", function()
        local constants = { origin = Vector(0, 0) }
        local bytes = assert(savepoint.encode({ constants.origin }, { format = format, constants = constants }))
        assert.is_true(rawequal(constants.origin, assert(savepoint.decode(bytes, { constants = constants }))[1]))
      end)

      it("is invalid, with its path, when its type is not registered", function()
        for _, stranger in ipairs({ ffi.new("int[2]"), ffi.new("int64_t", 1), ffi.new("void *") }) do
          helpers.assert_fails("invalid", { "cargo", "cdata" }, savepoint.encode({ cargo = stranger }, options))
        end
      end)

      it("fills a declared field, new or reused", function()
        local fields = { position = "Vector", route = { type = "list", of = "Vector" } }
        local world, empty = new_world(fields), new_world(fields)
        local ship = { save_id = "ship", save_kind = "Ship", position = Vector(1, 2), route = { Vector(3, 4) } }
        world:add(ship)
        local bytes = assert(world:encode({ format = format }))
        ship.position.x = 99
        for _, target in ipairs({ world, empty }) do
          assert(target:restore(bytes))
          assert.are.same({ 1, 4 }, { target:get("ship").position.x, target:get("ship").route[1].y })
        end
      end)
    end)
  end

  it("of the wrong type is invalid in a declared field", function()
    local world = new_world({ position = "Vector" })
    world:add({ save_id = "ship", save_kind = "Ship", position = Colour(1) })
    helpers.assert_fails("invalid", { "ship", "position", "Vector" }, world:encode())
  end)

  it("can be a field's default, of which each object gets its own", function()
    local world = new_world({ position = { type = "Vector", default = Vector(7, 8) } })
    local records = { { id = "a", kind = "Ship", data = {} }, { id = "b", kind = "Ship", data = {} } }
    assert(world:restore({ savepoint = 1, objects = records }))
    world:get("a").position.x = 0
    assert.are.equal(7, world:get("b").position.x)
  end)

  it("is put back when a load fails", function()
    local world = new_world({ position = "Vector" })
    local ship = world:add({ save_id = "ship", save_kind = "Ship", position = Vector(1, 2) })
    local is_broken = false
    world:add({
      save_id = "wreck",
      get_save_data = function()
        return {}
      end,
      apply_save_data = function()
        if is_broken then
          is_broken = false
          error("sunk")
        end
      end,
    })
    local bytes = assert(world:encode())
    ship.position, is_broken = Vector(5, 6), true
    helpers.assert_fails("hook", { "sunk" }, world:restore(bytes))
    assert.are.equal(5, ship.position.x)
  end)

  it("shows in a diff when it changes", function()
    local world = new_world({ position = "Vector" })
    local ship = world:add({ save_id = "ship", save_kind = "Ship", position = Vector(1, 2) })
    local before = assert(world:snapshot())
    assert.is_true(savepoint.diff(before, assert(world:snapshot())).same)
    ship.position.y = 3
    assert.are.equal("position", savepoint.diff(before, assert(world:snapshot())).changed[1].trait)
  end)

  it("can be a save's meta", function()
    local world = new_world({})
    assert.are.equal(2, assert(world:restore(assert(world:encode({ meta = Vector(1, 2) })))).meta.y)
  end)

  it("passes through an audit, a partial restore and an edited snapshot", function()
    local world = new_world({ position = "Vector", cargo = { type = "any", optional = true } })
    local ship = world:add({ save_id = "ship", save_kind = "Ship", position = Vector(1, 2), cargo = Vector(3, 4) })
    assert.is_true(assert(world:audit()).same)

    local partial = assert(world:snapshot({ traits = { "position" } }))
    ship.position.x, ship.cargo.x = 5, 6
    assert(world:restore(partial))
    assert.are.same({ 1, 6 }, { ship.position.x, ship.cargo.x })

    local edited = assert(world:snapshot())
    edited.objects[1].data.position = Vector(7, 8)
    assert.is_false(savepoint.diff(assert(world:snapshot()), edited).same)
    assert(world:restore(edited))
    assert.are.equal(7, ship.position.x)
  end)

  it("needs encode and decode, having no table to save", function()
    helpers.assert_raises("encode and decode", function()
      savepoint.world():type("Vector", { class = Vector })
    end)
  end)
end)

describe("under LuaJIT, a pointer to a registered struct", function()
  it("is refused, since it may be null or lead to many, though an item of an array is saved", function()
    -- In a process of its own, since busted makes ffi.typeof ignore its parameters after the first call.
    local printed = helpers.run_lua([[
      local ffi, savepoint = require("ffi"), require("savepoint")
      local Point = ffi.typeof("struct { double x; }")
      local options = { types = { Point = { class = Point, decode = Point, encode = function(point)
        return point.x
      end } } }
      local points = ffi.typeof("$[3]", Point)({ { 1 }, { 2 }, { 3 } })
      for _, pointer in ipairs({ points + 1, ffi.typeof("const $*", Point)(points), ffi.typeof("$*", Point)() }) do
        io.write(select(3, savepoint.encode({ path = pointer }, options)), " ")
      end
      io.write(savepoint.decode(assert(savepoint.encode(points[1], options)), options).x)
    ]])
    assert.are.equal("invalid invalid invalid 2", printed)
  end)
end)
