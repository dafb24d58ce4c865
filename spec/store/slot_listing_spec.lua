local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("the list of slots", function()
  local here = store.sandbox()

  it("has each header with its name, newest first", function()
    for _, name in ipairs({ "b", "c", "a", "c" }) do
      local options = { level = "harbor", meta = { of = name }, format = name == "a" and "json" or nil }
      assert(here.slots:save(name, tally.world(1), options))
    end
    local list = here.slots:list()
    assert.are.same({ "c", "a", "b" }, store.names(list))
    for _, slot in ipairs(list) do
      local header = savepoint.peek(here.slots:path(slot.name))
      header.name = header.meta.of
      assert.are.same(header, slot)
    end
  end)

  it("goes by the time in the save, since a copy changes the file's", function()
    for name, saved_at in pairs({ old = 1000, new = 2000 }) do
      local text = ('{"savepoint": 1, "objects": [], "saved_at": %d}'):format(saved_at)
      helpers.write_file(here.path(name .. ".json"), text)
    end
    here.shell("touch -d '-1 day' new.json")
    assert.are.same({ "new", "old" }, store.names(here.slots:list()))
  end)

  it("covers a folder and those below it", function()
    for _, name in ipairs({ "top", "ana/quick", "ana/run2/quick", "bo/quick" }) do
      tally.save(here.slots, name, 1)
    end
    assert.are.same({ "bo/quick", "ana/run2/quick", "ana/quick", "top" }, store.names(here.slots:list()))
    assert.are.same({ "ana/run2/quick", "ana/quick" }, store.names(here.slots:list("ana")))
    assert.are.same({ "ana/run2/quick" }, store.names(here.slots:list("ana/run2/")))
    assert.are.same({}, here.slots:list("nobody"))
    helpers.assert_fails("invalid", { "leave" }, here.slots:list("../"))
  end)

  it("follows links, but not round a circle", function()
    tally.save(here.slots, "ana/quick", 1)
    here.shell("ln -s .. ana/up; ln -s ana again")
    assert.are.same({ "again/quick", "ana/quick" }, store.names(here.slots:list()))
  end)

  it("has a damaged slot with its error, and the backup that a load would use", function()
    for _, name in ipairs({ "missing", "empty" }) do
      assert(here.slots:save(name, tally.world(1), { meta = "earlier" }))
      tally.save(here.slots, name, 2)
    end
    here.shell("rm missing.sav; : > empty.sav; echo '{' > broken.json")
    local found = {}
    for _, slot in ipairs(here.slots:list()) do
      assert.is_truthy(slot.error:find(here.path(slot.name), 1, true))
      found[slot.name] = { slot.code, slot.backup and slot.backup.meta }
    end
    assert.are.same({
      missing = { "not_found", "earlier" },
      empty = { "corrupt", "earlier" },
      broken = { "corrupt" },
    }, found)
  end)

  it("has a link that leads nowhere, with its error", function()
    here.shell("ln -s nowhere unplugged.sav")
    local slot = here.slots:list()[1]
    helpers.assert_fails("not_found", { here.path("unplugged") }, nil, slot.error, slot.code)
  end)

  it("leaves out what is no slot", function()
    tally.save(here.slots, "quick", 1, 2)
    assert(savepoint.write(here.path("settings.json"), { volume = 3 }))
    assert(savepoint.write(here.path("scores.sav"), { 10, 20 }))
    here.shell("echo x > notes.txt; echo x > ._quick.sav; mkdir folder.sav")
    here.shell(helpers.ON_WINDOWS and ":" or "mkfifo pipe.sav")
    assert.are.same({ "quick" }, store.names(here.slots:list()))
  end)

  it("says so of a file whose name no slot can have", function()
    assert(tally.world(1):save(here.path("caf\233.sav")))
    local slot = here.slots:list()[1]
    helpers.assert_fails("invalid", { "UTF-8" }, nil, slot.error, slot.code)
  end)

  it("takes the limits to read under", function()
    assert(here.slots:save("quick", tally.world(1), { level = "harbor" }))
    assert.are.equal("limit", here.slots:list(nil, { limits = { level = 3 } })[1].code)
  end)
end)
