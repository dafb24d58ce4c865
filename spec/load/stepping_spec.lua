-- Loading across frames. A step of no time does the least that it can, so these stop a load wherever it can stop.

local core = require("savepoint.core")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local assert_fails, assert_raises = helpers.assert_fails, helpers.assert_raises

local COUNT, DROP = 12, { dangling = "drop" }

--- A game that has played on since it saved to `path`. A load will spawn, reuse, remove and keep objects.
local function played(path)
  local game, shared = worlds.game(), {}
  local box = game.world:add(game.Box("box", { children = {} }))
  for id = 1, COUNT do
    box.children[id] = game.Toy(id, { shared = shared, next = box.children[id - 1] })
  end
  assert(not path or game.world:save(path))
  for id = 1, COUNT, 2 do
    box.children[id] = game.Toy(-id)
  end
  game.world:add(game.Door("door", { watches = box.children[1] }))
  return game
end

local function step_until(job, is_there)
  while not is_there() do
    assert(not job:step(0), "the job ended first")
  end
end

local function has_logged(game, pattern)
  return function()
    return table.concat(game.log, "\n"):find(pattern)
  end
end

describe("a load across frames", function()
  local folder, path, game, world, before

  setup(function()
    folder = helpers.make_folder()
    path = folder .. "/save.sav"
    played(path)
    played(folder .. "/save.json")
  end)

  teardown(function()
    helpers.remove_folder(folder)
  end)

  before_each(function()
    game = played()
    world, before = game.world, game.world:snapshot(DROP)
  end)

  for _, file in ipairs({ "save.sav", "save.json" }) do
    it("of " .. file .. " gives the report, the hooks and the world of a plain one, a hook at a time", function()
      local job, plain, last = world:begin_load(folder .. "/" .. file), played(), 0
      repeat
        local logged = #game.log
        local finished, fraction = job:step(0)
        assert.is_true(#game.log - logged <= 2 and fraction >= last and finished == (fraction == 1))
        assert.are.equal(finished, job:done())
        last = fraction
        collectgarbage("step")
      until finished
      assert.are.same({ plain.world:load(folder .. "/" .. file) }, { job:wait() })
      assert.are.same({ plain.log, plain.world:snapshot() }, { game.log, world:snapshot() })
      assert.are.same({ true, 1 }, { job:step(1) })
      assert.is_false(job:cancel())
    end)
  end

  it("is about half done when half of the objects have their data", function()
    local empty = worlds.game()
    local job, finished, fraction = empty.world:begin_load(path), false, 0
    while not (finished or has_logged(empty, "apply 6$")()) do
      finished, fraction = job:step(0)
    end
    assert.is_true(fraction > 0.35 and fraction < 0.65, fraction)
  end)

  it("ends in one step that is long enough, or by wait", function()
    assert.are.same({ true, 1 }, { world:begin_load(path):step(math.huge) })
    assert.are.same({}, assert(world:begin_load(path, { absent = "remove" }):wait()).kept)
  end)

  it("returns a load's failures", function()
    assert_fails("not_found", { "missing.sav" }, world:begin_load(folder .. "/missing.sav"):wait())
    assert_fails("wrong_level", { "save.sav" }, world:begin_load(path, { level = "attic" }):wait())
    local job = world:begin_load(path)
    game.fail_once("apply " .. COUNT - 1)
    repeat until job:step(0)
    assert_fails("hook", { "it broke" }, job:wait())
    assert.are.same(before, world:snapshot(DROP))
  end)

  it("can be cancelled after any step until something has been unloaded, and after none from then on", function()
    local steps, finished, cancels = 0, false, 0
    while not finished do
      game = played()
      local job = game.world:begin_load(path)
      for _ = 1, steps do
        finished = job:step(0)
      end
      local is_late = has_logged(game, "unload")() ~= nil
      assert.are.equal(not is_late, job:cancel())
      if is_late then
        assert.are.equal(finished, job:done())
        assert(job:wait())
      else
        assert.is_true(job:done())
        assert_fails("cancelled", { "cancelled" }, job:wait())
        assert.are.same(before, game.world:snapshot(DROP))
      end
      steps, cancels = steps + 1, cancels + (is_late and 0 or 1)
    end
    assert.is_true(cancels > 6 * COUNT and cancels < steps - COUNT)
  end)

  it("finishes a rollback that a cancel finds half done", function()
    local job = world:begin_load(path)
    game.fail_once("apply " .. COUNT - 1)
    step_until(job, has_logged(game, "unload"))
    assert.is_false(job:cancel())
    assert_fails("hook", { "it broke" }, job:wait())
    assert.are.same(before, world:snapshot(DROP))
  end)

  it("lets the game make only a hook's calls until it ends, and says why", function()
    local history, job = world:history(), world:begin_load(path)
    repeat
      assert.are.equal("box", world:id(world:get("box")))
      assert_raises("save cannot be called until the job of begin_load has ended", function() world:save(path) end)
      assert_raises("mark cannot be called until the job", function() history:mark() end)
    until job:step(0)
    assert(history:mark())
  end)

  it("loses no remove that the game makes between two steps", function()
    local steps, finished = 0, false
    while not finished do
      game = played()
      local job, door = game.world:begin_load(path), game.world:get("door")
      for _ = 1, steps do
        finished = job:step(0)
      end
      game.world:remove(door)
      assert(job:wait())
      assert.is_false(game.world:is_root(door))
      steps = steps + 1
    end
  end)

  for name, call in pairs({
    load = function() return world:load(path) end,
    restore = function() return world:restore(helpers.read_file(path)) end,
    begin_load = function() return world:begin_load(path):wait() end,
    clear = function() return world:clear() end,
  }) do
    it("is cancelled by a new " .. name .. ", or finished if it is too late for that", function()
      local job = world:begin_load(path)
      step_until(job, has_logged(game, "apply 2"))
      assert(call())
      assert_fails("cancelled", {}, job:wait())
      game = played()
      world = game.world
      job = world:begin_load(path)
      step_until(job, has_logged(game, "unload"))
      assert(call())
      assert.is_true(job:done() and job:wait() ~= nil)
    end)
  end

  it("can be stepped from the game's own coroutines, and yields none of them", function()
    local job, finished = world:begin_load(path), false
    while not finished do
      local thread = coroutine.create(job.step)
      finished = select(2, assert(coroutine.resume(thread, job, 0)))
      assert.are.equal("dead", coroutine.status(thread))
    end
    assert(job:wait())
  end)

  it("does not let a hook yield, or drive the job", function()
    game.on["apply 1"] = coroutine.yield
    assert_fails("hook", { "yield" }, world:begin_load(path):wait())
    local job = world:begin_load(path)
    game.on["apply 1"] = function()
      assert(not job:done())
      job:cancel()
    end
    assert_fails("hook", { "cancel cannot be called while the job runs" }, job:wait())
  end)

  it("lets after_load make any call, even begin another job", function()
    local job, second = world:begin_load(path), nil
    game.on["after 1"] = function()
      game.on = {}
      assert(world:encode())
      second = world:begin_load(path)
      second:step(0)
    end
    repeat until job:step(0)
    assert(job:wait())
    assert_raises("until the job", function() world:encode() end)
    assert(second:wait())
    assert(world:encode())
  end)

  it("runs no hook when it is left unfinished and collected", function()
    local log, held = game.log, setmetatable({ world:begin_load(path) }, { __mode = "v" })
    step_until(held[1], has_logged(game, "apply 2"))
    local logged = #log
    game, world = nil, nil
    collectgarbage()
    collectgarbage()
    assert.are.same({ nil, logged }, { held[1], #log })
  end)

  it("tells the game of its entities, and makes a history forget, only if it is not cancelled", function()
    local entities = {}
    game = worlds.game({
      entities = function() return entities end,
      on_add = function(entity) entities[entity] = true end,
    })
    local history = game.world:history()
    assert(history:mark())
    local job = game.world:begin_load(path)
    step_until(job, has_logged(game, "apply " .. COUNT))
    assert.is_true(job:cancel() and not next(entities) and #history:marks() == 1)
    job = game.world:begin_load(path)
    repeat until job:step(0)
    assert.is_true(entities[game.world:get("box")] and #history:marks() == 0)
  end)

  it("replaces the world's stashes, or if it is cancelled leaves them", function()
    local other, stashed_path = worlds.game(), folder .. "/stashed.sav"
    for name = 1, 3 do
      assert(other.world:stash("chunk " .. name, { other.world:add(other.Toy(name)) }))
    end
    assert(other.world:save(stashed_path))
    local steps, finished = 0, false
    while not finished do
      game = worlds.game()
      assert(game.world:stash("mine", { game.world:add(game.Toy("bat")) }))
      local job = game.world:begin_load(stashed_path, { stashes = true })
      for _ = 1, steps do
        finished = job:step(0)
      end
      assert.are.same(job:cancel() and { "mine" } or other.world:stashes(), game.world:stashes())
      steps = steps + 1
    end
    assert.are.same(other.world:snapshot(), game.world:snapshot())
  end)

  it("raises at a programmer's mistake", function()
    assert_raises("begin_load: the path must be", function() world:begin_load() end)
    assert_raises('unknown option "seconds"', function() world:begin_load(path, { seconds = 1 }) end)
    local job = world:begin_load(path)
    assert_raises("step: the seconds must be a number of at least 0, got nil", function() job:step() end)
    assert_raises("expected a load's job", function() job.wait() end)
  end)

  describe("under a clock that is set back an hour whenever it is read", function()
    local real_now = core.now

    before_each(function()
      local now = real_now()
      rawset(core, "now", function()
        now = now - 3600
        return now
      end)
    end)

    after_each(function()
      rawset(core, "now", real_now)
    end)

    it("still ends a step early, and the whole load by wait", function()
      local job, plain = world:begin_load(path), played()
      assert.is_false((job:step(1)))
      assert.are.same({ plain.world:load(path) }, { job:wait() })
      assert.are.same(plain.world:snapshot(), world:snapshot())
    end)

    it("is still put back whole by a cancel", function()
      local job = world:begin_load(path)
      step_until(job, has_logged(game, "apply 2"))
      assert.is_true(job:cancel())
      assert.are.same(before, world:snapshot(DROP))
    end)
  end)

  describe("from a slot", function()
    local slots

    before_each(function()
      slots = savepoint.slots(folder .. "/" .. savepoint.uuid())
      assert(slots:save("a", world, DROP))
      assert(slots:save("a", world, DROP))
    end)

    local function protect()
      game.fail_once("apply 2")
      assert_fails("hook", {}, slots:begin_load("a", world):wait())
    end

    it("falls back on a backup, and its fraction does not", function()
      helpers.write_file(slots:path("a"), helpers.read_file(slots:path("a")):sub(1, -2))
      local job, last = slots:begin_load("a", world), 0
      repeat
        local finished, fraction = job:step(0)
        assert.is_true(fraction >= last)
        last = fraction
      until finished
      assert.matches("a.bak1$", assert(job:wait()).recovered_from)
    end)

    it("protects the slot if it fails, and not if it is cancelled", function()
      local job = slots:begin_load("a", world)
      step_until(job, has_logged(game, "apply 2"))
      assert.is_true(job:cancel())
      assert(slots:save("a", world, DROP))
      protect()
      assert_fails("protected", { "it broke" }, slots:save("a", world, DROP))
    end)

    it("leaves a protected slot so until it has succeeded", function()
      protect()
      local job, other = slots:begin_load("a", world), savepoint.world()
      for _ = 1, 3 * COUNT do
        job:step(0)
        assert_fails("protected", { "it broke" }, slots:save("a", other))
      end
      assert.is_true(job:cancel())
      assert_fails("protected", { "it broke" }, slots:save("a", other))
      job = slots:begin_load("a", world)
      repeat until job:step(0)
      assert(slots:save("a", other))
    end)

    it("returns a wrong name's failure from wait, and gives way to a new load", function()
      assert_fails("invalid", {}, slots:begin_load("../a", world):wait())
      assert_fails("not_found", {}, slots:begin_load("b", world):wait())
      local job = slots:begin_load("a", world)
      assert(slots:load("a", world))
      assert_fails("cancelled", {}, job:wait())
    end)
  end)
end)
