local helpers = require("spec.support.helpers")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

local EIO = 5
local READY = "tally.save(slots, 'quick', 1, 2, 3) local world = tally.world(4) "

--- Each is a call that saves `world` to quick.sav, or to the slot that it belongs to.
local SAVES = {
  ["a save"] = "world:save(folder .. '/quick.sav')",
  ["a slot's save"] = "slots:save('quick', world)",
  ["a slot's save in a new format"] = "slots:save('quick', world, { format = 'json' })",
  ["a threaded save"] = "slots:save_async('quick', world):wait()",
  ["a forked save"] = "slots:save_async('quick', world, { fork = true }):wait()",
}

describe("on a failing disk", function()
  local here = store.shimmed_sandbox()

  local function calls_of(save)
    local _, printed = here.run(READY .. "shim('log') assert(" .. save .. ")")
    assert(here.slots:delete("quick"))
    return store.calls(printed)
  end

  -- Only what a save asks of files that it reads, and the tidying after it, may fail unremarked.
  local function must_be_reported(step)
    return ("create write sync rename"):find(step.call, 1, true) or step.call == "close" and step.path == "temporary"
  end

  for name, save in pairs(SAVES) do
    it(name .. " says which call failed, leaves the earlier saves whole, and leaves no litter", function()
      local calls = calls_of(save)
      local outcomes = here.run(([[
        local outcomes, world = {}, tally.world(4)
        shim("error", %d)
        for call = 1, %d do
          tally.save(slots, "quick", 1, 2, 3)
          shim("fail", call)
          local _, message, code = %s
          shim("fail", 0)
          local value, report = tally.in_slot(slots, "quick")
          local backups = { tally.in_file(folder .. "/quick.bak1"), tally.in_file(folder .. "/quick.bak2") }
          outcomes[call] = { message = message, code = code, value = value, backups = backups }
          outcomes[call].recovered = report.recovered_from
          assert(slots:delete("quick"))
          os.remove(folder .. "/quick.unreadable-1") -- a backup that could not be read is kept
        end
        outcomes.litter = tally.files(folder)
        return outcomes]]):format(EIO, #calls, save))
      local failed, landed = {}, false
      for number, step in ipairs(calls) do
        local outcome, where = outcomes[number], step.call .. " " .. step.path
        assert.is_nil(outcome.recovered, where)
        assert.are.equal((outcome.code and not landed) and 3 or 4, outcome.value, where)
        if outcome.code or must_be_reported(step) then
          local parts = { here.path("quick."), "Input/output error", landed and "power cut" or nil }
          helpers.assert_fails("io", parts, nil, outcome.message, outcome.code)
          failed[step.call] = true
        end
        assert.is_true(outcome.backups[1] == 2 or outcome.backups[2] == 2, where)
        landed = landed or step.call == "rename" and not step.path:find("bak")
      end
      assert.is_true(failed.create and failed.write and failed.sync and failed.close and failed.rename)
      assert.are.same({}, outcomes.litter)
    end)

    it(name .. " carries on through short writes, short reads and interruptions", function()
      tally.save(here.slots, "quick", 1)
      here.run("local world = tally.world(2) shim('stutter', 7) assert(" .. save .. ")")
      assert.are.equal(2, (tally.in_slot(here.slots, "quick")))
    end)
  end

  it("an autosave that fills the disk, at any byte, changes nothing", function()
    tally.save(here.slots, "autosave_1", 1, 2, 3)
    local before = here.shell("cksum *")
    local messages = here.run(([[
      local messages = {}
      for space = 0, %d, 7 do
        shim("space", space + 1)
        local saved, message, code = slots:autosave(tally.world(4), { keep = 1 })
        assert(not saved and code == "io", message)
        messages[message] = true
      end
      return messages]]):format(2 * #helpers.read_file(here.path("autosave_1.sav")) - 10))
    assert.are.same({
      [here.path("autosave_1.sav: cannot write: No space left on device")] = true,
      [here.path("autosave_1.sav: cannot back up the earlier save: cannot write: No space left on device")] = true,
    }, messages)
    assert.are.equal(before, here.shell("cksum $(ls -A)"))
  end)

  it("a save that keeps failing does not push the backups out with copies of one file", function()
    local last_rename
    for number, step in ipairs(calls_of(SAVES["a slot's save"])) do
      last_rename = step.call == "rename" and number or last_rename
    end
    local failing = READY .. "shim('error', %d) shim('fail', %d) assert(not slots:save('quick', (tally.world(4))))"
    here.run(failing:format(EIO, last_rename))
    tally.save(here.slots, "quick", 5)
    assert.are.same({ 3, 2 }, { tally.in_file(here.path("quick.bak1")), tally.in_file(here.path("quick.bak2")) })
  end)

  it("a slot that cannot be read is protected, and is replaced only by force", function()
    local last_open
    for number, step in ipairs(calls_of(SAVES["a slot's save"])) do
      last_open = step.call == "open" and step.path == "quick.sav" and number or last_open
    end
    local codes = here.run(READY .. ([[
      local codes = {}
      shim("error", %d)
      for i, force in ipairs({ false, true }) do
        shim("fail", %d)
        codes[i] = select(3, slots:save("quick", world, { force = force })) or "saved"
      end
      shim("fail", 3)
      codes[3] = tally.in_slot(slots, "quick")
      codes[4] = select(3, slots:save("quick", world))
      return codes]]):format(EIO, last_open))
    assert.are.same({ "io", "saved", "io", "protected" }, codes)
    assert.are.equal(3, tally.in_file(here.path("quick.unreadable-1")))
  end)

  it("a crash at any step of a change of format leaves the old save or the new", function()
    local save = SAVES["a slot's save in a new format"]
    local landed = false
    for number, step in ipairs(calls_of(save)) do
      if ("write rename remove"):find(step.call, 1, true) or step.call == "sync" and step.path == "." then
        here.run(READY .. ("shim('crash', %d) assert(%s)"):format(number, save), { status = 99 })
        local value, report = tally.in_slot(here.slots, "quick")
        assert.are.same({ landed and 4 or 3 }, { value, report.recovered_from })
        assert.are.same({ "quick" }, store.names(here.slots:list()))
        assert(here.slots:delete("quick"))
        assert.are.same({}, tally.files(here.folder))
      end
      landed = landed or step.call == "rename" and step.path == "quick.json"
    end
    assert.is_true(landed)
  end)
end)
