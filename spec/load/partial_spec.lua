local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")
local town = require("spec.support.town")
local worlds = require("spec.support.worlds")

describe("a restore of some traits", function()
  for _, kind in ipairs({ "Box", "Bag", "Jar", "Unit" }) do
    it("leaves the other tables of a " .. kind .. " full, and the very same", function()
      local game = town.start({})
      local hero, items = game.world:add(game.new(kind, "hero", 1)), { 7, 8 }
      hero.hp, hero.items, hero.children[1] = 5, items, game.new("Box", "pet", 2)
      local snapshot = assert(game.world:snapshot({ traits = { "hp" } }))
      hero.hp = 1
      assert(game.world:restore(snapshot))
      assert.are.same({ 5, { 7, 8 }, { "pet" } }, { hero.hp, hero.items, worlds.ids(hero.children) })
      assert.are.equal(items, hero.items)
    end)
  end

  it("leaves a table shared with an object that is not in the snapshot", function()
    local game, purse = worlds.game(), { 3 }
    local hero, bank = game.world:add(game.Toy("hero", { hp = 5, purse = purse })), game.Toy("bank", { purse = purse })
    game.world:add(bank)
    assert(game.world:restore(game.world:snapshot({ traits = { "hp" } })))
    assert.are.same({ 3 }, hero.purse)
    assert.are.equal(hero.purse, bank.purse)
  end)

  it("does not take two objects that look alike for one", function()
    local world, Cat = savepoint.world(), {}
    world:kind("Cat", { class = Cat, get_save_data = function(cat)
      return { hp = cat.hp, friend = cat.friend }
    end, apply_save_data = function(cat, data)
      cat.hp, cat.friend, cat.last_seen = data.hp, data.friend, data.friend
    end })
    local first, second = world:add(setmetatable({ hp = 1 }, Cat)), world:add(setmetatable({ hp = 1 }, Cat))
    first.friend, second.friend, first.last_seen, second.last_seen = second, first, first, second
    assert(world:restore(world:snapshot({ traits = { "hp" } })))
    assert.are.equal(second, first.last_seen)
  end)

  it("follows a rename, of a field that was nil too", function()
    local function fields(name, tag, was)
      return { hp = "integer", [name] = { type = "integer", optional = true, tag = tag, was = was } }
    end
    for _, poison in ipairs({ false, 2 }) do
      local old = schema.actor_world(fields("poison", 1), { hp = 5, poison = poison or nil })
      for _, renamed in ipairs({ fields("venom", 1), fields("venom", nil, "poison") }) do
        local world, hero = schema.actor_world(renamed, { hp = 1, venom = 3 })
        assert(world:restore(old:snapshot({ traits = { "hp", "poison" } })))
        assert.are.same({ hp = 5, venom = poison or nil }, hero.data)
      end
    end
  end)

  it("is refused where an object's other keys cannot be read", function()
    local game = worlds.game()
    game.world:add(game.Toy("toy", { hp = 1 }))
    local snapshot = game.world:snapshot({ traits = { "hp" } })
    game.fail_once("get toy")
    helpers.assert_fails("hook", { 'Toy "toy"', "get_save_data raised" }, game.world:restore(snapshot))
  end)
end)

describe("a narrowed snapshot", function()
  local function level()
    local game = worlds.game()
    game.room = game.world:add(game.Box("room", { hp = 1, children = { game.Door("boss") } }))
    game.cave = game.world:add(game.Toy("cave", { children = { game.Door("bat") } }))
    assert(game.world:refresh())
    return game
  end

  for removed, options in pairs({
    boss = { roots = { "room" } },
    ["bat boss"] = { kinds = { "Door" } },
    ["boss "] = { kinds = { "Box" }, traits = { "children" } },
    [""] = { traits = { "hp" } },
  }) do
    it(("unloads from a rebuilt level only the dead that it speaks for: %q"):format(removed), function()
      local played, rebuilt = level(), level()
      played.room.children, played.cave.children = {}, {}
      local report = assert(rebuilt.world:restore(assert(played.world:snapshot(options))))
      assert.are.equal(removed:gsub(" $", ""), table.concat(worlds.sorted(report.removed), " "))
      assert.are.same(worlds.sorted(report.removed), rebuilt.world:snapshot().gone)
    end)
  end

  it("takes an owner out of what it has since been put into", function()
    local game = worlds.game()
    local toy = game.Toy("toy")
    local box = game.world:add(game.Box("box", { children = { toy } }))
    local snapshot = assert(game.world:snapshot({ kinds = { "Box" } }))
    game.world:remove(box)
    box.children, game.world:add(toy).children = {}, { box }
    assert.are.equal(1, #assert(game.world:restore(snapshot)).dropped_links)
    assert.are.same({ { "toy" }, {} }, { worlds.ids(box.children), toy.children })
    assert(game.world:encode())
  end)
end)

describe("a load is refused where the world could not be saved after it:", function()
  it("two records that own through one table", function()
    local children = { savepoint.ref("c") }
    schema.assert_refused(schema.game({ Box = {} }), "invalid", { "two owners" }, { savepoint = 1, objects = {
      { id = "a", kind = "Box", data = { children = children } },
      { id = "b", kind = "Box", data = { children = children } },
      { id = "c", kind = "Box", parent = "a" },
    } })
  end)

  it("one table under two fields that now declare other keys", function()
    local at, flat, deep = { x = 1 }, { x = "number" }, { x = "number", z = "number" }
    local world = schema.actor_world({ a = { type = "record", fields = flat }, b = { type = "record", fields = deep } })
    schema.assert_refused(world, "invalid", { "shares a table" }, schema.actor_save("binary", { a = at, b = at }))
  end)

  it("a link dropped from an object that stays, whose `validate` needs it", function()
    local world, new = schema.game({ Toy = {}, Lock = { spawn = false, validate = function(data)
      return data.key or data.open, "it would be shut for good"
    end } })
    local bytes = assert(world:encode())
    local lock = world:add(new("Lock", "lock", { key = world:add(new("Toy")) }))
    schema.assert_refused(world, "invalid", { 'Lock "lock": it would be shut for good' }, bytes)
    lock.data.open = true
    assert(world:restore(bytes))
  end)

  it("more objects than the world's limit", function()
    local world, new = schema.game({ Toy = {} }, { limits = { objects = 2 } })
    local first = world:add(new("Toy"))
    local bytes = assert(world:encode())
    world:remove(first)
    world:add(new("Toy", nil, { children = { new("Toy") } }))
    schema.assert_refused(world, "limit", { "limit of 2" }, bytes, { absent = "keep" })
    helpers.assert_fails("limit", { "limit of 2" }, world:import(bytes))
  end)
end)

describe("a child whose parent no longer has it under an owning key", function()
  it("becomes a root, and is not lost", function()
    local old, new = schema.game({ Box = { children = "items" }, Toy = {} })
    old:add(new("Box", "box", { items = { new("Toy", "toy") } }))
    for _, spec in ipairs({ {}, { fields = {} } }) do
      local world = schema.game({ Box = spec, Toy = {} })
      assert(world:restore(assert(old:encode())))
      assert.are.same({ "box", "toy" }, assert(world:snapshot()).roots)
    end
  end)
end)
