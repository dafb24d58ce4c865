local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local ref = savepoint.ref

--- A player in a town, who has been to a mine with a cart and some ore in it. The cart follows the player.
local function mining_game(options)
  local game = worlds.game(options)
  local player = game.world:add(game.Toy("player"))
  local ore = game.Toy("ore", { weight = 3 })
  local cart = game.Box("cart", { children = { ore }, to = player })
  local mine = game.world:add(game.Box("mine", { children = { cart } }))
  player.wants, player.map = ore, { [mine] = "seen" }
  return game, player, mine
end

local function records_of(world)
  local by_id = {}
  for _, record in ipairs(assert(world:snapshot()).objects) do
    by_id[record.id] = record
  end
  return by_id
end

describe("a stash", function()
  it("unloads its objects, and turns live mentions into refs", function()
    local game, player, mine = mining_game()
    game.world:add(game.Toy("bystander"))
    local report = assert(game.world:stash("mine", { mine }))
    assert.are.same({ 3, { "mine", "cart", "ore" } }, { report.objects, report.removed })
    assert.are.same({
      "before player", "apply player", "unload ore", "unload cart", "unload mine", "after player",
    }, game.log)
    assert.is_true(player.wants == ref("ore") and player.map[ref("mine")] == "seen")
    assert.are.same({ "player", "bystander" }, worlds.ids(game.world:roots()))
    assert.is_nil(game.world:get("mine") or game.world:get("ore"))
    assert.are.same({ "mine" }, game.world:stashes())
    assert.are.same({ "mine", "mine" }, { game.world:stash_of("ore"), game.world:stash_of(player.wants) })
    assert.is_nil(game.world:stash_of("player") or game.world:stash_of(nil) or game.world:stash_of(player))
  end)

  it("comes back with its IDs and its links, both ways", function()
    local game, player, mine = mining_game()
    local before = assert(game.world:snapshot())
    assert(game.world:stash("mine", { mine }))
    game.log = {}
    local report = assert(game.world:unstash("mine"))
    assert.are.same({ "mine", "cart", "ore" }, report.spawned)
    assert.are.same({
      "before player", "apply player", "apply mine", "apply cart", "apply ore",
      "after mine", "after cart", "after ore", "after player",
    }, game.log)
    assert.is_true(rawequal(player.wants, game.world:get("ore")) and rawequal(game.world:get("cart").to, player))
    assert.are.same(before, game.world:snapshot())
    assert.are.same({}, game.world:stashes())
  end)

  it("has ordinary records in a snapshot", function()
    local game, _, mine = mining_game()
    local expected = records_of(game.world)
    expected.mine.stash, expected.cart.stash, expected.ore.stash = "mine", "mine", "mine"
    assert(game.world:stash("mine", { mine }, { with = { due = mine } }))
    assert.are.same(expected, records_of(game.world))
    local snapshot = assert(game.world:snapshot())
    assert.are.same({ mine = { roots = { "mine" }, with = { due = ref("mine") } } }, snapshot.stashes)
    assert.are.same({ 2, { "player" } }, { snapshot.savepoint, snapshot.roots })
  end)

  it("keeps its place in a live owner, and follows its ref to another", function()
    local game = worlds.game()
    local chunk = game.Box("b")
    local map = game.world:add(game.Box("map", { children = { game.Box("a"), chunk, game.Box("c") } }))
    local other = game.world:add(game.Box("other", { children = {} }))
    assert(game.world:stash("b", { "b" }))
    assert.are.equal(ref("b"), map.children[2])
    assert.are.equal("map", records_of(game.world).b.parent)
    assert(game.world:unstash("b"))
    assert.are.same({ "a", "b", "c" }, worlds.ids(map.children))
    assert(game.world:stash("b", { "b" }))
    other.children[1] = table.remove(map.children, 2)
    assert(game.world:unstash("b"))
    assert.are.equal("other", records_of(game.world).b.parent)
    assert.are.same({ "map", "other" }, worlds.ids(game.world:roots()))
  end)

  it("makes a root of a child whose owner has let go of it, or is stashed, until that comes back", function()
    local game = worlds.game()
    game.world:add(game.Box("map", { children = { game.Box("chunk") } }))
    assert(game.world:stash("chunk", { "chunk" }))
    assert(game.world:stash("map", { "map" }))
    assert(game.world:unstash("chunk"))
    assert.are.same({ "chunk" }, worlds.ids(game.world:roots()))
    assert(game.world:unstash("map"))
    assert.are.same({ "map" }, worlds.ids(game.world:roots()))
    assert.is_true(rawequal(game.world:get("map").children[1], game.world:get("chunk")))
  end)

  it("does not take back a child that has found another owner, or has come to own it", function()
    for _, owns_it in ipairs({ false, true }) do
      local game = worlds.game()
      game.world:add(game.Box("map", { children = { game.Box("chunk") } }))
      assert(game.world:stash("chunk", { "chunk" }))
      assert(game.world:stash("map", { "map" }))
      assert(game.world:unstash("chunk"))
      local chunk = game.world:get("chunk")
      if owns_it then
        chunk.children = { ref("map") }
      else
        game.world:add(game.Box("thief", { children = { chunk } }))
      end
      local report = assert(game.world:unstash("map"))
      local line = 'Box "map": children[1]: owns object "chunk", which has another owner now'
      assert.are.same({ line }, report.dropped_links)
      assert(game.world:encode())
    end
  end)

  it("does not leave a child a root because it was one when it was stashed again, while its owner was away", function()
    local game = worlds.game()
    game.world:add(game.Box("map", { children = { game.Box("chunk") } }))
    assert(game.world:stash("chunk", { "chunk" }))
    assert(game.world:stash("map", { "map" }))
    assert(game.world:unstash("chunk"))
    assert(game.world:stash("chunk", { "chunk" }))
    assert(game.world:unstash("map"))
    assert(game.world:unstash("chunk"))
    assert.are.same({ "map" }, worlds.ids(game.world:roots()))
  end)

  it("takes back a child that owns another of its objects", function()
    local game = worlds.game()
    game.world:add(game.Box("map", { children = { game.Box("house", { children = { game.Box("chest") } }) } }))
    local before = assert(game.world:snapshot())
    assert(game.world:stash("chest", { "chest" }))
    assert(game.world:stash("house", { "house" }))
    assert(game.world:unstash("chest"))
    assert(game.world:stash("both", { "map", "chest" }))
    assert(game.world:unstash("house"))
    assert.are.same({}, assert(game.world:unstash("both")).dropped_links)
    assert.are.same(before, game.world:snapshot())
  end)

  it("keeps a child with its owner in the stash, though a live object has its ref among its children", function()
    local game, player = mining_game()
    assert(game.world:stash("mine", { "mine" }))
    player.children = { ref("ore"), game.Toy("hat") }
    assert.are.equal(1, #assert(game.world:unstash("mine")).dropped_links)
    assert.are.same({ { "hat" }, "cart" }, { worlds.ids(player.children), records_of(game.world).ore.parent })
    assert.is_true(rawequal(player.wants, game.world:get("ore")))
  end)

  it("links into other stashes by refs, and drops a link whose target has gone", function()
    local game = worlds.game()
    local a, b, c = game.Box("a"), game.Box("b"), game.Box("c")
    a.friend, a.foe, b.friend = b, c, a
    for _, object in ipairs({ a, b, c }) do
      game.world:add(object)
    end
    assert(game.world:stash("a", { a }))
    assert(game.world:stash("b", { b }))
    game.world:remove(c)
    local report = assert(game.world:unstash("a"))
    assert.are.same({ 'Box "a": foe: links to object "c", which is not in the world' }, report.dropped_links)
    assert.are.same({ save_id = "a", friend = ref("b") }, game.world:get("a"))
    assert(game.world:unstash("b"))
    assert.is_true(rawequal(game.world:get("a").friend.friend, game.world:get("a")))
  end)

  it("takes a value along, which may share tables with its objects and bind them", function()
    local game, _, mine = mining_game()
    function game.classes.Box.cave_in(box, depth)
      box.depth = depth
    end
    mine.clock = { 5 }
    assert(game.world:stash("mine", { mine }, { with = { mine.clock, savepoint.bind(mine, "cave_in", 2) } }))
    local with = assert(game.world:unstash("mine")).with
    with[2]()
    assert.is_true(rawequal(with[1], game.world:get("mine").clock) and game.world:get("mine").depth == 2)
    assert(game.world:stash("nothing", {}, { with = false }))
    assert.is_false(assert(game.world:unstash("nothing")).with)
  end)

  it("lets a bind into another stash sleep until that comes back", function()
    local game = worlds.game()
    function game.classes.Box.ring(box)
      box.rung = true
    end
    local bell = game.world:add(game.Box("bell"))
    game.world:add(game.Box("rope", { pull = savepoint.bind(bell, "ring") }))
    assert(game.world:stash("rope", { "rope" }))
    assert(game.world:stash("bell", { bell }))
    assert(game.world:unstash("rope"))
    game.world:get("rope").pull()
    assert(game.world:restore(assert(game.world:encode())))
    assert(game.world:unstash("bell"))
    assert.is_nil(game.world:get("bell").rung)
    game.world:get("rope").pull()
    assert.is_true(game.world:get("bell").rung)
  end)

  it("keeps a weak table's entry for a stashed object", function()
    local game, player, mine = mining_game()
    player.wants, player.map = nil, setmetatable({ [mine] = "seen" }, { __mode = "k" })
    assert(game.world:stash("mine", { mine }))
    collectgarbage()
    assert(game.world:restore(assert(game.world:encode())))
    collectgarbage()
    assert(game.world:unstash("mine"))
    assert.are.equal("seen", player.map[game.world:get("mine")])
  end)

  it("mends resources, unloads what is not persistent, and takes a pointer that the game kept", function()
    local game, player, mine = mining_game()
    local quest = game.world:resource("quest", { goal = mine })
    table.insert(mine.children, game.Spark("dust"))
    assert(game.world:stash("mine", { mine }))
    assert.are.equal(ref("mine"), quest.goal)
    assert.is_truthy(table.concat(game.log, ","):find("unload dust"))
    player.last = mine
    assert.are.equal(ref("mine"), records_of(game.world).player.data.last)
    assert(game.world:unstash("mine"))
    assert.is_true(rawequal(quest.goal, game.world:get("mine")) and rawequal(player.last, quest.goal))
  end)

  it("tells the game of its roots", function()
    local told = {}
    local function tell(verb)
      return function(object)
        told[#told + 1] = verb .. object.save_id
      end
    end
    local game = mining_game({ on_add = tell("+"), on_remove = tell("-") })
    assert(game.world:stash("mine", { "mine" }))
    assert(game.world:unstash("mine"))
    assert.are.same({ "-mine", "+mine" }, told)
  end)

  it("never lends one of its IDs to a new object", function()
    local next_id = 0
    local game = worlds.game({ ids = function()
      next_id = next_id + 1
      return next_id
    end })
    assert(game.world:stash("old", { game.world:add(game.Box(nil, { children = { game.Toy() } })) }))
    next_id = 0
    assert.are.equal(3, game.world:id(game.world:add(game.Toy())))
  end)

  it("is forgotten by drop_stash, with the mentions of its objects, and by clear", function()
    local game, player, mine = mining_game()
    assert(game.world:stash("mine", { mine }))
    assert(game.world:stash("other", {}))
    assert.are.equal(2, #assert(game.world:drop_stash("mine")).dropped_links)
    assert.are.same({ save_id = "player", map = {} }, player)
    assert.are.same({ "other" }, game.world:stashes())
    assert.are.equal(1, #assert(game.world:snapshot()).objects)
    assert(game.world:clear())
    assert.are.same({}, game.world:stashes())
  end)
end)

describe("a stash that is refused changes nothing:", function()
  local function refuses(code, parts, prepare)
    local game, player, mine = mining_game()
    local options = prepare(game, player, mine) or {}
    local wants, names = player.wants, game.world:stashes()
    helpers.assert_fails(code, parts, game.world:stash(options.name or "mine", options.objects or { mine }, options[1]))
    assert.is_true(rawequal(player.wants, wants) and game.world:is_root(mine))
    assert.are.same(names, game.world:stashes())
  end

  it("a name in use, and an object that is not in the world", function()
    refuses("invalid", { 'stash "mine": that name is in use' }, function(game)
      assert(game.world:stash("mine", {}))
    end)
    refuses("invalid", { 'objects[2]: "ore" is not in the world' }, function(game, _, mine)
      return { objects = { mine, game.Toy("ore") } }
    end)
  end)

  it("a table that both sides share, with both holders named", function()
    refuses("invalid", { 'Box "mine": it shares a table', 'with Toy "player"' }, function(_, player, mine)
      player.bag = { {} }
      mine.box = { player.bag[1] }
    end)
    refuses("invalid", { 'resource "with": it shares a table', 'with Toy "player"' }, function(_, player)
      player.timers = {}
      return { { with = player.timers } }
    end)
  end)

  it("a value with identity that both sides share", function()
    refuses("invalid", { 'Box "mine"', 'with Toy "player"' }, function(game, player, mine)
      local Dice = {}
      game.world:type("Dice", { class = Dice, identity = true, encode = next, decode = function()
        return setmetatable({}, Dice)
      end })
      player.dice = setmetatable({ 1 }, Dice)
      mine.dice = player.dice
    end)
  end)

  it("a live bind of one of its objects", function()
    refuses("invalid", { 'Toy "player": call: it is a bind of Box "mine"' }, function(_, player, mine)
      player.call = savepoint.bind(mine, "after_load")
    end)
  end)

  it("data that a save would refuse", function()
    refuses("invalid", { 'Box "mine": draw: cannot save a function' }, function(_, _, mine)
      mine.draw = print
    end)
    refuses("invalid", { 'links to Toy "ghost"' }, function(game, _, mine)
      mine.ghost = game.Toy("ghost")
    end)
    refuses("invalid", { '"ore"', "duplicate ID" }, function(game)
      game.world:add(game.Toy("ore"))
    end)
    refuses("invalid", { 'Toy "ore"', "two owners" }, function(_, player)
      player.children = { player.wants }
    end)
  end)

  it("a hook that raises", function()
    refuses("hook", { 'Toy "player"', "it broke" }, function(game)
      game.fail_once("apply player")
    end)
    refuses("hook", { 'Toy "player": get_save_data raised' }, function(game)
      game.on["get player"] = error
    end)
  end)

  it("and wrong arguments raise", function()
    local world = savepoint.world()
    helpers.assert_raises("the name must be a name that is not blank", function()
      world:unstash("")
    end)
    helpers.assert_raises("the objects must be a list", function()
      world:stash("mine", { save_id = "mine" })
    end)
    helpers.assert_fails("not_found", { 'stash "mine"' }, world:unstash("mine"))
    helpers.assert_fails("not_found", { 'stash "mine"' }, world:drop_stash("mine"))
  end)
end)

describe("an unstash that fails leaves the stash, and the world as it was:", function()
  it("a hook that raises", function()
    local game, player, mine = mining_game()
    assert(game.world:stash("mine", { mine }))
    local before = assert(game.world:snapshot())
    game.fail_once("apply ore")
    helpers.assert_fails("hook", { 'stash "mine": Toy "ore"', "it broke" }, game.world:unstash("mine"))
    assert.are.equal(ref("ore"), player.wants)
    assert.are.same(before, game.world:snapshot())
    assert(game.world:unstash("mine"))
  end)

  it("a required link whose target has gone", function()
    local game, player, mine = mining_game()
    game.world:kind("Box", { class = game.classes.Box, fields = { to = "link" } })
    mine.to = player
    assert(game.world:stash("mine", { mine }))
    game.world:remove(player)
    helpers.assert_fails("invalid", { "declare it optional or weak" }, game.world:unstash("mine"))
    assert.are.same({ "mine" }, game.world:stashes())
  end)
end)

describe("included objects", function()
  local function with_dead()
    local game, player, mine = mining_game({ dangling = "include" })
    mine.victim = game.Toy("victim", { children = { game.Toy("hat") }, killer = game.Toy("killer") })
    mine.hero, player.hero = game.Toy("hero"), nil
    player.hero = mine.hero
    return game, player, mine
  end

  it("go with a stash if only it reaches them, and come back as included", function()
    local game, _, mine = with_dead()
    local before = records_of(game.world)
    assert(game.world:stash("mine", { mine }))
    for id, name in pairs({ victim = "mine", hat = "mine", killer = "mine", hero = false }) do
      assert.are.equal(name, game.world:stash_of(id) or false)
    end
    assert(game.world:unstash("mine"))
    assert.are.same(before, records_of(game.world))
  end)

  for _, format in ipairs(helpers.FORMATS) do
    it("stay in saves while a stash links to them, in " .. format, function()
      local game, player, mine = with_dead()
      assert(game.world:stash("mine", { mine }))
      player.hero = nil
      game.world:remove(player)
      collectgarbage()
      local other = worlds.game({ dangling = "include" })
      assert(other.world:restore(assert(game.world:encode({ format = format }))))
      collectgarbage()
      assert.is_true(records_of(other.world).hero.included and records_of(other.world).player.included)
      assert.are.same({}, assert(other.world:unstash("mine")).dropped_links)
      assert(game.world:drop_stash("mine"))
      assert.are.same({}, records_of(game.world))
    end)
  end

  it("do not go with a stash while a live object links to one of their children", function()
    local game, player, mine = with_dead()
    local hat = mine.victim.children[1]
    player.trophy = hat
    assert(game.world:stash("mine", { mine }))
    assert.is_true(rawequal(player.trophy, hat) and not game.world:stash_of("victim"))
  end)

  it("are not brought back to life by a stashed owner", function()
    for _, is_remembered in ipairs({ false, true }) do
      local game, player = mining_game({ dangling = "include" })
      player.wants = nil
      assert(game.world:stash("cart", { "cart" }))
      assert(game.world:stash("mine", { "mine" }))
      assert(game.world:unstash("cart"))
      player.memory = is_remembered and game.world:get("cart") or nil
      game.world:remove(game.world:get("cart"))
      assert.are.equal(is_remembered, records_of(game.world).cart ~= nil)
      assert(game.world:unstash("mine"))
      assert.are.same({}, game.world:get("mine").children)
    end
  end)

  it("do not go with one stash while another links to them", function()
    local game, player, mine = with_dead()
    assert(game.world:stash("mine", { mine }))
    assert(game.world:stash("player", { player }))
    assert.is_nil(game.world:stash_of("hero"))
  end)
end)

describe("a level's fixed objects", function()
  local function build(game)
    local level = game.Door("cave", { children = { game.Door("gate"), game.Toy(nil, { name = "bat" }) } })
    return game.world:add(level), game.world:add(game.Door("boss"))
  end

  --- The player opens the gate, kills the boss and the bat, and leaves.
  local function visited()
    local game = worlds.game()
    local level, boss = build(game)
    game.world:add(game.Toy("player", { gate = level.children[1] }))
    assert(game.world:refresh())
    level.children[1].open, level.children[2] = true, nil
    game.world:remove(boss)
    assert(game.world:stash("cave", { level }))
    return game
  end

  local function assert_as_left(game)
    local level = build(game)
    local report = assert(game.world:unstash("cave"))
    assert.are.same({ {}, 2 }, { report.spawned, #report.removed })
    assert.are.same({ "cave", "player" }, worlds.sorted(worlds.ids(game.world:roots())))
    assert.are.same({ { save_id = "gate", open = true } }, level.children)
    assert.is_true(rawequal(game.world:get("player").gate, level.children[1]))
    assert.are.same({ "boss" }, assert(game.world:snapshot()).gone)
  end

  it("are matched by ID, and the dead stay dead, time after time", function()
    local game = visited()
    assert.are.same({ "boss" }, assert(game.world:snapshot()).gone)
    assert_as_left(game)
    assert(game.world:stash("cave", { "cave" }))
    assert_as_left(game)
  end)

  for _, format in ipairs(helpers.FORMATS) do
    it("are so after a restart, in " .. format, function()
      local game = worlds.game()
      assert(game.world:restore(assert(visited().world:encode({ format = format }))))
      assert_as_left(game)
    end)
  end

  it("do not change a save while they wait for the stash", function()
    local game = visited()
    local before = assert(game.world:snapshot())
    game.world:get("player").gate = build(game).children[1]
    local after = savepoint.decode(assert(game.world:encode()))
    after.next_id = before.next_id
    assert.are.same(before, after)
    helpers.assert_fails("invalid", { 'in stash "cave"' }, game.world:stash("again", { "cave" }))
  end)

  it("are unloaded by a load that has them stashed", function()
    local game = worlds.game()
    build(game)
    assert(game.world:restore(assert(visited().world:encode())))
    assert.are.same({ "player" }, worlds.ids(game.world:roots()))
  end)

  it("are not lost by a game that forgets to build them, though a patch may remove some or all", function()
    local game = visited()
    helpers.assert_fails("invalid", { 'Door "cave"', "build the level before unstash" }, game.world:unstash("cave"))
    game.world:add(game.Door("cave", { children = {} }))
    assert.are.same({ "gate" }, assert(game.world:unstash("cave")).skipped)
    assert.are.same({ "cave", "gate" }, assert(visited().world:unstash("cave", { unknown = "skip" })).skipped)
  end)

  it("stay if a patch has added them", function()
    local game = visited()
    table.insert(build(game).children, game.Door("lever"))
    assert.are.same({ "lever" }, assert(game.world:unstash("cave")).kept)
    assert.is_true(game.world:is_root(game.world:get("lever")))
  end)

  it("take the place of their ref, and not a second one, in the owner that builds them", function()
    local game = worlds.game()
    local map = game.world:add(game.Box("map", { children = { game.Door("cave"), game.Toy("tree") } }))
    assert(game.world:stash("cave", { "cave" }))
    table.insert(map.children, game.Door("cave"))
    assert(game.world:unstash("cave"))
    assert.are.same({ "cave", "tree" }, worlds.ids(map.children))
  end)

  it("have one place in a save while they wait, wherever the level has built them", function()
    for _, builder in ipairs({ "map", "other", "hall" }) do
      local game = worlds.game()
      game.world:add(game.Box("map", { children = { game.Door("cave"), game.Toy("tree") } }))
      game.world:add(game.Box("other", { children = {} }))
      assert(game.world:stash("level", { "cave", game.world:add(game.Door("hall")) }))
      local before = records_of(game.world)
      game.world:add(game.Door("hall", { children = {} }))
      table.insert(game.world:get(builder).children, game.Door("cave"))
      assert.are.same(before, records_of(game.world))
    end
  end)

  it("are not the excuse of any other object that takes a stashed ID", function()
    local game, _, mine = mining_game()
    assert(game.world:stash("mine", { mine }))
    game.world:add(game.Toy("ore"))
    helpers.assert_fails("invalid", { 'Toy "ore": duplicate ID', 'stash "mine"' }, game.world:encode())
  end)
end)
