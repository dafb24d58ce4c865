local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

--- Each problem as "kind path count id", in order, after checking that a save agrees.
local function summary(world, options)
  local problems, lines = assert(world:problems(options)), {}
  assert.are.equal(#problems == 0, world:encode(options) ~= nil)
  for position, problem in ipairs(problems) do
    lines[position] = ("%s %s %d %s"):format(problem.kind or "-", problem.path, problem.count, problem.id or "-")
  end
  table.sort(lines)
  return lines, tostring(problems)
end

describe("a world's problems", function()
  it("are none where a save succeeds", function()
    local game = worlds.game()
    game.world:add(game.Box("a", { children = { game.Toy() } }))
    assert.are.same({ {}, "no problems" }, { summary(game.world) })
  end)

  it("are every bad value, once for each kind, path and cause", function()
    local game = worlds.game()
    for number = 1, 3 do
      game.world:add(game.Box("box" .. number, { draw = print, timers = { { print }, { print } }, file = io.stdout }))
    end
    game.world:add(game.Box("odd", { draw = coroutine.create(function() end) }))
    game.world:add(game.Toy("toy", { draw = print, list = { 1, print } }))
    game.world:resource("game", { quit = print })
    assert.are.same({
      "Box draw 1 odd", "Box draw 3 box1", "Box file 3 box1", "Box timers[][] 6 box1", "Toy draw 1 toy",
      "Toy list[2] 1 toy", "resource game quit 1 -",
    }, (summary(game.world)))
  end)

  it("have the message of a save, and print as a table with the fix", function()
    local game = worlds.game()
    game.world:add(game.Box("a", { draw = print }))
    local problems, _, message = game.world:problems(), game.world:encode()
    assert.are.equal(message, problems[1].message)
    local cause = message:match("draw: (.*)")
    assert.is_truthy(cause:find("constant"))
    local expected = "1 problem\n  kind  path  count  cause and fix\n  Box   draw      1  " .. cause
    assert.are.equal(expected, tostring(problems))
  end)

  it("include links, fields and validate", function()
    local game = worlds.game()
    game.world:kind("Toy", { class = game.classes.Toy, fields = { hp = "integer" }, validate = function(data)
      return data.hp < 10, "too healthy"
    end })
    for number = 1, 2 do
      game.world:add(game.Box("box" .. number, { to = game.Box("ghost" .. number) }))
      game.world:add(game.Toy("wrong" .. number, { hp = number + 0.5, extra = 1 }))
    end
    game.world:add(game.Toy("lacking"))
    game.world:add(game.Toy("healthy", { hp = 11 }))
    local toys = { "Toy  1 healthy", "Toy extra 2 wrong1", "Toy hp 1 lacking", "Toy hp 2 wrong1" }
    assert.are.same(toys, (summary(game.world, { dangling = "drop" })))
    table.insert(toys, 1, "Box to 2 box1")
    assert.are.same(toys, (summary(game.world)))
  end)

  it("include hooks that raise, with no traceback, and still look at those objects' children", function()
    local game, Vector = worlds.game(), {}
    game.world:type("Vector", { class = Vector, encode = error, decode = error })
    local child = game.Toy("child", {})
    game.world:add(game.Box("a", { children = { child } }))
    game.world:add(game.Box("b", { to = child }))
    assert(game.world:refresh())
    child.at = setmetatable({}, Vector)
    game.on["get a"] = function()
      error("it broke")
    end
    local lines, text = summary(game.world)
    assert.are.same({ "Box  1 a", "Toy at 1 child" }, lines)
    assert.is_truthy(text:find("get_save_data raised: [^\n]*it broke") and not text:find("traceback"))
  end)

  it("include roots, IDs and owners", function()
    local game = worlds.game()
    local shared = game.Toy("shared")
    for _, root in ipairs({
      {}, {}, game.Door(), game.Door(), game.Box(1.5), game.Toy("twin"), game.Toy("twin"),
      game.Box("first", { children = { shared } }), game.Box("second", { children = { shared } }),
      game.Box("lost", { to = game.Box("ghost") }),
    }) do
      game.world:add(root)
    end
    local lines, text = summary(game.world)
    assert.are.equal(6, #lines)
    for _, part in ipairs({
      "2  root 1 is no object", "2  it cannot be spawned", "1  save_id: expected", "1  duplicate ID",
      '1  Toy "shared" has two owners',
    }) do
      assert.is_truthy(text:find(part, 1, true), part)
    end
  end)

  it("include what only the whole save shows", function()
    local game = worlds.game()
    game.world:add(game.Box("a", { text = ("x"):rep(100) }))
    assert.is_truthy(select(2, summary(game.world, { limits = { bytes = 150 } })):find("larger than the limit"))
    game.world:add(game.Box("b", { draw = print }))
    assert.are.equal(2, #summary(game.world, { meta = { print } }))
  end)

  it("keep a name from steering a terminal", function()
    local world, Class = savepoint.world(), helpers.class()
    world:kind("\27[2J", { class = Class, all_fields = true })
    world:add(setmetatable({ ["\27[2J"] = print }, Class))
    assert.is_nil(tostring(world:problems()):find("\27", 1, true))
  end)
end)
