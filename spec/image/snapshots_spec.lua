local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local ref = savepoint.ref

local function town(options)
  local actor_fields = {
    hp = { type = "integer", default = 100 }, at = { type = "list", of = "number", default = { 0, 0 } },
    home = { type = "link", optional = true },
  }
  local world, new = schema.game({ House = {}, Item = {}, Actor = { fields = actor_fields } }, options)
  local house = world:add(new("House", "house", { name = "Inn", children = { new("Item", "apple", { hp = 1 }) } }))
  world:add(new("Actor", "ana", { hp = 100, at = { 1.23456, -0.0004 }, home = house }))
  return world, new, world:resource("score", { value = 2.555 })
end

describe("a snapshot", function()
  it("is the world as a plain table, sorted by ID", function()
    local snapshot = assert(town({ version = 3 }):snapshot({ level = "town", meta = { time = 5 } }))
    assert.are.equal(100, snapshot.schema.Actor.hp.default)
    snapshot.schema = nil
    assert.are.same({
      savepoint = 1, version = 3, level = "town", meta = { time = 5 }, next_id = 1,
      roots = { "house", "ana" }, gone = {},
      objects = {
        { id = "ana", kind = "Actor", data = { hp = 100, at = { 1.23456, -0.0004 }, home = ref("house") } },
        { id = "apple", kind = "Item", parent = "house", data = { hp = 1 } },
        { id = "house", kind = "House", data = { name = "Inn", children = { ref("apple") } } },
      },
      resources = { score = { value = 2.555 } },
    }, snapshot)
  end)

  it("shares nothing with the world, before or after a restore", function()
    local world, meta = town(), { time = 5 }
    local snapshot, untouched = assert(world:snapshot({ meta = meta })), world:snapshot()
    snapshot.schema.Actor.at.default[1], snapshot.meta.time, snapshot.objects[1].data.at[1] = 9, 9, 9
    assert.are.same(untouched, world:snapshot())
    assert.are.equal(5, meta.time)
    assert(world:restore(snapshot))
    world:get("ana").data.at[1] = 10
    assert.are.equal(9, snapshot.objects[1].data.at[1])
  end)

  it("holds only some traits, kinds or subtrees, and says so", function()
    local world = town()
    local traits = assert(world:snapshot({ traits = { "hp" } }))
    assert.are.same({ { "ana", "apple" }, { hp = 100 } }, { schema.ids(traits), traits.objects[1].data })
    assert.are.same({ traits = { "hp" } }, traits.partial)
    assert.are.same({ "apple" }, schema.ids(world:snapshot({ kinds = { "Item" } })))
    local subtree = assert(world:snapshot({ roots = { world:get("house") } }))
    assert.are.same({ { "apple", "house" }, { roots = { "house" } } }, { schema.ids(subtree), subtree.partial })
    assert.are.same({ "apple" }, schema.ids(world:snapshot({ roots = { "house" }, traits = { "hp" } })))
    helpers.assert_fails("invalid", { 'roots[1]: "shed" is not in the world' }, world:snapshot({ roots = { "shed" } }))
  end)

  it("holds all resources, some or none", function()
    local world = town()
    world:resource("quests", {})
    assert.are.same({ quests = {} }, world:snapshot({ resources = { "quests" } }).resources)
    local none = assert(world:snapshot({ resources = false }))
    assert.are.same({ {}, nil }, { none.resources, none.partial })
    helpers.assert_fails("invalid", { 'no resource "quest"' }, world:snapshot({ resources = { "quest" } }))
  end)

  it("rounds floats to a precision, in cycles too, and leaves other numbers alone", function()
    local world, _, score = town()
    score.rest = { 7, 1e300, math.huge, 0 / 0, 2.5 }
    score.rest.again = score.rest
    local snapshot = assert(world:snapshot({ precision = 2 }))
    local at, rest = snapshot.objects[1].data.at, snapshot.resources.score.rest
    assert.are.same({ 1.23, math.huge }, { at[1], 1 / at[2] })
    assert.are.same({ "7", 1e300, math.huge, 2.5 }, { tostring(rest[1]), rest[2], rest[3], rest[5] })
    assert.are_not.equal(rest[4], rest[4])
  end)

  it("leaves out what equals its default, which a restore puts back", function()
    local world = town()
    world:get("ana").data.at = { 0, 0 }
    local whole, short = world:snapshot(), assert(world:snapshot({ omit_defaults = true }))
    assert.are.same({ home = ref("house") }, short.objects[1].data)
    assert(world:restore(short))
    assert.are.same(whole, world:snapshot())
    world:get("ana").data.at = { 0, -1 / math.huge }
    assert.is_table(world:snapshot({ omit_defaults = true }).objects[1].data.at)
  end)

  it("raises on a misspelt option", function()
    helpers.assert_raises('unknown option "trait"', function() town():snapshot({ trait = { "hp" } }) end)
  end)
end)

