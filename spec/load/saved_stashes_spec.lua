local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local ref = savepoint.ref

--- A player who wants the ore of a mine that is stashed.
local function with_stash(options, fields)
  local game = worlds.game(options)
  game.world:kind("Toy", { class = game.classes.Toy, fields = fields })
  local ore = game.Toy("ore", { weight = 3 })
  game.world:add(game.Box("mine", { children = { ore } }))
  local player = game.world:add(game.Box("player", { wants = ore }))
  assert(game.world:stash("mine", { "mine" }, { with = { ore } }))
  return game, player
end

local function game_with(fields, options)
  local game = worlds.game(options)
  game.world:kind("Toy", { class = game.classes.Toy, fields = fields })
  return game
end

local function record_of(snapshot, id)
  for _, record in ipairs(snapshot.objects) do
    if record.id == id then
      return record
    end
  end
end

worlds.in_both_formats(describe, "a save with stashes", function(save, format)
  it("has the same snapshot as its world, however it is written, and loads in another run", function()
    local game, other = with_stash(), worlds.game()
    local snapshot = assert(game.world:snapshot())
    for _, options in ipairs({ {}, { compress = true }, { sorted = true } }) do
      assert.are.same(snapshot, savepoint.decode(save(game.world, options)))
    end
    assert.are.same(snapshot, savepoint.decode(assert(savepoint.encode(snapshot, { format = format }))))
    assert.are.same({ "player" }, assert(other.world:restore(save(game.world))).spawned)
    assert.are.equal(ref("ore"), other.world:get("player").wants)
    local report = assert(other.world:unstash("mine"))
    assert.is_true(rawequal(report.with[1], other.world:get("player").wants) and report.with[1].weight == 3)
  end)

  it("tells refs from the links that it drops", function()
    local game, player = with_stash({ dangling = "drop" })
    player.list = { game.Toy("ghost"), ref("mine"), game.Toy("other ghost"), ref("ore") }
    local data = record_of(savepoint.decode(save(game.world)), "player").data
    assert.are.same({ wants = ref("ore"), list = { nil, ref("mine"), nil, ref("ore") } }, data)
  end)

  it("replaces the world's stashes, and mends what the load leaves", function()
    local game = with_stash()
    local stashed = save(game.world)
    assert(game.world:unstash("mine"))
    local live, empty = save(game.world), save(worlds.game().world)
    local sign = game.world:add(game.Door("sign", { about = game.world:get("ore") }))
    assert(game.world:restore(stashed))
    assert.are.same({ ref("ore"), { "mine" } }, { sign.about, game.world:stashes() })
    assert(game.world:restore(live))
    assert.is_true(rawequal(sign.about, game.world:get("ore")) and #game.world:stashes() == 0)
    assert(game.world:restore(stashed))
    assert(game.world:restore(empty))
    assert.is_nil(sign.about)
  end)

  it("keeps the world's stashes when it fails", function()
    local game = with_stash()
    local bytes = save(game.world)
    assert(game.world:unstash("mine"))
    assert(game.world:stash("ore", { "ore" }))
    local before = assert(game.world:snapshot())
    game.fail_once("apply player")
    helpers.assert_fails("hook", { "it broke" }, game.world:restore(bytes))
    assert.are.same(before, game.world:snapshot())
  end)

  it("lets a ref pass as a link of any declared kind", function()
    local game = with_stash()
    local wants = { type = "link", kind = "Toy", optional = true }
    game.world:kind("Box", { class = game.classes.Box, fields = { wants = wants } })
    assert(game.world:restore(save(game.world)))
    assert.is_true(assert(game.world:audit()).same)
  end)

  it("counts them in its limits", function()
    local game = with_stash()
    game.world:add(game.Box("big", { text = ("x"):rep(5000) }))
    assert(game.world:stash("big", { "big" }))
    for _, limits in ipairs({ { objects = 3 }, { bytes = 4000 } }) do
      helpers.assert_fails("limit", {}, game.world:encode({ format = format, limits = limits }))
      helpers.assert_fails("limit", {}, game.world:restore(save(game.world), { limits = limits }))
    end
    assert(game.world:restore(save(game.world), { limits = { objects = 4 } }))
  end)

  it("runs a migration once on each stashed record", function()
    local migrations = { [2] = function(snapshot)
      local ore = record_of(snapshot, "ore")
      ore.data.weight = ore.data.weight * 10
    end }
    local game = worlds.game({ version = 2, migrations = migrations })
    assert(game.world:restore(save(with_stash().world)))
    assert(game.world:restore(save(game.world)))
    assert(game.world:unstash("mine"))
    assert.are.equal(30, game.world:get("ore").weight)
  end)

  it("lets a migration move records in and out", function()
    local game = worlds.game({ version = 2, migrations = { [2] = function(snapshot)
      record_of(snapshot, "ore").stash, record_of(snapshot, "player").stash = nil, "jail"
    end } })
    assert(game.world:restore(save(with_stash().world)))
    assert.are.same({ { "ore" }, { "jail", "mine" } }, { worlds.ids(game.world:roots()), game.world:stashes() })
    assert(game.world:unstash("jail"))
    assert(game.world:unstash("mine"))
    assert.is_true(rawequal(game.world:get("player").wants, game.world:get("mine").children[1]))
  end)

  it("keeps an included object for a record that a migration has stashed", function()
    local old = worlds.game({ dangling = "include" })
    old.world:add(old.Box("grenade", { thrower = old.Toy("thrower") }))
    local game = worlds.game({ version = 2, migrations = { [2] = function(snapshot)
      record_of(snapshot, "grenade").stash = "later"
    end } })
    assert(game.world:restore(save(old.world)))
    assert.is_true(record_of(savepoint.decode(save(game.world)), "thrower").included)
  end)

  it("keeps an included object's child for such a record", function()
    local old = worlds.game({ dangling = "include" })
    local hat = old.Toy("hat")
    old.world:add(old.Box("grenade", { hit = hat }))
    old.world:add(old.Box("grave", { of = old.Toy("thrower", { children = { hat } }) }))
    local game = worlds.game({ version = 2, dangling = "include", migrations = { [2] = function(snapshot)
      record_of(snapshot, "grenade").stash = "later"
    end } })
    assert(game.world:restore(save(old.world)))
    game.world:remove(game.world:get("grave"))
    assert.is_true(record_of(savepoint.decode(save(game.world)), "hat").included)
  end)

  it("brings them up to new declarations, so that two renames in a row lose nothing", function()
    local old = with_stash(nil, { weight = { type = "integer", tag = 1 } })
    local second = game_with({ mass = { type = "integer", tag = 1 }, rare = { type = "boolean", default = true } })
    assert(second.world:restore(save(old.world)))
    local third = game_with({ load = { type = "integer", was = "mass" }, rare = { type = "boolean", default = false } })
    assert(third.world:restore(save(second.world)))
    assert(third.world:unstash("mine"))
    assert.are.same({ save_id = "ore", load = 3, rare = true }, third.world:get("ore"))
  end)

  it("follows a kind that is registered after the load", function()
    local old, world = with_stash(nil, { weight = { type = "integer", tag = 1 } }), savepoint.world()
    world:kind("Box", { class = helpers.class(), all_fields = true })
    assert.are.same({ "Toy" }, assert(world:restore(save(old.world))).unknown_kinds)
    assert(world:restore(save(world)))
    world:kind("Toy", { class = helpers.class(), fields = { mass = { type = "integer", tag = 1 } } })
    assert.are.same({ mass = 3 }, record_of(savepoint.decode(save(world)), "ore").data)
  end)

  it("is refused at the load if a stash does not fit new declarations", function()
    local game = game_with({ weight = { type = "integer", min = 5 } })
    local bytes = save(with_stash().world)
    helpers.assert_fails("invalid", { 'stash "mine": Toy "ore": weight: expected' }, game.world:restore(bytes))
  end)

  it("reports what the stashes lack, with stashes = true", function()
    local game = with_stash()
    local friend = game.world:add(game.Box("friend"))
    game.world:add(game.Toy("shrine", { to = friend, song = game.world:constant("song", {}) }))
    assert(game.world:stash("shrine", { "shrine" }))
    game.world:remove(friend)
    local bytes, world = save(game.world), savepoint.world()
    world:kind("Box", { class = helpers.class(), all_fields = true })
    local report = assert(world:check(bytes, { stashes = true }))
    assert.are.same({ { "Toy" }, 2 }, { report.unknown_kinds, #report.dropped_links })
    assert.is_truthy(report.dropped_links[1]:find('^stash "shrine": Toy "shrine": '))
    local options = { stashes = true, unknown = "error" }
    helpers.assert_fails("invalid", { 'stash "mine"', "unknown kind" }, world:check(bytes, options))
  end)

  it("keeps a stash's records of an unknown kind, when an unstash is told to", function()
    local world = savepoint.world({ unknown = "keep" })
    world:kind("Box", { class = helpers.class(), all_fields = true })
    assert(world:restore(save(with_stash().world)))
    assert.are.same({ "ore" }, assert(world:unstash("mine")).skipped)
    assert(world:stash("player", { "player" }))
    assert.are.same({ { "player" }, nil }, { world:stashes(), world:stash_of("ore") })
    local game = worlds.game()
    assert(game.world:restore(save(world)))
    assert.are.equal(3, game.world:get("ore").weight)
  end)
end)

describe("a binary save with stashes", function()
  it("opens none in a load, unless it is asked to or the game has changed", function()
    local bytes, validated = assert(with_stash().world:encode()), 0
    local function count(options, load_options)
      local game = worlds.game(options)
      game.world:kind("Toy", { class = game.classes.Toy, validate = function()
        validated = validated + 1
        return true
      end })
      validated = 0
      assert(game.world:restore(bytes, load_options))
      return validated
    end
    assert.are.same({ 0, 1, 1 }, { count(), count({ version = 2 }), count(nil, { stashes = true }) })
  end)

  it("is corrupt at the load wherever a bit is flipped, so a slot falls back on its backup", function()
    local game, folder = with_stash(), helpers.make_folder()
    finally(function()
      helpers.remove_folder(folder)
    end)
    local bytes = assert(game.world:encode())
    for at = 1, #bytes do
      local damaged = bytes:sub(1, at - 1) .. string.char((bytes:byte(at) + 1) % 256) .. bytes:sub(at + 1)
      assert.are.equal("corrupt", select(3, game.world:restore(damaged)))
    end
    local slots = savepoint.slots(folder)
    assert(slots:save("a", game.world))
    assert.are.equal(3, assert(slots:save_async("a", game.world):wait()).objects)
    bytes = helpers.read_file(folder .. "/a.sav")
    helpers.write_file(folder .. "/a.sav", (bytes:gsub("\4mine\2", "\4mind\2", 1)))
    assert.is_truthy(assert(slots:load("a", worlds.game().world)).recovered_from)
  end)

  it("lets go of them without blocking a game that waits for one background save after another", function()
    local game, folder = with_stash(), helpers.make_folder()
    finally(function()
      helpers.remove_folder(folder)
    end)
    for _ = 1, 40 do
      local job = game.world:save_async(folder .. "/a")
      repeat until job:done() -- so that this thread is the next to take the lock
      assert.are.equal(3, assert(job:wait()).objects)
    end
  end)

  it("has the stashes of the moment of save_async, though they are dropped at once", function()
    local game, folder = with_stash(), helpers.make_folder()
    finally(function()
      helpers.remove_folder(folder)
    end)
    local jobs = { game.world:save_async(folder .. "/0"), game.world:save_async(folder .. "/1", { fork = true }) }
    assert(game.world:drop_stash("mine"))
    collectgarbage()
    for number, job in ipairs(jobs) do
      assert(job:wait())
      assert.are.equal("mine", record_of(assert(savepoint.read(folder .. "/" .. number - 1)), "ore").stash)
    end
  end)
end)

describe("a part of a world with stashes", function()
  it("holds only live objects, and its refs stay refs in a restore and an import", function()
    local game, player = with_stash()
    local snapshot = assert(game.world:snapshot({ kinds = { "Box" } }))
    assert.are.same({ 1, nil }, { #snapshot.objects, snapshot.stashes })
    player.wants = nil
    assert(game.world:restore(snapshot))
    local copy = game.world:get(assert(game.world:import(snapshot)).ids.player)
    assert.are.same({ ref("ore"), ref("ore"), { "mine" } }, { player.wants, copy.wants, game.world:stashes() })
  end)

  it("cannot be restored over a stash, and a save with stashes cannot be imported", function()
    local game = with_stash()
    local snapshot = assert(game.world:snapshot({ roots = { "player" } }))
    helpers.assert_fails("invalid", { "it has stashes" }, worlds.game().world:import(assert(game.world:snapshot())))
    assert(game.world:stash("player", { "player" }))
    helpers.assert_fails("invalid", { 'it is in stash "player"' }, game.world:restore(snapshot))
  end)
end)

describe("a snapshot's stashes are refused", function()
  local cases = {
    ["stash: expected a name"] = { objects = { { id = 1, stash = " " } } },
    ["expected a table under each name"] = { objects = {}, stashes = { mine = true } },
    ['has the unknown key "whith"'] = { objects = {}, stashes = { mine = { whith = 1 } } },
    ['duplicate ID: a record in stash "a"'] = { objects = { { id = 1, stash = "a" }, { id = 1 } } },
    ['duplicate ID: it is in stash "b"'] = { objects = { { id = 1, stash = "a" }, { id = 1, stash = "b" } } },
  }
  for message, snapshot in pairs(cases) do
    it("with " .. message, function()
      snapshot.savepoint = 2
      helpers.assert_fails("invalid", { message }, worlds.game().world:restore(snapshot))
    end)
  end
end)
