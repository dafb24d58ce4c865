-- What `go` does to a world, and what it leaves alone.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local game, world, history

local function start(options, history_options)
  game = worlds.game(options)
  world, history = game.world, game.world:history(history_options)
end

local function add(kind, id, fields)
  return world:add(game[kind](id, fields))
end

--- The hooks that going there runs, sorted.
local function hooks_of_go(number)
  game.log = {}
  assert(history:go(number))
  return table.concat(worlds.sorted(game.log), ", ")
end

--- Marks twice, with `change` between, and checks that each undo and redo moves by one mark.
local function assert_steps(change)
  local counter = world:resource("counter", { value = 1 })
  assert(history:mark())
  counter.value = 2
  assert(history:mark())
  counter.value = 3
  change()
  local seen = {}
  for position, call in ipairs({ "undo", "undo", "redo", "redo" }) do
    assert(history[call](history))
    seen[position] = counter.value
  end
  assert.are.same({ 2, 1, 2, 3 }, seen)
end

describe("going to a mark", function()
  before_each(function()
    start()
  end)

  it("calls hooks only on what differs, and after_load on every resource", function()
    local moved, still = add("Toy", "moved", { at = { 1, 2 } }), add("Toy", "still", { at = { 3, 4 } })
    local at = still.at
    still.friend = moved
    world:resource("same", game.Prop("same", { value = 1 }))
    local changed = world:resource("changed", game.Prop("changed", { value = 1 }))
    assert(history:mark())
    moved.at[1], changed.value = 9, 2
    add("Toy", "new")
    assert.are.equal(
      "after changed, after moved, after same, apply changed, apply moved, before changed, before moved, unload new",
      hooks_of_go(1)
    )
    assert.is_true(still.at == at and still.friend == moved and moved.at[1] == 1 and changed.value == 1)
    assert.are.equal("after changed, after same", hooks_of_go(1))
  end)

  it("keeps tables shared, so it also calls hooks on what shares one with an object that differs", function()
    local first, second = {}, {}
    local a, b = add("Toy", "a", { left = first }), add("Toy", "b", { left = { first }, right = second })
    local c, alone = add("Toy", "c", { right = second }), { "alone" }
    add("Toy", "d", { one = alone, two = alone })
    assert(history:mark())
    a.hp = 1
    assert.matches("^after a, after b, after c, apply a, apply b, apply c, before a,", hooks_of_go(1))
    assert.is_true(a.left == b.left[1] and b.right == c.right)
    a.left = {}
    assert(history:go(1))
    assert.is_true(a.left == b.left[1])
  end)

  it("sees no difference in the order of keys, of the walk, or in which strings are pooled", function()
    local function filled(first, last, step, key_of)
      local made = { [true] = step }
      for number = first, last, step do
        made[key_of(number)] = ("text %d "):format(number % 3):rep(number % 9)
      end
      made[true] = nil
      return made
    end
    local function data(first, last, step)
      return {
        filled(first, last, step, tostring), filled(first, last, step, function(number) return number * 7 end),
        filled(first, last, step, function(number) return { x = number, y = 41 - number } end),
      }
    end
    local shared = { "shared" }
    local a, b = add("Toy", "a", { data = data(1, 40, 1), shared = shared }), add("Toy", "b", { shared = shared })
    assert(history:mark())
    a.data = data(40, 1, -1)
    world:remove(a)
    world:add(a)
    assert.are.equal("", hooks_of_go(1))
    assert.are.same({ a, b }, world:roots())
  end)

  it("brings back a fixed object as itself, and takes away one that came later", function()
    local room = add("Box", "room", { children = { game.Door("door", { open = false }) } })
    local door = room.children[1]
    assert(history:mark())
    door.open, room.children = true, { game.Prop("rug") }
    assert(history:mark())
    game.log = {}
    local report = assert(history:go(1))
    assert.are.same({ { "door" }, { "rug" }, {} }, { report.spawned, report.removed, world:snapshot().gone })
    assert.is_true(room.children[1] == door and door.open == false and world:get("door") == door)
    assert.is_truthy(table.concat(game.log, ", "):find("before door.*apply door.*unload rug.*after door"))
    assert(history:go(2))
    assert.are.same({ "door" }, world:snapshot().gone)
    assert(history:go(1))
    room.children = {}
    assert.are.same({ "door" }, world:snapshot().gone)
  end)

  it("unloads that fixed object again if it is rolled back", function()
    local door = add("Door", "door")
    assert(history:mark())
    world:remove(door)
    game.fail_once("apply door")
    helpers.assert_fails("hook", {}, history:go(1))
    assert.are.same({ "unload door", {} }, { game.log[#game.log], world:roots() })
  end)

  it("gives a fixed object its earlier ID", function()
    local door = add("Door", "door")
    assert(history:mark())
    door.save_id = "gate"
    assert.are.equal("after door, apply gate, before gate", hooks_of_go(1))
    assert.are.equal(door, world:get("door"))
  end)

  it("replaces an object whose ID another kind has taken, and mends the links to it", function()
    local gate = add("Door", "gate")
    local guard = add("Toy", "guard", { watches = gate })
    assert(history:mark())
    world:remove(gate)
    guard.watches = add("Toy", "gate")
    assert(history:mark())
    assert(history:go(1))
    assert.are.equal(gate, guard.watches)
    assert(history:go(2))
    assert.are.equal(game.classes.Toy, getmetatable(guard.watches))
  end)

  it("keeps generated IDs, and never gives one twice", function()
    local first = add("Toy")
    assert(history:mark())
    add("Toy")
    assert(history:undo())
    assert.are.same({ 1, 3 }, { world:id(first), world:id(add("Toy")) })
  end)

  it("unloads what is not persistent, though an undo does not take that for a difference", function()
    local box = add("Box", "box", { children = { game.Toy("toy") } })
    assert(history:mark())
    box.hp = 1
    assert(history:mark())
    table.insert(box.children, 1, game.Spark("spark"))
    add("Spark", "loose")
    assert.are.same({ "loose", "spark" }, worlds.sorted(assert(history:undo()).removed))
    assert.are.same({ nil, { "toy" } }, { box.hp, worlds.ids(box.children) })
  end)

  it("leaves alone a link that every mark drops", function()
    start(nil, { dangling = "drop" })
    local stray = game.Toy("stray")
    local toy = add("Toy", "toy", { friend = stray })
    assert(history:mark())
    assert.are.same({ "", stray }, { hooks_of_go(1), toy.friend })
  end)

  it("takes the links to what it removes out of a resource that came later", function()
    assert(history:mark())
    local late = world:resource("late", { target = add("Toy", "toy"), score = 1 })
    assert.are.equal(1, #assert(history:go(1)).dropped_links)
    assert.are.same({ score = 1 }, late)
  end)

  it("fills in a declared default, as a load does", function()
    local Cat = helpers.class()
    function Cat:get_save_data()
      return { lives = self.lives }
    end
    world:kind("Cat", { class = Cat, fields = { lives = { type = "integer", default = 9 } } })
    local cat = world:add(setmetatable({}, Cat))
    assert_steps(function()
      cat.lives = 1
    end)
    assert(history:go(1))
    assert.are.equal(9, cat.lives)
  end)

  it("loads the whole mark into kinds that a hot reload has replaced", function()
    local Cat = helpers.class()
    world:kind("Cat", { class = Cat, fields = { lives = "integer" } })
    local cat = world:add(setmetatable({ lives = 9 }, Cat))
    assert_steps(function()
      cat.left = 1
      world:kind("Cat", { class = Cat, fields = { left = { type = "integer", was = "lives" } } })
    end)
    assert(history:go(1))
    assert.are.equal(9, cat.left)
  end)

  it("steps on although a later resource, or a set of equal tables, is never just as marked", function()
    assert_steps(function()
      world:resource("late", { score = 1 })
    end)
    start()
    local set, list = {}, {}
    for position = 1, 20 do
      list[position] = {}
      set[list[position]] = true
    end
    local a = add("Toy", "a", { set = set })
    add("Toy", "b", { list = list })
    assert_steps(function()
      a.hp = 1
    end)
  end)

  it("makes included objects, binds and weak tables as they were", function()
    start(nil, { dangling = "include" })
    function game.classes.Toy:poke(amount)
      self.hp = self.hp + amount
    end
    local thrower = game.Toy("thrower", { hp = 1 })
    local grenade = add("Toy", "grenade", { thrower = thrower })
    grenade.seen = setmetatable({ [thrower] = 1 }, { __mode = "k" })
    grenade.on_hit, grenade.on_miss = savepoint.bind(thrower, "poke", 2), savepoint.bind(game.Toy("gone"), "poke", 1)
    assert_steps(function()
      grenade.thrower = nil
    end)
    assert.are.same({ "thrower" }, assert(history:go(1)).spawned)
    grenade.on_hit()
    thrower = grenade.thrower
    assert.are.same({ 3, 1, false }, { thrower.hp, grenade.seen[thrower], world:is_root(thrower) })
    assert.are.equal(2, history:snapshot(1).savepoint)
  end)

  it("tells a game that has its own entities, whatever order those are in", function()
    local entities = {}
    start({
      entities = function() return entities end,
      on_add = function(entity) table.insert(entities, entity) end,
      on_remove = function(entity) table.remove(entities, entities[1] == entity and 1 or 2) end,
    })
    entities[1], entities[2] = game.Toy("a"), game.Toy("b")
    assert_steps(function()
      table.remove(entities, 1)
    end)
    assert.are.same({ "b" }, worlds.ids(entities))
    assert.are.equal("after a, apply a", hooks_of_go(1))
    assert.are.same({ "b", "a" }, worlds.ids(entities))
  end)

  it("takes any depth", function()
    local toy, deep = add("Toy", "toy"), nil
    for level = 1, 30000 do
      deep = { level = level, [level % 2 == 0 and "next" or 0.5] = deep }
    end
    toy.deep = deep
    assert(history:mark())
    toy.deep = nil
    assert(history:undo())
    assert.are.same({ 30000, "" }, { toy.deep.level, hooks_of_go(1) })
  end)
end)
