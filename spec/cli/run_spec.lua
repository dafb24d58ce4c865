local cli = require("spec.support.cli")
local savepoint = require("savepoint")

local ref = savepoint.ref

describe("savepoint run", function()
  cli.use_folders(before_each, after_each)
  before_each(function()
    cli.write("input.json", '{"2": "lift", "3": "open", "5": "lift"}')
  end)

  local function play(words, game)
    local printed, status, complaint = cli.run(("run %s %s"):format(game or cli.GAME, words))
    assert.are.equal(0, status, complaint)
    local snapshots = {}
    for line in printed:gmatch("[^\n]+") do
      snapshots[#snapshots + 1] = assert(savepoint.decode(line))
    end
    return snapshots, complaint
  end

  local function data_of(snapshot, id)
    for _, record in ipairs(snapshot.objects) do
      if record.id == id then
        return record.data
      end
    end
  end

  it("prints every nth tick and the last, one to a line", function()
    for words, expected in pairs({ [""] = { 60 }, ["--steps 0"] = { 0 }, ["--steps 5 --every 2"] = { 2, 4, 5 } }) do
      local ticks = {}
      for position, snapshot in ipairs(play(words)) do
        ticks[position] = snapshot.meta.tick
      end
      assert.are.same(expected, ticks)
    end
  end)

  it("rounds floats and leaves out defaults, unless told otherwise", function()
    local docker = data_of(play("--steps 1")[1], "docker")
    assert.are.same({ 0.3333 }, { docker.x, docker.health })
    docker = data_of(play("--steps 1 --precision 1 --full")[1], "docker")
    assert.are.same({ 0.3, 100 }, { docker.x, docker.health })
  end)

  it("narrows to traits and resources", function()
    local snapshot = play("--steps 3 --snapshot 'gate, health' --resources score")[1]
    assert.are.same({ { id = "docker", kind = "Docker", data = { gate = ref("gate") } } }, snapshot.objects)
    assert.are.same({ score = { points = 0 } }, snapshot.resources)
    assert.are.same({}, play("--resources ''")[1].resources)
    cli.assert_trouble("run " .. cli.GAME .. " --resources scor", '"scor"')
  end)

  it("feeds a script by tick, lists the events asked for, and keeps the game's prints apart", function()
    local snapshots, aside = play("--steps 4 --every 3 --script input.json --events lifted")
    assert.are.same({ { tick = 2, name = "lifted", data = { crate = ref(1), score = 10 } } }, snapshots[1].meta.events)
    assert.are.same({}, snapshots[2].meta.events)
    assert.is_true(data_of(snapshots[1], "gate").open)
    assert.are.equal("the gate creaks\n", aside)
    cli.write("list.json", '[null, "lift", "open"]')
    assert.are.equal(2, #play("--script list.json --events all")[1].meta.events)
  end)

  it("keeps an event's data as it was, with refs for objects that have gone", function()
    cli.shell("mkdir game")
    cli.write("game/classes.lua", "return {}, {}")
    cli.write("game/main.lua", [[
      local world, Rat, Point = require("savepoint").world(), require("classes"), {}
      world:kind("Rat", { class = Rat, fields = {} })
      world:type("Point", { class = Point })
      local rat, at, axe = world:add(setmetatable({}, Rat)), setmetatable({ 1 }, Point), world:constant("axe", {})
      world:refresh()
      return world, function(_, _, emit)
        world:remove(rat)
        emit("died", { rat, at, axe })
        at[1] = 2
      end]])
    local data = play("--steps 1 --events died", "game/main.lua")[1].meta.events[1].data
    assert.are.equal('ref(1) Point({ 1 }) constant("axe")', ("%s %s %s"):format(data[1], data[2], data[3]))
  end)

  it("goes on from a save as if it had never stopped", function()
    play("--steps 4 --script input.json --save half.sav")
    local resumed = play("--steps 2 --script input.json --load half.sav --precision 17")[1]
    assert.are.equal(6, resumed.meta.tick)
    assert.is_true(savepoint.diff(play("--steps 6 --script input.json --precision 17")[1], resumed).same)
  end)

  it("says in one line what is wrong with the game or the script", function()
    cli.write("trip.json", '{"2": "trip"}')
    cli.assert_trouble("run " .. cli.GAME .. " --script trip.json --save a.sav", "tick 2", "the docker fell in")
    assert.is_nil(io.open(cli.path("a.sav")))
    cli.write("keys.json", '{"first": "lift"}')
    cli.assert_trouble("run " .. cli.GAME .. " --script keys.json", "keys.json", '"first"')
    cli.assert_trouble("run none.lua", "none.lua")
    for source, part in pairs({
      ["return 5"] = "expected it to return a world",
      ["return require('savepoint').world()"] = "a step function",
      ["return return"] = "game.lua:1:",
      ["error({})"] = "game.lua raised",
      ["require('missing')"] = "module 'missing' not found",
    }) do
      cli.write("game.lua", source)
      cli.assert_trouble("run game.lua", part)
    end
  end)
end)
