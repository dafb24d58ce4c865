local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

describe("a history of a world with stashes", function()
  local game, world, history, hero, mine

  local function build_mine()
    return world:add(game.Door("mine", { children = {} }))
  end

  before_each(function()
    game = worlds.game()
    world = game.world
    mine = build_mine()
    mine.children[1] = game.Toy("bat", { hp = 3 })
    hero, history = world:add(game.Toy("hero", { foe = mine.children[1] })), world:history()
  end)

  it("takes objects into a stash and out of it, and swaps the mentions of them", function()
    assert(history:mark())
    assert(world:stash("mine", { mine }, { with = "timers" }))
    local snapshot = assert(world:snapshot())
    assert(history:undo())
    assert.are.same({ {}, 3, mine }, { world:stashes(), hero.foe.hp, world:get("mine") })
    assert.are.same(snapshot, (history:snapshot(2)))
    assert.are.same({ "bat", "mine" }, worlds.sorted(assert(history:redo()).removed))
    assert.are.same({ snapshot, "bat" }, { world:snapshot(), savepoint.ref_id(hero.foe) })
    build_mine()
    assert.are.same({ "timers", 3 }, { assert(world:unstash("mine")).with, hero.foe.hp })
  end)

  it("calls no hook on what holds a ref, and gives that back in a rollback", function()
    assert(world:stash("mine", { mine }))
    local other = world:add(game.Toy("other"))
    assert(history:mark())
    other.hp, game.log = 1, {}
    assert(history:undo())
    assert(history:redo())
    assert.is_nil(table.concat(game.log):find("hero"))
    hero.hp = 1
    game.fail_once("apply hero")
    assert.are.equal("hook", select(3, history:undo()))
    assert.are.same({ 1, "bat" }, { hero.hp, savepoint.ref_id(hero.foe) })
  end)

  it("undoes a change to the stashes alone", function()
    hero.foe = nil
    assert(world:stash("mine", { mine }))
    assert(world:stash("empty", {}, { with = 1 }))
    assert(history:mark())
    assert(world:drop_stash("empty"))
    assert(history:undo())
    assert.are.same({ "empty", "mine" }, world:stashes())
    assert(world:unstash("empty"))
    assert(world:stash("empty", {}, { with = 1 }))
    assert.are.equal("not_found", select(3, history:undo()))
  end)

  it("pays nothing for a stash that has not changed", function()
    local function heap_size()
      collectgarbage()
      collectgarbage() -- what finalisers let go of
      return collectgarbage("count")
    end
    local function growth()
      assert(history:mark())
      local heap, _, _, bytes = heap_size(), history:marks()
      for _ = 1, 50 do
        assert(history:mark())
      end
      return select(3, history:marks()) - bytes, heap_size() - heap
    end
    local without = growth()
    for id = 1, 500 do
      mine.children[id + 1] = game.Toy(id)
    end
    assert(world:stash("mine", { mine }))
    history, game.log = world:history(), {}
    local with, kilobytes = growth()
    assert.are.equal(without, with)
    assert.is_true(kilobytes < 8 or rawget(_G, "jit") ~= nil) -- LuaJIT's heap has its compiled traces too
  end)

  it("leaves a level that has been built again waiting for its stash", function()
    assert(world:stash("mine", { mine }))
    local rebuilt = build_mine()
    rebuilt.children[1] = game.Toy("lamp", { friend = game.Toy("stray") })
    local snapshot = assert(world:snapshot())
    assert(history:mark())
    hero.hp = 1
    assert.are.same({}, assert(history:undo()).removed)
    assert.are.same({ snapshot, snapshot }, { world:snapshot(), (history:snapshot(1)) })
    assert(world:unstash("mine"))
    assert.are.same({ "bat" }, worlds.ids(rebuilt.children))
  end)

  it("keeps an included object for as long as a stash links to it", function()
    history = world:history({ dangling = "include" })
    mine.children[1].friend = game.Toy("ghost")
    hero.friend = mine.children[1].friend
    assert(world:stash("mine", { mine }, { dangling = "include" }))
    hero.friend = nil
    local snapshot = assert(world:snapshot())
    assert(history:mark())
    assert(world:drop_stash("mine"))
    assert(history:undo())
    assert.are.same(snapshot, (world:snapshot()))
  end)

  it("holds the records that a load has kept", function()
    local snapshot = assert(world:snapshot())
    table.insert(snapshot.objects, { id = "turret", kind = "Turret", data = { sees = savepoint.ref("hero") } })
    assert(world:restore(snapshot, { unknown = "keep" }))
    hero.fears = savepoint.ref("turret")
    snapshot = assert(world:snapshot())
    assert(history:mark())
    hero.fears = nil
    assert(history:undo())
    assert.are.same({ snapshot, snapshot }, { world:snapshot(), (history:snapshot(1)) })
  end)

  it("brings its stashes up to a kind that a hot reload has replaced", function()
    world:kind("Cat", { fields = { lives = "integer" } })
    assert(world:stash("home", { world:add({ save_kind = "Cat", save_id = "cat", lives = 9 }) }))
    assert(history:mark())
    hero.hp = 1
    assert(history:mark())
    world:kind("Cat", { fields = { left = { type = "integer", was = "lives" } } })
    assert(history:go(2))
    assert(history:undo())
    assert(world:unstash("home"))
    assert.are.same({ 9, nil }, { world:get("cat").left, hero.hp })
  end)
end)
