local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local assert_fails, assert_raises = helpers.assert_fails, helpers.assert_raises

describe("a history", function()
  local game, world, history, box, toy

  before_each(function()
    game = worlds.game()
    world, toy = game.world, game.Toy("toy", { hp = 1 })
    box, history = world:add(game.Box("box", { children = { toy } })), world:history()
  end)

  local function mark_with(hp, label)
    toy.hp = hp
    return assert(history:mark(label))
  end

  local function numbers()
    local marks, current = history:marks()
    for position, mark in ipairs(marks) do
      marks[position] = mark.number
    end
    return { marks, current }
  end

  it("numbers its marks from 1, and lists them with their labels", function()
    assert.are.same({ {}, nil, 0 }, { history:marks() })
    assert.are.same({ 1, 2 }, { mark_with(1, "start"), mark_with(2) })
    local marks, current, bytes = history:marks()
    assert.are.same({ { { number = 1, label = "start" }, { number = 2 } }, 2 }, { marks, current })
    assert.are.equal(("a history with 2 of at most 100 marks, in %d bytes, at mark 2"):format(bytes), tostring(history))
  end)

  it("goes to any mark, and returns a load's report", function()
    mark_with(1)
    box.children = { game.Toy("other") }
    mark_with(2)
    local report = assert(history:go(1))
    assert.are.same({ { "toy" }, { "other" }, {} }, { report.spawned, report.removed, report.kept })
    assert.are.same({ 1, box.children[1] }, { box.children[1].hp, world:get("toy") })
    local loaded = assert(world:check(assert(history:snapshot(2))))
    assert.are.same(loaded, (history:go(2)))
  end)

  it("forgets the marks after the current one, and never gives a number twice", function()
    mark_with(1)
    mark_with(2, "lost")
    assert(history:go(1))
    assert.are.equal(3, mark_with(3))
    assert.are.same({ { 1, 3 }, 3 }, numbers())
    assert_fails("not_found", { "no mark 2" }, history:go(2))
    assert_fails("not_found", { "no mark 2" }, history:snapshot(2))
  end)

  it("keeps the newest marks", function()
    history = world:history({ keep = 3 })
    for hp = 1, 10 do
      mark_with(hp)
    end
    assert.are.same({ { 8, 9, 10 }, 10 }, numbers())
    assert(history:go(8))
    assert.are.equal(8, toy.hp)
  end)

  it("undoes play first, which can be redone, and then one mark at a time", function()
    assert_fails("not_found", { "nothing to undo" }, history:undo())
    mark_with(1)
    mark_with(2)
    toy.hp = 3
    local seen = {}
    for position, call in ipairs({ "undo", "undo", "redo", "redo" }) do
      assert(history[call](history))
      seen[position] = toy.hp
    end
    assert.are.same({ 2, 1, 2, 3 }, seen)
    assert_fails("not_found", { "nothing to redo" }, history:redo())
    assert(history:go(1))
    assert_fails("not_found", { "nothing to undo" }, history:undo())
  end)

  it("with room for one mark undoes to that, and has nothing to redo", function()
    history = world:history({ keep = 1 })
    mark_with(1)
    toy.hp = 2
    assert(history:undo())
    assert.are.same({ 1, { { 1 }, 1 } }, { toy.hp, numbers() })
  end)

  it("gives a mark as the snapshot that the world would have given", function()
    world:resource("score", { best = toy })
    local door = world:add(game.Door("door"))
    assert(world:refresh())
    world:remove(door)
    world:add(game.Toy())
    local snapshot = assert(world:snapshot())
    mark_with(1)
    mark_with(2)
    assert.are.same(snapshot, (history:snapshot(1)))
    assert.matches("hp: 1 -> 2", tostring(savepoint.diff(history:snapshot(1), (history:snapshot(2)))), 1, true)
    assert.are.same({ 2, { { 1, 2 }, 2 } }, { toy.hp, numbers() })
  end)

  it("does not mark a world that cannot be saved, and takes a save's dangling", function()
    mark_with(1)
    toy.friend = game.Toy("stray")
    assert_fails("invalid", { "stray" }, history:mark())
    assert.are.same({ { 1 }, 1 }, numbers())
    local dropping = world:history({ dangling = "drop" })
    assert.is_nil(dropping:snapshot(assert(dropping:mark())).objects[2].data.friend)
  end)

  for name, spoil in pairs({
    ["a function"] = function() toy.callback = print end,
    ["a dangling link"] = function() toy.friend = game.Toy("stray") end,
    ["two objects with one ID"] = function() box.children[2] = game.Toy("toy") end,
    ["two owners"] = function() world:add(game.Box("thief", { children = { toy } })) end,
    ["a hook that raises"] = function()
      toy.hp = nil
      game.on["get toy"] = function() assert(toy.hp, "it broke") end
    end,
  }) do
    it("gets away from a world with " .. name, function()
      local snapshot = assert(world:snapshot())
      mark_with(1)
      spoil()
      assert.is_nil(assert(history:go(1)).not_marked)
      assert.are.same(snapshot, (world:snapshot()))
      spoil()
      assert.is_string(assert(history:undo()).not_marked)
      assert.are.same({ snapshot, { { 1 }, 1 } }, { world:snapshot(), numbers() })
    end)
  end

  it("is as it was, like the world, after a hook raises", function()
    mark_with(1)
    mark_with(2)
    assert(history:go(1))
    toy.hp, box.children = 3, { toy, game.Toy("new") }
    local snapshot = assert(world:snapshot())
    for _, call in ipairs({ "undo", "redo" }) do
      game.fail_once("apply toy")
      assert_fails("hook", { "it broke" }, history[call](history))
      assert.are.same({ snapshot, { { 1, 2 }, 1 } }, { world:snapshot(), numbers() })
    end
  end)

  it("has gone to the mark although after_load raises", function()
    mark_with(1)
    mark_with(2)
    game.fail_once("after toy")
    assert_fails("after_load", { "it broke" }, history:go(1))
    assert.are.same({ 1, { { 1, 2 }, 1 } }, { toy.hp, numbers() })
  end)

  it("forgets its marks at a load or a clear, but not at one that fails, an import, or another's go", function()
    local bytes, other = assert(world:encode()), world:history()
    mark_with(2)
    assert(other:go(assert(other:mark())))
    assert(world:check(bytes))
    assert(world:import(bytes))
    game.fail_once("apply toy")
    assert_fails("hook", {}, world:restore(bytes))
    assert.are.same({ { 1 }, 1 }, numbers())
    assert(world:restore(bytes))
    assert.are.same({ {}, nil, 0 }, { history:marks() })
    assert.are.equal(2, history:mark())
    assert(world:clear())
    assert_fails("not_found", {}, history:go(2))
  end)

  it("can be marked by after_load, and by no other hook", function()
    local bytes = assert(world:encode())
    game.on["after toy"] = function()
      assert(history:mark())
    end
    assert(world:restore(bytes))
    assert.are.same({ { 1 }, 1 }, numbers())
    game.on = { ["get toy"] = function() history:undo() end }
    assert_fails("hook", { "undo cannot be called while the world's mark runs" }, history:mark())
  end)

  it("raises at a programmer's mistake", function()
    assert_raises("keep must be a whole number from 1", function() world:history({ keep = 0 }) end)
    assert_raises('unknown option "size"', function() world:history({ size = 5 }) end)
    assert_raises("go: the mark's number must be a whole number", function() history:go("start") end)
    assert_raises("snapshot: the mark's number must be a whole number", function() history:snapshot() end)
    assert_raises("expected a history", function() history.undo() end)
  end)
end)
