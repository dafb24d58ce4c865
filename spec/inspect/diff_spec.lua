local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local ref = savepoint.ref

local function world_of(...)
  return { savepoint = 1, objects = { ... } }
end

local function changes(a, b, epsilon)
  local diff = savepoint.diff(world_of({ id = 1, data = a }), world_of({ id = 1, data = b }), epsilon)
  assert.are.equal(diff.same, #diff.changed == 0)
  return diff.changed
end

local function differ(a, b, epsilon)
  return #changes({ v = a }, { v = b }, epsilon) > 0
end

local function tagged(json)
  return assert(savepoint.decode(json))
end

local function ring(length)
  local first = {}
  local last = first
  for _ = 2, length do
    last = { next = last }
  end
  first.next = last
  return first
end

describe("a diff", function()
  it("lists added records, removed IDs and changes, in the order of IDs and keys", function()
    local new = { id = "new", kind = "Crate" }
    local old = { id = "old" }
    local a = world_of({ id = "z", data = { b = 1, a = 1 } }, old, { id = 2, data = { bag = { { n = 1 } } } })
    local b = world_of({ id = 2, data = { bag = { { n = 2 } } } }, new, { id = "z", data = { a = false, c = 3 } })
    assert.are.same({
      same = false,
      added = { new },
      removed = { "old" },
      changed = {
        { id = 2, trait = "bag", field = "[1].n", from = 1, to = 2 },
        { id = "z", trait = "a", from = 1, to = false },
        { id = "z", trait = "b", from = 1 },
        { id = "z", trait = "c", to = 3 },
      },
      resources = {},
    }, savepoint.diff(a, b))
  end)

  it("counts a changed kind or parent", function()
    local diff = savepoint.diff(world_of({ id = 1, kind = "Egg", parent = 2 }), world_of({ id = 1, kind = "Hen" }))
    local expected = { { id = 1, field = "kind", from = "Egg", to = "Hen" }, { id = 1, field = "parent", from = 2 } }
    assert.are.same(expected, diff.changed)
  end)

  it("lists resources that changed, came or went", function()
    local a, b = world_of(), world_of()
    a.resources, b.resources = { score = { n = 1 }, old = {} }, { score = { n = 2 }, new = {} }
    local diff = savepoint.diff(a, b)
    assert.is_false(diff.same)
    assert.are.same({
      { id = "new", to = {} },
      { id = "old", from = {} },
      { id = "score", trait = "n", from = 1, to = 2 },
    }, diff.resources)
  end)

  it("is exact without an epsilon, but NaN equals NaN", function()
    assert.is_false(differ(0 / 0, -(0 / 0)))
    assert.is_true(differ(0 / 0, 1))
    assert.is_true(differ(0.0, -1 / math.huge))
    assert.is_true(differ(0.1 + 0.2, 0.3))
    assert.is_true(differ(false, nil))
    assert.are.equal(helpers.HAS_INTEGERS, differ(3, 3.0))
  end)

  it("lets numbers differ by up to an epsilon", function()
    assert.is_false(differ({ 1, 3 }, { 1.25, 3.0 }, 0.25))
    assert.is_true(differ(1, 1.26, 0.25))
    assert.is_false(differ(math.huge, math.huge, 1))
    assert.is_true(differ(math.huge, -math.huge, 1))
    assert.is_true(differ(0 / 0, 1, math.huge))
    assert.is_true(differ("1", 1, 1))
    assert.is_true(differ(math.maxinteger or 2 ^ 63, math.mininteger or -2 ^ 63, 1))
  end)

  it("compares links and constants by name, as values and as keys", function()
    assert.is_false(differ({ [ref(1)] = ref("a") }, { [ref(1)] = ref("a") }))
    assert.is_true(differ(ref(1), ref("1")))
    assert.is_true(differ(ref("a"), tagged('{"$const": "a"}')))
    assert.is_true(differ(ref("a"), { ["$ref"] = "a" }))
    local expected = { { id = 1, trait = "likes", field = '[ref("bo")]', from = 1, to = 2 } }
    assert.are.same(expected, changes({ likes = { [ref("bo")] = 1 } }, { likes = { [ref("bo")] = 2 } }))
  end)

  it("looks into values of one type, and not into those of two", function()
    local function typed(name, x)
      return tagged(('{"$type": "%s", "value": {"x": %d}}'):format(name, x))
    end
    local expected = { { id = 1, trait = "at", field = "x", from = 1, to = 2 } }
    assert.are.same(expected, changes({ at = typed("Vector", 1) }, { at = typed("Vector", 2) }))
    assert.is_false(differ(typed("Vector", 1), typed("Vector", 1)))
    assert.is_true(differ(typed("Vector", 1), typed("Point", 1)))
    assert.is_true(differ(typed("Vector", 1), { x = 1 }))
  end)

  it("matches keys that are tables by their contents", function()
    local function cells(middle)
      return { cells = { [{ 1, 1 }] = "a", [{ 1, 2 }] = middle, [{}] = 1, [{}] = 2 } }
    end
    assert.are.same({}, changes(cells("b"), cells("b")))
    local expected = { { id = 1, trait = "cells", field = "[{ 1, 2 }]", from = "b", to = "c" } }
    assert.are.same(expected, changes(cells("b"), cells("c")))
    assert.is_true(differ({ [{ 1 }] = true }, { [{ 2 }] = true }))
  end)

  it("tells apart keys that differ only far down", function()
    local function set(from, to)
      local keys = {}
      for bottom = from, to do
        local key = { bottom }
        for _ = 1, 30 do
          key = { key }
        end
        keys[key] = true
      end
      return keys
    end
    assert.is_false(differ(set(1, 20), set(1, 20)))
    assert.is_true(differ(set(1, 20), set(2, 21)))
  end)

  it("reports a change in a cycle once", function()
    local a, b = ring(3), ring(3)
    assert.is_false(differ(a, b))
    b.next.mark = true
    assert.are.same({ { id = 1, trait = "v", field = "next.mark", to = true } }, changes({ v = a }, { v = b }))
  end)

  it("reports a shared table in detail once, and then whole for each other mention", function()
    local old, new = { n = 1 }, { n = 2 }
    local a = world_of({ id = 1, data = { t = old } }, { id = 2, data = { t = old } })
    local b = world_of({ id = 1, data = { t = new } }, { id = 2, data = { t = new } })
    assert.are.same({
      { id = 1, trait = "t", field = "n", from = 1, to = 2 },
      { id = 2, trait = "t", from = old, to = new },
    }, savepoint.diff(a, b).changed)
    assert.is_false(differ({ old, old }, { { n = 1 }, { n = 1 } }))
  end)

  it("finishes on tables with a vast number of paths or pairs", function()
    local function lattice()
      local level = {}
      for _ = 1, 100 do
        level = { level, level }
      end
      return level
    end
    assert.is_false(differ(lattice(), lattice()))
    assert.is_true(differ(ring(5000), ring(5001)))
  end)

  it("goes deeper than recursion could, and cuts the middle out of a long path", function()
    local a, b = { 1 }, { 2 }
    for _ = 1, 100000 do
      a, b = { a }, { b }
    end
    local found = changes({ v = a }, { v = b })
    assert.are.equal(1, #found)
    assert.are.equal(("[1]"):rep(32) .. "<99937 more>" .. ("[1]"):rep(32), found[1].field)
  end)

  it("is empty for random graphs and their reloaded copies, and not after one edit", function()
    for seed = 1, 60 do
      local random, tables = helpers.random_source(seed), {}
      for position = 1, 25 do
        tables[position] = {}
      end
      local function any()
        return ({ tables[random(25)], tables[random(25)], random(3), "k" .. random(3), ref(1) })[random(5)]
      end
      for _ = 1, 80 do
        tables[random(25)][any()] = any()
      end
      local original = world_of({ id = 1, data = { all = tables } })
      local copy = assert(savepoint.decode(assert(savepoint.encode(original, { format = helpers.FORMATS[random(2)] }))))
      assert.is_true(savepoint.diff(original, copy).same, "seed " .. seed)
      tables[random(25)].edited = true
      assert.is_false(savepoint.diff(original, copy).same, "seed " .. seed)
    end
  end)

  it("calls no metamethod of a live value that was put into a snapshot", function()
    local touchy = { __eq = error, __index = error, __len = error }
    local has_ffi, ffi = pcall(require, "ffi")
    local live = has_ffi and ffi.metatype("struct { int x; }", { __eq = error })() or setmetatable({}, touchy)
    local diff = savepoint.diff(world_of({ id = 1, data = { 1 } }), world_of({ id = 1, data = { live, { live } } }))
    assert.matches("2 changes", tostring(diff))
  end)

  it("raises for anything but two snapshots and an epsilon", function()
    local function assert_raises(part, a, b, epsilon)
      helpers.assert_raises(part, function()
        savepoint.diff(a, b, epsilon)
      end)
    end
    assert_raises("the second argument must be a snapshot", world_of(), {})
    assert_raises("epsilon must be a number of at least 0", world_of(), world_of(), -1)
    assert_raises("two records with the ID 1", world_of({ id = 1 }, { id = 1 }), world_of())
    assert_raises("objects[1] of the first argument", world_of({}), world_of())
  end)
end)
