local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a slot's backups", function()
  local here = store.sandbox()

  local contents = here.values

  it("are its two saves before the last, unless it is told otherwise", function()
    tally.save(here.slots, "two", 1, 2, 3, 4)
    tally.save(savepoint.slots(here.folder, { backups = 0 }), "none", 1, 2)
    tally.save(savepoint.slots(here.folder, { backups = 1 }), "one", 1, 2, 3)
    assert.are.same(
      { ["two.sav"] = 4, ["two.bak1"] = 3, ["two.bak2"] = 2, ["none.sav"] = 2, ["one.sav"] = 3, ["one.bak1"] = 2 },
      contents()
    )
  end)

  it("count saves of an unchanged world too", function()
    tally.save(here.slots, "quick", 1, 1, 1)
    assert.are.same({ ["quick.sav"] = 1, ["quick.bak1"] = 1, ["quick.bak2"] = 1 }, contents())
  end)

  for format, file in pairs({ binary = "quick.sav", json = "quick.json" }) do
    for mishap, command in pairs({
      ["is missing"] = "rm FILE",
      ["is empty"] = ": > FILE",
      ["is cut short"] = "truncate -s -9 FILE",
      ["is all zeros"] = "head -c 300 /dev/zero > FILE",
      ["is another program's"] = "echo 'return { gold = 3 }' > FILE",
      ["has a key twice"] = 'echo \'{"savepoint": 1, "objects": [{"id": 1, "data": {"a":1,"b":2,"a":3}}]}\' > FILE',
    }) do
      it(("stand in for a %s file that %s, and are not displaced by it"):format(format, mishap), function()
        local slots = savepoint.slots(here.folder, { format = format })
        tally.save(slots, "quick", 1, 2, 3)
        here.shell((command:gsub("FILE", file)))
        local value, report = tally.in_slot(slots, "quick")
        assert.are.same({ 2, here.path("quick.bak1") }, { value, report.recovered_from })
        assert.is_truthy(report.recovered_because:find(here.path(file) .. ": ", 1, true))
        local set_aside = assert(slots:save("quick", (tally.world(4)))).set_aside
        assert.are.equal(mishap ~= "is missing", set_aside ~= nil and os.remove(set_aside))
        assert.are.same({ [file] = 4, ["quick.bak1"] = 2, ["quick.bak2"] = 1 }, contents())
      end)
    end
  end

  it("are not displaced by a damaged body that no load has noticed", function()
    tally.save(here.slots, "quick", 1, 2, 3)
    here.damage("quick.sav")
    assert(os.remove(here.slots:save("quick", (tally.world(4))).set_aside))
    assert.are.same({ ["quick.sav"] = 4, ["quick.bak1"] = 2, ["quick.bak2"] = 1 }, contents())
  end)

  it("are not displaced by a damaged backup", function()
    tally.save(here.slots, "quick", 1, 2, 3)
    here.damage("quick.bak1")
    assert(os.remove(here.slots:save("quick", (tally.world(4))).set_aside))
    assert.are.same({ ["quick.sav"] = 4, ["quick.bak1"] = 3, ["quick.bak2"] = 1 }, contents())
  end)

  it("are tried in turn, past gaps and past the number that the game keeps now", function()
    tally.save(savepoint.slots(here.folder, { backups = 4 }), "quick", 1, 2, 3, 4, 5)
    here.damage("quick.sav")
    here.damage("quick.bak1")
    here.shell("rm quick.bak2")
    local value, report = tally.in_slot(here.slots, "quick")
    assert.are.same({ 2, here.path("quick.bak3") }, { value, report.recovered_from })
  end)

  it("give way to the first error when all are damaged", function()
    tally.save(here.slots, "quick", 1, 2)
    here.damage("quick.sav")
    here.shell(": > quick.bak1")
    helpers.assert_fails("corrupt", { "quick.sav", "checksum" }, here.slots:load("quick", (tally.world())))
  end)

  it("are not used for a save that is whole but cannot be loaded", function()
    tally.save(here.slots, "quick", 1)
    assert(here.slots:save("quick", (tally.world(2, { version = 2 }))))
    assert.are.equal("too_new", (tally.in_slot(here.slots, "quick")))
  end)

  it("stop at one that is whole but cannot be loaded", function()
    tally.save(here.slots, "quick", 1)
    assert(here.slots:save("quick", (tally.world(2, { version = 2 }))))
    tally.save(here.slots, "quick", 3)
    here.damage("quick.sav")
    helpers.assert_fails("too_new", { "quick.bak1" }, here.slots:load("quick", (tally.world())))
  end)

  it("are untouched by a save that the world refuses", function()
    tally.save(here.slots, "quick", 1, 2)
    helpers.assert_fails("invalid", { "quick.sav" }, here.slots:save("quick", (tally.world(print))))
    assert.are.same({ ["quick.sav"] = 2, ["quick.bak1"] = 1 }, contents())
  end)

  it("are as private as the save", function()
    tally.save(here.slots, "quick", 1)
    here.shell("chmod 600 quick.sav")
    tally.save(here.slots, "quick", 2)
    assert.are.equal("600\n600\n", here.shell("stat -c %a quick.sav quick.bak1"))
  end)

  describe("when the game changes format", function()
    it("take the file of the old one", function()
      tally.save(here.slots, "quick", 1, 2)
      local json = savepoint.slots(here.folder, { format = "json" })
      assert.are.equal(2, (tally.in_slot(json, "quick")))
      assert.are.equal(here.path("quick.sav"), json:path("quick"))
      tally.save(json, "quick", 3)
      assert.are.same({ ["quick.json"] = 3, ["quick.bak1"] = 2, ["quick.bak2"] = 1 }, contents())
      tally.save(here.slots, "quick", 4)
      assert.are.same({ ["quick.sav"] = 4, ["quick.bak1"] = 3, ["quick.bak2"] = 2 }, contents())
    end)

    for newer, older in pairs({ ["quick.sav"] = "quick.json", ["quick.json"] = "quick.sav" }) do
      it("take both files in order, where " .. newer .. " is the newer of two", function()
        assert(tally.world(1):save(here.path(older)))
        assert(tally.world(2):save(here.path(newer)))
        assert.are.equal(2, (tally.in_slot(here.slots, "quick")))
        assert.are.same({ "quick" }, store.names(here.slots:list()))
        tally.save(here.slots, "quick", 3)
        assert.are.same({ ["quick.sav"] = 3, ["quick.bak1"] = 2, ["quick.bak2"] = 1 }, contents())
      end)
    end

    it("leave a file of the same name alone if it is no save", function()
      assert(savepoint.write(here.path("ana.json"), { volume = 3 }))
      tally.save(here.slots, "ana", 1)
      assert.are.same({ volume = 3 }, savepoint.read(here.path("ana.json")))
      assert(savepoint.write(here.path("ana.json"), { volume = 4 }))
      local value, report = tally.in_slot(here.slots, "ana")
      assert.are.same({ 1, here.path("ana.sav") }, { value, report.recovered_from or here.slots:path("ana") })
    end)
  end)
end)
