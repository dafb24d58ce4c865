local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local assert_fails, ids, sorted = helpers.assert_fails, worlds.ids, worlds.sorted

worlds.in_both_formats(describe, "owners and links", function(save)
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  local function reloaded(options)
    local other = worlds.game()
    return other.world, assert(other.world:restore(save(world, options)))
  end

  it("owns objects at any depth under `children`, as values and as keys", function()
    local a, b, c = game.Toy("a"), game.Toy("b"), game.Toy("c")
    world:add(game.Box("box", { children = { rows = { { a } }, [b] = "key", [{ c }] = true } }))
    local other = reloaded()
    local children = other:get("box").children
    assert.are.equal(other:get("a"), children.rows[1][1])
    assert.are.equal("key", children[other:get("b")])
    assert.is_table(other:get("c"))
    assert.are.same({ "box" }, ids(other:roots()))
  end)

  it("owns under the keys that its kind names, and only those", function()
    world:kind("Box", { class = game.classes.Box, children = { "left", "right" } })
    local box = world:add(game.Box("box", { left = game.Toy("a"), right = { game.Toy("b") } }))
    assert.are.equal(3, #savepoint.decode(save(world)).objects)
    box.children = { game.Toy("c") }
    assert_fails("invalid", { 'Box "box": children[1]', 'Toy "c"' }, world:encode())
  end)

  it("does not own under a deeper key called `children`", function()
    world:add(game.Box("box", { tree = { children = { game.Toy("a") } } }))
    assert_fails("invalid", { "tree.children[1]", "not in the world" }, world:encode())
  end)

  it("accepts a child that is a root too, or is mentioned twice", function()
    local toy = world:add(game.Toy("toy"))
    world:add(game.Box("box", { children = { toy, toy } }))
    local other = reloaded()
    assert.are.same({ "toy", "box" }, ids(other:roots()))
    assert.are.equal(other:get("box").children[1], other:get("box").children[2])
  end)

  it("finds children in a table that was first met as a link's", function()
    local shared = { game.Toy("toy") }
    world:resource("index", { all = shared })
    world:add(game.Toy("watcher", { sees = shared }))
    world:add(game.Box("box", { children = shared }))
    local other = reloaded()
    assert.are.equal(other:get("watcher").sees, other:get("box").children)
    assert.are.equal(other:get("toy"), other:get("box").children[1])
  end)

  it("refuses two owners, also through one shared table", function()
    local toy = game.Toy("toy")
    local a, b = world:add(game.Box("a", { children = { toy } })), world:add(game.Box("b", { children = { toy } }))
    assert_fails("invalid", { 'Box "b"', 'Toy "toy" has two owners', 'Box "a"' }, world:encode())
    b.children = a.children
    assert_fails("invalid", { "two owners" }, world:encode())
  end)

  it("lets two owners share a table that holds no object", function()
    local none = {}
    world:add(game.Box("a", { children = none }))
    world:add(game.Box("b", { children = none }))
    local other = reloaded()
    assert.are.equal(other:get("a").children, other:get("b").children)
  end)

  it("refuses an object that owns itself or an ancestor", function()
    local inner = game.Box("inner")
    local middle = game.Box("middle", { children = { inner } })
    local outer = world:add(game.Box("outer", { children = { middle } }))
    for _, case in ipairs({ { outer, "ancestor" }, { middle, "ancestor" }, { inner, "itself" } }) do
      inner.children = { case[1] }
      assert_fails("invalid", { case[2] }, world:encode())
    end
  end)

  it("hands apply_save_data live objects for links forward, back and in a circle", function()
    local first, last = world:add(game.Toy("first")), world:add(game.Toy("last"))
    first.to, last.to, last.marks = last, first, { [first] = last }
    local other, seen = worlds.game(), {}
    other.on["apply first"] = function(object)
      seen.class, seen.id = getmetatable(object.to), object.to.save_id
    end
    assert(other.world:restore(save(world)))
    assert.are.equal(other.classes.Toy, seen.class)
    assert.are.equal("last", seen.id)
    first, last = other.world:get("first"), other.world:get("last")
    assert.are.equal(first, last.to)
    assert.are.equal(last, last.marks[first])
  end)

  it("refuses a link to a removed enemy, or drops it with a line in the report", function()
    local enemy = world:add(game.Toy("enemy"))
    world:add(game.Box("turret", { target = enemy, hits = { [enemy] = 3 }, queue = { enemy, 2 } }))
    world:remove(enemy)
    assert_fails("invalid", { 'Box "turret": ', 'Toy "enemy"', "children", "world:add", "dangling" }, world:encode())
    local folder = helpers.make_folder()
    local report = assert(world:save(folder .. "/slot", { dangling = "drop" }))
    helpers.remove_folder(folder)
    assert.are.equal(3, #report.dropped_links)
    assert.is_truthy(table.concat(report.dropped_links):find('Box "turret": target', 1, true))
    local turret = reloaded({ dangling = "drop" }):get("turret")
    assert.are.same({ save_id = "turret", hits = {}, queue = { [2] = 2 } }, turret)
  end)

  it("never saves what is not persistent, and closes the gap among children", function()
    local spark = game.Spark("spark")
    world:add(game.Spark("flash"))
    world:add(game.Box("box", { glow = spark, children = { game.Toy("a"), spark, game.Toy("b") } }))
    local other, report = reloaded()
    assert.are.same({ "a", "b", "box" }, sorted(report.spawned))
    assert.are.same({ "a", "b" }, ids(other:get("box").children))
    assert.is_nil(other:get("box").glow)
    assert.is_table(world:get("flash"))
    assert.are.same({ "flash", "spark" }, sorted(assert(world:restore(save(world), { absent = "keep" })).removed))
    assert.are.same({ "box" }, ids(world:roots()))
  end)

  it("copies the table that a hook returns, so that the hook may reuse it", function()
    local scratch = {}
    function game.classes.Toy:get_save_data()
      scratch.name = self.save_id
      return scratch
    end
    world:add(game.Toy("a"))
    world:add(game.Toy("b"))
    local other = reloaded()
    assert.are.same({ "a", "b" }, { other:get("a").name, other:get("b").name })
  end)

  it("keeps a shared table when the first record that has it is skipped", function()
    local shared = { gold = 5 }
    world:add(game.Door("a", { purse = shared }))
    world:add(game.Toy("b", { purse = shared }))
    assert.are.same(shared, reloaded():get("b").purse)
  end)

  it("refuses a root that is no object", function()
    local root = world:add({ save_id = "bare" })
    assert_fails("invalid", { '"bare"', "no object" }, world:encode())
    root.save_kind = "Tyo"
    assert_fails("invalid", { 'save_kind, "Tyo", is not registered' }, world:encode())
  end)

  it("names the object and the whole path of a function among 10,000 objects", function()
    local children = {}
    for id = 1, 10000 do
      children[id] = game.Toy(id)
    end
    children[7777].a = { b = { { ["c d"] = { e = print } } } }
    world:add(game.Box("box", { children = children }))
    assert_fails("invalid", { 'Toy 7777: a.b[1]["c d"].e: cannot save a function' }, world:encode())
  end)
end)
