local describe_state = require("spec.love.state")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local support = require("spec.love.inside.support")

local physics = love.physics

describe("a save", function()
  local function assert_refused(world, ...)
    local meter = physics.getMeter()
    helpers.assert_fails("invalid", { ... }, world:encode())
    assert.are.equal(meter, physics.getMeter())
  end

  it("refuses a callback that is a closure, and names it", function()
    local world, game = support.new_world({ physics = physics.newWorld() })
    game.physics:setCallbacks(nil, function() end)
    assert_refused(world, "end_contact", "function")
  end)

  it("refuses a body that Box2D could not take back", function()
    local world, game = support.new_world({ physics = physics.newWorld() })
    support.ball(game.physics, 0, 0):setLinearVelocity(0 / 0, 0)
    assert_refused(world, "bodies[1]: velocity: expected")
  end)

  it("refuses a gear that has lost a joint", function()
    local world, game = support.new_world(support.machine())
    game.joints.gear:getJoints():destroy()
    assert_refused(world, "destroy the GearJoint first")
  end)

  it("refuses physics of which one part is a constant", function()
    local physics_world = physics.newWorld()
    local body = support.ball(physics_world, 0, 0)
    for constant, saved in pairs({ [physics_world] = body, [body] = physics_world }) do
      local world = support.new_world({ saved })
      world:constant("part", constant)
      assert_refused(world, constant:type() .. " of this physics is a constant")
    end
  end)

  it("refuses a World in the middle of its update", function()
    local world, game = support.new_world({ physics = physics.newWorld() })
    local results
    game.physics:setCallbacks(world:constant("checkpoint", function()
      results = { world:encode() }
    end))
    support.ball(game.physics, 0, 0)
    support.ball(game.physics, 5, 0)
    support.step(game.physics, 1)
    helpers.assert_fails("invalid", { "once World:update has returned" }, unpack(results, 1, 3))
  end)
end)

describe("an edited save", function()
  local world, game, bytes

  before_each(function()
    physics.setMeter(30)
    world, game = support.new_world(support.machine())
    game.random, game.transform = love.math.newRandomGenerator(1), love.math.newTransform()
    game.quad, game.shape = love.graphics.newQuad(0, 0, 1, 1, 1, 1), physics.newPolygonShape(0, 0, 9, 0, 0, 9)
    for height, body_type in ipairs({ "dynamic", "dynamic", "static" }) do -- a pile, so that there are contacts
      physics.newFixture(physics.newBody(game.world, -500, height * 20, body_type), physics.newRectangleShape(20, 20))
    end
    bytes = assert(world:encode())
  end)

  local function joint(data, type_name)
    for _, found in ipairs(data.joints) do
      if found.type == type_name then
        return found
      end
    end
  end

  for cause, edit in pairs({
    ["bodies[2]: position: expected a list of 2"] = function(data)
      data.bodies[2].position[1] = 1e30
    end,
    ["bodies[2]: fixtures[1]: shape: points: they enclose no area"] = function(data)
      data.bodies[2].fixtures[1].shape.points = { 0, 0, 1, 1, 2, 2 }
    end,
    ["bodies[2]: mass: the inertia is too small"] = function(data)
      data.bodies[2].mass = { 5, 5, 1, 1 }
    end,
    ["is also the number of a Body"] = function(data)
      data.bodies[2].number = data.bodies[1].number
    end,
    ["the World has no Body with the number 999"] = function(data)
      joint(data, "rope").bodies[2] = 999
    end,
    ["it cannot join a Body to itself"] = function(data)
      joint(data, "rope").bodies[2] = joint(data, "rope").bodies[1]
    end,
    ["not a RopeJoint"] = function(data)
      joint(data, "gear").joints[1] = joint(data, "rope").number
    end,
    ["a mouse joint needs a dynamic body"] = function(data)
      joint(data, "mouse").frequency = 1e-5
      joint(data, "mouse").damping_ratio = 0
    end,
    ["lower <= upper"] = function(data)
      joint(data, "revolute").limits = { 1, 0 }
    end,
    ["callbacks: filter: expected a function"] = function(data)
      data.callbacks.filter = "yes"
    end,
    ["its data is that of a Body"] = function(_, resources)
      resources.game.joints.weld.value.number = 1
    end,
    ["state: expected"] = function(_, resources)
      resources.game.random.value.state = "0x0000000000000000"
    end,
    ["meter: expected a number from 1"] = function(_, resources)
      resources.love.meter = 0
    end,
  }) do
    it("is refused with " .. cause, function()
      local before, snapshot = describe_state(game), savepoint.decode(bytes)
      edit(snapshot.resources.game.world.value, snapshot.resources)
      local report, message = world:restore(snapshot)
      assert.is_nil(report)
      assert.matches(cause, message, 1, true)
      assert.are.equal(before, describe_state(game))
    end)
  end

  it("with a polygon whose points are nearly in a line loads or is refused, where Box2D would crash", function()
    local random, other = love.math.newRandomGenerator(1), support.new_world()
    local snapshot = assert(support.new_world({ game.shape }):snapshot())
    for _ = 1, 2000 do
      local angle, offset, points = random:random() * 6.28, 10 ^ random:random(-1, 4), {}
      for point = 1, random:random(3, 8) do
        local along = random:random() * 100
        points[2 * point - 1], points[2 * point] = offset + along * math.cos(angle), offset + along * math.sin(angle)
      end
      snapshot.resources.game[1].value.points = points
      local report, message = other:restore(snapshot)
      assert(report or message:find("they enclose no area"), message)
    end
  end)

  it("with any one value wrong is refused with a reason, or loads physics that runs and can be saved", function()
    local WRONG = { false, "x", {}, 0, -1, 1, 0.5, 1e-30, 9e11, -9e11, 1e38, math.huge, 0 / 0 }
    local snapshot, seen, places = savepoint.decode(bytes), {}, {}
    local function list_places(holder)
      seen[holder] = true
      for _, key in ipairs(require("savepoint.base.tables").sorted_keys(holder)) do
        places[#places + 1] = key ~= "$type" and { holder, key } or nil
        if type(holder[key]) == "table" and not seen[holder[key]] then
          list_places(holder[key])
        end
      end
    end
    list_places(snapshot.resources)
    local refusals, rounds = 0, tonumber(os.getenv("ROUNDS")) or 1
    for attempt = 0, #places * rounds - 1 do
      local holder, key = unpack(places[attempt % #places + 1])
      local right = holder[key]
      holder[key] = WRONG[(attempt % #places + math.floor(attempt / #places)) % (#WRONG + 1)]
      local other, loaded = support.new_world()
      local report, message = other:restore(snapshot)
      if not report then
        refusals = refusals + 1
        assert.is_nil(message:find("attempt to") or message:find("bad argument"), message)
      elseif type(loaded.world) == "userdata" then
        assert(other:encode())
        local ran, why = pcall(support.step, loaded.world, 3)
        assert.is_true(ran, ("%s = %s: %s"):format(key, holder[key], why))
      end
      holder[key] = right
    end
    assert.is_true(refusals > #places / 3)
  end)
end)
