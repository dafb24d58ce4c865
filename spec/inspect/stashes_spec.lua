local savepoint = require("savepoint")

local function snapshot_of(objects, stashes)
  return { savepoint = 2, objects = objects, stashes = stashes }
end

local function boxes()
  local world = savepoint.world()
  world:kind("Box", { all_fields = true })
  return world, world:add({ save_kind = "Box", save_id = "ore" })
end

describe("a diff of snapshots with stashes", function()
  it("has each record that moved into one, out of one, or between two", function()
    local stashes = { a = {}, b = {} }
    local old = snapshot_of({ { id = 1 }, { id = 2, stash = "a" }, { id = 3, stash = "a" } }, stashes)
    local new = snapshot_of({ { id = 1, stash = "a" }, { id = 2 }, { id = 3, stash = "b" } }, stashes)
    local diff = savepoint.diff(old, new)
    assert.are.same({
      { id = 1, field = "stash", to = "a" },
      { id = 2, field = "stash", from = "a" },
      { id = 3, field = "stash", from = "a", to = "b" },
    }, diff.changed)
    assert.are.same({}, diff.stashes)
  end)

  it("has the stashes that came and went, and the changes in their `with`", function()
    local old = snapshot_of({}, { gone = {}, kept = { with = { 1.0, 2 } }, flag = {} })
    local new = snapshot_of({}, { new = { with = 7 }, kept = { with = { 1.25, 2 } }, flag = { with = false } })
    local diff = savepoint.diff(old, new)
    assert.are.same({
      { id = "flag", trait = "with", to = false },
      { id = "gone", from = {} },
      { id = "kept", trait = "with", field = "[1]", from = 1, to = 1.25 },
      { id = "new", to = { with = 7 } },
    }, diff.stashes)
    assert.are.equal(3, #savepoint.diff(old, new, 0.5).stashes)
    new.stashes.kept = old.stashes.kept
    assert.are.equal(table.concat({
      "diff: 0 added, 0 removed, 3 changes",
      '  ~ stash "flag": with: nil -> false',
      '  - stash "gone"',
      '  + stash "new" with 7',
    }, "\n"), tostring(savepoint.diff(old, new)))
  end)

  it("takes a stash that only a record names for the same stash", function()
    local records = { { id = 1, stash = "a" } }
    assert.is_true(savepoint.diff(snapshot_of(records), snapshot_of(records, { a = { roots = { 1 } } })).same)
  end)
end)

describe("print shows the stashes", function()
  it("of a snapshot, and the `with` of a report", function()
    local world, ore = boxes()
    local report = assert(world:stash("mine\27", { ore }, { with = { 5 } }))
    assert.are.equal('stash report: 1 object\n  removed (1): "ore"', tostring(report))
    assert.are.equal(table.concat({
      "snapshot: version 1, 1 object",
      '  Box "ore" (in stash "mine\\x1B") {}',
      '  stash "mine\\x1B": 1 object, with { 5 }',
    }, "\n"), tostring(world:snapshot()))
    assert.matches("\n  with: { 5 }", tostring(world:unstash("mine\27")), 1, true)
  end)

  it("of a world, briefly if there are 10,000", function()
    local world, stashes = boxes(), {}
    for number = 1, 10000 do
      stashes["chunk\n" .. number] = {}
    end
    assert(world:restore(snapshot_of({}, stashes)))
    assert.matches('\n  stashes %(10000%): "chunk\\n1", [^\n]* more$', tostring(world))
    assert.is_true(#tostring(world) < 200 and #tostring(world:snapshot()) < 2000)
  end)
end)
