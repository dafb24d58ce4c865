local cli = require("spec.support.cli")
local examples = require("spec.support.examples")
local helpers = require("spec.support.helpers")

describe("the example", function()
  for _, folder in ipairs(examples.folders()) do
    it(folder:match("[^/]*$") .. " prints its expected.txt", function()
      assert(examples.check_folder(folder))
    end)
  end
end)

describe("the harbor's game file", function()
  it("plays its script under savepoint run", function()
    local run = " run examples/harbor/game.lua --steps 4 --script examples/harbor/script.json --events all"
    local output, status = helpers.shell(cli.COMMAND .. run)
    assert.are.equal(0, status, output)

    local level = dofile("examples/harbor/level.lua")
    local world = level.build()
    local report = assert(world:restore(output))
    assert.are.equal(4, #report.meta.events)
    assert.matches("door: open.*bites: 1.*outlet %-> winch.*crate at 4.5, 2", level.describe(world))
  end)
end)

describe("the check of an example", function()
  local function problem_with(source)
    local folder = helpers.make_folder()
    helpers.write_file(folder .. "/main.lua", source)
    helpers.write_file(folder .. "/expected.txt", "ahoy\n")
    local _, problem = examples.check_folder(folder)
    helpers.remove_folder(folder)
    return problem
  end

  it("fails on other output, a bad exit status, or a file left behind", function()
    assert.matches("it printed:\nhello", problem_with("print('hello')"))
    assert.matches("exited with 3", problem_with("print('ahoy') os.exit(3)"))
    assert.matches("left files behind:\nlitter", problem_with("print('ahoy') io.open('litter', 'w'):close()"))
  end)
end)
