local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a save from the game's earlier serializer", function()
  local here = store.sandbox()
  local asked

  local function convert(bytes, name)
    asked[#asked + 1] = name
    local gold = tonumber(bytes:match('gold"?%s*[=:]%s*(%d+)'))
    return gold and { savepoint = 1, version = 0, objects = {}, meta = name, resources = { tally = { gold = gold } } }
  end

  local function open(options)
    options = options or {}
    options.legacy = options.legacy or convert
    return savepoint.slots(here.folder, options)
  end

  local function load(slots, name)
    local world, held = tally.world(nil, {
      migrations = {
        function(snapshot)
          snapshot.resources.tally = { value = snapshot.resources.tally.gold }
        end,
      },
    })
    local report, _, code = slots:load(name, world)
    return code or held.value, report
  end

  before_each(function()
    asked = {}
  end)

  for _, case in ipairs({
    { "one.sav", "return { gold = 7 }" },
    { "one.json", '{"gold": 7}' },
    { "one.json", '{"gold": 7, "objects": [1]}' },
    { "one.json", '{"gold": 7, "savepoint": 12}' },
    { "one.lua", "return { gold = 7 }", ".lua" },
    { "one", "gold=7", "" },
  }) do
    local file, bytes, extension = case[1], case[2], case[3]

    local function prepare()
      here.write(file, bytes)
      return open({ legacy_extension = extension })
    end

    it(("loads through the migrations, and is listed: %s in %s"):format(bytes, file), function()
      local slots = prepare()
      local value, report = load(slots, "one")
      assert.are.same({ 7, { 1 } }, { value, report.migrations, report.recovered_from })
      local list = slots:list()
      assert.are.same({ "one" }, store.names(list))
      assert.are.same({ 0, "one", "number" }, { list[1].version, list[1].meta, type(list[1].saved_at) })
      assert.are.equal(here.path(file), slots:path("one"))
      assert.are.same({ [file] = bytes }, here.contents())
    end)

    it(("gives way to the first save, and outlives it: %s in %s"):format(bytes, file), function()
      local slots = prepare()
      local kept = assert(slots:save("one", (tally.world(1)))).set_aside or here.path(file)
      assert.are.equal(here.path(extension and file or "one.legacy-1"), kept)
      tally.save(slots, "one", 2, 3, 4)
      assert.are.equal(4, (load(slots, "one")))
      assert.are.same({ "one" }, store.names(slots:list()))
      assert.are.equal(bytes, helpers.read_file(kept))
    end)

    it(("can be copied, renamed and deleted: %s in %s"):format(bytes, file), function()
      local slots = prepare()
      assert(slots:copy("one", "two"))
      assert(slots:rename("one", "three"))
      assert.are.same({ "not_found", 7, 7 }, { load(slots, "one"), load(slots, "two"), (load(slots, "three")) })
      assert(slots:delete("two") and slots:delete("three"))
      assert.are.same({}, here.contents())
    end)
  end

  it("is not looked for in savepoint's own worlds, whole or damaged", function()
    for _, format in ipairs(helpers.FORMATS) do
      local slots = open({ format = format })
      tally.save(slots, format, "gold = 1", "gold = 2")
      here.shell("truncate -s -9 " .. helpers.shell_quote(slots:path(format)))
      assert.are.equal("gold = 1", (load(slots, format)))
      assert(slots:list())
    end
    assert.are.same({}, asked)
  end)

  it("is what it was without the option, where the function returns nil", function()
    local slots = open({ legacy_extension = ".lua" })
    here.write("conf.lua", "return {}")
    here.write("settings.json", '{"volume": 3}')
    here.write("other.sav", "return {}")
    assert.are.same({ "other" }, store.names(slots:list()))
    helpers.assert_fails("corrupt", { "another program's" }, slots:load("other", (tally.world())))
    assert.are.equal("not_found", (load(slots, "conf")))
    helpers.assert_fails("not_found", {}, slots:delete("conf"))
    helpers.assert_fails("protected", {}, slots:save("settings", tally.world(1), { format = "json" }))
    assert.are.equal(3, #tally.files(here.folder))
  end)

  it("stands in for a damaged slot that has no backup, and says so", function()
    local slots = open({ legacy_extension = ".lua" })
    here.write("one.lua", "gold = 7")
    tally.save(slots, "one", 1)
    here.damage("one.sav")
    local value, report = load(slots, "one")
    assert.are.same({ 7, here.path("one.lua") }, { value, report.recovered_from })
  end)

  it("is listed after the game's new saves, whatever its file's time", function()
    local slots = open()
    tally.save(slots, "new", 1)
    here.shell("echo gold = 1 > old.sav; touch -d '+1 year' old.sav")
    assert.are.same({ "new", "old" }, store.names(slots:list()))
  end)

  it("fails with the code hook, and is protected, when the function raises or returns no table", function()
    here.write("one.sav", "gold = 7")
    for part, legacy in pairs({ ["legacy raised: "] = error, ["must return a snapshot"] = string.upper }) do
      local slots = open({ legacy = legacy })
      helpers.assert_fails("hook", { "one.sav", part }, slots:load("one", (tally.world())))
      assert.are.equal("hook", slots:list()[1].code)
      helpers.assert_fails("protected", {}, slots:save("one", (tally.world(1))))
    end
  end)

  it("needs a function, and an ending with its dot", function()
    for part, options in pairs({
      ["needs the option legacy"] = { legacy_extension = ".lua" },
      ['such as ".lua"'] = { legacy = convert, legacy_extension = "lua" },
      ["a function"] = { legacy = true },
    }) do
      helpers.assert_raises(part, function()
        savepoint.slots(here.folder, options)
      end)
    end
  end)
end)
