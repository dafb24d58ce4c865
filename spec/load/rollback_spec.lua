local helpers = require("spec.support.helpers")
local worlds = require("spec.support.worlds")

local assert_fails, ids = helpers.assert_fails, worlds.ids

worlds.in_both_formats(describe, "a load that fails", function(save)
  local game, world, bytes, score, first, last

  -- The save has first, lost and last. The world has first, last and extra, with other data.
  before_each(function()
    game = worlds.game()
    world = game.world
    score = world:resource("score", { value = 1 })
    first = world:add(game.Box("first", { hp = 1 }))
    local lost = world:add(game.Toy("lost"))
    last = world:add(game.Toy("last", { hp = 1 }))
    bytes = save(world)
    world:remove(lost)
    score.value, first.hp, last.hp, first.children = 2, 2, 2, { game.Toy("extra") }
  end)

  for _, line in ipairs({ "before first", "before last", "apply first", "apply lost", "apply last" }) do
    it("leaves the world as it was after " .. line, function()
      local before, extra = world:snapshot(), first.children[1]
      game.fail_once(line)
      assert_fails("hook", { ('"%s"'):format(line:match(" (.*)")), "it broke", "traceback" }, world:restore(bytes))
      assert.are.equal(extra, first.children[1])
      assert.is_nil(world:get("lost"))
      assert.are.same(before, world:snapshot())
      assert(world:restore(bytes))
    end)
  end

  it("unloads what was spawned, applied or not, and wakes what it put back", function()
    game.fail_once("apply first")
    world:restore(bytes)
    assert.are.same({
      "before first", "before last", "apply first",
      "unload lost",
      "before first", "before last", "apply first", "apply last", "after first", "after last",
    }, game.log)
  end)

  it("touches nothing when `new` raises, and unloads what that added", function()
    world:kind("Toy", { class = game.classes.Toy, new = function()
      world:add(game.Box("stray"))
      error("no texture")
    end })
    assert_fails("hook", { 'Toy "lost": new raised', "no texture" }, world:restore(bytes))
    assert.are.same({ "unload stray" }, game.log)
    assert.are.same({ "first", "last" }, ids(world:roots()))
  end)

  it("puts back what cannot be saved, by reference", function()
    local foreign, outsider = setmetatable({}, {}), game.Toy("outsider")
    first.callback, first.foreign, first.target, first.x, score.file = print, foreign, outsider, 0 / 0, io.stdout
    game.fail_once("apply last")
    assert_fails("hook", {}, world:restore(bytes))
    assert.is_true(first.callback == print and first.foreign == foreign and first.target == outsider)
    assert.is_true(first.x ~= first.x and score.file == io.stdout)
  end)

  it("gives a child back to the owner that a hook took it from", function()
    game.classes.Box.before_load = nil
    local toy = game.Toy("toy")
    first.children = { toy }
    bytes = save(world)
    first.children = {}
    local holder = world:add(game.Box("holder", { children = { toy } }))
    game.on["apply first"] = function()
      game.on["apply first"], holder.children = nil, {}
      error("it broke")
    end
    assert_fails("hook", {}, world:restore(bytes))
    assert.are.equal(toy, holder.children[1])
  end)

  it("does not split a table that a changed object shares with others", function()
    local near, far, extra = {}, {}, first.children[1]
    local outer = world:add(game.Toy("outer", { far = far }))
    first.near, extra.loot = near, { [near] = far }
    game.fail_once("apply first")
    assert_fails("hook", {}, world:restore(bytes))
    assert.are.equal(outer.far, assert(extra.loot[first.near]))
  end)

  it("says what could not be put back", function()
    game.on["apply last"] = function()
      error("always")
    end
    assert_fails("rollback", { "could not be put back", 'Toy "last": apply_save_data raised' }, world:restore(bytes))
    assert.are.same({ 2, 2 }, { first.hp, score.value })
  end)

  it("says that it changed an object which it could not remember", function()
    game.fail_once("get first")
    game.fail_once("apply last")
    assert_fails("rollback", { 'Box "first": it was not remembered' }, world:restore(bytes))
    assert.are.equal(2, last.hp)
  end)

  it("rolls back when a resource's hook or a type's decode raises", function()
    local Vector = {}
    world:type("Vector", { class = Vector, encode = next, decode = error })
    last.position = setmetatable({ 1 }, Vector)
    world:resource("clock", game.Prop("clock"))
    bytes = save(world)
    last.position, first.hp, score.value = nil, 3, 3
    game.fail_once("apply clock")
    assert_fails("hook", { 'resource "clock": apply_save_data raised' }, world:restore(bytes))
    assert_fails("hook", { 'Toy "last"', "decode" }, world:restore(bytes))
    assert.are.same({ 3, 3 }, { first.hp, score.value })
  end)

  it("has loaded when only on_unload or after_load raises, and runs the others", function()
    game.fail_once("unload extra")
    game.fail_once("after first")
    local parts = { 'Toy "extra": on_unload raised', 'Box "first": after_load raised' }
    assert_fails("after_load", parts, world:restore(bytes))
    assert.are.equal(3, select(2, table.concat(game.log):gsub("after", "")))
    assert.are.same({ "first", "lost", "last" }, ids(world:roots()))
    assert.are.same({ 1, 1, 1 }, { first.hp, last.hp, score.value })
  end)

  it("runs no hook for a save that is cut short", function()
    assert_fails("corrupt", {}, world:restore(bytes:sub(1, -5)))
    assert.are.same({}, game.log)
  end)
end)
