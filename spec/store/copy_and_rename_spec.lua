local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

local FORCE, EIO = { force = true }, 5

describe("copy and rename", function()
  local here = store.shimmed_sandbox()

  it("copy gives the new slot the same bytes, and no backups", function()
    for format, extension in pairs({ binary = ".sav", json = ".json" }) do
      tally.save(savepoint.slots(here.folder, { format = format }), format, 1, 2)
      local expected = here.contents()
      expected["kept/" .. format .. extension] = expected[format .. extension]
      assert.is_true(here.slots:copy(format, "kept/" .. format))
      assert.are.same(expected, here.contents())
    end
  end)

  it("copy takes what a load would, and a later build's save as it is", function()
    tally.save(here.slots, "a", 1, 2)
    here.damage("a.sav")
    assert(here.slots:copy("a", "b"))
    assert.are.equal(1, tally.in_file(here.path("b.sav")))
    here.damage("a.bak1")
    helpers.assert_fails("corrupt", { "a.sav", "checksum" }, here.slots:copy("a", "c"))
    here.write("later.sav", store.later_format("binary", 1))
    assert(here.slots:copy("later", "c"))
    assert.are.equal(here.read("later.sav"), here.read("c.sav"))
  end)

  it("a forced copy makes a backup of what it replaces", function()
    tally.save(here.slots, "a", 1)
    assert(here.slots:save("b", tally.world(2), { format = "json" }))
    assert(here.slots:copy("a", "b", FORCE))
    assert.are.same({ ["a.sav"] = 1, ["b.sav"] = 1, ["b.bak1"] = 2 }, here.values())
  end)

  it("rename takes the backups along, and with force leaves none of the replaced slot's", function()
    tally.save(here.slots, "a", 1, 2)
    assert.is_true(here.slots:rename("a", "ana/b"))
    assert.are.same({ ["ana/b.sav"] = 2, ["ana/b.bak1"] = 1 }, here.values())
    tally.save(savepoint.slots(here.folder, { format = "json" }), "c", 7, 8, 9)
    assert(here.slots:rename("ana/b", "c", FORCE))
    assert.are.same({ ["c.sav"] = 2, ["c.bak1"] = 1 }, here.values())
  end)

  it("rename takes protection along", function()
    here.write("a.sav", "")
    assert.are.equal("corrupt", (tally.in_slot(here.slots, "a")))
    assert(here.slots:rename("a", "b"))
    helpers.assert_fails("protected", {}, here.slots:save("b", (tally.world(1))))
    tally.save(here.slots, "a", 1)
  end)

  it("rename never puts a link in place of its own file, or where it would lead nowhere", function()
    tally.save(here.slots, "a", 1)
    here.shell("ln -s a.sav link.sav")
    helpers.assert_fails("invalid", { "one slot" }, here.slots:rename("link", "a", FORCE))
    helpers.assert_fails("invalid", { "one slot" }, here.slots:rename("a", "a", FORCE))
    helpers.assert_fails("invalid", { "symbolic link" }, here.slots:rename("link", "ana/b"))
    assert(here.slots:rename("link", "b"))
    assert.are.same({ ["a.sav"] = 1, ["b.sav"] = 1 }, here.values())
  end)

  for _, call in ipairs({ "copy", "rename" }) do
    local function move(...)
      return here.slots[call](here.slots, ...)
    end

    it(call .. " refuses a missing slot, a bad name, and one that is in use", function()
      tally.save(here.slots, "a", 1)
      tally.save(here.slots, "b", 2)
      tally.save(here.slots, "backup only", 3, 4)
      here.shell("rm 'backup only.sav'")
      assert(savepoint.write(here.path("settings.sav"), { volume = 3 }))
      local before = here.contents()
      helpers.assert_fails("not_found", { "none.sav" }, move("none", "c"))
      helpers.assert_fails("invalid", { "leave" }, move("a", "../c"))
      helpers.assert_fails("invalid", { "leave" }, move("../a", "c"))
      for _, name in ipairs({ "a", "b", "backup only", "settings" }) do
        helpers.assert_fails("protected", { "force = true" }, move("a", name))
      end
      assert.are.same(before, here.contents())
      helpers.assert_raises('"forse"', function()
        move("a", "b", { forse = true })
      end)
    end)

    it(call .. " with force sets aside what it does not understand", function()
      local later = assert(tally.world(9, { version = 2 }):encode())
      local sound = assert(tally.world(9):encode())
      for i, case in ipairs({
        { "newer", later },
        { "foreign", "gold = 1" },
        { "foreign", assert(savepoint.encode({ volume = 3 })) },
        { "damaged", sound:sub(1, -6) .. "wrong" },
      }) do
        tally.save(here.slots, "a", 1)
        here.write(i .. ".sav", case[2])
        assert(move("a", tostring(i), FORCE))
        assert.are.equal(case[2], here.read(("%d.%s-1"):format(i, case[1])))
        assert.are.equal(1, (tally.in_slot(here.slots, tostring(i))))
      end
    end)

    describe(call .. " over a slot of the other format, with a foreign backup,", function()
      local READY = [[
        local function ready()
          require("spec.support.helpers").shell(("rm -rf '%s'/* '%s'/.savepoint-*"):format(folder, folder))
          tally.save(slots, "a", 1, 2, 3)
          tally.save(savepoint.slots(folder, { format = "json" }), "b", 7, 8)
          local file = assert(io.open(folder .. "/b.bak2", "w"))
          assert(file:write("gold = 1") and file:close())
        end
        local function move() return slots:]] .. call .. [[("a", "b", { force = true }) end
        ready() ]]

      local function steps()
        return store.calls(select(2, here.run(READY .. "shim('log') assert(move())")))
      end

      local function assert_nothing_lost(where)
        local a, b = tally.in_slot(here.slots, "a"), tally.in_slot(here.slots, "b")
        assert.is_true(a == 3 and b == 8 or b == 3 and (a == 3 or call == "rename"), where)
        assert.are.equal("gold = 1", here.shell("cat b.* | grep -a -o 'gold = 1' | uniq | tr -d '\\n'"), where)
      end

      it("loses no save in a crash at any step", function()
        for number, step in ipairs(steps()) do
          if ("write rename remove sync"):find(step.call, 1, true) then
            here.run(READY .. ("shim('crash', %d) move()"):format(number), { status = 99 })
            assert_nothing_lost(number .. " " .. step.call)
          end
        end
      end)

      it("says which call failed, and loses no save", function()
        local failures = 0
        for number, step in ipairs(steps()) do
          if step.call ~= "stat" and step.call ~= "close" then
            local outcome = here.run(READY .. ([[
              local before = table.concat(tally.files(folder), " ")
              shim("error", %d) shim("fail", %d)
              local _, message, code = move()
              return { code = code, message = message, same = before == table.concat(tally.files(folder), " ") }
            ]]):format(EIO, number))
            assert_nothing_lost(number .. " " .. step.call)
            if outcome.code then
              failures = failures + 1
              helpers.assert_fails("io", { "Input/output error" }, nil, outcome.message, outcome.code)
              assert.is_truthy(call == "copy" or outcome.same or outcome.message:find("power cut"), outcome.message)
            end
          end
        end
        assert.is_true(failures >= 5)
      end)
    end)
  end
end)
