-- The steps of a load can pause between records. These drive them from a coroutine.

local loading = require("savepoint.load.loading")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local worlds = require("spec.support.worlds")

local COUNT = 40

--- Returns what pcall does, how often it paused, and the most hooks that ran between two pauses.
local function load_in_steps(game, bytes)
  local state, pauses, most = state_of_world.of(game.world, "load"), -1, 0
  local options = tables.merge(state.defaults, { batch = 1, pause = coroutine.yield })
  local step, succeeded, result = coroutine.wrap(function()
    return pcall(loading.restore, state, options, bytes)
  end), nil, nil
  while succeeded == nil do
    local logged = #game.log
    succeeded, result = step()
    pauses, most = pauses + 1, math.max(most, #game.log - logged)
    collectgarbage("step")
  end
  return succeeded, result, pauses, most
end

worlds.in_both_formats(describe, "a load that pauses after every record", function(save)
  local function played()
    local game, shared = worlds.game(), {}
    local box = game.world:add(game.Box("box", { children = {} }))
    for id = 1, COUNT do
      box.children[id] = game.Toy(id, { shared = shared, next = box.children[id - 1] })
    end
    local bytes = save(game.world)
    for id = 1, COUNT, 2 do
      box.children[id] = game.Toy(-id)
    end
    game.world:add(game.Door("door", { watches = box.children[1] }))
    return game, bytes
  end

  it("gives the report, the hooks and the world of one that does not", function()
    local plain, bytes = played()
    local game = played()
    local succeeded, report, pauses, most = load_in_steps(game, bytes)
    assert.is_true(succeeded)
    assert.are.same(assert(plain.world:restore(bytes)), report)
    assert.are.same(plain.log, game.log)
    assert.are.same(plain.world:snapshot(), game.world:snapshot())
    assert.is_true(pauses > 6 * COUNT and most <= 3, ("%d pauses, %d hooks"):format(pauses, most))
  end)

  it("is rolled back all the same", function()
    local game, bytes = played()
    local before = game.world:snapshot({ dangling = "drop" })
    game.fail_once("apply " .. COUNT - 1)
    assert.are.equal("hook", select(2, load_in_steps(game, bytes)).code)
    assert.are.same(before, game.world:snapshot({ dangling = "drop" }))
  end)
end)
