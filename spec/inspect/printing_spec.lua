local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local Thing = helpers.class()

function Thing:get_save_data()
  return self.data
end

function Thing:apply_save_data(data)
  self.data = data
end

local function make_world(...)
  local world = savepoint.world({ level = "harbor" })
  world:kind("Thing", { class = Thing })
  for _, data in ipairs({ ... }) do
    world:add(setmetatable({ data = data }, Thing))
  end
  return world
end

local function lines(...)
  return table.concat({ ... }, "\n")
end

describe("print", function()
  it("shows refs, constants and typed values", function()
    assert.are.equal('ref("door")', tostring(savepoint.ref("door")))
    assert.are.equal("ref(7)", tostring(savepoint.ref(7)))
    assert.are.equal('constant("axe")', tostring(savepoint.decode('{"$const": "axe"}')))
    assert.are.equal("Vector({ 1, 2 })", tostring(savepoint.decode('{"$type": "Vector", "value": [1, 2]}')))
  end)

  it("shows a snapshot with a line for each object and resource", function()
    local world = make_world()
    local score = world:resource("score", { points = 0.5 })
    local child = setmetatable({ save_id = "key", data = { ["two words"] = score } }, Thing)
    world:add(setmetatable({ save_id = "box", data = { children = { child } } }, Thing))
    local expected = lines(
      'snapshot: version 1, level "harbor", 2 objects',
      "  meta { day = 3 }",
      '  Thing "box" { children = { ref("key") } }',
      '  Thing "key" in "box" { ["two words"] = resource("score") }',
      '  resource "score" { points = 0.5 }'
    )
    assert.are.equal(expected, tostring(world:snapshot({ meta = { day = 3 } })))
  end)

  it("shows a diff", function()
    local world = make_world({ at = { x = 1 }, bag = { 1 } }, {})
    local before = world:snapshot()
    assert.are.equal("diff: no differences", tostring(savepoint.diff(before, before)))
    world:get(1).data = { at = { x = 2 }, bag = {} }
    world:remove(world:get(2))
    world:add(setmetatable({ data = {} }, Thing))
    local expected = lines(
      "diff: 1 added, 1 removed, 2 changes",
      "  + Thing 3 {}",
      "  - 2",
      "  ~ 1: at.x: 1 -> 2",
      "  ~ 1: bag[1]: 1 -> nil"
    )
    assert.are.equal(expected, tostring(savepoint.diff(before, world:snapshot())))
  end)

  it("shows which objects an audit passed over", function()
    local world = make_world()
    world:add({ save_id = "sky", data = {}, get_save_data = Thing.get_save_data, apply_save_data = function() end })
    assert.are.equal(lines("diff: no differences", '  not audited (1): "sky"'), tostring(world:audit()))
  end)

  it("shows where two long strings part", function()
    local start = ("a"):rep(500)
    local before, after = make_world({ s = start .. "x" }), make_world({ s = start .. "y" })
    local diff = savepoint.diff(before:snapshot(), after:snapshot())
    assert.matches('s: from byte 484, "a+x" %-> "a+y"$', tostring(diff))
  end)

  it("shows reports without their empty lists", function()
    local folder = helpers.make_folder()
    finally(function()
      helpers.remove_folder(folder)
    end)
    assert.matches("^save report: 2 objects, %d+ bytes$", tostring(make_world({}, {}):save(folder .. "/a")))
    local expected = lines('load report: version 1, level "harbor"', "  spawned (2): 1, 2")
    assert.are.equal(expected, tostring(make_world():load(folder .. "/a")))
  end)

  it("shows a world, even from a hook", function()
    local world, printed = make_world({}), nil
    world:resource("score", {}, {
      get_save_data = function()
        printed = tostring(world)
        return {}
      end,
      apply_save_data = function() end,
    })
    assert(world:encode())
    assert.are.equal(lines("world: version 1, 1 root", '  kinds: "Thing"', '  resources: "score"'), printed)
  end)

  it("cuts what is large, deep or circular, and says so", function()
    local long, deep, cycle = {}, {}, {}
    cycle.self = cycle
    for position = 1, 10000 do
      long[position], deep = position, { deep }
    end
    local world = make_world({ long }, { deep }, { cycle }, { ("é"):rep(5000) })
    for _ = 1, 1000 do
      world:add(setmetatable({ data = {} }, Thing))
    end
    local printed = tostring(world:snapshot())
    assert.is_true(#printed < 1500)
    for _, part in ipairs({ ", %.%.%. 99%d%d more }", "{%.%.%.}", "self = <cycle>", 'é"%.%.%. %(10000 bytes%)' }) do
      assert.matches(part, printed)
    end
    assert.matches("\n  %.%.%. 964 more$", printed)
    assert.is_true(#tostring(make_world():restore(world:snapshot())) < 200)
  end)

  it("shows a file's header, which is still plain data", function()
    local folder = helpers.make_folder()
    finally(function()
      helpers.remove_folder(folder)
    end)
    local snapshot = assert(make_world({}):snapshot({ meta = { hours = 3 } }))
    snapshot.saved_at = 1000
    for _, path in ipairs({ folder .. "/a.sav", folder .. "/a.json" }) do
      assert(savepoint.write(path, snapshot))
      local header = assert(savepoint.peek(path))
      assert.are.equal(lines(
        'header: version 1, level "harbor", 1 object',
        "  saved_at: 1000",
        ('  fingerprint: "%s"'):format(header.fingerprint),
        "  meta: { hours = 3 }"
      ), tostring(header))
      assert.are.same(header, savepoint.decode(savepoint.encode(header)))
      assert.are.same(header, savepoint.decode(savepoint.encode(header, { format = "json" })))
    end
  end)

  it("never shows a control character raw", function()
    local text = "a\27[2J\r\0\194\155\255"
    local world = savepoint.world({ level = text })
    world:kind(text, { class = Thing })
    world:resource(text, { [text] = text })
    local empty = world:snapshot()
    world:add(setmetatable({ save_id = text, data = { [text] = text } }, Thing))
    local snapshot = assert(world:snapshot({ meta = text }))
    local report = assert(savepoint.world():restore(snapshot))
    for _, value in ipairs({ world, snapshot, report, savepoint.ref(text), savepoint.diff(empty, snapshot) }) do
      assert.is_nil(tostring(value):find("[%z\1-\9\11-\31\127-\255]"))
      assert.is_truthy(tostring(value):find("a\\x1B[2J", 1, true))
    end
  end)
end)
