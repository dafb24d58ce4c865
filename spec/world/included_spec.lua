local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

--- A grenade whose thrower has left the world, with a bag that it owns and a friend that has left too.
local function with_grenade(options)
  local game = worlds.game(options or { dangling = "include" })
  local thrower = game.Toy("thrower", { x = 4, children = { game.Toy("bag") }, friend = game.Toy("friend") })
  game.world:add(game.Box("grenade", { thrower = thrower }))
  return game, thrower
end

local function places(snapshot)
  local found = {}
  for _, record in ipairs(snapshot.objects) do
    found[record.id] = record.included and "included" or record.parent or "root"
  end
  return found
end

local PLACES = { grenade = "root", thrower = "included", friend = "included", bag = "thrower" }

worlds.in_both_formats(describe, 'dangling = "include"', function(save, format)
  it("saves what links reach, and loads it as neither root nor child", function()
    local bytes, game = save(with_grenade().world), worlds.game({ dangling = "include" })
    local snapshot = savepoint.decode(bytes)
    assert.are.same(PLACES, places(snapshot))
    assert.are.same({ "grenade" }, snapshot.roots)
    assert.are.equal(2, format == "json" and snapshot.savepoint or bytes:byte(5))
    assert(game.world:restore(bytes))
    assert.are.same({ "grenade" }, worlds.ids(game.world:roots()))
    local thrower = game.world:get("grenade").thrower
    assert.are.same({ 4, "bag", "friend" }, { thrower.x, thrower.children[1].save_id, thrower.friend.save_id })
    assert.is_true(rawequal(thrower, game.world:get("thrower")) and not game.world:is_root(thrower))
  end)

  it("stays in format 1 while nothing is included", function()
    local game = worlds.game({ dangling = "include" })
    game.world:add(game.Box("a"))
    local bytes = save(game.world)
    assert.are.equal(1, format == "json" and savepoint.decode(bytes).savepoint or bytes:byte(5))
  end)

  it("reuses an included object, and unloads one that the save lacks", function()
    local game, thrower = with_grenade()
    local bytes = save(game.world)
    thrower.x, thrower.friend = 9, game.Toy("other")
    local report = assert(game.world:restore(bytes))
    assert.is_true(rawequal(thrower, game.world:get("grenade").thrower) and thrower.x == 4)
    assert.are.same({ { "friend" }, { "other" } }, { report.spawned, report.removed })
    local log = table.concat(game.log, ",")
    for _, line in ipairs({ "before thrower", "after thrower", "unload other" }) do
      assert.is_truthy(log:find(line, 1, true), line)
    end
  end)

  it("lets a world that does not include save again what it has loaded", function()
    local game = worlds.game()
    assert(game.world:restore(save(with_grenade().world)))
    assert.are.same(PLACES, places(savepoint.decode(save(game.world))))
    game.world:get("grenade").other = game.Toy("other")
    helpers.assert_fails("invalid", { 'links to Toy "other"', 'dangling = "include"' }, game.world:encode())
  end)

  it("may be given to one save alone", function()
    local game, thrower = with_grenade({})
    local bytes = save(game.world, { dangling = "include" })
    helpers.assert_fails("invalid", { 'links to Toy "thrower"' }, game.world:encode())
    assert(game.world:restore(bytes))
    assert.is_true(rawequal(thrower, game.world:get("grenade").thrower))
  end)

  it("brings included objects along in a snapshot of some roots, and in its import", function()
    local game = with_grenade()
    game.world:add(game.Box("unrelated", { link = game.Toy("stray") }))
    local snapshot = assert(game.world:snapshot({ roots = { "grenade" } }))
    assert.are.same(PLACES, places(snapshot))
    local report = assert(game.world:import(savepoint.encode(snapshot, { format = format })))
    assert.are.equal(3, #game.world:roots())
    assert.are.equal(report.ids.thrower, game.world:get(report.ids.grenade).thrower.save_id)
  end)

  it("keeps an included record of an unknown kind as included", function()
    local game, lacking = with_grenade(), savepoint.world({ unknown = "keep" })
    assert(lacking:restore(save(game.world)))
    assert.are.same(PLACES, places(savepoint.decode(save(lacking))))
  end)
end)

describe('dangling = "include"', function()
  it("takes an object for a child when what owns it is included later", function()
    local game = worlds.game({ dangling = "include" })
    local bag = game.Toy("bag", { holder = game.Toy("go-between") })
    bag.holder.link = game.Toy("owner", { children = { bag } })
    game.world:add(game.Box("a", { bag = bag }))
    local expected = { a = "root", bag = "owner", ["go-between"] = "included", owner = "included" }
    assert.are.same(expected, places(game.world:snapshot()))
  end)

  it("numbers a dead object anew when a live one has taken its ID", function()
    local game = worlds.game({ dangling = "include" })
    local function make_player(x)
      return game.Toy("player", { x = x, children = { game.Toy("sword") } })
    end
    local grenade = game.world:add(game.Box("grenade", { thrower = make_player(1) }))
    local player = game.world:add(make_player(2))
    local bytes = assert(game.world:encode())
    assert.are.same({ "player", "sword" }, worlds.ids({ player, player.children[1] }))
    assert.are.same(savepoint.decode(bytes), game.world:snapshot())
    local thrower, other = grenade.thrower, worlds.game()
    assert(game.world:restore(bytes))
    assert.is_true(rawequal(thrower, grenade.thrower))
    assert(other.world:restore(bytes))
    assert.are.same({ 1, 2 }, { other.world:get("grenade").thrower.x, other.world:get("player").x })
  end)

  it("follows a long chain", function()
    local game, last = worlds.game({ dangling = "include" }), nil
    for _ = 1, 20000 do
      last = game.Toy(nil, { next = last })
    end
    game.world:add(last)
    assert.are.equal(20000, #assert(game.world:snapshot()).objects)
  end)

  it("includes nothing that cannot be spawned, or is not persistent", function()
    local game = worlds.game({ dangling = "include" })
    local box = game.world:add(game.Box("a", { spark = game.Spark("spark") }))
    assert.are.same({ a = "root" }, places(game.world:snapshot()))
    box.door = game.Door("door")
    helpers.assert_fails("invalid", { 'links to Door "door"', "if its kind can be spawned" }, game.world:encode())
  end)

  it("includes nothing through a weak field", function()
    local game, weak = worlds.game({ dangling = "include" }), { type = "link", weak = true }
    game.world:kind("Box", { class = game.classes.Box, fields = {
      target = weak, seen = { type = "list", of = weak }, owner = "link",
      aim = { type = "record", fields = { at = weak, by = "link" } },
    } })
    local Toy = game.Toy
    game.world:add(game.Box("a", {
      target = Toy("b"), seen = { Toy("c") }, owner = Toy("d"), aim = { at = Toy("e"), by = Toy("f") },
    }))
    assert.are.same({ a = "root", d = "included", f = "included" }, places(game.world:snapshot()))
  end)

  it('means "error" in a load', function()
    local snapshot = { savepoint = 1, objects = { { id = "a", kind = "Box", data = { link = savepoint.ref("b") } } } }
    local world = worlds.game({ dangling = "include" }).world
    helpers.assert_fails("invalid", { "which is not in the save" }, world:restore(snapshot))
  end)

  it("makes no root of an included object that a load keeps", function()
    local game = with_grenade()
    assert(game.world:restore(worlds.game().world:snapshot(), { absent = "keep" }))
    assert.are.same(PLACES, places(game.world:snapshot()))
  end)

  it("unloads included objects in a clear", function()
    local game = with_grenade()
    assert(game.world:clear())
    assert.are.same({ "unload bag", "unload friend", "unload grenade", "unload thrower" }, worlds.sorted(game.log))
  end)

  it("goes on including an object whose kind has since become fixed", function()
    for _, stashed in ipairs({ false, true }) do
      local old, game = with_grenade(), worlds.game({ dangling = "include" })
      assert(not stashed or old.world:stash("field", { "grenade" }))
      local snapshot = assert(old.world:snapshot())
      game.world:kind("Toy", { class = game.classes.Toy, spawn = false })
      local function build()
        game.world:add(game.Toy("thrower", { children = { game.Toy("bag") } }))
        game.world:add(game.Toy("friend"))
      end
      if stashed then
        assert(game.world:restore(snapshot))
      end
      build()
      assert(stashed and game.world:unstash("field") or game.world:restore(snapshot))
      assert.are.same(PLACES, places(assert(game.world:snapshot())))
    end
  end)

  for _, dangling in ipairs({ "include", "error" }) do
    describe(("in a world with dangling = %q, when a call cuts the last link to an owner,"):format(dangling), function()
      local function record(id, kind, data, place)
        local parent = place ~= true and place or nil
        return { id = id, kind = kind, data = data, included = place == true or nil, parent = parent }
      end

      --- The grenade alone links to the thrower, and the guard to the door that the thrower owns.
      local function loaded(grenade_kind, unknown)
        local game, ref = worlds.game({ dangling = dangling }), savepoint.ref
        game.world:add(game.Door("door"))
        assert(game.world:restore({ savepoint = 2, objects = {
          record("grenade", grenade_kind, { thrower = ref("thrower") }),
          record("guard", "Box", { watches = ref("door") }),
          record("thrower", "Toy", { children = { ref("door"), ref("bag") } }, true),
          record("door", "Door", {}, "thrower"),
          record("bag", "Toy", {}, "thrower"),
        } }, { unknown = unknown }))
        return game.world
      end

      it("its child stays in saves while something links to that", function()
        local world = loaded("Mod")
        assert.are.same({ guard = "root", door = "included" }, places(assert(world:snapshot())))
        world:get("guard").watches = nil
        assert.are.same({ "door" }, assert(world:snapshot()).gone)
      end)

      it("its other children do not come back to life as roots", function()
        local world = loaded("Box")
        assert(world:restore({ savepoint = 1, partial = {}, objects = { record("grenade", "Box", {}) } }))
        assert.are.same({ grenade = "root", guard = "root", door = "included" }, places(assert(world:snapshot())))
      end)

      it("a stash keeps the owner until it is dropped", function()
        local world = loaded("Box")
        assert(world:stash("field", { "grenade" }))
        assert.are.equal("thrower", places(assert(world:snapshot())).door)
        assert(world:drop_stash("field"))
        assert.are.same({ guard = "root", door = "included" }, places(assert(world:snapshot())))
      end)

      it("a kept record keeps the owner for when its kind is back", function()
        local game = worlds.game()
        game.world:kind("Mod", { all_fields = true })
        game.world:add(game.Door("door"))
        assert(game.world:restore(assert(loaded("Mod", "keep"):encode())))
        assert.are.same({ "door", "bag" }, worlds.ids(game.world:get("grenade").thrower.children))
      end)
    end)
  end

  describe("what only a resource leads to", function()
    local function with_hero(options)
      local game = worlds.game(options or { dangling = "include" })
      local hero = game.Toy("hero", { children = { game.Toy(nil) } })
      return game, game.world:resource("state", { hero = hero })
    end

    it("is known after a refresh", function()
      local game, state = with_hero()
      assert(game.world:refresh())
      assert.are.equal(state.hero, game.world:get("hero"))
      assert.are.equal(state.hero.children[1], game.world:get(game.world:id(state.hero.children[1])))
    end)

    it("is known after a load that keeps other objects", function()
      local bytes = assert(with_hero().world:encode())
      for _, options in ipairs({ { dangling = "include" }, {} }) do
        local game, state = with_hero(options)
        state.hero = nil
        game.world:add(game.Box("kept"))
        assert(game.world:restore(bytes, { absent = "keep" }))
        assert.is_true(state.hero ~= nil and rawequal(state.hero, game.world:get("hero")))
      end
    end)

    it("may be linked to by an import", function()
      local game, state = with_hero()
      local pet = { id = "pet", kind = "Toy", data = { follows = savepoint.ref("hero") } }
      local report = assert(game.world:import({ savepoint = 1, objects = { pet } }))
      assert.are.equal(state.hero, game.world:get(report.ids.pet).follows)
    end)

    it("outlasts a clear, and is unloaded once by the next load", function()
      local game, other, state = with_hero(), with_hero()
      state.hero = nil
      assert(game.world:clear())
      assert.are.same({}, game.log)
      assert(game.world:restore(assert(other.world:encode())))
      assert.are.same({ "unload nil", "unload hero" }, game.log)
    end)
  end)

  it("refuses a mark that is no boolean", function()
    local snapshot = { savepoint = 1, objects = { { id = "a", kind = "Box", included = "yes" } } }
    helpers.assert_fails("invalid", { "included: expected a boolean" }, worlds.game().world:restore(snapshot))
  end)
end)
