local core = require("savepoint.core")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")
local worlds = require("spec.support.worlds")

--- Whether what `make` returns is collected, though the world lives on.
local function is_collected(make)
  local watched = setmetatable({ make() }, { __mode = "v" })
  assert.is_table(watched[1])
  if jit then
    jit.flush() -- a compiled trace holds the objects that it has made constants of
  end
  collectgarbage()
  collectgarbage()
  return watched[1] == nil
end

describe("a world holds no object that the game has let go,", function()
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  for name, call in pairs({
    save = function() assert(world:encode()) end,
    load = function() assert(world:restore(assert(world:encode()))) end,
    refresh = function() assert(world:refresh()) end,
    import = function() assert(world:import(assert(world:snapshot({ roots = {} })))) end,
  }) do
    it("be it a root, a child or a link's target, after a " .. name, function()
      for _, id in ipairs({ false, "named" }) do
        assert.is_true(is_collected(function()
          local toy = world:add(game.Toy(id or nil))
          call()
          world:remove(toy)
          return toy
        end))
        local box = world:add(game.Box())
        assert.is_true(is_collected(function()
          local toy = game.Toy(id or nil)
          box.children, box.best = { toy }, toy
          call()
          box.children, box.best = nil, nil
          return toy
        end))
      end
    end)
  end

  it("nor a resource or a constant that has been registered over", function()
    for _, call in ipairs({ "resource", "constant" }) do
      assert.is_true(is_collected(function()
        local first = world[call](world, call, {})
        assert(world:encode())
        world[call](world, call, {})
        return first
      end))
    end
  end)

  it("and its index does not grow in a game that never saves", function()
    local toy, box = game.Toy("toy"), world:add(game.Box("box"))
    box.children = { toy }
    local bytes = assert(world:encode())
    for _ = 1, 3000 do
      world:remove(world:add(game.Toy()))
    end
    local state = require("savepoint.world.state").of(world, "spec")
    assert.is_true(core.index_size(state.identity) < 300)
    assert.are.equal(toy, world:get("toy"))
    game.fail_once("get box") -- so the load must take the box's children from the index
    assert.are.same({}, assert(world:restore(bytes)).spawned)
  end)
end)

describe("an image", function()
  local open_image, images = core.open_image, nil

  before_each(function()
    images = {}
    core.open_image = function(scope, ...)
      local view = open_image(scope, ...)
      images[#images + 1] = view.image
      return view
    end
  end)

  after_each(function()
    core.open_image = open_image
  end)

  it("is freed when its call ends, however it ends", function()
    local bytes = assert(schema.actor_world({ hp = "integer" }, { hp = 200 }):encode())
    assert(savepoint.decode(bytes))
    assert(schema.actor_world({ hp = "integer" }):restore(bytes))
    assert(schema.actor_world({ hp = "integer" }):check(bytes))
    helpers.assert_fails("invalid", {}, schema.actor_world({ hp = { type = "integer", max = 9 } }):restore(bytes))
    helpers.assert_fails("hook", {}, schema.game({ Actor = { new = error } }):import(bytes))
    assert.are.equal(5, #images)
    for _, image in ipairs(images) do
      helpers.assert_raises("was freed", function()
        image:counts()
      end)
    end
  end)
end)
