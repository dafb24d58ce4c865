local describe_state = require("spec.love.state")
local savepoint = require("savepoint")
local support = require("spec.love.inside.support")

local physics, ball, set, step = love.physics, support.ball, support.set, support.step

local function assert_near(expected, actual, tolerance, what)
  assert.are.equal(#expected, #actual)
  for position = 1, #expected do
    assert.near(expected[position], actual[position], tolerance, what)
  end
end

for _, format in ipairs(support.FORMATS) do
  describe("love.physics, in " .. format, function()
    before_each(function()
      physics.setMeter(30)
    end)

    local function assert_same_copy(game)
      local copy = support.copy(game, format)
      assert.are.equal(describe_state(game), describe_state(copy))
      return copy
    end

    it("loads two bodies of one World into one new World, which they keep alive", function()
      local world = physics.newWorld(0, 100)
      local first, second = ball(world, 0, 0), ball(world, 100, 0)
      ball(world, 200, 0)
      local copy = assert_same_copy({ first = first, second = second, again = first })
      assert.are.equal(copy.first:getWorld(), copy.second:getWorld())
      assert.are_not.equal(world, copy.first:getWorld())
      assert.are.equal(3, copy.first:getWorld():getBodyCount())
    end)

    it("keeps two Worlds apart", function()
      local left, right = physics.newWorld(1, 2, false), physics.newWorld(3, 4)
      assert_same_copy({ left = left, right = right, a = ball(left, 0, 0), b = ball(right, 0, 0) })
    end)

    it("keeps every setting of bodies and fixtures, and their order", function()
      local world = physics.newWorld(0, 100)
      local body, fixture = ball(world, 1 / 3, 1e5 / 7)
      set(body, {
        setAngle = 40.1, setBullet = true, setGravityScale = -0.5, setLinearDamping = 0.1, setAngularDamping = 0.2,
        setSleepingAllowed = false, setLinearVelocity = { 3.3, -4.4 }, setAngularVelocity = 2, setUserData = false,
      })
      set(fixture, { setFriction = 0.7, setRestitution = 0.3, setSensor = true, setFilterData = { 6, 65530, -3 } })
      physics.newFixture(body, physics.newRectangleShape(5, 6), 0):setDensity(4) -- the body is not weighed again
      set(ball(world, 50, 0), { setActive = false })
      set(ball(world, 100, 0), { setAwake = false })
      set(ball(world, 150, 0), { setFixedRotation = true }):setAngularVelocity(1)
      set(ball(world, 200, 0), { setType = "kinematic" }):setLinearVelocity(1, 2)
      set(ball(world, 250, 0), { setType = "static" })
      set(ball(world, 300, 0), { setAngularVelocity = 3 }):setMassData(2, 3, 5, 4000)
      ball(world, 350, 0):setMassData(2, 3, 5, 0)
      physics.newBody(world, 400, 0, "dynamic")
      assert_same_copy({ world = world })
    end)

    it("keeps every shape, alone and in a fixture", function()
      local long = {}
      for point = 1, 5000 do
        long[2 * point - 1], long[2 * point] = point * 10, point % 7
      end
      local shapes = {
        physics.newCircleShape(1, 2, 3.3),
        physics.newRectangleShape(10, 20),
        physics.newRectangleShape(0, 20),
        physics.newPolygonShape(0, 0, 10, 0, 10, 20, 0, 20),
        physics.newPolygonShape(0, 0, 10, 1, 12, 9, 5, 14, -3, 8),
        physics.newEdgeShape(0, 0, 10, 1),
        set(physics.newEdgeShape(0, 0, 10, 1), { setPreviousVertex = { -5, 1 }, setNextVertex = { 15, 3 } }),
        set(physics.newChainShape(false, 0, 0, 10, 1, 20, 0), { setNextVertex = { 30, 3 } }),
        physics.newChainShape(true, 0, 0, 10, 1, 5, 9),
      }
      local world = physics.newWorld()
      local body = physics.newBody(world)
      for _, shape in ipairs(shapes) do
        physics.newFixture(body, shape)
      end
      table.insert(shapes, physics.newChainShape(true, 0, 0, 10, 1, 5, 9, 0, 0)) -- no fixture takes this one
      assert_same_copy({ shapes = shapes, world = world })
      local chain = support.copy({ physics.newChainShape(false, long) }, format)[1]
      assert_near({ 5000, 50000, 2 }, { chain:getVertexCount(), chain:getPoint(5000) }, 0.01)
    end)

    it("keeps the order of a turned rectangle's corners", function()
      for turn = 0, 15 do
        local shape = physics.newRectangleShape(31, -7, 10, turn == 9 and 0 or 24, turn * math.pi / 8)
        local world = physics.newWorld()
        local copy = support.copy({ shape, physics.newFixture(physics.newBody(world), shape), world }, format)
        assert_near({ shape:getPoints() }, { copy[1]:getPoints() }, 1e-4)
        assert_near({ shape:getPoints() }, { copy[2]:getShape():getPoints() }, 1e-4)
      end
    end)

    it("loads every sliver that Box2D once took", function()
      local random, slivers = love.math.newRandomGenerator(1), {}
      physics.setMeter(1)
      while #slivers < 500 do
        local angle, points = random:random() * 6.28, {}
        for point = 1, random:random(3, 6) do
          local along = random:random() * 100
          points[2 * point - 1], points[2 * point] = along * math.cos(angle), along * math.sin(angle)
        end
        if require("savepoint.love.hulls").closes(points) then
          local is_made, shape = pcall(physics.newPolygonShape, points)
          slivers[#slivers + 1] = is_made and shape or nil
        end
      end
      for position, copy in ipairs(support.copy(slivers, format)) do
        assert_near({ slivers[position]:computeAABB(0, 0, 0) }, { copy:computeAABB(0, 0, 0) }, 0.02)
      end
    end)

    it("loads a fixture's own shape as that fixture's, and as released once the fixture is destroyed", function()
      local world = physics.newWorld()
      local _, fixture = ball(world, 0, 0)
      local game = { fixture:getShape(), fixture }
      local copy = assert_same_copy(game)
      copy[1]:setRadius(30)
      assert.are.equal(30, copy[2]:getShape():getRadius())
      fixture:destroy()
      assert.is_false(support.copy(game, format)[1]:release())
    end)

    it("keeps every joint with its settings, and the machine runs on as it would have", function()
      local game = support.machine()
      local copy = assert_same_copy(game)
      for _, tolerance in ipairs({ 0.01, 1 }) do
        for name, joint in pairs(game.joints) do
          local loaded = copy.joints[name]
          assert_near({ joint:getAnchors() }, { loaded:getAnchors() }, tolerance, name)
          for _, getter in ipairs({ "getAxis", "getLengthA", "getLengthB", "getJointTranslation", "getJointAngle" }) do
            if joint[getter] then
              assert_near({ joint[getter](joint) }, { loaded[getter](loaded) }, tolerance, name .. ":" .. getter)
            end
          end
        end
        step(game.world, 30)
        step(copy.world, 30)
      end
    end)

    it("keeps a mouse joint whose body has since become static", function()
      local world = physics.newWorld()
      local body = ball(world, 0, 0)
      local joint = physics.newMouseJoint(body, 1, 2)
      body:setType("static")
      assert_same_copy({ world = world, joint = joint })
    end)

    it("replays a free flight exactly, whatever the meter", function()
      physics.setMeter(37.7)
      local world = physics.newWorld(0.3, 99.1)
      set(ball(world, 1 / 3, 1 / 7), { setLinearVelocity = { 12.3, -45.6 }, setAngularVelocity = 0.7 })
      step(world, 20)
      local before, bytes = describe_state(world), assert(support.new_world({ world }):encode({ format = format }))
      assert.are.equal(before, describe_state(world))
      step(world, 500)
      local expected, other, copy = describe_state(world), support.new_world()
      physics.setMeter(64)
      assert(other:restore(bytes))
      step(copy[1], 500)
      assert.are.equal(expected, describe_state(copy[1]))
    end)

    it("keeps user data that leads back to its holder, its part or its World", function()
      local world = physics.newWorld()
      local body, fixture = ball(world, 0, 0)
      local other = ball(world, 50, 0)
      local joint = physics.newWeldJoint(body, other, 0, 0)
      local holder = { body = body, fixture = fixture, joint = joint, world = world }
      body:setUserData(holder)
      fixture:setUserData(body)
      other:setUserData(world)
      joint:setUserData({ joint, holder })
      for _, start in ipairs({ holder, body, fixture, joint, world }) do
        assert_same_copy({ start })
      end
    end)

    it("keeps parts that are keys, of weak tables too", function()
      local world = physics.newWorld()
      local first, second = ball(world, 0, 0), ball(world, 50, 0)
      local names = { [first] = "first", [second] = "second" }
      first:setUserData(names)
      local copy = support.copy({ names, setmetatable({ [second] = true }, { __mode = "k" }), world }, format)
      local newer, older = unpack(copy[3]:getBodies())
      assert.are.same({ "first", "second", true }, { copy[1][older], copy[1][newer], copy[2][newer] })
      assert.are.equal(copy[1], older:getUserData())
    end)

    it("loads destroyed values destroyed, and released ones released", function()
      local game = support.machine()
      game.body, game.fixture = ball(game.world, 0, 0)
      game.body:destroy()
      game.joints.rope:destroy()
      assert.is_false(assert_same_copy(game).world:isDestroyed())
      game.world:destroy()
      assert.is_true(assert_same_copy(game).joints.gear:isDestroyed())

      local gone = { game.world, game.body, physics.newCircleShape(1), love.math.newTransform() }
      for _, value in ipairs(gone) do
        value:release()
      end
      for position, value in ipairs(support.copy(gone, format)) do
        assert.are.same({ gone[position]:type(), false }, { value:type(), value:release() })
      end
    end)

    it("keeps callbacks and the filter, and touching fixtures begin contact again", function()
      local calls = {}
      local function note(name)
        calls[name] = (calls[name] or 0) + 1
        return true
      end
      local world, game = support.new_world({ physics = physics.newWorld() })
      world:constant("note", note)
      local bind = savepoint.bind
      game.physics:setCallbacks(bind(note, "begin"), nil, bind(note, "pre"), bind(note, "post"))
      game.physics:setContactFilter(bind(note, "filter"))
      ball(game.physics, 0, 0)
      ball(game.physics, 15, 0)
      step(game.physics, 1)
      assert(world:restore(assert(world:encode({ format = format }))))
      calls = {}
      step(game.physics, 1)
      assert.are.same({ begin = 1, pre = 1, post = 1, filter = 1 }, calls)
      assert.is_nil((select(2, game.physics:getCallbacks())))
    end)
  end)
end
