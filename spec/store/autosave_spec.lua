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

  for _, format in ipairs(helpers.FORMATS) do
    it("goes on in order whatever times its " .. format .. " files are given", function()
      autosave(4, { format = format })
      here.shell("touch -d '+1 year' autosave_2.*; touch -d '-1 year' autosave_1.*")
      assert.are.equal("2312", autosave(4, { format = format }))
    end)

    it("passes over " .. format .. " slots of a later version or format, in every run, even by force", function()
      assert(here.slots:save("autosave_1", tally.world(1, { version = 2 }), { format = format }))
      assert.are.equal("2323", autosave(4))
      here.write("autosave_2.sav", store.later_format(format, 1))
      assert.are.equal("33", autosave(2, { force = true }))
    end)
  end

  it("goes past its size when a later build has all its slots", function()
    for _ = 1, 4 do
      assert(here.slots:autosave(tally.world("later", { version = 5 }), { keep = 4 }))
    end
    local later = here.contents()
    assert.are.equal("555", autosave(3))
    assert.are.equal("autosave_5", here.slots:autosave_async((tally.world(1))):wait().name)
    assert(here.slots:delete("autosave_5"))
    assert.are.same(later, here.contents())
  end)

  it("passes over a damaged slot whose backup is a later build's, and a file that is no slot", function()
    for _ = 1, 2 do
      assert(here.slots:save("autosave_1", (tally.world(1, { version = 2 }))))
    end
    here.write("autosave_1.sav", "")
    assert(savepoint.write(here.path("autosave_2.sav"), { volume = 3 }))
    assert.are.equal("33", autosave(2))
  end)

  it("does not move on from a save that failed", function()
    autosave(3)
    helpers.assert_fails("invalid", {}, here.slots:autosave((tally.world(print))))
    assert.are.equal("1", autosave(1))
  end)
end)
