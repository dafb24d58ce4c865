local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a file that savepoint does not understand", function()
  local here = store.sandbox()

  local function encoded(format, options)
    return assert(tally.world("theirs", options):encode({ format = format }))
  end

  local SAVES = {
    ["a save"] = function(slots, world, options)
      return slots:save("quick", world, options)
    end,
    ["a threaded save"] = function(slots, world, options)
      return slots:save_async("quick", world, options):wait()
    end,
    ["a forked save"] = function(slots, world, options)
      return slots:save_async("quick", world, { force = options.force, fork = true }):wait()
    end,
  }

  for what, case in pairs({
    ["broken JSON"] = { "damaged", (encoded("json"):gsub(",", ",,", 1)) },
    ["a save that is cut short"] = { "damaged", encoded("binary"):sub(1, -2) },
    ["a misspelt key"] = { "unreadable", (encoded("json"):gsub("roots", "rots")) },
    ["Lua source"] = { "foreign", 'return { ["savepoint"] = 3 }' },
    ["an image"] = { "foreign", "\137PNG\r\n\26\n" },
    ["a later version in binary"] = { "newer", encoded("binary", { version = 2 }) },
    ["a later version in JSON"] = { "newer", encoded("json", { version = 2 }) },
    ["a later binary format"] = { "newer", store.later_format("binary", 1) },
    ["a later JSON format"] = { "newer", store.later_format("json", 1) },
  }) do
    local kept, bytes = "quick." .. case[1] .. "-1", case[2]

    for name, save in pairs(SAVES) do
      it(("is set aside, once and for good, by %s over %s"):format(name, what), function()
        for _, options in ipairs({ { backups = 0, force = true }, { backups = 2 } }) do
          local slots = savepoint.slots(here.folder, { backups = options.backups })
          here.write("quick.sav", bytes)
          assert.are.equal(here.path(kept), assert(save(slots, tally.world(1), { force = options.force })).set_aside)
          for value = 2, 4 do
            assert.is_nil(assert(save(slots, tally.world(value), {})).set_aside)
          end
          assert(slots:delete("quick"))
          assert.are.same({ [kept] = bytes }, here.contents())
          assert(os.remove(here.path(kept)))
        end
      end)
    end

    it("is set aside when it leaves the backups: " .. what, function()
      tally.save(here.slots, "quick", 1)
      here.write("quick.bak1", bytes)
      tally.save(here.slots, "quick", 2, 3, 4)
      assert.are.equal(bytes, here.read(kept))
      assert(os.remove(here.path(kept)))
      assert.are.same({ ["quick.sav"] = 4, ["quick.bak1"] = 3, ["quick.bak2"] = 2 }, here.values())
    end)
  end

  it("is set aside when a later build's save is still on its way", function()
    local slots = savepoint.slots(here.folder, { backups = 0, format = "json" })
    slots:save_async("quick", tally.world("later", { version = 2 }), { fork = true })
    assert.are.equal("later", tally.in_file(slots:save_async("quick", (tally.world(1))):wait().set_aside))
  end)

  it("is set aside when an edit made its version a later one", function()
    assert(here.slots:save("quick", tally.world(1), { format = "json" }))
    here.write("quick.json", (here.read("quick.json"):gsub('"version": 1', '"version": 2')))
    assert.are.equal(here.path("quick.newer-1"), here.slots:save("quick", (tally.world(2))).set_aside)
  end)

  it("is an ordinary save when an edit left it readable", function()
    local slots = savepoint.slots(here.folder, { format = "json" })
    tally.save(slots, "quick", "first")
    here.write("quick.json", "// mine\n" .. here.read("quick.json"):gsub('"first"', '"edited",'))
    tally.save(slots, "quick", 2)
    assert.are.same({ ["quick.json"] = 2, ["quick.bak1"] = "edited" }, here.values())
    tally.save(slots, "quick", 3, 4)
    assert.are.same({ ["quick.json"] = 4, ["quick.bak1"] = 3, ["quick.bak2"] = 2 }, here.values())
  end)

  it("is judged by all of its JSON, however far from the stamp the change is", function()
    local slots, long = savepoint.slots(here.folder, { format = "json" }), ("x"):rep(200000)
    local function save_over(from, to)
      tally.save(slots, "quick", long .. "end")
      here.write("quick.json", (here.read("quick.json"):gsub(from, to)))
      return assert(slots:save_async("quick", (tally.world(1))):wait()).set_aside
    end
    assert.is_nil(save_over('xend"', 'xend"'))
    assert.is_nil(save_over('xend"', 'xEND"'))
    assert.are.equal(long .. "END", here.values()["quick.bak1"])
    assert.are.equal(here.path("quick.damaged-1"), save_over('xend"', "xend,"))
  end)

  it("is set aside by a forced save when only its load showed what is wrong", function()
    local slots = savepoint.slots(here.folder, { backups = 0 })
    tally.save(slots, "quick", ("x"):rep(1000))
    helpers.assert_fails("limit", {}, slots:load("quick", tally.world(), { limits = { bytes = 500 } }))
    local report = assert(slots:save("quick", tally.world(2), { force = true }))
    assert.are.equal(here.path("quick.unreadable-1"), report.set_aside)
    assert.are.equal(1000, #tally.in_file(report.set_aside))
  end)

  it("is kept among the newest five when it is damaged, and always when it is not", function()
    for round = 1, 12 do
      here.write("quick.sav", "\137SAV" .. round)
      tally.save(here.slots, "quick", 1)
      here.write("quick.sav", "gold = " .. round)
      tally.save(here.slots, "quick", 1)
    end
    local expected = { ["quick.sav"] = here.read("quick.sav") }
    for round = 1, 12 do
      expected["quick.foreign-" .. round] = "gold = " .. round
      expected["quick.damaged-" .. round] = round > 7 and "\137SAV" .. round or nil
    end
    assert.are.same(expected, here.contents())
    assert.are.same({ "quick" }, store.names(here.slots:list()))
  end)

  it("is set aside from the other format when it is damaged, and left there when it is another program's", function()
    here.write("a.json", '{"savepoint": 1,,')
    here.write("b.json", "gold = 1")
    tally.save(here.slots, "a", 1)
    tally.save(here.slots, "b", 1)
    assert.are.same({ "a.damaged-1", "a.sav", "b.json", "b.sav" }, tally.files(here.folder))
  end)

  it("is set aside under the longest name too", function()
    local name = ("é"):rep(124) .. "x"
    here.write(name .. ".sav", "gold = 1")
    assert.are.equal("gold = 1", helpers.read_file(assert(here.slots:save(name, (tally.world(1)))).set_aside))
  end)

  it("stays where it is when the world cannot be saved", function()
    here.write("quick.sav", "gold = 1")
    helpers.assert_fails("invalid", {}, here.slots:save("quick", (tally.world(print))))
    assert.are.same({ ["quick.sav"] = "gold = 1" }, here.contents())
  end)
end)

