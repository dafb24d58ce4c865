local describe_state = require("spec.love.state")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local savepoint_love = require("savepoint.love")
local support = require("spec.love.inside.support")

describe("savepoint.love", function()
  for _, format in ipairs(support.FORMATS) do
    it("keeps generators, transforms and quads, each as one value, in " .. format, function()
      local generator, quad = love.math.newRandomGenerator(0xFFFFFFFF, 7), love.graphics.newQuad(1.5, 2, 3, 4, 64, 32)
      local transform = love.math.newTransform(1, 2, 0.3, 4, 5, 6, 7, 0.1, 0.2)
      generator:random()
      quad:setLayer(3)
      local game = { generator, generator, transform, transform, quad, quad }
      local copy = support.copy(game, format)
      assert.are.equal(describe_state(game), describe_state(copy))
      assert.are.equal(generator:random(), copy[1]:random())
    end)
  end

  it("puts love.math's generator back, whatever the load's hooks draw from it", function()
    local world, Die = support.new_world(), helpers.class({ after_load = function()
      love.math.random()
    end })
    world:kind("Die", { class = Die, all_fields = true })
    world:add(setmetatable({}, Die))
    love.math.setRandomSeed(12, 34)
    love.math.random()
    local bytes, expected = assert(world:encode()), love.math.random()
    love.math.setRandomSeed(1)
    assert(world:restore(bytes))
    assert.are.same({ expected, 12, 34 }, { love.math.random(), love.math.getRandomSeed() })
  end)

  it("leaves a Quad that is a constant a constant", function()
    local world, game = support.new_world()
    local frames = { love.graphics.newQuad(0, 0, 1, 1, 2, 2) }
    world:constant_tree("frames", frames)
    game.frame = frames[1]
    assert(world:restore(assert(world:encode())))
    assert.is_true(rawequal(frames[1], game.frame))
  end)

  it("says that an image, a font or a sound must be a constant", function()
    for _, asset in ipairs({
      love.graphics.newImage(love.image.newImageData(1, 1)),
      love.graphics.newFont(10),
      love.audio.newSource(love.sound.newSoundData(100)),
    }) do
      local world = support.new_world({ look = asset })
      helpers.assert_fails("invalid", { "look", asset:type(), "constant" }, world:encode())
    end
  end)

  it("does without the modules that a game has turned off", function()
    local bytes = assert(support.new_world({ score = 3 }):encode())
    local physics, graphics, math = love.physics, love.graphics, love.math
    finally(function()
      love.physics, love.graphics, love.math = physics, graphics, math
    end)
    love.physics, love.graphics, love.math = nil, nil, nil
    local world, game = support.new_world()
    assert(world:restore(bytes))
    assert(world:restore(assert(world:encode())))
    assert.are.equal(3, game.score)
  end)

  it("raises for what is no world, and for a misspelt option of slots", function()
    helpers.assert_raises("expected a world", function()
      savepoint_love.register(love.physics.newWorld())
    end)
    helpers.assert_raises('unknown option "backup"', function()
      savepoint_love.slots({ backup = 1 })
    end)
  end)

  it("makes slots that love.filesystem sees", function()
    assert(savepoint_love.slots({ format = "json" }):save("ana/quick", (support.new_world({ score = 3 }))))
    assert.are.equal(3, savepoint.decode((love.filesystem.read("ana/quick.json"))).resources.game.score)
  end)
end)
