local helpers = require("spec.support.helpers")
local worlds = require("spec.support.worlds")

local assert_fails, assert_raises, ids = helpers.assert_fails, helpers.assert_raises, worlds.ids

worlds.in_both_formats(describe, "IDs", function(save)
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  it("are the objects' own, and 1 is not \"1\"", function()
    world:add(game.Toy(1, { name = "number" }))
    world:add(game.Toy("1", { name = "text" }))
    world:add(game.Toy(-5.0))
    local other = worlds.game().world
    assert(other:restore(save(world)))
    assert.are.same({ "number", "text" }, { other:get(1).name, other:get("1").name })
    assert.are.equal("-5", tostring(other:id(other:get(-5))))
  end)

  it("are refused when blank, fractional, of another type, or used twice", function()
    local toy = world:add(game.Toy())
    for _, id in ipairs({ "", " \t", 1.5, 0 / 0, true, {} }) do
      toy.save_id = id
      assert_fails("invalid", { "save_id: expected an integer or a string" }, world:encode())
    end
    toy.save_id = "twin"
    world:add(game.Box("twin"))
    assert_fails("invalid", { "duplicate ID", 'Toy "twin"', 'Box "twin"' }, world:encode())
  end)

  it("must be a fixed object's own", function()
    local door = world:add(game.Door())
    assert_fails("invalid", { "Door", "needs a save_id" }, world:encode())
    world:remove(door)
    world:add(game.Prop())
    assert_fails("invalid", { "(root 1)", "needs a save_id", "subclass" }, world:encode())
  end)

  it("are generated and remembered without touching the object, and skip those in use", function()
    local toy = game.Toy()
    world:add(game.Box(2, { children = { toy, game.Toy(1) } }))
    local bytes = save(world)
    assert.are.equal(3, world:id(toy))
    assert.is_nil(toy.save_id)
    assert.are.same({}, assert(world:restore(bytes)).spawned)
    assert.are.equal(toy, world:get(3))
  end)

  it("are never reused, after a removal, a restart, an older save or a clear", function()
    local empty = save(world)
    for id = 1, 5 do
      assert.are.equal(id, world:id(world:add(game.Toy())))
    end
    world:remove(world:get(5))
    local other = worlds.game()
    assert(other.world:restore(save(world)))
    assert.are.equal(6, other.world:id(other.world:add(other.Toy())))
    assert(world:restore(empty))
    assert.are.equal(6, world:id(world:add(game.Toy())))
    assert(world:clear())
    assert.are.equal(7, world:id(world:add(game.Toy())))
  end)

  it("go to the save's object, when one that was out of the world comes back", function()
    local other = worlds.game()
    other.world:add(other.Toy())
    local stray = world:add(game.Toy())
    world:remove(stray)
    assert(world:restore(save(other.world)))
    local loaded = world:get(1)
    world:add(stray)
    assert.are.equal(loaded, world:get(1))
    assert.are.equal(2, world:id(stray))
  end)

  it("pass over that of a fixed object, though it has gone, and give way to one", function()
    local early = game.Toy()
    local box = world:add(game.Box("box", { children = { early } }))
    save(world)
    for id = 1, 3, 2 do
      world:remove(world:add(game.Door(id)))
    end
    box.children[2] = game.Toy()
    assert.are.same({ 1, 3 }, require("savepoint").decode(save(world)).gone)
    assert.are.same({ 2, 4 }, { world:id(early), world:id(box.children[2]) })
  end)

  it("may pass from a fixed object to what takes its place", function()
    world:remove(world:add(game.Door("gate")))
    world:add(game.Toy("gate"))
    local rebuilt = worlds.game()
    rebuilt.world:add(rebuilt.Door("gate"))
    assert.are.same({ "gate" }, assert(rebuilt.world:restore(save(world))).removed)
    assert.are.equal(rebuilt.classes.Toy, getmetatable(rebuilt.world:get("gate")))
  end)

  it("may be UUIDs", function()
    game = worlds.game({ ids = "uuid" })
    local child = game.Toy()
    local box = game.world:add(game.Box(nil, { children = { child } }))
    local report = assert(worlds.game().world:restore(save(game.world)))
    assert.are.same({ game.world:id(box), game.world:id(child) }, report.spawned)
    assert.matches("^%x+%-%x+%-4%x+%-[89ab]%x+%-%x+$", report.spawned[2])
  end)

  it("may come from a function, which is asked again for one in use", function()
    local count = 0
    game = worlds.game({ ids = function(object)
      count = count + 1
      return object.name .. count
    end })
    local toy = game.Toy(nil, { name = "toy" })
    game.world:add(game.Box("toy1", { children = { toy } }))
    save(game.world)
    assert.are.equal("toy2", game.world:id(toy))
  end)

  it("fail the save when that function raises, returns no ID, or never a new one", function()
    for _, case in ipairs({ { error, "hook" }, { function() end, "invalid" }, { function()
      return "box"
    end, "invalid" } }) do
      for _, as_root in ipairs({ true, false }) do
        game = worlds.game({ ids = case[1] })
        local toy = game.Toy()
        game.world:add(game.Box("box", { children = { as_root and game.world:add(toy) or toy } }))
        assert_fails(case[2], { "ids" }, game.world:encode())
      end
    end
  end)

  it("make a look-up raise an ordinary error when that function is faulty", function()
    for _, call in ipairs({ "get", "id", "remove" }) do
      game = worlds.game({ ids = function() end })
      local _, raised = pcall(game.world[call], game.world, game.world:add(game.Toy()))
      assert.is_string(raised)
      assert.matches(call .. ": ids: expected it to return an integer", raised)
    end
  end)

  it("live in the field that id_field names", function()
    game = worlds.game({ id_field = "guid" })
    game.world:add(game.Toy("ignored", { guid = "g" }))
    assert.are.same({ "g" }, assert(worlds.game({ id_field = "guid" }).world:restore(save(game.world))).spawned)
  end)
end)

