local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local function new_game()
  local world = savepoint.world()
  return world, world:resource("state", {})
end

--- The name that a world saves the value under, if it takes it for a constant.
local function name_of(world, state, value)
  state[1] = value
  local snapshot = world:snapshot()
  state[1] = nil
  return snapshot and snapshot.resources.state[1]["$const"]
end

local function load_name(world, state, name)
  local mention = savepoint.encode(name, { format = "json" })
  assert(world:restore('{"savepoint": 1, "objects": [], "resources": {"state": [{"$const": ' .. mention .. "}]}}"))
  return state[1]
end

describe("a tree of constants", function()
  it("names each table, function and userdata by its path", function()
    local world, state = new_game()
    local assets = { images = { hero = io.stdout }, frames = { {}, [1.5] = {}, [true] = {} }, ['a "b"]\n'] = { print } }
    assert.are.equal(assets, world:constant_tree("assets", assets))
    local expected = {
      assets = assets, ["assets.images.hero"] = io.stdout, ["assets.frames[1]"] = assets.frames[1],
      ["assets.frames[1.5]"] = assets.frames[1.5], ["assets.frames[true]"] = assets.frames[true],
      ['assets["a \\034b\\034]\\010"][1]'] = print,
    }
    for name, value in pairs(expected) do
      assert.are.equal(name, name_of(world, state, value))
      assert.are.equal(value, load_name(world, state, name))
    end
  end)

  it("saves the shortest path, then the least, and loads any", function()
    local world, state = new_game()
    local inner = { ["x]y"] = { print } }
    local assets = { a = { inner }, z = inner, y = inner }
    assets.again = assets
    world:constant_tree("assets", assets)
    assert.are.equal('assets.y["x]y"][1]', name_of(world, state, print))
    assert.are.equal(print, load_name(world, state, 'assets.again.again.a[1]["x]y"][1]'))
    for _, wrong in ipairs({ "assets.", "assets.b", "assetsy", "assets.a[2]", 'assets.y["x]y"][1].x', "assets[" }) do
      assert.is_nil(load_name(world, state, wrong))
    end
  end)

  it("leaves a name that `constant` gave, and takes the shorter of two trees' paths", function()
    local world, state = new_game()
    world:constant("a name of its own", print)
    world:constant_tree("deep", { { type, next }, print })
    world:constant_tree("shallow", { type, { { next } } })
    assert.are.equal("a name of its own", name_of(world, state, print))
    assert.are.equal("shallow[1]", name_of(world, state, type))
    assert.are.equal("deep[1][2]", name_of(world, state, next))
    assert.are.equal(print, load_name(world, state, "deep[2]"))
  end)

  it("picks up additions and moves when it is named again, and keeps what has left", function()
    local world, state = new_game()
    local sounds = world:constant_tree("sounds", { print, type, gone = next })
    table.insert(sounds, 1, error)
    sounds.gone = nil
    world:constant_tree("sounds", sounds)
    for _, value in ipairs({ error, print, type, next }) do
      assert.are.equal(value, load_name(world, state, name_of(world, state, value)))
    end
    assert.are.equal("sounds[3]", name_of(world, state, type))
  end)

  it("enters no object, resource, metatable, _G or package", function()
    local world, state = new_game()
    local Actor = helpers.class({ get_save_data = function() return {} end, walk = function() end })
    world:kind("Actor", { class = Actor })
    local hidden = { function() end, function() end, function() end }
    local actor = setmetatable({ hidden[1] }, Actor)
    world:add(actor)
    local scores = world:resource("scores", { hidden[2] }, { skip = { 1 } })
    world:constant_tree("all", { actor, scores, setmetatable({}, { hidden[3] }), _G, package, Actor = Actor })
    for _, value in ipairs({ actor, scores, hidden[1], hidden[2], hidden[3], print, package.loaded }) do
      assert.is_nil(name_of(world, state, value))
    end
    assert.are.equal("all.Actor.walk", name_of(world, state, Actor.walk))
    world:constant_tree("G", _G, { tables = false })
    assert.are.equal("G.print", name_of(world, state, print))
    assert.is_nil(name_of(world, state, package.searchpath))
    helpers.assert_raises("give tables = false", function() world:constant_tree("scores", scores) end)
  end)

  it("skips by key or by function, at any depth", function()
    for _, skip in ipairs({ { "cache" }, function(_, value) return value == print end }) do
      local world, state = new_game()
      world:constant_tree("assets", { { cache = { print }, type } }, { skip = skip })
      assert.is_nil(name_of(world, state, print))
      assert.are.equal("assets[1][1]", name_of(world, state, type))
    end
  end)

  it("names no table and no bind with tables = false", function()
    local world, state = new_game()
    state.player = { x = 1, draw = print, on_hit = savepoint.bind(print, "ouch") }
    world:constant_tree("game", state, { tables = false })
    local player = assert(world:snapshot()).resources.state.player
    assert.are.same({ 1, "game.player.draw" }, { player.x, player.draw["$const"] })
    assert.are.equal("savepoint.bind", player.on_hit["$type"])
  end)
end)
