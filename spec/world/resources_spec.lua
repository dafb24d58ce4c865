local helpers = require("spec.support.helpers")
local worlds = require("spec.support.worlds")

local assert_fails, assert_raises = helpers.assert_fails, helpers.assert_raises

worlds.in_both_formats(describe, "a resource", function(save)
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  it("is refilled in place, and keeps its metatable", function()
    local metatable = {}
    local score = world:resource("score", setmetatable({ value = 1 }, metatable))
    local bytes = save(world)
    score.value, score.bonus = 2, true
    assert(world:restore(bytes))
    assert.are.same({ value = 1 }, score)
    assert.are.equal(metatable, getmetatable(score))
  end)

  it("loads as itself where it is mentioned, and links to objects", function()
    local flags = world:resource("flags", {})
    flags.hero, flags.me = world:add(game.Toy("hero", { flags = flags })), flags
    local other = worlds.game().world
    local twin = other:resource("flags", {})
    assert(other:restore(save(world)))
    assert.are.equal(twin, other:get("hero").flags)
    assert.are.equal(twin, twin.me)
    assert.are.equal(other:get("hero"), twin.hero)
  end)

  it("is applied before the objects by its own hooks, and woken after them", function()
    world:resource("clock", game.Prop("clock"))
    world:add(game.Toy("toy"))
    assert(world:restore(save(world)))
    assert.are.same({ "before clock", "before toy", "apply clock", "apply toy", "after toy", "after clock" }, game.log)
  end)

  it("may be a userdata, with hooks that are given", function()
    local seed = 4
    world:resource("random", io.stdout, {
      get_save_data = function()
        return { seed = seed }
      end,
      apply_save_data = function(value, data)
        seed = value == io.stdout and data.seed
      end,
    })
    local bytes = save(world)
    seed = 5
    assert(world:restore(bytes))
    assert.are.equal(4, seed)
    assert_raises("needs both", function()
      world:resource("other", io.stderr)
    end)
  end)

  it("is left alone when the save lacks it", function()
    local bytes = save(world)
    local clock = world:resource("clock", game.Prop("clock", { hour = 3 }))
    assert(world:restore(bytes))
    assert.are.equal(3, clock.hour)
    assert.are.same({}, game.log)
  end)

  it("follows `unknown` when the game lacks it", function()
    world:add(game.Toy("toy", { score = world:resource("score", {}) }))
    local other = worlds.game().world
    assert_fails("invalid", { 'resource "score"' }, other:restore(save(world), { unknown = "error" }))
    local report = assert(other:restore(save(world)))
    assert.are.same({ "score" }, report.skipped)
    assert.are.equal(1, #report.dropped_links)
    assert.is_nil(other:get("toy").score)
  end)

  it("owns nothing", function()
    world:resource("pool", { children = { game.Toy("toy") } })
    assert_fails("invalid", { 'resource "pool": children[1]' }, world:encode())
  end)
end)
