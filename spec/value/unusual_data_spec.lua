-- Data and objects of shapes that games seldom have, each of which takes a path of its own through the core.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local assert_fails = helpers.assert_fails

local function broken()
  error("it broke")
end

for _, format in ipairs(helpers.FORMATS) do
  local function reloaded(world, other)
    assert(other:restore(assert(world:encode({ format = format }))))
    return other
  end

  local function refuses(world, parts, data)
    local snapshot = { savepoint = 1, objects = { { id = "a", kind = "Actor", data = data } } }
    schema.assert_refused(world, "invalid", parts, assert(savepoint.encode(snapshot, { format = format })))
  end

  describe("in " .. format .. ",", function()
    it("a list of numbers that Lua holds out of order comes back in order", function()
      local list, expected = {}, {}
      for i = 1, 100 do
        list["room " .. i], expected[i] = true, i * 3
      end
      for i = 20, 1, -1 do -- the table has room, so they stay in its hash part
        list[i] = i * 3
      end
      for i = 1, 100 do
        list["room " .. i], expected[i] = nil, i <= 20 and expected[i] or nil
      end
      assert.are.same(expected, savepoint.decode(assert(savepoint.encode(list, { format = format }))))
    end)

    it("a kind with very many declared fields and no hooks keeps them all", function()
      local Sheet, fields, sheet = {}, {}, { save_id = "sheet" }
      for i = 1, 100 do
        fields["cell_" .. i], sheet["cell_" .. i] = "integer", i
      end
      local world, other = savepoint.world(), savepoint.world()
      world:kind("Sheet", { class = Sheet, fields = fields })
      other:kind("Sheet", { class = Sheet, fields = fields })
      world:add(setmetatable(sheet, Sheet))
      assert.are.same(sheet, reloaded(world, other):get("sheet"))
    end)

    it("typed values nest deeply", function()
      local Box = {}
      local function wrap(saved)
        return setmetatable({ inner = saved[1] }, Box)
      end
      local function unwrap(box)
        return { box.inner }
      end
      local options = { format = format, types = { Box = { class = Box, encode = unwrap, decode = wrap } } }
      local value = "core"
      for _ = 1, 60 do
        value = wrap({ value })
      end
      assert.are.same(value, savepoint.decode(assert(savepoint.encode(value, options)), options))
    end)

    it("a constant or another type in a declared field is refused by name", function()
      local world = savepoint.world()
      world:type("Vector", { class = {} })
      local fields = { health = "integer", facing = { type = "Vector", optional = true } }
      schema.hooked_kind(world, "Actor", { fields = fields })
      refuses(world, { "health", 'the constant "sword"' }, { health = savepoint.decode('{"$const": "sword"}') })
      refuses(world, { "facing", '"Colour"' }, { facing = savepoint.decode('{"$type": "Colour", "value": {}}') })
      refuses(world, { "facing", "a table" }, { facing = savepoint.decode('{"$type": "Vector", "value": 3}') })
    end)
  end)
end

describe("a world", function()
  it("names an object that has neither hooks nor fields, and still loads over it", function()
    local world, Rock = savepoint.world(), {}
    world:kind("Rock", { class = Rock })
    local empty = assert(world:encode())
    world:add(setmetatable({ save_id = "rock" }, Rock))
    assert_fails("invalid", { 'Rock "rock"', "no get_save_data" }, world:encode())
    assert.are.same({ "rock" }, assert(world:restore(empty)).removed)
  end)

  it("says where kind_of raised, and still loads over that", function()
    local world, new = schema.game({ Crate = {} }, {
      kind_of = function(entity)
        return entity.cursed and broken() or nil
      end,
    })
    local crate = world:add(new("Crate", "crate"))
    local save = assert(world:encode())
    crate.data.loot = { cursed = true }
    assert_fails("hook", { 'Crate "crate"', "loot", "kind_of", "it broke" }, world:encode())
    assert(world:restore(save))
    assert.are.same({}, crate.data)
  end)

  it("loads over a value whose type cannot encode it", function()
    local world, new = schema.game({ Crate = {} })
    local Gem = {}
    world:type("Gem", { class = Gem, encode = broken, decode = broken })
    local crate = world:add(new("Crate", "crate"))
    local save = assert(world:encode())
    crate.data.loot = setmetatable({}, Gem)
    assert(world:restore(save))
    assert.are.same({}, crate.data)
  end)

  it("refuses to give an ID that the counter cannot hold", function()
    local world, new = schema.game({ Crate = {} })
    assert(world:restore({ savepoint = 1, objects = {}, next_id = 9007199254740992 }))
    world:add(new("Crate", "crate", { children = { (new("Crate")) } }))
    assert_fails("limit", { "the ID counter has run out" }, world:encode())
  end)
end)