describe("a world's look-ups", function()
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  it("list the roots once each, in order, in a list of the caller's own", function()
    local a, b, c = world:add(game.Toy("a")), world:add(game.Toy("b")), world:add(game.Toy("c"))
    world:add(a)
    world:remove(b)
    world:roots()[1] = nil
    assert.are.same({ "a", "c" }, ids(world:roots()))
    assert.is_nil(world:get("b"))
    assert.is_nil(world:id(b))
    assert.are.equal("c", world:id(c))
    assert.are.same({}, game.log)
    assert.are.equal(b, world:get(world:id(world:add(b))))
  end)

  it("know an object that a constructor added before it named it", function()
    world:add(game.Toy()).save_id = "late"
    assert.is_table(world:get("late"))
  end)

  it("know children as of the last refresh, whatever state the world is in", function()
    local toy = game.Toy("toy", { unsaveable = print })
    local box = world:add(game.Box("box", { children = { toy } }))
    assert.is_nil(world:get("toy"))
    assert(world:refresh())
    assert.are.equal(toy, world:get("toy"))
    box.children = nil
    assert.are.equal("toy", world:id(toy))
    assert(world:refresh())
    assert.is_nil(world:get("toy"))
  end)

  it("give nil for anything else", function()
    assert.is_nil(world:get(nil))
    assert.is_nil(world:get(0 / 0))
    assert.is_nil(world:id(7))
    assert.is_nil(world:id(game.Toy("stranger")))
    assert_raises("a table or a userdata", function()
      world:add("toy")
    end)
  end)

  it("are emptied by clear, which unloads children first and leaves resources", function()
    local score = world:resource("score", { value = 3 })
    world:add(game.Box("box", { children = { game.Toy("toy"), game.Door("door") } }))
    game.fail_once("unload toy")
    assert_fails("after_load", { 'Toy "toy": on_unload raised' }, world:clear())
    assert.are.same({ "unload door", "unload toy", "unload box" }, game.log)
    assert.are.same({}, world:roots())
    assert.are.equal(3, score.value)
    assert.are.same({}, world:snapshot().gone)
  end)

  it("let go of what was removed", function()
    local alive = setmetatable({ world:add(game.Toy()) }, { __mode = "v" })
    assert(world:encode())
    world:remove(alive[1])
    assert(world:encode())
    collectgarbage()
    collectgarbage()
    assert.is_nil(alive[1])
  end)
end)
