local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

for mode, options in pairs({ threaded = "{}", forked = "{ fork = true }" }) do
  describe("a " .. mode .. " save", function()
    local here = store.shimmed_sandbox()
    local fork = mode == "forked"

    --- Its source also has `start(value)`, which saves to `path`, on a disk that is slow to sync.
    local function run(source, run_options)
      local prelude = [[
        local path, options = folder .. "/quick.sav", %s
        local function start(value) return tally.world(value):save_async(path, options) end
        shim("slow", 8) ]]
      return here.run(prelude:format(options) .. source, run_options)
    end

    for _, file in ipairs({ "a.sav", "a.json" }) do
      it("to " .. file .. " holds the world as it was at the call, and reports as save does", function()
        local world, held = tally.world({ 1, 2 })
        local Turret = helpers.class({
          get_save_data = function(self)
            return { target = self.target }
          end,
          apply_save_data = function() end,
        })
        world:add(setmetatable({ save_id = "turret", target = setmetatable({ save_id = "gone" }, Turret) }, Turret))
        local expected = assert(world:save(here.path(file), { dangling = "drop" }))
        assert(os.remove(here.path(file)))
        local job = world:save_async(here.path(file), { fork = fork, dangling = "drop" })
        held.value[1] = "changed"
        local report = assert(job:wait())
        assert.are.equal(1, #report.dropped_links)
        assert.are.same(expected, report)
        assert.are.equal(tostring(expected), tostring(report))
        assert.are.equal(report, job:wait())
        assert.is_true(job:done())
        assert.are.same({ 1, 2 }, tally.in_file(here.path(file)))
      end)
    end

    it("fails with the message and code that save would have, as often as it is asked", function()
      for path, value in pairs({ ["missing/a.sav"] = 1, ["a.sav"] = print, [""] = 1 }) do
        local world = tally.world(value)
        local _, message, code = world:save(here.path(path))
        local job = world:save_async(here.path(path), { fork = fork })
        assert.is_string(code)
        assert.are.same({ nil, message, code }, { job:wait() })
        assert.are.same({ nil, message, code }, { job:wait() })
      end
      local job = tally.hooked(function()
        error("no ink")
      end):save_async(here.path("a.sav"), { fork = fork })
      helpers.assert_fails("hook", { "a.sav", "no ink", "traceback" }, job:wait())
      assert.are.same({}, tally.files(here.folder))
    end)

    it("becomes done without being waited for", function()
      local job = tally.world(1):save_async(here.path("a.sav"), { fork = fork })
      repeat
      until job:done()
      assert.are.same({ "a.sav" }, tally.files(here.folder))
    end)

    it("lands in call order among saves of every kind, by any name of its file", function()
      local link = helpers.ON_WINDOWS and "./Quick.sav" or "link.sav"
      here.shell("ln -s quick.sav link.sav")
      local values = run(([[
        local values = {}
        for i, later in ipairs({ "save_async", "save" }) do
          start(("first"):rep(100000))
          local world = tally.world(i)
          world[later](world, folder .. "/%s")
          values[i] = tally.in_file(folder .. "/./quick.sav")
        end
        tally.world("threaded"):save_async(path)
        tally.world("forked"):save_async(path, { fork = true })
        start(3)
        values[3] = tally.in_file(path)
        return values]]):format(link))
      assert.are.same({ 1, 2, 3 }, values)
    end)

    it("keeps a slot's backups in call order, in whichever format", function()
      run([[
        for value, format in ipairs({ "binary", "json", "json", "binary" }) do
          slots:save_async("quick", tally.world(value), { format = format, fork = options.fork })
        end]])
      assert.are.same({ "quick.bak1", "quick.bak2", "quick.sav" }, tally.files(here.folder))
      for file, value in pairs({ ["quick.sav"] = 4, ["quick.bak1"] = 3, ["quick.bak2"] = 2 }) do
        assert.are.equal(value, tally.in_file(here.path(file)))
      end
    end)

    it("is waited for by whatever looks at its slot", function()
      local seen = run([[
        local function pending(name)
          slots:save_async(name, tally.world(name), { format = "json", fork = options.fork })
          return name
        end
        return {
          tally.in_slot(slots, pending("loaded")),
          slots:path(pending("found")):sub(#folder + 2),
          pending("ana/listed") and savepoint.slots(folder .. "/ana/."):list()[1].name,
          slots:delete(pending("deleted")),
          start("plain") and tally.in_slot(slots, "quick"),
        }]])
      assert.are.same({ "loaded", "found.json", "listed", true, "plain" }, seen)
      assert.are.same({ "ana/listed.json", "found.json", "loaded.json", "quick.sav" }, tally.files(here.folder))
    end)

    for _, call in ipairs({ "copy", "rename" }) do
      it("is waited for by a " .. call .. " from or to its slot", function()
        local source = [[
          slots:save_async("a", tally.world(1), options)
          slots:save_async("b", tally.world(2), options)
          return { select(3, slots:%s("a", "b")), slots:%s("a", "c"), (tally.in_slot(slots, "c")) }]]
        assert.are.same({ "protected", true, 1 }, (run(source:format(call, call))))
      end)
    end

    it("takes its place in the autosave ring at the call", function()
      local names = run([[
        local jobs = {}
        for value = 1, 5 do
          jobs[value] = slots:autosave_async(tally.world(value), options)
        end
        for value, job in ipairs(jobs) do
          jobs[value] = job:wait().name:sub(-1)
        end
        return table.concat(jobs)]])
      assert.are.equal("12312", names)
      assert.are.same({ "autosave_2", "autosave_1", "autosave_3" }, store.names(here.slots:list()))
    end)

    for ending, source in pairs({
      ["the end of the program"] = "start(1) start(2)",
      ["os.exit"] = "start(1) start(2) os.exit(0)",
      ["os.exit that closes the state"] = "start(1) start(2) os.exit(0, true)",
      ["the collection of its job"] = "start(1) start(2) collectgarbage() collectgarbage()",
    }) do
      it("outlasts " .. ending, function()
        assert.are.equal("", select(2, run(source)))
        assert.are.equal(2, tally.in_file(here.path("quick.sav")))
      end)
    end

    it("can be started by a finaliser as the state closes", function()
      -- Lua finalises nothing that is made so late, which LeakSanitizer would report.
      local prefix = 'ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"'
      -- Debian 12's LuaJIT can spin for ever in a compiled `pairs` loop inside a finaliser.
      run("if jit then jit.off() jit.flush() end kept = tally.finaliser(function() start(2) end)", { prefix = prefix })
      assert.are.equal(2, tally.in_file(here.path("quick.sav")))
    end)

    it("has landed when the state has closed, though the program goes on", function()
      -- Older than the library, this is finalised after all of it, and before the core is unloaded.
      local witness = [[
        local function look() io.write(os.rename(landed, landed) and "landed" or "pending") end
        witness = newproxy and newproxy(true) or setmetatable({}, { __gc = look })
        getmetatable(witness).__gc = look]]
      local _, printed = run("shim('slow', 50) landed = path start(1)", { prefix = "LUA_INIT='" .. witness .. "'" })
      assert.are.equal("landed", printed)
    end)

    it("that fails unasked says so on standard error, once", function()
      for source, reason in pairs({
        ["start(print)"] = "cannot save a function",
        ["start(print) collectgarbage() os.exit(0)"] = "cannot save a function",
        ["shim('space') start(1) collectgarbage()"] = "No space left",
        ["shim('space') local job = start(1) repeat until job:done() os.exit(0)"] = "No space left",
      }) do
        local _, printed = run(source)
        local warning = "^savepoint: a background save failed: [^\n]*/quick.sav: [^\n]*" .. reason .. "[^\n]*\n$"
        assert.matches(warning, printed)
      end
      assert.are.equal("", select(2, run("start(print):wait() shim('space') start(1):wait()")))
    end)

    it("waits when four are pending, so that memory stays bounded", function()
      local most = run([[
        local jobs, most = {}, 0
        for value = 1, 8 do
          jobs[value] = start(value)
          local pending = 0
          for _, job in ipairs(jobs) do
            pending = pending + (job:done() and 0 or 1)
          end
          most = math.max(most, pending)
        end
        return most]])
      assert.is_true(most <= 4, most)
      assert.are.equal(8, tally.in_file(here.path("quick.sav")))
    end)

    it("is carried out in the call where no thread can be started", function()
      assert.is_true((run("shim('no_threads') local job = start(1) return job:done() and job:wait().bytes > 0")))
      assert.are.equal(1, tally.in_file(here.path("quick.sav")))
    end)
  end)
end

describe("while the disk is stuck", function()
  local here = store.shimmed_sandbox()

  it("the game goes on, and other files can be saved, forked and loaded", function()
    local outcome = here.run([[
      shim("hold")
      local jobs = {}
      for value = 1, 3 do
        jobs[value] = slots:autosave_async(tally.world(value), { keep = 2 })
      end
      tally.save(slots, "other", 1)
      if require("savepoint.core").can_fork then
        assert(slots:save_async("other", tally.world(2), { fork = true }):wait())
      else
        tally.save(slots, "other", 2)
      end
      local outcome = { tally.in_slot(slots, "other"), jobs[1]:done(), jobs[3]:done() }
      shim("hold", 0)
      outcome[4] = jobs[3]:wait().name
      return outcome]])
    assert.are.same({ 2, false, false, "autosave_1" }, outcome)
  end)
end)

describe("a job", function()
  it("raises when it is called with a dot", function()
    local job = savepoint.world():save_async("no such folder/a.sav")
    helpers.assert_raises("a colon", job.wait)
    helpers.assert_raises("a colon", job.done)
    helpers.assert_fails("not_found", {}, job:wait())
  end)
end)
