local cli = require("spec.support.cli")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local ref = savepoint.ref

local GAME = [[
local world = require("savepoint").world()
world:kind("Box", { all_fields = true })
%s
return world, function() end
]]

local function box(id, fields)
  fields = fields or {}
  fields.save_kind, fields.save_id = fields.save_kind or "Box", id
  return fields
end

--- A player who wants the ore of a mine, and a map of two chunks. Nothing is stashed yet.
local function mining_world()
  local world, ore = savepoint.world(), box("ore", { weight = 3 })
  world:kind("Box", { all_fields = true })
  world:resource("score", { points = 1 })
  local player = world:add(box("player", { wants = ore }))
  world:add(box("mine", { children = { box("cart", { children = { ore }, to = player }) } }))
  world:add(box("map", { children = { box("west"), box("east") } }))
  assert(world:refresh())
  return world
end

describe("the command, given a save with stashes,", function()
  cli.use_folders(before_each, after_each)

  local world

  local function save(name)
    assert(world:save(cli.path(name)))
  end

  before_each(function()
    world = mining_world()
    save("live.sav")
    assert(world:stash("mine", { "mine" }, { with = { due = world:get("cart") } }))
    assert(world:stash("east", { "east" }))
    assert(world:stash("empty", {}))
    save("a.sav")
  end)

  it("counts them in info, and says nothing of them where there are none", function()
    local report = cli.json("info a.sav")
    assert.are.same({ 7, 4, { east = 1, empty = 0, mine = 3 } }, { report.objects, report.stashed, report.stashes })
    cli.assert_holds(cli.output("info a.sav"), "east = 1, empty = 0, mine = 3")
    assert.is_nil((cli.output("info live.sav") .. cli.output("info live.sav --json")):find("stash"))
  end)

  it("shows each under its name, and says where a link leads", function()
    assert.are.equal(table.concat({
      "a.sav: version 1, 7 objects",
      'Box "map"',
      '│  children[2] -> Box "east" (in stash "east")',
      '└─ Box "west"',
      'Box "player"',
      '   wants -> Box "ore" (in stash "mine")',
      'resource "score"  points = 1',
      'stash "east"',
      '┆ Box "east"',
      'stash "empty"',
      'stash "mine"  with = { due = ref("cart") }',
      '┆  with.due -> Box "cart"',
      '┆ Box "mine"',
      '┆ └─ Box "cart"',
      '┆    │  to -> Box "player"',
      '┆    └─ Box "ore"  weight = 3',
      "",
    }, "\n"), cli.output("show a.sav"))
  end)

  it("picks by --stash, --live and --id", function()
    local function names(words)
      local found = {}
      for sort, name in cli.output("show a.sav " .. words):gmatch('\n[^%w\n<]*(%a+) "(%a+)"') do
        found[#found + 1] = sort == "Box" and name or sort .. " " .. name
      end
      return table.concat(found, ", ")
    end
    assert.are.equal("stash east, east, stash empty", names("--stash empty --stash east"))
    assert.are.equal("map, west, player, resource score", names("--live"))
    assert.are.equal("map, player, resource score, stash mine, mine", names("--live --stash mine --depth 0"))
    assert.are.equal("stash mine, cart, ore", names("--id cart"))
    cli.assert_holds(cli.output("show a.sav --stash mine"), '<- Box "player" wants')
    cli.assert_holds(cli.output("show a.sav --id player"), '<- Box "cart" (in stash "mine") to')
    cli.assert_trouble("show a.sav --stash mind", 'no stash has the name "mind"', '"east", "empty", "mine"')
    cli.assert_trouble("size live.sav --stash mine", "there are none")
  end)

  it("prints a part as JSON that is a snapshot, and that cannot replace a world's stashes", function()
    local text = cli.output("show a.sav --json --stash mine")
    local part = assert(savepoint.decode(text))
    assert.are.same({ mine = { roots = { "mine" }, with = { due = ref("cart") } } }, part.stashes)
    assert.are.same({ 3, "mine", {} }, { #part.objects, part.objects[1].stash, part.resources })
    helpers.assert_fails("invalid", { "it has stashes" }, world:restore(text))
    assert.are.same({}, assert(savepoint.decode(cli.output("show a.sav --json --id ore"))).stashes.mine.roots)
    text = cli.output("show a.sav --json --live")
    assert.are.same({ score = { points = 1 } }, assert(savepoint.decode(text)).resources)
    assert(world:restore(text))
    assert.are.same({ "east", "empty", "mine" }, world:stashes())
  end)

  it("draws each as a cluster that Graphviz takes", function()
    local drawing, status = cli.shell("savepoint show --dot a.sav | dot -Tsvg")
    assert.are.same({ 0, 3 }, { status, (select(2, drawing:gsub('class="cluster"', ""))) })
    cli.assert_holds(cli.output("show --dot --live a.sav"), 'Box \\"ore\\" (in stash \\"mine\\")')
  end)

  it("gives the bytes that each takes of the file", function()
    local stashes = cli.json("size a.sav").stashes
    assert.are.same({ "mine", 3, "empty" }, { stashes[1].name, stashes[1].objects, stashes[3].name })
    assert(world:drop_stash("empty"))
    save("b.sav")
    assert.are.equal(#cli.read("a.sav") - #cli.read("b.sav"), stashes[3].bytes)
    cli.assert_holds(cli.output("size a.sav --top 2"), '\n  "mine" ', '\n  "east" ', "... 1 more")
    cli.output("convert a.sav a.json")
    assert.are.equal(3, #cli.json("size a.json").stashes)
    assert.are.equal(1, cli.json("size a.sav --stash east").parts[1].objects)
    assert.is_nil(cli.json("size a.sav --live").stashes)
  end)

  it("converts them there and back", function()
    cli.output("convert a.sav b.json")
    cli.output("convert b.json c.sav")
    cli.output("diff a.sav c.sav")
    cli.output("check --strict a.sav b.json c.sav")
    assert.are.same(savepoint.read(cli.path("a.sav")), savepoint.read(cli.path("c.sav")))
  end)

  it("tells what went into one, and what changed there", function()
    local printed = cli.output("diff live.sav a.sav", 1)
    cli.assert_holds(printed, '~ Box "ore": (stash): nil -> "mine"\n', '+ stash "empty"\n', '+ stash "mine" with {')
    assert(world:unstash("mine"))
    world:get("ore").weight = 4
    assert(world:stash("mine", { "mine" }, { with = { due = 5 } }))
    assert(world:drop_stash("empty"))
    save("b.sav")
    assert.are.equal(table.concat({
      '~ Box "ore" (in stash "mine"): weight: 3 -> 4',
      '- stash "empty"',
      '~ stash "mine": with.due: ref("cart") -> 5\n',
    }, "\n"), cli.output("diff a.sav b.sav", 1))
    assert.are.equal("empty", cli.json("diff a.sav b.sav", 1).stashes[1].id)
    cli.assert_holds(cli.output("diff a.sav a.sav --json"), '"stashes": []')
  end)

  it("plays on from it, and saves them again", function()
    cli.write("game.lua", GAME:format('world:resource("score", {})'))
    local last = assert(savepoint.decode(cli.output("run game.lua --load a.sav --save b.sav --steps 1")))
    assert.are.same({ "mine" }, last.stashes.mine.roots)
    cli.output("diff a.sav b.sav")
  end)

  it("prints no control character of a name", function()
    local name = "\27]0;x\7\n\194\155\226\128\174\255"
    assert(world:stash(name, { "player" }, { with = { world:get("west") } }))
    world:remove(world:get("map"))
    save("b.sav")
    cli.write("game.lua", GAME:format(""))
    for _, words in ipairs({
      "info", "show", "show --dot", "show --stash x", "size", "check", "check --game game.lua", "diff a.sav",
      "info --json", "show --json", "size --json", "check --json", "diff --json a.sav",
    }) do
      local printed, _, complaint = cli.run(words .. " b.sav")
      printed = printed .. complaint
      assert.is_truthy(printed:find("]0;x", 1, true) or printed:find("$bytes", 1, true), words)
      for _, unsafe in ipairs({ "\27", "\7", "\194\155", "\226\128\174", "\255" }) do
        assert.is_nil(printed:find(unsafe, 1, true), words)
      end
    end
  end)

  describe("one of which is damaged,", function()
    --- Flips a bit so many bytes after the start of the name of the stash "mine".
    local function damage(distance)
      local bytes = cli.read("a.sav")
      local at = bytes:find("\4mine\3", 1, true) + distance
      cli.write("hit.sav", bytes:sub(1, at - 1) .. string.char((bytes:byte(at) + 64) % 256) .. bytes:sub(at + 1))
      assert.are.equal("corrupt", cli.json("check hit.sav", 1)[1].code)
      local _, status, warnings = cli.run("convert hit.sav saved.sav --ignore-checksum")
      assert.are.equal(0, status, warnings)
      return warnings
    end

    it("gets out all the rest with --ignore-checksum", function()
      for distance, warning in pairs({ [1] = "the head of a stash is", [10] = 'stash "mine" is damaged' }) do
        cli.assert_holds(damage(distance), warning, "left out")
        assert.are.same({ east = 1, empty = 0 }, cli.json("info saved.sav").stashes)
        cli.assert_holds(cli.output("check saved.sav", 1), 'Box "player": wants: links to "ore"')
      end
      cli.output("show a.sav --ignore-checksum")
    end)

    it("does so if it was the only one", function()
      assert(world:unstash("east"))
      assert(world:drop_stash("empty"))
      save("a.sav")
      damage(10)
      assert.are.equal(4, cli.json("info saved.sav").objects)
    end)

    it("keeps it if it can still be read", function()
      cli.assert_holds(damage(cli.json("size a.sav").stashes[1].bytes - 11), 'stash "mine" is damaged', "may be wrong")
      cli.output("diff a.sav saved.sav")
    end)
  end)
end)

describe("check, of what waits in a stash,", function()
  cli.use_folders(before_each, after_each)

  --- The finding for a save whose stash "mine" has these records, beside a live player.
  local function finding(records, words, status, rest)
    for _, record in ipairs(records) do
      record.kind, record.stash = record.kind or "Box", record.stash == nil and "mine" or record.stash or nil
    end
    table.insert(records, { id = "player", kind = "Box" })
    cli.save("a.sav", records, rest)
    return cli.json("check a.sav " .. words, status)[1]
  end

  local WITH_GAME = "--strict --game game.lua"

  it("warns of a link whose target has gone, in a record or in `with`, and so fails --strict", function()
    local rest = { stashes = { mine = { with = { ref("ghost") } } } }
    assert.are.same({
      'Box "cart" (in stash "mine"): to: links to "ghost", which is not in the save',
      'stash "mine": with[1]: links to "ghost", which is not in the save',
    }, finding({ { id = "cart", data = { to = ref("ghost") } } }, "", 0, rest).warnings)
    cli.output("check --strict a.sav", 1)
    cli.write("game.lua", GAME:format(""))
    assert.are.equal(2, #cli.json("check a.sav " .. WITH_GAME, 1)[1].warnings)
  end)

  it("fails if that link cannot be empty, with or without the game", function()
    local fields = { to = { type = "link" }, maybe = { type = "link", optional = true } }
    local cart = { id = "cart", kind = "Cart", data = { to = ref("ghost"), maybe = ref("ghost") } }
    local found = finding({ cart }, "", 1, { schema = { Cart = fields } })
    assert.are.same({ 1, 1 }, { #found.errors, #found.warnings })
    cli.write("game.lua", GAME:format('world:kind("Cart", { fields = { to = "link", maybe = "any" } })'))
    cli.assert_holds(found.errors[1] .. cli.output("check a.sav --game game.lua", 1), "will not load", 'stash "mine"')
  end)

  it("fails --strict for a kind, constant or type that the game lacks", function()
    cli.write("game.lua", GAME:format(""))
    for _, record in ipairs({
      { id = 1, kind = "Troll" },
      { id = 1, data = { savepoint.decode('{"$const": "Troll"}') } },
      { id = 1, data = { savepoint.decode('{"$type": "Troll", "value": {}}') } },
    }) do
      local found = finding({ record }, WITH_GAME, 1)
      cli.assert_holds(found.errors[1] or found.warnings[1], "Troll")
    end
  end)

  it("runs the game's validate on it, though nothing else has changed", function()
    local declaration = 'world:kind("Ore", { all_fields = true, validate = function() return nil, "fool\'s gold" end })'
    cli.write("game.lua", GAME:format(declaration))
    local found = finding({ { id = 1, kind = "Ore" } }, "--game game.lua", 1, { version = 1 })
    cli.assert_holds(found.errors[1], 'stash "mine": Ore 1', "fool's gold")
  end)

  it("finds nothing wrong with an owner that has let go of a stashed child, or has gone", function()
    local records = { { id = 1, parent = "player" }, { id = 2, parent = "ghost" } }
    assert.is_true(finding(records, "--strict", 0).ok)
  end)

  it("finds a forgetful parent inside it, and a second owner outside it", function()
    local found = finding({ { id = 1 }, { id = 2, parent = 1 } }, "", 1)
    assert.are.same({ 'Box 2 (in stash "mine"): its parent, Box 1, does not mention it' }, found.errors)
    local function owner(id, stash)
      return { id = id, stash = stash, data = { children = { ref("ore"), ref(id .. "'s") } } },
        { id = id .. "'s", stash = stash, parent = id }
    end
    local a, a_child = owner("a", false)
    cli.assert_holds(finding({ { id = "ore" }, a, a_child, owner("b", false) }, "", 1).errors[1], "two owners")
    a, a_child = owner("a", false)
    found = finding({ { id = "ore", parent = "b" }, a, a_child, owner("b") }, "", 0)
    cli.assert_holds(found.warnings[1], 'holds Box "ore" (in stash "mine"), which Box "b" owns')
  end)

  it("lists a duplicate ID with both places, in JSON that cannot be read", function()
    cli.write("a.json", '{"savepoint": 2, "objects": [{"id": 1, "stash": "a"}, {"id": 1, "stash": "b"}]}')
    local line = 'object 1 (in stash "b"): duplicate ID: it is also that of object 1 (in stash "a")'
    assert.are.same({ line }, cli.json("check a.json", 1)[1].errors)
    cli.assert_holds(cli.assert_trouble("show a.json", "duplicate ID"), 'stash "a"\n', 'stash "b"\n')
  end)
end)
