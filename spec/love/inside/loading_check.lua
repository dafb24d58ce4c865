local describe_state = require("spec.love.state")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local support = require("spec.love.inside.support")

local physics = love.physics

describe("a world of objects with bodies", function()
  local Ball, world, game, balls

  local function add_ball(x)
    local ball = world:add(setmetatable({ physics = game.physics }, Ball))
    ball.body, ball.fixture = support.ball(game.physics, x, 0)
    ball.fixture:setUserData(ball)
    return ball
  end

  before_each(function()
    Ball = helpers.class({ bounce = function() end })
    world, game = support.new_world({ physics = physics.newWorld(0, 100) })
    world:kind("Ball", { class = Ball, all_fields = true })
    balls = { add_ball(0), add_ball(100), add_ball(200) }
  end)

  local function assert_working()
    collectgarbage()
    assert.are.equal(#world:roots(), game.physics:getBodyCount())
    for _, ball in ipairs(world:roots()) do
      local height = ball.body:getY()
      support.step(game.physics, 1)
      assert.is_true(ball.body:getY() > height)
      assert.are.equal(ball, ball.body:getFixtures()[1]:getUserData())
    end
  end

  it("loads over itself, with objects that were added and removed since", function()
    local before, bytes = describe_state({ game, balls[1] }), assert(world:encode())
    world:remove(balls[2])
    balls[2].body:destroy()
    add_ball(300)
    support.step(game.physics, 10)
    assert(world:restore(bytes))
    assert.are.equal(before, describe_state({ game, balls[1] }))
    assert_working()
  end)

  it("passes its audit, a check and a snapshot's round trip", function()
    assert.is_true(assert(world:audit()).same)
    assert(world:check(assert(world:encode())))
    assert(world:restore(assert(world:snapshot())))
    assert_working()
  end)

  it("loads for a kind with a constructor and validate", function()
    world:kind("Ball", { class = Ball, all_fields = true, validate = function(data)
      return data.body:getMass() > 0, "it weighs nothing"
    end, new = function(_, data)
      return setmetatable({ body = data.body }, Ball)
    end })
    game.physics:setCallbacks(savepoint.bind(balls[1], "bounce"))
    assert(world:restore(assert(world:encode()), { fresh = true }))
    assert_working()
  end)

  it("loads for an ECS whose kind_of would take the physics' own tables for entities", function()
    local ecs, state = support.new_world({}, { dangling = "include", kind_of = function(value)
      return (value.position or value.state or value.number) and "Entity" or nil
    end })
    ecs:kind("Entity", { all_fields = true })
    local physics_world = physics.newWorld()
    state.body = support.ball(physics_world, 3, 0)
    state.body:setUserData({ position = 7 })
    assert.are.equal(1, #assert(ecs:snapshot()).objects)
    assert(ecs:restore(assert(ecs:encode()), { fresh = true }))
    assert.are.same({ 3, 7 }, { state.body:getX(), state.body:getUserData().position })
  end)

  for _, hook in ipairs({ "before_load", "apply_save_data" }) do
    it("has working physics, its meter and its random numbers, after a load that fails in " .. hook, function()
      local last = { save_id = "last", apply_save_data = function() end, get_save_data = function()
        return {}
      end }
      world:add(last)
      physics.setMeter(30)
      local bytes = assert(world:encode())
      physics.setMeter(50)
      support.step(game.physics, 10)
      love.math.random()
      local before = describe_state({ game, balls, love.math.getRandomState() })
      last[hook] = function()
        last[hook] = function() end
        error("not this time")
      end
      helpers.assert_fails("hook", { hook }, world:restore(bytes))
      assert.are.equal(before, describe_state({ game, balls, love.math.getRandomState() }))
      assert.are.equal(50, physics.getMeter())
      world:remove(last)
      assert_working()
    end)
  end

  it("stashes objects that have a World of their own, but none that share one with live objects", function()
    helpers.assert_fails("invalid", {}, world:stash("cave", { balls[1] }))
    game.physics = nil
    assert(world:stash("cave", balls, { with = { physics = balls[1].physics } }))
    assert(world:restore(assert(world:encode())))
    game.physics = assert(world:unstash("cave")).with.physics
    assert.are.equal(3, #world:roots())
    assert_working()
  end)

  it("destroys a World that a load built once another load replaces it, but not the game's own", function()
    local bytes, worlds = assert(world:encode()), { game.physics }
    for count = 2, 4 do
      assert(world:restore(bytes))
      worlds[count] = game.physics
    end
    for count, expected in ipairs({ false, true, true, false }) do
      assert.are.equal(expected, worlds[count]:isDestroyed())
    end
    game.physics:destroy()
    assert(world:restore(bytes))
    assert_working()
  end)

  it("spares an earlier World that a kept object still uses", function()
    local bytes = assert(world:encode())
    assert(world:restore(bytes))
    local kept = add_ball(300)
    kept.save_id, kept.physics = "kept", nil
    for _, body in ipairs(game.physics:getBodies()) do
      body:getFixtures()[1]:setUserData(nil)
    end
    assert(world:restore(bytes, { absent = "keep" }))
    assert.is_false(kept.body:isDestroyed())
  end)
end)
