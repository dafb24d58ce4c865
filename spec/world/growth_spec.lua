-- No call takes quadratic time. These count the instructions that Lua runs, which no machine or load changes.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local jit = rawget(_G, "jit")

local function count_instructions(work)
  local count = 0
  if jit then -- compiled code calls no hook
    jit.off()
    jit.flush()
  end
  debug.sethook(function()
    count = count + 1
  end, "", 100)
  work()
  debug.sethook()
  if jit then
    jit.on()
  end
  return count
end

--- `prepare(size)` returns the work. Four times the size may take five times as much.
local function assert_linear(prepare)
  local small, large = count_instructions(prepare(300)), count_instructions(prepare(1200))
  assert(small > 0 and large < 5 * small, ("%d for 300, and %d for 1200"):format(small, large))
end

local function repeated(step)
  return function(size)
    local world = savepoint.world()
    return function()
      for number = 1, size do
        step(world, "n" .. number)
      end
    end
  end
end

describe("the work grows no faster than the job", function()
  it("in registering kinds", function()
    assert_linear(repeated(function(world, name)
      world:kind(name, { class = {}, was = "old_" .. name })
    end))
  end)

  it("in registering one kind again and again", function()
    assert_linear(repeated(function(world)
      world:kind("Guard", { class = {} })
    end))
  end)

  it("in registering resources", function()
    assert_linear(repeated(function(world, name)
      world:resource(name, {})
    end))
  end)

  it("in loading an object of each of many kinds, some unknown", function()
    assert_linear(function(size)
      local world, records = savepoint.world({ unknown = "keep" }), {}
      for number = 1, size do
        records[number] = { id = number, kind = "n" .. number }
        world:kind((number % 2 == 0 and "n" or "other") .. number, { fields = {} })
      end
      return function()
        assert(world:restore({ savepoint = 1, objects = records }) and world:encode())
      end
    end)
  end)

  it("in mending objects that share one list", function()
    assert_linear(function(size)
      local game, list = worlds.game(), {}
      local bytes = assert(game.world:encode())
      for number = 1, size do
        list[number] = game.world:add(game.Toy())
        game.world:add(game.Door("door" .. number, { list = list }))
      end
      return function()
        assert(game.world:restore(bytes))
      end
    end)
  end)

  for _, command in ipairs({ "show", "diff" }) do
    it(("in `savepoint %s` of objects that share one list"):format(command), function()
      local folder, output = helpers.make_folder(), require("savepoint.cli.output")
      local print_line = output.line
      finally(function()
        output.line = print_line
        helpers.remove_folder(folder)
      end)
      output.line = tostring
      assert_linear(function(size)
        local shared, with, without = {}, {}, {}
        for number = 1, size do
          shared[number], shared["key" .. number] = number, true
          with[number], without[number] = { id = number, data = { list = shared } }, { id = number }
        end
        local first, second = folder .. "/with.sav", folder .. "/without.sav"
        assert(savepoint.write(first, { savepoint = 1, objects = with }))
        assert(savepoint.write(second, { savepoint = 1, objects = without }))
        local given = { file = first, a = first, b = second, id = {}, kind = {}, stash = {} }
        return function()
          require("savepoint.cli.commands." .. command).run(given)
        end
      end)
    end)
  end
end)
