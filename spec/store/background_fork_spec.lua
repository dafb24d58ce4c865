local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a forked save", function()
  local here = store.shimmed_sandbox()

  it("runs its hooks in the child, where their side effects are lost", function()
    local calls = 0
    local world = tally.hooked(function()
      calls = calls + 1
      return tally.process()
    end)
    assert(world:save_async(here.path("a.sav"), { fork = true }):wait())
    assert.are.equal(0, calls)
    local child = tally.in_file(here.path("a.sav"))
    assert.are_not.equal(tally.process(), child)
    assert.is_nil(io.open("/proc/" .. child), "a zombie is left")
  end)

  it("neither runs the game's finalisers nor flushes its buffers", function()
    local _, printed = here.run([[
      local log = assert(io.open(folder .. "/log", "w"))
      log:write("buffered")
      local garbage = tally.finaliser(function() io.stderr:write("finalised ") end)
      local world = tally.hooked(function()
        garbage = nil
        for _ = 1, 200 do
          local _ = ("x"):rep(100000)
        end
      end)
      assert(world:save_async(folder .. "/a.sav", { fork = true }):wait())
      tally.hooked(os.exit):save_async(folder .. "/a.sav", { fork = true }):wait()
      log:close()]])
    assert.are.equal("finalised ", printed)
    assert.are.equal("buffered", helpers.read_file(here.path("log")))
  end)

  for fate, case in pairs({
    hangs = { "while true do end", "timeout of 300 ms", 0.3 },
    ["is killed"] = { "os.execute('kill -KILL ' .. tally.process())", "signal 9" },
    exits = { "os.exit(0)", "exited before" },
    ["dies as it writes"] = { "shim('crash', 4)", "exited before" },
  }) do
    it("whose child " .. fate .. " is an error, and leaves the earlier save, no litter and no zombie", function()
      tally.save(here.slots, "quick", 1)
      local outcome = here.run(([[
        local world = tally.hooked(function() %s end)
        local _, message, code = slots:save_async("quick", world, { fork = true, timeout = %s }):wait()
        local children = io.popen("grep -ls '^PPid:.'$PPID'$' /proc/[0-9]*/status | wc -l"):read("*n")
        return { message = message, code = code, children = children }]]):format(case[1], tostring(case[3])))
      helpers.assert_fails("io", { "quick.sav", case[2] }, nil, outcome.message, outcome.code)
      assert.are.equal(1, outcome.children, "the one that counts them")
      assert.are.same({ "quick.sav" }, tally.files(here.folder))
      assert.are.equal(1, tally.in_file(here.path("quick.sav")))
    end)
  end

  it("whose walk hangs does not outlive a game that has died", function()
    local _, printed = here.run(
      [[local game = tally.process()
      local world = tally.hooked(function()
        os.execute("kill -KILL " .. game)
        repeat until os.clock() > 10
        io.stderr:write("still running")
      end)
      world:save_async(folder .. "/a.sav", { fork = true, timeout = 0.9 }):wait()]],
      { status = 137 }
    )
    assert.not_matches("still running", printed)
  end)

  it("is not timed while it waits for its turn", function()
    local saved = here.run([[
      shim("hold")
      slots:save_async("quick", (tally.world(1)))
      local job = slots:save_async("quick", tally.world(2), { fork = true, timeout = 1 })
      os.execute("sleep 1.1")
      shim("hold", 0)
      return assert(job:wait()) and tally.in_slot(slots, "quick")]])
    assert.are.equal(2, saved)
  end)

  it("brings back a report or a message of any length", function()
    local world = tally.hooked(function()
      error(("long "):rep(200000) .. "end")
    end)
    local _, message = world:save(here.path("a.sav"))
    local forked = helpers.assert_fails("hook", {}, world:save_async(here.path("a.sav"), { fork = true }):wait())
    assert.are.equal(message:match("^[^\n]*"), forked:match("^[^\n]*"))
  end)

  it("can be started from a coroutine, which a hook cannot yield to", function()
    local job = coroutine.wrap(function()
      return tally.hooked(coroutine.yield):save_async(here.path("a.sav"), { fork = true })
    end)()
    helpers.assert_fails("hook", { "yield" }, job:wait())
  end)

  it("uses a thread where the system will not fork", function()
    local same_process = here.run([[
      shim("no_fork")
      assert(tally.hooked(tally.process):save_async(folder .. "/a.sav", { fork = true }):wait())
      return tally.in_file(folder .. "/a.sav") == tally.process()]])
    assert.is_true(same_process)
  end)

  for scheme, ids in pairs({
    counter = "counter",
    uuid = "uuid",
    ["game's own counter"] = (function()
      local count = 0
      return function()
        count = count + 1
        return count
      end
    end)(),
  }) do
    it("generates IDs, by the " .. scheme .. ", that nothing else is given", function()
      local Box = helpers.class({
        get_save_data = function(self)
          return { label = self.label, children = self.children }
        end,
        apply_save_data = function() end,
      })
      local world, labels = savepoint.world({ ids = ids }), {}
      world:kind("Box", { class = Box })
      local root = world:add(setmetatable({ label = "root" }, Box))
      for round, fork in ipairs({ true, true, false }) do
        root.children = { setmetatable({ label = round }, Box) }
        assert(world:save_async(here.path("a.sav"), { fork = fork }):wait())
        local records = savepoint.read(here.path("a.sav")).objects
        assert.are.equal(2, #records)
        for _, record in ipairs(records) do
          assert.are.equal(labels[record.id] or record.data.label, record.data.label)
          labels[record.id] = record.data.label
        end
      end
      assert.are.equal("root", labels[world:id(root)])
    end)
  end
end)
