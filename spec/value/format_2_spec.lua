-- Players' saves outlive every release. The files in spec/fixtures/format-2 were written by the first one that has
-- that format: never write them again, and never change what they are expected to hold.

local class_libraries = require("spec.support.class_libraries")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local FIXTURES = "spec/fixtures/format-2/"
local ref = savepoint.ref

local Dice, Flag, Thing = {}, {}, helpers.class()
local _, Purse = class_libraries.middleclass()

function Thing:note(...)
  self.noted = { n = select("#", ...), ... }
end

local function add(a, b)
  return a + b
end

local NAMES = {
  constants = { add = add },
  types = {
    Purse = { class = Purse },
    Dice = {
      class = Dice,
      identity = true,
      encode = function(dice)
        return { seed = dice.seed }
      end,
      decode = function(data)
        return setmetatable({ seed = data.seed }, Dice)
      end,
    },
    Flag = {
      class = Flag,
      identity = true,
      encode = function(flag)
        return flag.colour
      end,
      decode = function(colour)
        return setmetatable({ colour = colour }, Flag)
      end,
    },
  },
}

--- The world that the fixtures load into. It lacks the kind Turret, whose record the save has kept.
local function fixture_world()
  local world = savepoint.world({ version = 5, dangling = "include" })
  world:kind("Thing", { class = Thing, all_fields = true })
  world:kind("Door", { spawn = false, fields = { open = { type = "boolean", tag = 1 } } })
  for name, spec in pairs(NAMES.types) do
    world:type(name, spec)
  end
  world:constant("add", add)
  return world, world:resource("game", {}, { fields = { day = { type = "integer", tag = 1 } } })
end

--- Each file has such a table of the new sorts of value, and so has one stash.
local function assert_new_values(values)
  assert.are.equal(42, values.add_to_40(2))
  assert.is_true(rawequal(values.add_to_40, values.same_bind))
  for mode, weak in pairs({ k = values.weak_keys, v = values.weak_values, kv = values.weak }) do
    assert.are.same({ __mode = mode }, getmetatable(weak))
    assert.is_true(rawequal(weak[values.key], values.key))
  end
  assert.is_true(getmetatable(values.dice[1]) == Dice and rawequal(values.dice[1], values.dice[2]))
  assert.is_true(getmetatable(values.flags[1]) == Flag and rawequal(values.flags[1], values.flags[2]))
  assert.are.same({ 7, "red", 12 }, { values.dice[1].seed, values.flags[1].colour, values.purse.coins })
  assert.is_true(rawequal(values.purse.class, Purse))
end

describe("files of format 2", function()
  for _, name in ipairs({ "value.sav", "value-compressed.sav", "value.json" }) do
    it("still give their value: " .. name, function()
      assert_new_values(assert(savepoint.read(FIXTURES .. name, NAMES)))
    end)
  end

  for _, name in ipairs({ "world.sav", "world-compressed.sav", "world.json" }) do
    local world, game, report

    local function load()
      world, game = fixture_world()
      report = assert(world:load(FIXTURES .. name))
    end

    it("still give their header: " .. name, function()
      local header = assert(savepoint.peek(FIXTURES .. name))
      assert.are.same({ 5, "town", 1800000000, 13 }, { header.version, header.level, header.saved_at, header.objects })
      assert.are.equal(fixture_world():fingerprint(), header.fingerprint)
    end)

    it("still give their live world: " .. name, function()
      load()
      local player, map = world:get("player"), world:get("map")
      assert.are.same({ 9, { "turret" }, {} }, { game.day, report.skipped, report.dropped_links })
      assert_new_values(game.values)
      assert.are.same({ 2, true, true }, { #world:roots(), world:is_root(player), world:is_root(map) })
      assert.are.same({ "hat", false }, { player.killed.children[1].save_id, world:is_root(player.killed) })
      assert.is_true(player.wants == ref("ore") and player.seen[ref("cart")] and map.children[2] == ref(2))
      game.alarm("late")
      assert.are.same({ n = 4, 1, nil, map, "late" }, player.noted)
      assert.are.same({ "chunk 1,0", "mine", "\255 empty" }, world:stashes())
    end)

    it("still give their stashes: " .. name, function()
      load()
      local player = world:get("player")
      local gate = world:add({ save_kind = "Door", save_id = "gate", open = false })
      world:add({ save_kind = "Door", save_id = "boss", open = false })
      report = assert(world:unstash("mine"))
      local cart = world:get("cart")
      assert.are.same({ { "boss" }, {}, true }, { report.removed, report.dropped_links, gate.open })
      assert_new_values(cart.values)
      assert.is_true(rawequal(cart.children[1], player.wants) and player.seen[cart] and rawequal(cart.driver, player))
      assert.are.same({ "hero", "victim", ref(2) }, { cart.hero.save_id, cart.victim.save_id, cart.bound_for })
      assert.is_false(world:is_root(cart.hero) or world:is_root(cart.victim))
      report.with.timer()
      assert.is_true(rawequal(cart.noted[1], gate) and rawequal(report.with.route, cart.route))

      assert(world:unstash("chunk 1,0"))
      assert.is_true(rawequal(world:get("map").children[2], cart.bound_for) and not world:is_root(cart.bound_for))
      assert.are.same({ 1, 3 }, { cart.bound_for.x, cart.bound_for.children[1].save_id })
      assert.is_false(assert(world:unstash("\255 empty")).with)
      assert.are.same({}, world:stashes())
      assert(world:encode())
    end)
  end
end)

if helpers.HAS_INTEGERS then
  describe("a reader that follows docs/format.md", function()
    local assert_agrees = require("spec.support.reader_check")

    for _, name in ipairs({ "value.sav", "value-compressed.sav", "world.sav", "world-compressed.sav" }) do
      it("agrees with savepoint on format 2: " .. name, function()
        assert_agrees(helpers.read_file(FIXTURES .. name))
      end)
    end

    it("agrees on the stashes that savepoint writes today", function()
      local world, game = fixture_world()
      assert(world:load(FIXTURES .. "world.json"))
      game.alarm = nil
      assert(world:stash("player", { "player", "map" }, { with = "a string" }))
      assert_agrees(assert(world:encode()))
    end)
  end)
end
