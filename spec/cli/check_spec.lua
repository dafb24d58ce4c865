local cli = require("spec.support.cli")
local savepoint = require("savepoint")

local ref = savepoint.ref

describe("savepoint check", function()
  cli.use_folders(before_each, after_each)

  local function check_edited(status, edit)
    local objects, rest = cli.harbor()
    edit(objects, rest)
    -- As a plain value, since encode would refuse some of these as snapshots.
    rest.objects = objects
    cli.write("a.json", (savepoint.encode(rest, { format = "json" }):gsub("^{", '{"savepoint": 1, ')))
    return cli.json("check a.json", status)[1]
  end

  it("gives each file a verdict, and fails if any does", function()
    cli.save("good.sav", cli.harbor())
    cli.write("cut.sav", cli.read("good.sav"):sub(1, -2))
    assert.are.equal("good.sav: ok (5 objects)\n", cli.output("check good.sav"))
    local printed = cli.output("check cut.sav none.sav good.sav", 1)
    assert.matches("^cut.sav: corrupt\n  error: [^\n]*cut short.*\nnone.sav: not_found\n.*\ngood.sav: ok", printed)
  end)

  it("finds every dangling link and every orphan, without the game", function()
    local finding = check_edited(1, function(objects)
      table.remove(objects, 1)
      objects[4].data = { ends = { ref("x") }, [ref("y")] = true }
    end)
    assert.are.equal("invalid", finding.code)
    assert.are.same({
      'Cable "cable": ends[1]: links to "x", which is not in the save',
      'Cable "cable": [ref("y")]: links to "y", which is not in the save',
      'Fridge "fridge": its parent, "house", is not in the save',
      'Outlet "outlet": its parent, "house", is not in the save',
    }, finding.errors)
  end)

  it("finds a child that its parent forgot, and one with two owners", function()
    local finding = check_edited(1, function(objects)
      objects[1].data.children[2] = ref(7)
    end)
    assert.are.same({
      'House "house": children[2]: holds Apple 7, which Fridge "fridge" owns: an object cannot have two owners',
      'Outlet "outlet": its parent, House "house", does not mention it',
    }, finding.errors)
  end)

  it("finds duplicate IDs and rings of owners, and says each once", function()
    assert.are.same({ "Pear 7: duplicate ID: it is also that of Apple 7" }, check_edited(1, function(objects)
      objects[6] = { id = 7, kind = "Pear" }
    end).errors)
    local errors = check_edited(1, function(objects)
      objects[1].parent, objects[3].data.children = 7, { ref("house") }
    end).errors
    assert.are.equal(1, #errors)
    cli.assert_holds(errors[1], "it owns itself")
  end)

  it("does not pass a spoilt world as a plain value", function()
    cli.write("a.json", '{"savepoint": "1", "objects": []}')
    cli.assert_holds(cli.output("check a.json", 1), 'savepoint: expected a whole number')
    cli.write("a.json", '{"objects": []}')
    cli.assert_holds(cli.output("check a.json --strict", 1), "it is no world")
  end)

  it("only warns of a dangling link that the save declares weak", function()
    local finding = check_edited(0, function(objects, rest)
      objects[5].data.ends[1] = ref("lost")
      rest.schema = { Cable = { ends = { type = "list", of = { type = "link", weak = true } } } }
    end)
    assert.are.same({ 'Cable "cable": ends[1]: links to "lost", which is not in the save' }, finding.warnings)
    cli.output("check a.json --strict", 1)
  end)

  it("accepts what a load accepts: links out of a partial save, parents left out, shared lists", function()
    check_edited(0, function(objects, rest)
      table.remove(objects, 1)
      table.remove(objects, 3)
      rest.partial = { kinds = { "Fridge", "Apple", "Cable" } }
    end)
    check_edited(0, function(objects)
      objects[2].parent, objects[3].parent = nil, nil
    end)
    check_edited(0, function(objects)
      objects[5].data.nearby = objects[1].data.children
    end)
  end)

  it("finds no second owner in a kind whose `children` are only links", function()
    check_edited(0, function(objects)
      objects[5].data.children = { ref("fridge") }
    end)
    assert.are.equal("a.json: ok (5 objects)\n", cli.output("check a.json --strict"))
  end)

  describe("with the game", function()
    local function check_saved(words, status, from, to)
      cli.output("run " .. cli.GAME .. " --steps 0 --save a.json")
      cli.write("a.json", (cli.read("a.json"):gsub(from, to)))
      return cli.output("check a.json --game " .. cli.GAME .. words, status)
    end

    it("checks fields and versions", function()
      local printed = check_saved("", 1, '"health": 100', '"health": "full"')
      cli.assert_holds(printed, "a.json: invalid", 'Docker "docker": health: expected an integer')
      cli.assert_holds(check_saved("", 1, '"version": 2', '"version": 3'), "too_new")
    end)

    it("warns of what a load would skip, and fails on that with --strict", function()
      cli.assert_holds(check_saved("", 0, '"Crate"', '"Barrel"'), "ok (3 objects)", 'unknown kinds (1): "Barrel"')
      cli.output("check a.json --strict --game " .. cli.GAME, 1)
    end)

    it("warns of a type that the game lacks, and refuses it with --strict", function()
      local Colour, world = {}, savepoint.world()
      world:type("Colour", { class = Colour })
      world:resource("sky", { setmetatable({}, Colour) })
      assert(world:save(cli.path("a.sav")))
      cli.write("game.lua", 'local world = require("savepoint").world(); world:resource("sky", {}); return world')
      cli.assert_holds(cli.output("check a.sav --game game.lua"), "a.sav: ok", 'unknown types (1): "Colour"')
      cli.assert_holds(cli.output("check a.sav --game game.lua --strict", 1), "a.sav: invalid", "Colour")
    end)

    it("gives the game each save's level, and runs its migrations", function()
      cli.write("game.lua", [[return require("savepoint").world({ version = 2, level = ..., migrations = {
        [2] = function(snapshot) assert(snapshot.level ~= "pit", "no way out") end } })]])
      cli.save("cave.sav", {}, { version = 1, level = "cave" })
      cli.save("pit.sav", {}, { version = 1, level = "pit" })
      local printed = cli.output("check --game game.lua cave.sav pit.sav", 1)
      assert.matches("^cave.sav: ok %(0 objects, after migrations 2%)\npit.sav: hook\n[^\n]*no way out\n$", printed)
    end)
  end)
end)
