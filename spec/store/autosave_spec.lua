local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("the autosave ring", function()
  local here = store.sandbox()

  local function autosave(count, options)
    local places = {}
    for value = 1, count do
      -- New slots each time, as if the game had been restarted.
      places[value] = assert(savepoint.slots(here.folder):autosave(tally.world(value), options)).name:sub(-1)
    end
    return table.concat(places)
  end

  it("has three slots, and replaces the oldest", function()
    assert.are.equal("1231231", autosave(7))
    assert.are.same({ "autosave_1", "autosave_3", "autosave_2" }, store.names(here.slots:list()))
    assert.are.equal(7, (tally.in_slot(here.slots, "autosave_1")))
  end)

  it("can have another size, and a folder of its own", function()
    assert.are.equal("121", autosave(3, { keep = 2, folder = "ana/" }))
    assert.are.same({ "ana/autosave_1", "ana/autosave_2" }, store.names(here.slots:list()))
    helpers.assert_fails("invalid", { "leave" }, here.slots:autosave(tally.world(1), { folder = ".." }))
  end)

  it("fills a deleted slot first", function()
    autosave(3)
    assert(here.slots:delete("autosave_2"))
    assert.are.equal("21", autosave(2))
  end)

  it("goes on in order when the format changes", function()
    autosave(4)
    assert.are.equal("231", autosave(3, { format = "json" }))
  end)

  it("keeps turning after a wrong clock dated its saves in the future", function()
    autosave(3)
    here.shell("touch -d '+1 year' autosave_2.sav autosave_3.sav")
    assert.are.equal("2312", autosave(4))
  end)

  it("does not move on from a save that failed", function()
    autosave(3)
    helpers.assert_fails("invalid", {}, here.slots:autosave((tally.world(print))))
    assert.are.equal("1", autosave(1))
  end)
end)
