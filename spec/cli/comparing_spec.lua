local cli = require("spec.support.cli")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

describe("the command", function()
  cli.use_folders(before_each, after_each)

  local function save_edited(name, edit)
    local objects, rest = cli.harbor()
    edit(objects, rest)
    cli.save(name, objects, rest)
  end

  before_each(function()
    cli.save("a.sav", cli.harbor())
  end)

  describe("diff", function()
    it("prints nothing for the same world in another format, saved at another time", function()
      save_edited("b.json", function(_, rest)
        rest.saved_at, rest.meta = 5, "later"
      end)
      assert.are.equal("", cli.output("diff a.sav b.json"))
      cli.assert_holds(cli.output("diff a.sav b.json --json"), '"added": []', '"same": true')
    end)

    it("prints a line for each difference, and exits with 1", function()
      save_edited("b.sav", function(objects, rest)
        objects[3].data.ripe, objects[5] = 0.75, { id = "gull", kind = "Gull", data = { loud = true } }
        rest.version, rest.resources.score.points = 4, 3
      end)
      local expected = [[
~ header: version: 3 -> 4
- Cable "cable"
+ Gull "gull" { loud = true }
~ Apple 7: ripe: 0.5 -> 0.75
~ resource "score": points: 2 -> 3
]]
      assert.are.equal(expected, cli.output("diff a.sav b.sav", 1))
      assert.are.same({ { id = 7, trait = "ripe", from = 0.5, to = 0.75 } }, cli.json("diff a.sav b.sav", 1).changed)
    end)

    it("takes an epsilon", function()
      save_edited("b.sav", function(objects)
        objects[3].data.ripe = 0.501
      end)
      cli.output("diff a.sav b.sav --epsilon 1e-2")
      cli.output("diff a.sav b.sav --epsilon 1e-4", 1)
      cli.assert_trouble("diff a.sav b.sav --epsilon=-1", "at least 0")
    end)

    it("compares plain values, but not one with a world", function()
      cli.write("x.json", '{"volume": 1}')
      cli.write("y.json", '{"volume": 2}')
      assert.are.equal("~ volume: 1 -> 2\n", cli.output("diff x.json y.json", 1))
      cli.assert_trouble("diff x.json a.sav", "a.sav holds a world, but x.json holds a plain value")
      cli.assert_trouble("diff a.sav none.sav", "none.sav")
    end)
  end)

  it("makes git diff work on binary saves, set up as the manual says", function()
    local recipe = helpers.read_file("docs/cli.md"):match("```sh\n(echo '%*%.sav.-)\n```")
    cli.write("savepoint", "#!/bin/sh\nexec " .. cli.COMMAND .. ' "$@"\n')
    save_edited("b.sav", function(objects)
      objects[1].data.name = "Hilltop"
    end)
    local setup = 'chmod +x savepoint && export PATH="$PWD:$PATH" GIT_CONFIG_GLOBAL=/dev/null && git init -q . && '
    local printed = cli.shell(setup .. recipe .. "\ngit add a.sav && mv b.sav a.sav && git diff")
    assert.matches('\n%- +"name": "Seaview"\n%+ +"name": "Hilltop"\n', printed)
  end)

  describe("convert", function()
    it("goes to JSON and back with nothing lost, though it lacks the game's types and constants", function()
      cli.output("run " .. cli.GAME .. " --steps 2 --save game.sav")
      cli.output("convert game.sav one.JSON")
      cli.output("convert one.JSON two.sav")
      cli.output("convert two.sav two.txt --format json")
      cli.assert_holds(cli.read("one.JSON"), '"$const": "fish"', '"$type": "Colour"')
      assert.are.equal(cli.read("one.JSON"), cli.read("two.txt"))
      assert.are.same(savepoint.read(cli.path("game.sav")), savepoint.read(cli.path("two.sav")))
      assert.are_not.equal("{", cli.read("two.sav"):sub(1, 1))
      cli.output("check two.sav --strict --game " .. cli.GAME)
    end)

    it("converts plain values, false among them", function()
      for _, value in ipairs({ false, "\255", { math.huge, [0.5] = {} } }) do
        assert(savepoint.write(cli.path("value.sav"), value))
        cli.output("convert value.sav value.json")
        assert.are.same(value, (savepoint.read(cli.path("value.json"))))
      end
    end)

    it("opens a save of a game that raised its limits", function()
      local snapshot = { savepoint = 1, objects = { { id = ("x"):rep(1000) } } }
      assert(savepoint.write(cli.path("long.sav"), snapshot, { limits = { id = 1000 } }))
      cli.output("convert long.sav long.json")
    end)

    it("leaves the output alone when the input is broken", function()
      local before = cli.read("a.sav")
      cli.write("bad.json", '{"savepoint": 1,\n "objects": [}')
      cli.assert_trouble("convert bad.json a.sav", "bad.json", "line 2")
      assert.are.equal(before, cli.read("a.sav"))
      cli.assert_trouble("convert a.sav nowhere/a.json", "nowhere/a.json")
    end)
  end)
end)