for _, format in ipairs(helpers.FORMATS) do
  local function bytes_of(snapshot)
    return assert(savepoint.encode(snapshot, { format = format }))
  end

  describe("a snapshot in " .. format, function()
    it("is what decode gives of a saved world, and encodes to one", function()
      local world = town()
      local snapshot = assert(world:snapshot({ meta = { "x" } }))
      assert.are.same(snapshot, savepoint.decode(assert(world:encode({ format = format, meta = { "x" } }))))
      assert.are.same(snapshot, savepoint.decode(bytes_of(snapshot)))
    end)

    it("is written as a file that peek, read and load take", function()
      local folder, world = helpers.make_folder(), town()
      finally(function() helpers.remove_folder(folder) end)
      local path, snapshot = folder .. "/edited." .. format, assert(world:snapshot({ level = "town", meta = 5 }))
      snapshot.objects[1].data.hp = 3
      assert(savepoint.write(path, snapshot))
      local header = assert(savepoint.peek(path))
      assert.is_number(header.saved_at)
      assert.is_nil(snapshot.saved_at)
      snapshot.saved_at = header.saved_at
      assert.are.same({
        version = 1, level = "town", meta = 5, objects = 3,
        fingerprint = world:fingerprint(), saved_at = header.saved_at,
      }, header)
      assert.are.same(snapshot, savepoint.read(path))
      assert(world:load(path))
      assert.are.equal(3, world:get("ana").data.hp)
    end)

    it("loads under the same depth limit that it was saved under", function()
      local world = schema.actor_world(nil, { list = { 1 } }, { limits = { depth = 2 } })
      local bytes = assert(world:encode({ format = format }))
      assert(world:restore(bytes))
      assert(savepoint.decode(bytes, { limits = { depth = 2 } }))
      helpers.assert_fails("limit", {}, world:restore(bytes, { limits = { depth = 1 } }))
    end)

    it("may be written by hand, with only `savepoint` and `objects`", function()
      local world = town({ version = 4, migrations = { [4] = error } })
      assert(world:restore(bytes_of({ savepoint = 1, objects = {
        { id = 9, kind = "Item", parent = "shed" },
        { id = "shed", kind = "House", data = { children = { ref(9) } } },
        { id = "bo", kind = "Actor", data = { home = ref("shed") } },
      } })))
      assert.are.same({ "bo", "shed" }, world:snapshot().roots)
      assert.are.equal(world:get(9), world:get("bo").data.home.data.children[1])
      assert.are.equal(10, world:snapshot().next_id)
    end)

    it("of some traits replaces only those, and removes nothing", function()
      local world, new = town()
      local bytes, ana = bytes_of(world:snapshot({ traits = { "hp", "home" } })), world:get("ana")
      local apple = world:get("apple")
      ana.data, apple.data = { hp = 1, at = { 5 } }, { hp = 0, home = "tree", bitten = true }
      world:add(new("Item", "pear"))
      assert.are.same({}, assert(world:restore(bytes)).removed)
      assert.are.same({ hp = 100, at = { 5 }, home = world:get("house") }, ana.data)
      assert.are.same({ hp = 1, bitten = true }, apple.data)
      assert.are.same({ "house", "ana", "pear" }, world:snapshot().roots)
    end)

    it("of some traits skips an object that is gone, and cannot empty a required link", function()
      local world, a = schema.actor_world({ to = "link", n = "integer" }, { n = 1 })
      a.data.to = a
      local snapshot = assert(world:snapshot({ traits = { "to" } }))
      assert.are.same({ "a" }, assert(schema.actor_world():restore(bytes_of(snapshot))).skipped)
      snapshot.objects[1].data.to = nil
      schema.assert_refused(world, "invalid", { "to: missing field" }, bytes_of(snapshot))
    end)

    it("of some kinds spawns what is missing, with links out to live objects", function()
      local world = town()
      local bytes = bytes_of(world:snapshot({ kinds = { "Actor" } }))
      world:remove(world:get("ana"))
      assert.are.same({ "ana" }, assert(world:restore(bytes)).spawned)
      assert.are.equal(world:get("house"), world:get("ana").data.home)
      assert(world:clear())
      schema.assert_refused(world, "invalid", { '"house", which is not in the world' }, bytes)
    end)

    it("of a subtree puts it back, and keeps what it no longer owns as a root", function()
      local world, new = town()
      local bytes = bytes_of(world:snapshot({ roots = { "house" } }))
      world:get("house").data.children = { new("Item", "pear") }
      assert.are.same({ "apple" }, assert(world:restore(bytes)).spawned)
      assert.are.same({ "house", "ana", "pear" }, world:snapshot().roots)
    end)

    it("of a subtree takes a child back from its new owner", function()
      local world = town()
      local bytes, house = bytes_of(world:snapshot({ roots = { "house" } })), world:get("house")
      world:get("ana").data.children, house.data.children = house.data.children, {}
      assert.are.equal(1, #assert(world:restore(bytes)).dropped_links)
      assert.are.equal("house", schema.record(assert(world:snapshot()), "apple").parent)
    end)
  end)
end

describe("a hot reload", function()
  it("makes every object again from the new classes", function()
    local world = town()
    local snapshot, old = assert(world:snapshot()), world:get("apple")
    local Item = schema.hooked_kind(world, "Item")
    assert.are.equal(3, #assert(world:restore(snapshot, { fresh = true })).spawned)
    assert.are_not.equal(old, world:get("apple"))
    assert.are.equal(Item, getmetatable(world:get("house").data.children[1]))
    assert.are.same(snapshot, world:snapshot())
  end)

  it("takes a new type for a field once the snapshot's schema is taken away", function()
    local snapshot = assert(schema.actor_world({ hp = "integer" }, { hp = 5 }):snapshot())
    local world = schema.actor_world({ hp = "number" })
    schema.assert_refused(world, "schema_mismatch", { "Actor.hp" }, snapshot, { fresh = true })
    snapshot.schema = nil
    assert(world:restore(snapshot, { fresh = true }))
    assert.are.equal(5, world:get("a").data.hp)
  end)

  it("reports what no longer exists", function()
    local world = schema.game({ House = {}, Actor = { fields = { hp = "integer", home = "link" } } })
    local report = assert(world:restore(town():snapshot(), { fresh = true }))
    assert.are.same({ { "Item" }, { "Actor.at" } }, { report.unknown_kinds, report.unknown_fields })
    assert.are.same({ "score", "apple" }, report.skipped)
    assert.are.same({ 'House "house": children[1]: links to Item "apple", which is skipped' }, report.dropped_links)
  end)
end)
