local cli = require("spec.support.cli")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")
local windows = require("windows")

describe("on Windows, a folder of slots", function()
  local here = store.sandbox()

  local function backslashed(path)
    return (path:gsub("/", "\\"))
  end

  -- wine finds each share of \\server in this folder.
  before_each(function()
    here.shell('mkdir -p "$WINEPREFIX/dosdevices/unc" && ln -sfn "${PWD%/*}" "$WINEPREFIX/dosdevices/unc/server"')
  end)

  for form, pattern in pairs({
    ["a drive and backslashes"] = "Z:BACK\\ana\\saves",
    ["a drive and slashes"] = "z:FORWARD/ana/saves/",
    ["both separators, doubled"] = "Z:FORWARD\\\\ana//saves\\",
    ["no drive"] = "BACK\\ana\\saves",
    ["dots"] = "Z:BACK\\ana\\.\\..\\ana\\saves",
    ["the long form"] = "\\\\?\\Z:BACK\\ana\\saves",
    ["a share"] = "\\\\server\\NAME\\ana\\saves",
    ["a share and slashes"] = "//server/NAME/ana/saves",
    ["a share's long form"] = "\\\\?\\UNC\\server\\NAME\\ana\\saves",
  }) do
    it("can be named with " .. form, function()
      local parts = { FORWARD = here.folder, BACK = backslashed(here.folder), NAME = here.folder:match("[^/]*$") }
      local slots = savepoint.slots((pattern:gsub("%u%u%u%u+", parts)))
      tally.save(slots, "old/quick", 1, 2)
      assert(slots:save_async("old/quick", (tally.world(3))):wait())
      local expected = { "ana/saves/old/quick.bak1", "ana/saves/old/quick.bak2", "ana/saves/old/quick.sav" }
      assert.are.same(expected, tally.files(here.folder))
      assert.are.same({ "old/quick" }, store.names(slots:list()))
      assert.are.equal(3, tally.in_file(slots:path("old/quick")))
      assert(slots:delete("old/quick"))
      assert.are.same({}, tally.files(here.folder))
    end)
  end

  it("can be the top of a share", function()
    local slots = savepoint.slots("\\\\server\\" .. here.folder:match("[^/]*$"))
    tally.save(slots, "quick", 1)
    assert.are.same({ "quick" }, store.names(slots:list()))
  end)

  it("can be relative to the current folder, and to a drive's", function()
    here.run([[
      assert(require("lfs").chdir(folder))
      tally.save(savepoint.slots("a\\b"), "quick", 1)
      tally.save(savepoint.slots("Z:"), "quick", 2)
      assert(savepoint.write("Z:plain.sav", 3))]])
    assert.are.same({ "a/b/quick.sav", "plain.sav", "quick.sav" }, tally.files(here.folder))
  end)

  it("can be far longer than 260 characters", function()
    local slots = savepoint.slots(here.path(("a long name for a folder/"):rep(30)))
    tally.save(slots, "quick", 1, 2)
    assert.are.equal(2, (tally.in_slot(slots, "quick")))
  end)

  it("can have a Japanese name, as can its slots", function()
    local slots = savepoint.slots(here.path("セーブ"))
    tally.save(slots, "港の記録🎮", 1, 2)
    assert.are.same({ "セーブ/港の記録🎮.bak1", "セーブ/港の記録🎮.sav" }, tally.files(here.folder))
    assert.are.same({ "港の記録🎮" }, store.names(slots:list()))
    assert.are.equal(2, (tally.in_slot(slots, "港の記録🎮")))
  end)

  it("has its saves land in call order, however their file is spelt", function()
    for value, name in ipairs({ "émile.sav", "ÉMILE.SAV", ".\\Émile.sav" }) do
      tally.world(value == 3 and value or ("x"):rep(3000000)):save_async(backslashed(here.folder) .. "\\" .. name)
    end
    assert.are.equal(3, tally.in_file("z:" .. here.path("émile.sav")))
    assert.are.equal(1, #tally.files(here.folder))
  end)

  -- wine leaves the letters of such a file's name as they were.
  it("loses nothing when a slot is renamed to its own name in other letters", function()
    tally.save(here.slots, "quick", 1, 2)
    assert(here.slots:rename("quick", "Quick"))
    assert.are.same({ 2, 1 }, { tally.in_file(here.path("Quick.sav")), tally.in_file(here.path("Quick.bak1")) })
    assert.are.equal(2, #tally.files(here.folder))
  end)

  it("takes no path that is not UTF-8, or is a device's", function()
    helpers.assert_fails("io", { "not UTF-8" }, savepoint.write(here.path("caf\233.sav"), 1))
    helpers.assert_fails("io", { "not an ordinary file" }, savepoint.write("NUL", 1))
    assert.are.same({}, tally.files(here.folder))
  end)
end)

describe("on Windows, user_dir", function()
  local here, usual = store.sandbox(), os.getenv("APPDATA")

  after_each(function()
    windows.set_app_data(usual)
  end)

  it("is under the roaming application data folder", function()
    assert.matches("^C:\\.*\\AppData\\Roaming\\harbor$", (savepoint.user_dir("harbor")))
  end)

  it("holds a player's name as it is", function()
    windows.set_app_data("Z:" .. here.path("花子"))
    tally.save(savepoint.slots(savepoint.user_dir("harbor")), "quick", 1)
    assert.are.same({ "花子/harbor/quick.sav" }, tally.files(here.folder))
  end)

  it("fails where there is no such folder", function()
    windows.set_app_data(nil)
    helpers.assert_fails("not_found", { "APPDATA" }, savepoint.user_dir("harbor"))
  end)
end)

describe("on Windows, the command", function()
  cli.use_folders(before_each, after_each)

  it("takes Japanese names, and prints UTF-8 with no carriage returns", function()
    cli.shell("mkdir セーブ")
    cli.save("セーブ/港.sav", cli.harbor(), { level = "港\26" })
    cli.output("convert セーブ/港.sav セーブ/灯台.json")
    for _, words in ipairs({ "list セーブ", "show セーブ/灯台.json", "show --json セーブ/港.sav" }) do
      cli.assert_holds(cli.output(words), "港")
    end
    assert.is_nil((cli.output("show セーブ/港.sav") .. cli.output("show --help")):find("\r"))
    cli.assert_trouble("show 無.sav", "無.sav")
  end)

  it("runs a game from a Japanese folder, with the modules beside it", function()
    cli.shell("mkdir 港")
    cli.shell([[echo 'require "parts" return require("savepoint").world(), function() end' >港/game.lua]])
    cli.shell([[echo 'print "the parts"' >港/parts.lua]])
    assert.are.same({ 0, "the parts\n" }, { select(2, cli.run("run 港/game.lua")) })
  end)
end)
