local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a save's file", function()
  local here = store.shimmed_sandbox()

  --- What a call does to the disk, in order.
  local function steps(source)
    local found = {}
    for _, call in ipairs(store.calls(select(2, here.run("shim('log') assert(" .. source .. ")")))) do
      if ("create write sync rename remove mkdir"):find(call.call, 1, true) then
        found[#found + 1] = call.call .. " " .. call.path
      end
    end
    return table.concat(found, ", ")
  end

  local TEMPORARY = "create temporary, write temporary, sync temporary, "

  it("is synced before it is renamed, and its folder after", function()
    for _, call in ipairs({
      "savepoint.write(folder .. '/a', 1)",
      "tally.world(1):save(folder .. '/a')",
      "tally.world(1):save_async(folder .. '/a'):wait()",
      "tally.world(1):save_async(folder .. '/a', { fork = true }):wait()",
    }) do
      assert.are.equal(TEMPORARY .. "rename a, sync .", steps(call))
    end
  end)

  it("is replaced only after its backup is synced, and is never moved away", function()
    tally.save(here.slots, "a", 1, 2)
    local expected = TEMPORARY .. TEMPORARY .. "rename a.bak2, rename a.bak1, rename a.sav, sync ."
    assert.are.equal(expected, steps("slots:save('a', (tally.world(3)))"))
  end)

  it("goes only after its successor in the other format is synced", function()
    tally.save(here.slots, "a", 1)
    local expected = TEMPORARY .. TEMPORARY .. "rename a.bak1, rename a.json, sync ., remove a.sav, sync ."
    assert.are.equal(expected, steps("slots:save('a', tally.world(2), { format = 'json' })"))
  end)

  it("is deleted after its backups", function()
    tally.save(here.slots, "a", 1, 2)
    assert.are.equal("remove a.bak1, sync ., remove a.sav, sync .", steps("slots:delete('a')"))
  end)

  it("has the folders that are made for it synced too", function()
    local made = "mkdir a, sync ., mkdir a/b, sync a/., " .. TEMPORARY:gsub("temporary", "a/b/temporary")
    assert.are.equal(made .. "rename a/b/c.sav, sync a/b/.", steps("slots:save('a/b/c', (tally.world(1)))"))
  end)

  it("is read no further than its head by peek and list", function()
    assert(here.slots:save("large", tally.world(("x"):rep(1000000)), { compress = false, meta = "menu" }))
    local metas, printed = here.run([[shim("log")
      return { savepoint.peek(folder .. "/large.sav").meta, slots:list()[1].meta }]])
    local asked = 0
    for _, call in ipairs(store.calls(printed)) do
      asked = asked + call.amount
    end
    assert.are.same({ "menu", "menu" }, metas)
    assert.is_true(asked > 0 and asked < 1000, asked)
  end)

  it("is written at the end of a chain of symbolic links, which stay", function()
    here.shell("mkdir synced && ln -s ../real.sav synced/hop && ln -s \"$PWD/synced/hop\" link.sav")
    for value = 1, 2 do
      assert(tally.world(value):save(here.path("link.sav")))
      assert.are.equal(value, tally.in_file(here.path("real.sav")))
    end
    here.shell("test -L link.sav -a -L synced/hop")
  end)

  it("needs its folder, and must not be a folder", function()
    here.shell("mkdir folder")
    local world = tally.world(1)
    helpers.assert_fails("not_found", { "missing/a.sav" }, world:save(here.path("missing/a.sav")))
    helpers.assert_fails("io", { "it is a folder" }, world:save(here.path("folder")))
    helpers.assert_fails("io", { "it is a folder" }, world:save(here.path("folder/")))
    helpers.assert_fails("io", {}, world:save(here.path(("x"):rep(300))))
    helpers.assert_fails("io", {}, world:save(here.path(("x/"):rep(3000))))
    helpers.assert_fails("io", { "folder" }, world:load(here.path("folder")))
    assert.are.same({}, tally.files(here.folder))
  end)

  it("must not be a pipe or a circle of links", function()
    here.shell("mkfifo pipe; ln -s circle circle")
    helpers.assert_fails("io", { "not an ordinary file" }, tally.world(1):save(here.path("pipe")))
    helpers.assert_fails("io", { "circle" }, tally.world(1):save(here.path("circle")))
    assert.are.same({ "circle", "pipe" }, tally.files(here.folder))
  end)

  it("can be read from a pipe", function()
    assert(tally.world(("x"):rep(200000)):save(here.path("a.sav"), { compress = false }))
    local prefix = ("sh -c 'cat \"$0\" | \"$@\"' %s"):format(here.path("a.sav"))
    assert.are.equal(200000, (here.run("return #tally.in_file('/dev/stdin')", { prefix = prefix })))
  end)

  for sweeper, call in pairs({
    ["a slot's save"] = "tally.save(slots, 'a', 1)",
    ["a plain save"] = "assert(tally.world(1):save(folder .. '/a.sav'))",
    ["a list"] = "assert(#slots:list() == 1)",
  }) do
    it("has what a crash left beside it removed by " .. sweeper, function()
      tally.save(savepoint.slots(here.folder, { backups = 0 }), "a", 1)
      here.run("shim('crash', 3) savepoint.write(folder .. '/a.sav', 2)", { status = 99 })
      assert.are.equal(2, #tally.files(here.folder))
      here.shell("touch .savepoint-1-0.tmp .savepoint-notes") -- the first may be another container's
      here.run(call)
      here.shell("rm -f a.bak1")
      assert.are.same({ ".savepoint-1-0.tmp", ".savepoint-notes", "a.sav" }, tally.files(here.folder))
    end)
  end
end)
