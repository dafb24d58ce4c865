local cli = require("spec.support.cli")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local ref = savepoint.ref

local function body_of(printed)
  return (printed:gsub("^[^\n]*\n", ""))
end

describe("the command", function()
  cli.use_folders(before_each, after_each)
  before_each(function()
    cli.save("a.sav", cli.harbor())
  end)

  describe("info", function()
    it("prints the header of either format", function()
      cli.save("b.json", {}, { meta = { day = 3 }, saved_at = 86400 })
      cli.assert_holds(cli.output("info a.sav"), "binary world", 'level        "harbor"', "Apple = 1, Cable = 1")
      cli.assert_holds(cli.shell("export TZ=UTC; savepoint info b.json"), "JSON", "1970-01-02 00:00:00", "{ day = 3 }")
      local report = cli.json("info a.sav")
      assert.are.same({ 3, "harbor", 5 }, { report.version, report.level, report.objects })
      assert.are.equal(#cli.read("a.sav"), report.bytes)
    end)

    it("prints the header of a save whose body is damaged, and says so", function()
      cli.write("cut.sav", cli.read("a.sav"):sub(1, -20))
      cli.assert_holds(cli.output("info cut.sav", 1), '"harbor"', "cut short")
      assert.are.equal("corrupt", cli.json("info cut.sav", 1).code)
    end)
  end)

  describe("list", function()
    it("prints slots newest first, and damaged ones with their error", function()
      cli.shell("mkdir -p saves/ana")
      cli.save("saves/old.sav", {}, { saved_at = 1000 })
      cli.save("saves/ana/new.sav", {}, { saved_at = 2000, level = "cave" })
      assert.matches("^slot +saved.*\nana/new .* cave .*\nold ", cli.output("list saves"))
      cli.write("saves/bad.sav", "")
      assert.matches("\nbad +[^\n]*empty", cli.output("list saves", 1))
      local slots = cli.json("list saves", 1)
      assert.are.equal(3, #slots)
    end)

    it("tells an empty folder from a missing one", function()
      cli.shell("mkdir saves")
      assert.are.equal("[]\n", cli.output("list saves --json"))
      cli.assert_trouble("list nowhere", "nowhere", "No such file")
      cli.assert_trouble("list a.sav", "Not a directory")
    end)
  end)

  describe("show", function()
    it("prints owners as a tree, with links and resources", function()
      local expected = [[
a.sav: version 3, level "harbor", 5 objects
Cable "cable"
   ends[1] -> Outlet "outlet"
   ends[2] -> Fridge "fridge"
House "house"  name = "Seaview"
├─ Fridge "fridge"
│  └─ Apple 7  ripe = 0.5
└─ Outlet "outlet"
resource "score"  points = 2
]]
      assert.are.equal(expected, cli.output("show a.sav"))
    end)

    it("narrows by ID, kind and depth", function()
      local expected = 'Fridge "fridge" in House "house"\n│  <- Cable "cable" ends[2]\n└─ Apple 7  ripe = 0.5\n'
      assert.are.equal(expected, body_of(cli.output("show a.sav --id fridge")))
      assert.are.equal('Apple 7 in Fridge "fridge"\n   ripe = 0.5\n', body_of(cli.output("show a.sav --id 7 --full")))
      expected = 'House "house"  name = "Seaview"\n└─ Outlet "outlet"\n'
      assert.are.equal(expected, body_of(cli.output("show a.sav --kind House --kind Outlet")))
      cli.assert_holds(cli.output("show a.sav --depth 1"), '├─ Fridge "fridge" (holds 1)\n└─ Outlet')
      cli.assert_trouble("show a.sav --id shed", 'no object has the ID "shed"')
      cli.assert_trouble("show a.sav --kind house", '"Fridge", "House"')
    end)

    it("takes the start of a UUID for its ID, and lists the UUIDs if several start so", function()
      local first, second = "7f3a9c10-0000-4000-8000-000000000001", "7f3b0000-0000-4000-8000-000000000002"
      cli.save("b.sav", { { id = first }, { id = second }, { id = 7 }, { id = "abbey" } })
      assert.are.equal(('object "%s"\n'):format(first), body_of(cli.output("show b.sav --id 7F3A")))
      assert.are.equal("object 7\n", body_of(cli.output("show b.sav --id 7")))
      cli.assert_trouble("show b.sav --id 7f3", '2 IDs start with "7f3"', first, second)
      cli.assert_trouble("show b.sav --id abb", 'no object has the ID "abb"')
      cli.assert_trouble("show b.sav --id ''", 'no object has the ID ""')
    end)

    it("prints the snapshot as JSON, marked as partial where it is narrowed", function()
      local whole = savepoint.decode(cli.output("show a.sav --json"))
      assert.is_true(savepoint.diff(whole, savepoint.read(cli.path("a.sav"))).same)
      local part = assert(savepoint.decode(cli.output("show a.sav --json --id fridge")))
      assert.are.same({ 2, { roots = { "fridge" } } }, { #part.objects, part.partial })
    end)

    it("shows what it can of a save that cannot be read, and marks what is broken", function()
      cli.write("b.json", [[{"savepoint": 1, "objects": [{"id": 1, "parent": 2}, {"id": 2, "parent": 1}, 5,
        {"id": 3, "data": {"foe": {"$ref": 9}}}]}]])
      local printed = cli.assert_trouble("show b.json", "b.json: ")
      cli.assert_holds(printed, "! it owns itself", "└─ object 2", "! foe: links to 9, which is not in the save")
      cli.write("cut.sav", cli.read("a.sav"):sub(1, -20))
      cli.assert_holds(cli.assert_trouble("show cut.sav", "cut short"), '"harbor", 5 objects')
    end)

    it("reads past a failed checksum only when asked, and warns", function()
      cli.write("hit.sav", (savepoint.encode(savepoint.read(cli.path("a.sav"))):gsub("Seaview", "Teaview")))
      cli.assert_trouble("show hit.sav", "checksum")
      local printed, status, warning = cli.run("show hit.sav --ignore-checksum")
      assert.are.equal(0, status)
      cli.assert_holds(printed .. warning, '"Teaview"', "may be wrong")
      cli.output("show a.sav --ignore-checksum")
    end)

    it("keeps its lines short for a long chain of owners", function()
      local chain = {}
      for id = 1, 2000 do
        local children = { id < 2000 and ref(id + 1) or nil }
        chain[id] = { id = id, parent = id > 1 and id - 1 or nil, data = { children = children } }
      end
      cli.save("chain.sav", chain)
      local printed = cli.output("show chain.sav")
      assert.is_true(#printed < 2000 * 110)
      cli.assert_holds(printed, "(depth 1999) object 2000")
    end)

    it("shows a plain value", function()
      assert(savepoint.write(cli.path("options.sav"), { volume = 0.5, keys = { "w" } }))
      assert.are.equal('keys = { "w" }\nvolume = 0.5\n', cli.output("show options.sav"))
      assert.are.equal("value", cli.json("info options.sav").holds)
    end)

    it("draws owners, links and missing targets for Graphviz", function()
      local objects = cli.harbor()
      objects[5].data.plug = ref("lost")
      cli.save("b.sav", objects)
      local drawn, status = cli.shell("savepoint show b.sav --dot | dot -Tplain")
      assert.are.equal(0, status)
      assert.are.equal(6, select(2, drawn:gsub("\nnode ", "")))
      assert.are.equal(3, select(2, drawn:gsub("\nedge [^\n]* solid ", "")))
      assert.are.equal(3, select(2, drawn:gsub("\nedge [^\n]* dashed ", "")))
      cli.assert_holds(drawn, "(not in the save)")
    end)
  end)

  describe("size", function()
    it("ranks kinds and fields, and comes close to the uncompressed size", function()
      local objects, random = {}, helpers.random_source(1)
      for id = 1, 300 do
        local data = id <= 100 and { text = ("x"):rep(200) .. id, page = id } or { x = random(1000) / 7.3 }
        objects[id] = { id = id, kind = id <= 100 and "Book" or "Dust", data = data }
      end
      cli.save("b.sav", objects)
      local report = cli.json("size b.sav")
      local first = report.parts[1]
      assert.are.same({ "Book", 100, "text" }, { first.name, first.objects, first.fields[1].name })
      assert.near(1, report.bytes / #savepoint.encode(savepoint.read(cli.path("b.sav"))), 0.1)
      local printed = cli.output("size b.sav --top 1")
      assert.matches("\nBook +100 objects +20%.%d KiB +%d+%.%d%% +█.*\n  %.%.%. 2 more", printed)
    end)
  end)
end)
