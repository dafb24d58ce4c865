local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a slot whose load failed", function()
  local here = store.sandbox()
  local world

  local function save_newer(name)
    assert(here.slots:save(name, (tally.world("newer", { version = 2 }))))
    assert.are.equal("too_new", (tally.in_slot(here.slots, name)))
  end

  local function assert_protected(name)
    helpers.assert_fails("protected", { name, "force = true" }, here.slots:save(name, world))
  end

  before_each(function()
    world = tally.world("older")
  end)

  it("is protected from every kind of save, when an older build opens a newer build's", function()
    save_newer("quick")
    assert_protected("quick")
    helpers.assert_fails("protected", { "version" }, here.slots:save("quick", world, { format = "json" }))
    helpers.assert_fails("protected", {}, here.slots:save_async("quick", world):wait())
    helpers.assert_fails("protected", {}, here.slots:save_async("quick", world, { fork = true }):wait())
    assert.are.same({ "quick.sav" }, tally.files(here.folder))
    assert.are.equal("newer", tally.in_file(here.path("quick.sav")))
    assert(here.slots:save("other", world))
  end)

  it("is protected when it is damaged and has no backup", function()
    tally.save(here.slots, "quick", 1)
    here.damage("quick.sav")
    assert.are.equal("corrupt", (tally.in_slot(here.slots, "quick")))
    assert_protected("quick")
  end)

  it("is protected when a hook raised", function()
    tally.save(here.slots, "quick", 1)
    local broken = savepoint.world()
    broken:resource("tally", {}, {
      get_save_data = function()
        return {}
      end,
      apply_save_data = function(_, data)
        assert(not data.value)
      end,
    })
    helpers.assert_fails("hook", {}, here.slots:load("quick", broken))
    assert_protected("quick")
  end)

  it("is protected under its other names too", function()
    save_newer("quick")
    here.shell("ln -s quick.sav QUICK.sav; ln -s . same")
    assert_protected("QUICK")
    assert_protected("same/quick")
  end)

  it("is not protected when it is missing, of another level, or loaded but for an after_load", function()
    assert.are.equal("not_found", (tally.in_slot(here.slots, "quick")))
    assert(here.slots:save("quick", world, { level = "harbor" }))
    helpers.assert_fails("wrong_level", {}, here.slots:load("quick", world, { level = "mine" }))
    assert(here.slots:save("quick", world))
    local noisy = savepoint.world()
    noisy:resource("tally", {}, {
      get_save_data = function()
        return {}
      end,
      apply_save_data = function() end,
      after_load = error,
    })
    helpers.assert_fails("after_load", {}, here.slots:load("quick", noisy))
    assert(here.slots:save("quick", world))
  end)

  it("stays protected through a load of the wrong level, and a forced save that fails", function()
    save_newer("quick")
    local newer = tally.world(nil, { version = 2 })
    helpers.assert_fails("wrong_level", {}, here.slots:load("quick", newer, { level = "mine" }))
    helpers.assert_fails("invalid", {}, here.slots:save("quick", tally.world(print), { force = true }))
    helpers.assert_fails("invalid", {}, here.slots:save_async("quick", tally.world(print), { force = true }):wait())
    assert_protected("quick")
  end)

  it("is free again once it loads", function()
    save_newer("quick")
    assert(here.slots:load("quick", (tally.world(nil, { version = 2 }))))
    assert(here.slots:save("quick", world))
  end)

  it("is free again once it is deleted", function()
    save_newer("quick")
    assert(here.slots:delete("quick"))
    assert(here.slots:save("quick", world))
  end)

  it("is free again once it is saved by force, which keeps it as a backup", function()
    save_newer("now")
    save_newer("later")
    assert(here.slots:save("now", world, { force = true }))
    assert(here.slots:save_async("later", world, { force = true }):wait())
    for _, name in ipairs({ "now", "later" }) do
      assert.are.equal("newer", tally.in_file(here.path(name .. ".bak1")))
      assert(here.slots:save(name, world))
    end
  end)

  it("is passed over by autosaves, until none is left", function()
    here.write("autosave_1.sav", "")
    assert.are.equal("corrupt", (tally.in_slot(here.slots, "autosave_1")))
    assert.are.equal("autosave_2", here.slots:autosave(world, { keep = 2 }).name)
    assert.are.equal("autosave_2", here.slots:autosave(world, { keep = 2 }).name)
    helpers.assert_fails("protected", { "autosave_1" }, here.slots:autosave(world, { keep = 1 }))
    helpers.assert_fails("protected", {}, here.slots:autosave_async(world, { keep = 1 }):wait())
    assert.are.equal("autosave_1", here.slots:autosave(world, { keep = 2, force = true }).name)
  end)
end)
