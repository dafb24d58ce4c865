local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a slot", function()
  local here = store.sandbox()

  for format, extension in pairs({ binary = ".sav", json = ".json" }) do
    it("is saved as " .. format .. " in folders that are made for it", function()
      local slots = savepoint.slots(here.path("game/saves/"), { format = format })
      local report = assert(slots:save("ana/run2/quick", (tally.world(7))))
      local path = here.path("game/saves/ana/run2/quick" .. extension)
      assert.are.equal(path, slots:path("ana/run2/quick"))
      assert.are.equal(#helpers.read_file(path), report.bytes)
      assert.are.equal(format == "json", helpers.read_file(path):sub(1, 1) == "{")
      local value, loaded = tally.in_slot(slots, "ana/run2/quick")
      assert.are.equal(7, value)
      assert.is_nil(loaded.recovered_from)
    end)
  end

  it("takes its format from the call, else the slots, else the world", function()
    local world = tally.world(1, { format = "json" })
    assert(here.slots:save("world", world))
    local binary = savepoint.slots(here.folder, { format = "binary" })
    assert(binary:save("slots", world))
    assert(binary:save("call", world, { format = "json" }))
    assert.are.same({ "call.json", "slots.sav", "world.json" }, tally.files(here.folder))
  end)

  it("makes no folder until it is saved", function()
    local slots = savepoint.slots(here.path("saves"))
    helpers.assert_fails("not_found", { "saves/quick.sav" }, slots:load("quick", tally.world(), nil))
    helpers.assert_fails("not_found", { "saves/quick.sav" }, slots:delete("quick"))
    assert.are.same({}, slots:list())
    assert.are.equal("", here.shell("ls -A"))
  end)

  it("can have any UTF-8 text for a name", function()
    local long = ("é"):rep(124) .. "x"
    local names = { "Ærø 2", "保存/一", "100%s %d", "a'b\"c $(d) *", "-rf", ".hidden", "a..b", "q.sav", "a\nb", " ", long }
    for i, name in ipairs(names) do
      tally.save(here.slots, name, 0, i)
    end
    for i, name in ipairs(names) do
      assert.are.equal(i, (tally.in_slot(here.slots, name)))
    end
    local listed = store.names(here.slots:list())
    table.sort(listed)
    table.sort(names)
    assert.are.same(names, listed)
  end)

  for _, case in ipairs({
    { "../quick", "leave" },
    { "a/../../quick", "leave" },
    { "..\\quick", "leave" },
    { "..", "leave" },
    { "/quick", "leave" },
    { "", "empty" },
    { "a//b", "empty" },
    { "a/", "empty" },
    { "./a", "empty" },
    { "a\0b", "zero byte" },
    { "caf\233", "UTF-8" },
    { ("x"):rep(250), "249 bytes" },
    { "quick.bak1", "backup" },
    { "quick.sav.BAK12/a", "backup" },
    { ".savepoint-1-2.tmp", "temporary" },
    { "quick.sav/a", "slot's file" },
  }) do
    local name, reason = case[1], case[2]
    it(("cannot be named %q"):format(name:sub(1, 20):gsub("[^ -~]", "?")), function()
      local slots, world = savepoint.slots(here.path("a/b")), tally.world(1)
      helpers.assert_fails("invalid", { reason }, slots:save(name, world))
      helpers.assert_fails("invalid", { reason }, slots:save_async(name, world):wait())
      helpers.assert_fails("invalid", { reason }, slots:load(name, world))
      helpers.assert_fails("invalid", { reason }, slots:delete(name))
      helpers.assert_fails("invalid", { reason }, slots:path(name))
      assert.are.equal("", here.shell("ls -A"))
    end)
  end

  it("is deleted with all its backups, and nothing else", function()
    tally.save(savepoint.slots(here.folder, { backups = 4 }), "quick", 1, 2, 3, 4, 5)
    tally.save(here.slots, "quick2", 1)
    tally.save(here.slots, "quick/inner", 1)
    here.shell("rm quick.bak2; cp quick.sav quick.json")
    assert.is_true(here.slots:delete("quick"))
    assert.are.same({ "quick/inner.sav", "quick2.sav" }, tally.files(here.folder))
    assert.are.equal("not_found", (tally.in_slot(here.slots, "quick")))
  end)

  it("can be deleted when only backups are left", function()
    tally.save(here.slots, "quick", 1, 2)
    here.shell("rm quick.sav")
    assert.is_true(here.slots:delete("quick"))
    assert.are.same({}, tally.files(here.folder))
  end)

  it("stays a symbolic link, and keeps its backups out of the linked folder", function()
    here.shell("mkdir synced && ln -s synced/cloud.sav quick.sav")
    tally.save(here.slots, "quick", 1, 2)
    assert.are.equal("synced/cloud.sav\n", here.shell("readlink quick.sav"))
    assert.are.equal(2, tally.in_file(here.path("synced/cloud.sav")))
    assert.are.same({ "quick.bak1", "quick.sav", "synced/cloud.sav" }, tally.files(here.folder))
    assert(here.slots:delete("quick"))
    assert.are.same({ "synced/cloud.sav" }, tally.files(here.folder))
  end)

  it("says why it cannot be saved where a file is in its folder's way", function()
    here.shell("touch ana")
    helpers.assert_fails("io", { "ana/quick.sav", "make its folder" }, here.slots:save("ana/quick", (tally.world(1))))
  end)

  it("loads from a read-only folder, and refuses to change it", function()
    tally.save(here.slots, "quick", 1, 2)
    here.shell("chmod 555 .")
    local is_root = here.shell("id -u") == "0\n"
    local outcome = here.run(
      [[local world = tally.world(3)
      return {
        select(3, slots:save("quick", world)), select(3, slots:save("ana/quick", world)),
        select(3, slots:save_async("quick", world):wait()), select(3, slots:delete("quick")),
        #slots:list(), (tally.in_slot(slots, "quick")),
      }]],
      { prefix = is_root and "setpriv --bounding-set=-dac_override --inh-caps=-dac_override" or nil }
    )
    here.shell("chmod 755 .")
    assert.are.same({ "io", "io", "io", "io", 1, 2 }, outcome)
    assert.are.same({ "quick.bak1", "quick.sav" }, tally.files(here.folder))
  end)

  it("raises on a programmer's mistake", function()
    local slots, world = here.slots, tally.world(1)
    for part, call in pairs({
      ["a folder's path"] = { savepoint.slots, "" },
      ['"backup"'] = { savepoint.slots, here.folder, { backup = 1 } },
      ["from 0 to 99"] = { savepoint.slots, here.folder, { backups = -1 } },
      ["a colon"] = { slots.save, "quick", world },
      ["save: the name must be a string"] = { slots.save, slots, 1, world },
      ["load: expected a world"] = { slots.load, slots, "quick", {} },
      ["save: expected a world"] = { slots.save, slots, world, "quick" },
      ['"fork"'] = { slots.save, slots, "quick", world, { fork = true } },
      ["keep must be"] = { slots.autosave, slots, world, { keep = 0 } },
      ["the folder must be a string"] = { slots.list, slots, 1 },
    }) do
      helpers.assert_raises(part, function()
        call[1](call[2], call[3], call[4], call[5])
      end)
    end
  end)
end)

describe("user_dir", function()
  local here = store.sandbox()

  local function under(environment)
    local prefix = "env -u XDG_DATA_HOME -u HOME " .. environment
    return here.run('return { savepoint.user_dir("Harbor 2") }', { prefix = prefix })
  end

  it("follows XDG_DATA_HOME, unless that is empty or relative", function()
    assert.are.same({ "/data/Harbor 2" }, (under("HOME=/home/ana XDG_DATA_HOME=/data/")))
    for _, setting in ipairs({ "", "XDG_DATA_HOME=", "XDG_DATA_HOME=data" }) do
      assert.are.same({ "/home/ana/.local/share/Harbor 2" }, (under("HOME=/home/ana " .. setting)))
    end
  end)

  it("fails where there is no home", function()
    local outcome = under("")
    helpers.assert_fails("not_found", { "HOME" }, outcome[1], outcome[2], outcome[3])
  end)

  it("raises on a name that would leave that place", function()
    helpers.assert_raises("leave", function()
      savepoint.user_dir("../harbor")
    end)
  end)
end)
