local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local Vector, Handle, Thing = {}, {}, {}
local _, Crate, new_crate = require("spec.support.class_libraries").middleclass()

local function same(value)
  return value
end

local TYPES = {
  Vector = { class = Vector },
  Crate = { class = Crate },
  Handle = { class = Handle, identity = true, encode = next, decode = function() return setmetatable({}, Handle) end },
}

local vector = setmetatable({}, Vector)
local NEEDED = {
  [{ vector, vector, same }] = 1,
  [savepoint.bind(same)] = 2,
  [setmetatable({}, { __mode = "k" })] = 2,
  [setmetatable({}, Handle)] = 2,
  [new_crate()] = 2,
}

local function new_world()
  local world = savepoint.world({ dangling = "include" })
  for name, spec in pairs(TYPES) do
    world:type(name, spec)
  end
  world:constant("same", same)
  world:kind("Thing", { class = Thing, all_fields = true })
  return world
end

local function assert_format(needed, world, meta)
  local snapshot = assert(world:snapshot({ meta = meta }))
  assert.are.equal(needed, snapshot.savepoint)
  assert.are.equal(needed, savepoint.encode(snapshot):byte(5))
  for _, sorted in ipairs({ false, true }) do
    local bytes = assert(world:encode({ meta = meta, sorted = sorted }))
    assert.are.equal(needed, bytes:byte(5))
    assert.are.equal(needed, savepoint.decode(bytes).savepoint)
  end
  assert.matches('"savepoint":' .. needed, assert(world:encode({ meta = meta, format = "json" })))
end

describe("a save says the earliest format that can hold it:", function()
  local folder

  before_each(function()
    folder = helpers.make_folder()
  end)

  after_each(function()
    helpers.remove_folder(folder)
  end)

  it("a plain value", function()
    local options = { types = TYPES, constants = { same = same } }
    for value, needed in pairs(NEEDED) do
      assert.are.equal(needed, assert(savepoint.encode(value, options)):byte(5))
      assert(savepoint.write(folder .. "/value", value, options))
      assert.are.equal(needed, helpers.read_file(folder .. "/value"):byte(5))
    end
  end)

  it("a world, by its data or its meta, and only while it has what needs that", function()
    for value, needed in pairs(NEEDED) do
      local world = new_world()
      local state = world:resource("state", { value })
      assert_format(needed, world)
      assert(world:restore(world:encode()))
      state[1] = nil
      assert_format(1, world)
      assert_format(needed, world, { value })
    end
  end)

  it("a world with an included object", function()
    local world = new_world()
    world:resource("state", { setmetatable({}, Thing) })
    assert_format(2, world)
  end)

  it("a world that keeps a record without loading it", function()
    local world, other = new_world(), savepoint.world()
    world:resource("state", { setmetatable({}, Handle) })
    assert(other:restore(assert(world:encode()), { unknown = "keep" }))
    assert_format(2, other)
  end)

  it("a slot's stamp", function()
    for _, format in ipairs(helpers.FORMATS) do
      for value, needed in pairs(NEEDED) do
        local world, slots = new_world(), savepoint.slots(folder, { format = format })
        world:resource("state", { value })
        assert(slots:save("one", world))
        local bytes = helpers.read_file(folder .. (format == "json" and "/one.json" or "/one.sav"))
        assert.are.equal(tostring(needed), bytes:match("%$stamp order=%d+ version=1 format=(%d)"))
        assert(slots:load("one", world))
      end
    end
  end)
end)
