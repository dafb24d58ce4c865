local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

local YEAR = 365 * 24 * 3600

describe("the order of saves", function()
  local here = store.shimmed_sandbox()

  for _, format in ipairs(helpers.FORMATS) do
    local function run(ahead, source)
      local start = "shim('clock', %d) slots = savepoint.slots(folder, { format = %q }) "
      return (here.run(start:format(ahead, format) .. source))
    end

    it("in " .. format .. " outlasts a clock that is set back, while each keeps its own time", function()
      run(YEAR, "tally.save(slots, 'ana/first', 1)")
      run(0, "tally.save(slots, 'bo/second', 1)")
      run(-YEAR, "slots:save_async('third', tally.world(1), { fork = true })")
      local list = here.slots:list()
      assert.are.same({ "third", "bo/second", "ana/first" }, store.names(list))
      assert.is_true(list[1].saved_at < list[2].saved_at and list[2].saved_at < list[3].saved_at)
    end)

    it("in " .. format .. " turns the ring under a clock that keeps going back", function()
      local places = ""
      for turn = 1, 7 do
        places = places .. run(-turn * YEAR, "return slots:autosave((tally.world(1))).name"):sub(-1)
      end
      assert.are.equal("1231231", places)
    end)

    it("in " .. format .. " outlasts new file times", function()
      local slots = savepoint.slots(here.folder, { format = format })
      for _, name in ipairs({ "b", "c", "a" }) do
        tally.save(slots, name, 1)
      end
      here.shell("touch -d '-1 day' a.*; touch -d '+1 day' b.*")
      assert.are.same({ "a", "c", "b" }, store.names(slots:list()))
    end)

    it("in " .. format .. " adds nothing to what a reader sees, and nothing past the limit", function()
      local world, slots = tally.world(1), savepoint.slots(here.folder, { format = format })
      assert(slots:save("a", world))
      local snapshot, limit = assert(savepoint.read(slots:path("a"))), { limits = { bytes = 0 } }
      snapshot.saved_at = nil
      assert.are.same(world:snapshot(), snapshot)
      while not slots:save("b", world, limit) do
        limit.limits.bytes = limit.limits.bytes + 1
      end
      assert(slots:load("b", world, limit))
    end)
  end

  if helpers.HAS_INTEGERS then
    it("leaves a binary save as format 1 describes it", function()
      assert(here.slots:save("a", tally.world(1), { compress = false, meta = { "a", "a" } }))
      local snapshot = require("spec.support.format_reader")(here.read("a.sav"), {})
      assert.are.same(savepoint.read(here.path("a.sav")), snapshot)
    end)
  end

  it("puts a new save after one that has only a time, even a later time", function()
    here.write("old.json", ('{"savepoint": 1, "objects": [], "saved_at": %d}'):format(os.time() + YEAR))
    tally.save(here.slots, "new", 1)
    assert.are.same({ "new", "old" }, store.names(here.slots:list()))
  end)

  it("outlasts an edit", function()
    local slots = savepoint.slots(here.folder, { format = "json" })
    for _, name in ipairs({ "b", "c", "a" }) do
      tally.save(slots, name, 1)
    end
    here.write("c.json", ("// a long note\r\n"):rep(50) .. here.read("c.json"))
    here.shell("touch -d '-1 day' c.json")
    assert.are.same({ "a", "c", "b" }, store.names(slots:list()))
  end)

  it("picks between a slot's files of two formats", function()
    assert(here.slots:save("a", tally.world(1), { format = "json" }))
    local older = here.read("a.json")
    tally.save(here.slots, "a", 2)
    here.write("a.json", older)
    here.shell("touch -d '+1 day' a.json")
    assert.are.equal(2, (tally.in_slot(savepoint.slots(here.folder, { format = "json" }), "a")))
  end)
end)
