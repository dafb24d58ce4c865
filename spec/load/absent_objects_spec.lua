local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local assert_fails, ids, sorted = helpers.assert_fails, worlds.ids, worlds.sorted

worlds.in_both_formats(describe, "what a load keeps", function(save)
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  it("gives up a child that the save gives to another owner", function()
    local apple = game.Toy("apple")
    local fridge = world:add(game.Box("fridge", { children = { apple } }))
    local bytes = save(world)
    local pear = game.Toy("pear")
    local shelf = world:add(game.Door("shelf", { children = { apple, pear }, favourite = apple, dust = 3 }))
    fridge.children = {}
    local line = 'Door "shelf": children: holds Toy "apple", which the load gives to another owner'
    assert.are.same({ line }, assert(world:check(bytes)).dropped_links)
    assert.are.equal(2, #shelf.children)
    assert.are.same({ line }, assert(world:restore(bytes)).dropped_links)
    assert.are.equal(apple, fridge.children[1])
    assert.are.same({ "pear" }, ids(shelf.children))
    assert.are.equal(apple, shelf.favourite)
    assert.are.equal(3, shelf.dust)
    save(world)
  end)

  it("loses its links to what the load removes, as values and as keys", function()
    local bytes = save(world)
    local crate = world:add(game.Box("crate"))
    local door = world:add(game.Door("door", { blocker = crate, seen = { [crate] = 1, x = 2 }, row = { crate, 7 } }))
    game.log = {}
    assert.are.equal(3, #assert(world:restore(bytes)).dropped_links)
    assert.are.same({ save_id = "door", seen = { x = 2 }, row = { [2] = 7 } }, door)
    assert.are.same({ "before door", "apply door", "unload crate", "after door" }, game.log)
    save(world)
  end)

  it("is not touched when all that it mentions stays", function()
    local toy = world:add(game.Toy("toy"))
    local bytes = save(world)
    local links = { toy }
    local door = world:add(game.Door("door", { links = links }))
    world:add(game.Box("crate"))
    assert(world:restore(bytes))
    assert.are.equal(links, door.links)
    assert.are.same({ "before toy", "apply toy", "unload crate", "after toy" }, game.log)
  end)

  it("follows an object that is spawned afresh", function()
    local toy = world:add(game.Toy("toy"))
    local bytes = save(world)
    local door = world:add(game.Door("door", { key = toy, weights = { [toy] = 2 } }))
    assert.are.same({}, assert(world:restore(bytes, { fresh = true })).dropped_links)
    assert.are_not.equal(toy, door.key)
    assert.are.equal(world:get("toy"), door.key)
    assert.are.equal(2, door.weights[door.key])
    save(world)
  end)

  it("lets go of a child that `absent` removes, and of one that is not persistent", function()
    local bytes = save(world)
    local box = world:add(game.Box("box", { children = { game.Toy("a"), game.Spark("s"), game.Toy("b") } }))
    assert(world:restore(bytes, { absent = function(object)
      return object.save_id == "a" and "remove" or "keep"
    end }))
    assert.are.same({ "b" }, ids(box.children))
    assert.is_nil(world:get("a"))
  end)

  it("includes its child whose record is skipped", function()
    local cart = world:add(game.Door("cart", { children = { game.Toy("apple") } }))
    local bytes = save(world)
    world:remove(cart)
    local shelf = world:add(game.Door("shelf", { children = cart.children }))
    assert.are.same({ "shelf", "apple" }, assert(world:restore(bytes)).kept)
    assert.are.same({ "apple" }, ids(shelf.children))
  end)

  it("is left as it is if it cannot take data", function()
    local bytes = save(world)
    game.classes.Prop.apply_save_data = nil
    world:add(game.Prop("camera", { follows = world:add(game.Box("crate")) }))
    assert.are.same({ "camera" }, assert(world:restore(bytes)).kept)
  end)

  it("is mended in every object that shares the table", function()
    local bytes = save(world)
    local shared = { deep = { world:add(game.Box("crate")) } }
    local first = world:add(game.Door("first", { shared = shared }))
    local second = world:add(game.Door("second", { shared = shared }))
    assert(world:restore(bytes))
    assert.are.same({ deep = {} }, first.shared)
    assert.are.equal(first.shared, second.shared)
  end)

  it("goes on sharing its other tables", function()
    local bytes, purse = save(world), {}
    local first = world:add(game.Door("first", { purse = purse, to = world:add(game.Box("crate")) }))
    local second = world:add(game.Door("second", { purse = purse }))
    assert(world:restore(bytes))
    assert.are.equal(first.purse, second.purse)
  end)

  it("includes a resource that the save lacks", function()
    local bytes = save(world)
    local quest = world:resource("quest", { target = world:add(game.Box("crate")), stage = 2 })
    local report = assert(world:restore(bytes))
    assert.are.same({ 'resource "quest": target: links to Box "crate", which the load removes' }, report.dropped_links)
    assert.are.same({ stage = 2 }, quest)
    save(world)
  end)

  it("closes the gap in a declared list, and refuses to empty a required link", function()
    local Lock, bytes = helpers.class(), save(world)
    world:kind("Lock", { class = Lock, spawn = false, fields = { key = "link", all = { type = "list", of = "link" } } })
    local crate, door = world:add(game.Box("crate")), world:add(game.Door("door"))
    local lock = world:add(setmetatable({ save_id = "lock", key = crate, all = { crate, door } }, Lock))
    assert_fails("invalid", { 'Lock "lock": key', "cannot be empty" }, world:restore(bytes))
    lock.key = door
    assert(world:restore(bytes))
    assert.are.same({ "door" }, ids(lock.all))
    save(world)
  end)

  it("is put back if the load fails", function()
    local apple = game.Toy("apple")
    local fridge = world:add(game.Box("fridge", { children = { apple } }))
    local bytes = save(world)
    local shelf = world:add(game.Door("shelf", { children = { apple } }))
    fridge.children = {}
    for _, line in ipairs({ "apply apple", "apply shelf" }) do
      game.fail_once(line)
      assert_fails("hook", { ('"%s": apply_save_data raised'):format(line:sub(7)) }, world:restore(bytes))
      assert.are.same({ "apple" }, ids(shelf.children))
      assert.are.same({}, fridge.children)
    end
  end)

  it("keeps a child whose counted ID the save happens to use", function()
    world:add(game.Toy(nil, { name = "saved" }))
    local bytes, patched = save(world), worlds.game()
    local shelf = patched.world:add(patched.Door("shelf", { children = { patched.Toy(nil, { name = "new" }) } }))
    patched.world:refresh()
    assert(patched.world:restore(bytes))
    assert.are.equal("saved", patched.world:get(1).name)
    assert.are.equal("new", patched.world:get(patched.world:id(shelf.children[1])).name)
    assert.are.equal(3, #savepoint.decode(save(patched.world)).objects)
  end)

  it("does not duplicate a child that it was given with a counted ID", function()
    local apple = game.Toy()
    local fridge = world:add(game.Box("fridge", { children = { apple } }))
    local bytes = save(world)
    local shelf = world:add(game.Door("shelf", { children = fridge.children }))
    fridge.children = {}
    save(world)
    assert(world:restore(bytes))
    assert.are.equal(apple, fridge.children[1])
    assert.are.same({}, shelf.children)
  end)

  it("does not duplicate a child that has a UUID", function()
    game = worlds.game({ ids = "uuid" })
    local apple = game.world:add(game.Toy())
    local fridge = game.world:add(game.Box("fridge", { children = { apple } }))
    local bytes = save(game.world)
    local shelf = game.world:add(game.Door("shelf", { children = fridge.children }))
    fridge.children = {}
    assert(game.world:restore(bytes))
    assert.are.equal(apple, fridge.children[1])
    assert.are.same({}, shelf.children)
  end)
end)

describe("a partial restore", function()
  it("takes a child back from an owner that is outside the snapshot", function()
    for _, options in ipairs({ { roots = { "fridge" } }, { kinds = { "Box" } }, { traits = { "children" } } }) do
      local game = worlds.game()
      local fridge = game.world:add(game.Box("fridge", { children = { game.Toy("apple") } }))
      local shelf = game.world:add(game.Door("shelf"))
      local snapshot = assert(game.world:snapshot(options))
      shelf.children, fridge.children = fridge.children, {}
      assert(game.world:restore(snapshot))
      assert.are.same({ "apple" }, ids(fridge.children))
      assert.are.same({}, shelf.children)
      assert.are.same({ "fridge", "shelf" }, sorted(ids(game.world:roots())))
    end
  end)

  it("leaves a child where it is when the snapshot does not say who holds it", function()
    local game = worlds.game()
    local fridge = game.world:add(game.Box("fridge", { age = 1, children = { game.Toy("apple", { age = 1 }) } }))
    local shelf = game.world:add(game.Door("shelf"))
    local snapshot = assert(game.world:snapshot({ traits = { "age" } }))
    shelf.children, fridge.children = fridge.children, {}
    assert(game.world:restore(snapshot))
    assert.are.same({ "apple" }, ids(shelf.children))
  end)
end)
