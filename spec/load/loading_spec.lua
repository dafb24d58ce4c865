local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local assert_fails, assert_raises, ids, sorted = helpers.assert_fails, helpers.assert_raises, worlds.ids, worlds.sorted

local LISTS = {
  "spawned", "removed", "kept", "skipped", "unknown_kinds", "unknown_fields", "dropped_links", "migrations",
}

worlds.in_both_formats(describe, "a load", function(save, format)
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  it("reports on the save, with empty lists where nothing applies", function()
    world:add(game.Toy("toy"))
    local folder = helpers.make_folder()
    local path = folder .. "/slot"
    local saved = assert(world:save(path, { format = format, level = "harbor", meta = { minutes = 5 } }))
    assert.are.same({ objects = 1, bytes = #helpers.read_file(path), dropped_links = {} }, saved)
    local report = assert(world:load(path))
    helpers.remove_folder(folder)
    assert.are.same({ 1, "harbor", { minutes = 5 } }, { report.version, report.level, report.meta })
    for _, list in ipairs(LISTS) do
      assert.are.same({}, report[list], list)
    end
    assert_fails("not_found", { path }, world:load(path))
  end)

  it("calls the hooks in order", function()
    local inner = game.Box("inner", { children = { game.Toy("lost") } })
    world:add(inner)
    world:add(game.Box("outer", { children = { inner } }))
    local bytes = save(world)
    inner.children = { game.Box("extra", { children = { game.Toy("bit") } }) }
    assert(world:restore(bytes))
    assert.are.same({
      "before outer", "before inner",
      "apply outer", "apply inner", "apply lost",
      "unload bit", "unload extra",
      "after outer", "after inner", "after lost",
    }, game.log)
  end)

  it("reuses an object of the same ID and kind, and replaces one of another kind", function()
    local same = world:add(game.Toy("same", { hp = 1 }))
    local changed = world:add(game.Toy("changed"))
    local bytes = save(world)
    same.hp = 2
    world:remove(changed)
    local box = world:add(game.Box("changed"))
    local report = assert(world:restore(bytes, { absent = "keep" }))
    assert.are.same({ { "changed" }, { "changed" } }, { report.spawned, report.removed })
    assert.are.equal(same, world:get("same"))
    assert.are.equal(1, same.hp)
    assert.are.equal(game.classes.Toy, getmetatable(world:get("changed")))
    assert.is_nil(world:id(box))
  end)

  it("is refused when a fixed object has the ID of another kind", function()
    world:add(game.Toy("x"))
    local other = worlds.game()
    other.world:add(other.Door("x"))
    assert_fails("invalid", { 'Toy "x"', 'Door "x"', "another kind" }, other.world:restore(save(world)))
    assert.are.same({}, other.log)
  end)

  it("works over a world that could not be saved", function()
    local toy = world:add(game.Toy("toy", { x = 1 }))
    local box = world:add(game.Box("box", { children = { game.Toy("inside") } }))
    local bytes, inside = save(world), box.children[1]
    toy.x, toy.target, toy.callback, toy.children = 0 / 0, game.Toy("nowhere"), print, { toy, inside }
    world:add(game.Toy("toy"))
    world:add(game.Toy(1.5))
    game.fail_once("get box")
    assert(world:restore(bytes))
    assert.are.equal(inside, box.children[1])
    assert.are.same(savepoint.decode(bytes).objects, savepoint.decode(save(world)).objects)
  end)

  it("gives `new` the ID, the data with refs, and the parent", function()
    local box = world:add(game.Box("box"))
    box.children = { game.Toy("toy", { size = 2, home = box }) }
    local other, given = worlds.game(), nil
    other.world:kind("Toy", { class = other.classes.Toy, new = function(id, data, parent)
      given = { id = id, size = data.size, home = savepoint.ref_id(data.home), parent = parent.save_id }
      return other.Toy(nil, { cache = "constructed" })
    end })
    assert(other.world:restore(save(world)))
    assert.are.same({ id = "toy", size = 2, home = "box", parent = "box" }, given)
    assert.are.equal("constructed", other.world:get("toy").cache)
    assert.are.equal(other.world:get("box"), other.world:get("toy").home)
  end)

  it("is refused when `new` returns no object, or one object twice", function()
    world:add(game.Toy("a"))
    world:add(game.Toy("b"))
    local other, only = worlds.game().world, game.Toy()
    for _, made in ipairs({ false, only }) do
      other:kind("Toy", { class = game.classes.Toy, new = function()
        return made
      end })
      assert_fails("invalid", { "new: expected" }, other:restore(save(world)))
    end
  end)

  it("takes its roots from the save, whatever constructors add", function()
    world:add(game.Box("box", { children = { game.Toy("toy") } }))
    local bytes = save(world)
    for absent, roots in pairs({ remove = { "box" }, keep = { "box", "starter" } }) do
      local other = worlds.game()
      other.world:kind("Toy", { class = other.classes.Toy, new = function()
        other.world:add(other.Box("starter"))
        return other.world:add(other.Toy())
      end })
      local report = assert(other.world:restore(bytes, { absent = absent }))
      assert.are.same(roots, ids(other.world:roots()))
      assert.are.same({ "starter" }, absent == "keep" and report.kept or report.removed)
      assert(other.world:restore(bytes, { absent = absent, fresh = true }))
      assert.are.equal(#roots + 1, #savepoint.decode(save(other.world)).objects)
    end
  end)

  it("lets on_unload take its object out of the world", function()
    local toy = world:add(game.Toy("toy"))
    game.on["unload toy"] = function(object)
      world:remove(object)
    end
    assert(world:restore(save(world), { fresh = true }))
    assert.are.same({ "toy" }, ids(world:roots()))
    assert.are_not.equal(toy, assert(world:get("toy")))
  end)

  it("refuses another level when asked to", function()
    local bytes = save(world, { level = "harbor" })
    assert_fails("wrong_level", { '"harbor"', '"cave"' }, world:restore(bytes, { level = "cave" }))
    assert_fails("wrong_level", { "no level" }, worlds.game({ level = "cave" }).world:restore(save(world)))
    assert(world:restore(bytes, { level = "harbor" }))
  end)

  it("keeps a patch's new door, and unloads the enemy that the player killed", function()
    local function build(with_door)
      local level = worlds.game()
      local children = { level.Prop("enemy"), with_door and level.Door("door", { open = true }) or nil }
      level.room = level.world:add(level.Prop("room", { children = children }))
      level.world:refresh()
      return level
    end
    local played = build(false)
    played.room.children = {}
    local bytes = save(played.world)
    for _ = 1, 2 do -- and a save of that knows the enemy too
      local patched = build(true)
      local report = assert(patched.world:restore(bytes))
      assert.are.same({ "enemy" }, report.removed)
      assert.are.same(played and { "door" } or {}, report.kept)
      assert.is_true(patched.world:get("door").open)
      assert.are.same({ "room", "door" }, ids(patched.world:roots()))
      bytes, played = save(patched.world), nil
    end
  end)

  it("follows `absent`", function()
    local bytes = save(world)
    world:add(game.Box("box", { children = { game.Toy("toy") } }))
    world:add(game.Door("door"))
    assert_fails("invalid", { 'Box "box"', "not in the save" }, world:restore(bytes, { absent = "error" }))
    assert_fails("hook", { "absent raised" }, world:restore(bytes, { absent = error }))
    assert_fails("hook", { "absent must return" }, world:restore(bytes, { absent = tostring }))
    assert.are.same({ "box", "door", "toy" }, sorted(assert(world:restore(bytes, { absent = "keep" })).kept))
    assert.are.same({}, game.log)
    local report = assert(world:restore(bytes, { absent = function(object)
      return object.save_id == "toy" and "keep" or "remove"
    end }))
    assert.are.same({ "box", "door" }, report.removed)
    assert.are.same({ "toy" }, ids(world:roots()))
  end)

  it("skips an unknown kind or fixed ID with what it owns, or refuses it", function()
    local Pet = helpers.class({ get_save_data = game.classes.Toy.get_save_data, apply_save_data = error })
    world:kind("Pet", { class = Pet })
    local pet = setmetatable({ save_id = "pet", children = { game.Toy("collar") } }, Pet)
    world:add(game.Box("box", { children = { pet, game.Door("door"), game.Toy("toy") }, best = pet }))
    local other = worlds.game().world
    assert_fails("invalid", { 'Pet "pet"', "unknown kind" }, other:restore(save(world), { unknown = "error" }))
    local report = assert(other:restore(save(world)))
    assert.are.same({ "collar", "door", "pet" }, sorted(report.skipped))
    assert.are.same({ "Pet" }, report.unknown_kinds)
    assert.are.equal(3, #report.dropped_links)
    assert.are.same({ "toy" }, ids(other:get("box").children))
  end)

  it("gives an old save's item the patched constant, and follows `unknown` without it", function()
    world:add(game.Toy("item", { definition = world:constant("sword", { damage = 1, use = print }) }))
    local other = worlds.game().world
    assert_fails("invalid", { '"sword"' }, other:restore(save(world), { unknown = "error" }))
    assert.are.equal(1, #assert(other:restore(save(world))).dropped_links)
    local patched = other:constant("sword", { damage = 2, use = print })
    assert(other:restore(save(world)))
    assert.are.equal(patched, other:get("item").definition)
  end)

  it("refuses a link to nowhere, or drops it", function()
    local snapshot = { savepoint = 1, objects = { { id = "a", kind = "Toy", data = { to = savepoint.ref("b") } } } }
    local bytes = assert(savepoint.encode(snapshot, { format = format }))
    assert_fails("invalid", { 'Toy "a": to', "not in the save" }, world:restore(bytes))
    assert.are.equal(1, #assert(world:restore(bytes, { dangling = "drop" })).dropped_links)
  end)

  it("with `strict` needs the very same roster", function()
    local toy = world:add(game.Toy("toy"))
    local bytes = save(world)
    assert(world:restore(bytes, { strict = true }))
    world:add(game.Door("door"))
    assert_fails("invalid", { 'Door "door"', "missing ID" }, world:restore(bytes, { strict = true }))
    world:remove(toy)
    assert_fails("invalid", { 'Toy "toy"', "extra ID" }, world:restore(bytes, { strict = true }))
  end)

  it("has the report that check gives, which changes nothing", function()
    local lost = world:add(game.Toy("lost"))
    local gate = world:add(game.Door("gate"))
    local box = world:add(game.Box("box", { hp = 1, gate = gate }))
    local bytes = save(world)
    world:remove(lost)
    world:remove(gate)
    box.hp, box.gate, box.children = 2, nil, { game.Toy(), game.Door("door") }
    local checked = assert(world:check(bytes))
    assert.are.same({}, game.log)
    assert.are.same({ 2, { "box" } }, { box.hp, ids(world:roots()) })
    assert.are.same(checked, (assert(world:restore(bytes))))
    assert.are.same({ { "lost" }, { 1 }, { "door" }, { "gate" } }, {
      checked.spawned, checked.removed, checked.kept, checked.skipped,
    })
  end)

  it("accepts what a save with the same limits accepts, and no more", function()
    world:add(game.Box("box", { children = { game.Toy("12345", { deep = { { {} } }, text = ("x"):rep(3000) }) } }))
    local bytes = save(world, { level = "harbor" })
    for name, enough in pairs({ objects = 2, id = 5, level = 6, depth = 4, bytes = 3600 }) do
      local exact, short = { [name] = enough }, { [name] = name == "bytes" and 3000 or enough - 1 }
      assert(world:restore(save(world, { level = "harbor", limits = exact }), { limits = exact }))
      assert_fails("limit", { "limit" }, world:encode({ format = format, level = "harbor", limits = short }))
      assert_fails("limit", { "limit" }, world:restore(bytes, { limits = short }))
    end
  end)

  it("says so when it is given a path in place of a save", function()
    assert_fails("corrupt", { "not a path", "use world:load" }, world:restore("saves/slot1.sav"))
    assert_fails("corrupt", { "not a path", "use savepoint.read" }, world:check("saves/slot1.sav"))
  end)

  it("raises on a misspelt option", function()
    assert_raises('unknown option "absnet"', function()
      world:restore(save(world), { absnet = "keep" })
    end)
  end)
end)
