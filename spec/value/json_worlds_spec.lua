-- The core makes a world's JSON from its binary form. That must give what the snapshot's tables would.

local core = require("savepoint.core")
local helpers = require("spec.support.helpers")
local limits = require("savepoint.base.limits")
local property = require("spec.support.property")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")
local worlds = require("spec.support.worlds")

local ref = savepoint.ref

local function assert_json_is_snapshot(world, options)
  options = options or {}
  local snapshot = assert(world:snapshot(options))
  options.format = "json"
  for _, pretty in ipairs({ true, false }) do
    options.pretty = pretty
    local expected = core.to_json(snapshot, nil, limits.NONE, pretty) -- as any other table is written
    assert.are.equal(expected, assert(world:encode(options)))
    assert.are.equal(expected, assert(savepoint.encode(snapshot, { format = "json", pretty = pretty })))
  end
  return snapshot
end

local function nested(depth, key)
  local value = {}
  for _ = 2, depth do
    value = { [key or 1] = value }
  end
  return value
end

describe("a world's JSON is that of its snapshot", function()
  local here = store.sandbox()

  it("for generated worlds, saved on a thread too", function()
    property.run(function(seed)
      local world, path = property.generate_world(seed), here.path("a.json")
      local snapshot = assert_json_is_snapshot(world, { meta = { seed = seed }, level = "quay" })
      assert(world:save_async(path, { meta = { seed = seed }, level = "quay" }):wait())
      snapshot.saved_at = assert(savepoint.read(path)).saved_at
      assert.are.equal(core.to_json(snapshot, nil, limits.NONE, true), helpers.read_file(path))
    end, 1, 60)
  end)

  it("for generated worlds that have lost a root", function()
    property.run(function(seed)
      local world = property.generate_world(seed)
      world:remove(world:roots()[1])
      assert_json_is_snapshot(world, { dangling = "drop" })
    end, 61, 120)
  end)

  it("for generated worlds whose records are dealt among stashes", function()
    property.run(function(seed)
      local snapshot = assert(property.generate_world(seed):snapshot())
      for position, record in ipairs(snapshot.objects) do
        record.stash = ({ "mine", "cave" })[(position + seed) % 3]
      end
      snapshot.stashes = { mine = { with = snapshot.resources.score.best }, empty = {} }
      local tidied = assert(savepoint.decode(assert(savepoint.encode(snapshot))))
      assert.are.equal(core.to_json(tidied, nil, limits.NONE), savepoint.encode(snapshot, { format = "json" }))
    end, 121, 180)
  end)

  it("with nothing in it", function()
    assert.are.same({}, assert_json_is_snapshot(savepoint.world()).objects)
  end)

  it("where dropped links change what a table is", function()
    local game, once = worlds.game(), { "its other mention goes with its key" }
    local lost, spark = game.Toy("lost"), game.Spark("spark")
    game.world:add(game.Box("box", {
      children = { spark, game.Toy("b"), game.Spark("other spark"), game.Toy("a") },
      hole = { 1, lost, 3, [false] = 1, [0] = 2, [2.5] = 3 },
      shortened = { 1, 2, lost },
      emptied = { only = lost },
      now_a_record = { lost, b = 1, a = 2 },
      now_a_sequence = { 1, 2, name = lost },
      keyed = { [lost] = once, [{ lost, 1 }] = 1, [{ 2, lost }] = 2 },
      once = once,
    }))
    local data = assert_json_is_snapshot(game.world, { dangling = "drop" }).objects[3].data
    assert.are.same({ ref("b"), ref("a") }, data.children)
  end)

  it("where tables that are alike are keys", function()
    local set = {}
    for count = 1, 20 do
      local numbers = {}
      for position = 1, 100 do
        numbers[position] = position * count
      end
      set[{}], set[numbers], set[nested(15)] = count, true, -count
    end
    assert_json_is_snapshot((tally.world(set)))
  end)

  it("with stashes, kept records, included objects and fixed ones that are gone", function()
    local game = worlds.game({ dangling = "include" })
    local world, ore, shared = game.world, game.Toy("ore"), { 1 }
    local turret = { id = 7, kind = "Turret", data = { a = shared, b = shared } }
    assert(world:restore({ savepoint = 1, objects = { turret } }, { unknown = "keep" }))
    local house = world:add(game.Box("house", { children = { game.Door("z"), game.Door("y") }, wants = ore }))
    world:add(game.Box("mine", { children = { ore }, lamp = game.Toy("lamp"), a = shared, b = shared }))
    world:add(game.Box(3, { finds = game.Toy("loose") }))
    world:add(game.Box("shed"))
    assert(world:refresh())
    house.children = {}
    assert(world:stash("mine", { "mine" }, { with = { ore, shared } }))
    assert(world:stash("$ref", { "shed" }))
    house.by_object = { [ore] = 1, [ref("ore")] = 1 }
    local snapshot = assert_json_is_snapshot(world, { meta = { shared, shared } })
    assert.are.same({ { "y", "z" }, { 7 }, 2 }, { snapshot.gone, snapshot.unclaimed, snapshot.savepoint })
    assert.are.equal(ref("ore"), snapshot.stashes.mine.with[1])
  end)
end)

describe("a world that JSON cannot hold", function()
  local here = store.sandbox()

  local function assert_refused(parts, value, options)
    local path, world = here.path("a.json"), tally.world(value)
    assert(tally.world("old"):save(path))
    helpers.assert_fails("limit", parts, world:save(path, options))
    helpers.assert_fails("limit", parts, world:save_async(path, options):wait())
    helpers.assert_fails("limit", parts, here.slots:save_async("a", world, options):wait())
    assert.are.same({ ["a.json"] = "old" }, here.values())
  end

  it("is refused if it is too deep, and the old file stays", function()
    assert(tally.world(nested(997)):save_async(here.path("a.json")):wait())
    assert_refused({ "a.json", "resources.tally.value[1]", "1000 levels" }, nested(998), { format = "json" })
    assert_refused({ "1000 levels" }, nested(100000), { format = "json" })
    assert_refused({ "resources.tally.value", "binary goes deeper" }, nested(998, ("é"):rep(40)), { format = "json" })
  end)

  it("is refused if only its text is too large", function()
    local options = { format = "json", limits = { bytes = 2000 } }
    assert(tally.world(("\0"):rep(1000)):encode({ limits = options.limits }))
    assert_refused({ "a.json", "2000 bytes" }, ("\0"):rep(1000), options)
  end)

  it("is refused if its shared tables nest too deep once they are in order", function()
    local game, chain = worlds.game(), {}
    for id = 300, 1, -1 do
      chain = { chain }
      game.world:add(game.Box(id, { chain = chain }))
    end
    assert(game.world:encode({ limits = { depth = 10 } }))
    helpers.assert_fails("limit", { "deeper" }, game.world:encode({ format = "json", limits = { depth = 10 } }))
  end)

  it("is refused by name if a stash is past the limits", function()
    local game = worlds.game()
    assert(game.world:stash("mine", { game.world:add(game.Box("mine", { shaft = nested(20) })) }))
    local options = { format = "json", limits = { depth = 10 } }
    helpers.assert_fails("limit", { 'stash "mine": ', "deeper" }, game.world:encode(options))
  end)
end)