describe("a file that holds a plain value", function()
  local here = store.sandbox()

  for format, file in pairs({ binary = "settings.sav", json = "settings.json" }) do
    it("in " .. format .. " is no slot, and only force replaces it", function()
      local slots, world = savepoint.slots(here.folder, { format = format }), tally.world(1)
      for volume = 1, 2 do
        assert(savepoint.write(here.path(file), { volume = volume, objects = {} }, { backups = 1 }))
      end
      local before = here.contents()
      assert.are.same({}, slots:list())
      helpers.assert_fails("protected", { file, "plain value" }, slots:save("settings", world))
      helpers.assert_fails("protected", { "plain value" }, slots:save_async("settings", world):wait())
      helpers.assert_fails("not_found", { "plain value" }, slots:delete("settings"))
      helpers.assert_fails("not_found", {}, slots:delete(file))
      helpers.assert_fails("not_found", {}, slots:copy("settings", "other"))
      helpers.assert_fails("not_found", {}, slots:rename("settings", "other"))
      assert.are.same(before, here.contents())
      assert.are.equal(before[file], helpers.read_file(slots:save("settings", world, { force = true }).set_aside))
    end)
  end

  it("is left by the delete of a slot of the same name", function()
    assert(savepoint.write(here.path("ana.json"), { volume = 3 }))
    assert.are.equal(here.path("ana.sav"), here.slots:path("ana"))
    tally.save(here.slots, "ana", 1, 2)
    assert(here.slots:delete("ana"))
    assert.are.same({ "ana.json" }, tally.files(here.folder))
  end)
end)
