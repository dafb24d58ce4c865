local cli = require("spec.support.cli")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

describe("the command, given included objects, binds, weak tables and values with identity,", function()
  cli.use_folders(before_each, after_each)

  local world

  before_each(function()
    local Bomb, Dice = helpers.class({ explode = function() end }), {}
    world = savepoint.world({ dangling = "include" })
    world:kind("Bomb", { class = Bomb, all_fields = true })
    world:type("Dice", {
      class = Dice,
      identity = true,
      encode = function(dice)
        return { owner = dice.owner }
      end,
      decode = function(data)
        return setmetatable(data, Dice)
      end,
    })
    local spent = setmetatable({ save_id = "spent" }, Bomb)
    local dice = setmetatable({ owner = spent }, Dice)
    world:add(setmetatable({ save_id = "live", dice = dice }, Bomb))
    local near = world:add(setmetatable({ save_id = "near" }, Bomb))
    world:resource("game", {
      dice = dice,
      fuse = savepoint.bind(near, "explode", 3),
      seen = setmetatable({ [near] = spent }, { __mode = "k" }),
    })
    assert(world:save(cli.path("a.sav")))
  end)

  it("marks what is included and what is weak", function()
    cli.assert_holds(
      cli.output("show a.sav"),
      '\nBomb "spent" (included)\n',
      'dice.owner -> Bomb "spent"\n',
      'fuse[1] -> Bomb "near" (weak)\n',
      'seen[ref("near")] -> Bomb "near" (weak)\n',
      'seen[ref("near")] -> Bomb "spent"\n'
    )
    assert.are.equal(1, cli.json("info a.sav").included)
    assert.are.equal(1, select(2, cli.output("show a.sav --dot"):gsub("style=rounded", "")))
    assert.is_true(assert(savepoint.decode(cli.output("show a.sav --json --id spent"))).objects[1].included)
  end)

  it("converts them there and back, finds nothing wrong, and measures them", function()
    cli.output("convert a.sav b.json")
    cli.output("convert b.json c.sav")
    cli.output("diff a.sav c.sav")
    cli.output("check --strict a.sav b.json c.sav")
    cli.assert_holds(cli.output("size c.sav"), "fuse", "seen", "dice")
    assert(world:load(cli.path("c.sav")))
    assert.is_false(world:is_root(world:get("spent")))
  end)

  it("only warns of a weak mention that dangles, as a load only drops it", function()
    local snapshot = assert(world:snapshot())
    assert.are.equal("near", table.remove(snapshot.objects, 2).id)
    assert(savepoint.write(cli.path("b.json"), snapshot))
    assert.are.equal(2, #cli.json("check b.json")[1].warnings)
    assert(world:load(cli.path("b.json")))
  end)
end)
