local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local ref = savepoint.ref

local function game()
  local slot = { type = "record", fields = { count = { type = "integer", was = "n", tag = 1 } } }
  local fields = { bag = { type = "list", of = slot }, to = { type = "link", weak = true } }
  local world, new = schema.game({ Actor = { fields = fields }, Item = {} }, {
    version = 2, unknown = "keep", migrations = { [2] = function() end },
  })
  local a = world:add(new("Actor", "a", { bag = { { count = 1 } }, children = { new("Item", "b", { name = "é" }) } }))
  a.data.to = a
  world:resource("score", { value = 1 })
  return world
end

describe("a JSON save that was edited by hand", function()
  it("loads like the clean one, whatever the editor did to it", function()
    local world = game()
    local clean = world:snapshot()
    assert(world:clear())
    assert(world:restore("\239\187\191" .. table.concat({
      '{\t"resources": {"score": {"value": 1}}, "level": null,',
      '\t"objects": [',
      '\t\t{"data": {"name": "\\u00e9"}, "parent": "a", "kind": "Item", "id": "b"},',
      '\t\t{"kind": "Actor", "id": "a", "parent": null,',
      '\t\t "data": {"to": {"$ref": "a"}, "children": [{"$ref": "b"}], "bag": [{"n": 1.0}]}}',
      '\t], "gone": [], "savepoint": 1 }',
      "",
    }, "\r\n")))
    assert.are.same(clean, world:snapshot())
  end)

  local MISTAKES = {
    ['unknown key "object"'] = '"object": []',
    ['unknown key "verison"'] = '"objects": [], "verison": 1',
    ['version: expected a whole number of at least 0, got "2"'] = '"objects": [], "version": "2"',
    ["objects: expected a list of records, got 5 at position 2"] = '"objects": [{"id": 1}, 5]',
    ["roots: expected a list of IDs, got true at position 1"] = '"objects": [], "roots": [true]',
    ['partial has the unknown key "trait"'] = '"objects": [], "partial": {"trait": []}',
    ['object 1: a record has only id, kind, parent and data, but this has the key "dat"'] =
      '"objects": [{"id": 1, "dat": {}}]',
    ["id: expected an integer or a string that is not blank, got nil"] = '"objects": [{"kind": "Item"}]',
    ["id: expected an integer or a string that is not blank, got 1.5"] = '"objects": [{"id": 1.5}]',
    ["kind: expected a name"] = '"objects": [{"id": 1, "kind": 2}]',
    ["data: expected a plain table"] = '"objects": [{"id": 1, "data": {"$ref": 1}}]',
    ['resource "score": its data: expected a plain table, got 3'] = '"objects": [], "resources": {"score": 3}',
    ["its parent, object 2, is not in the save"] = '"objects": [{"id": 1, "kind": "Item", "parent": 2}]',
    ["does not mention it"] = '"objects": [{"id": 1, "kind": "Item", "parent": 2}, {"id": 2, "kind": "Item"}]',
    ["its own ancestor"] = '"objects": [{"id": 1, "parent": 2}, {"id": 2, "parent": 1}]',
    ["schema.Actor.to: expected a declaration with a type, got 5"] = '"objects": [], "schema": {"Actor": {"to": 5}}',
  }

  for part, rest in pairs(MISTAKES) do
    it("is refused with its mistake named: " .. part, function()
      schema.assert_refused(game(), "invalid", { part }, '{"savepoint": 1, ' .. rest .. "}")
    end)
  end

  it("is `too_new` in a later format, and `corrupt` if it is no save", function()
    schema.assert_refused(game(), "too_new", { "format 3" }, '{"savepoint": 3, "things": {}}')
    schema.assert_refused(game(), "corrupt", { "not a saved world" }, '{"name": "settings"}')
    schema.assert_refused(game(), "corrupt", { "not a saved world" }, savepoint.encode({ 1 }))
  end)
end)

describe("a malformed snapshot", function()
  local function full_snapshot()
    local snapshot = assert(game():snapshot({ level = "x", meta = { 1 } }))
    snapshot.version, snapshot.gone, snapshot.saved_at, snapshot.unclaimed = 1, { "c" }, 5, { "a", "m" }
    snapshot.objects[3], snapshot.schema.Mod = { id = "m", kind = "Mod", data = { to = ref("a") } }, { to = "link" }
    return snapshot
  end

  --- The path to every value in a table.
  local function list_paths(holder, path, paths)
    for key, value in pairs(holder) do
      local longer = { path = path, key = key }
      paths[#paths + 1] = longer
      if type(value) == "table" and not getmetatable(value) then
        list_paths(value, longer, paths)
      end
    end
    return paths
  end

  local function follow(snapshot, path)
    return path and follow(snapshot, path.path)[path.key] or snapshot
  end

  local function assert_answers(result, message, code)
    assert(result or type(message) == "string" and type(code) == "string")
    return result
  end

  it("loads or fails with a code, whatever stands wherever", function()
    local cycle = { type = "list" }
    cycle.of, cycle[1] = cycle, cycle
    local strays = { false, 0, -1, 1.5, 0 / 0, 2 ^ 63, "", "a", "%s\27", {}, { 1 }, { x = {} }, cycle, ref("z"), print }
    local sample, refused = full_snapshot(), 0
    sample.partial = { traits = { "bag" } }
    for _, path in ipairs(list_paths(sample, nil, {})) do
      for position = 1, #strays + 1 do
        local world, snapshot = game(), full_snapshot()
        snapshot.partial = (path.key == "partial" or path.key == "traits" or position % 4 == 0 or path.path and
          path.path.key == "traits") and { traits = { "bag" } } or nil
        follow(snapshot, path.path)[path.key] = strays[position]
        local bytes = assert_answers(savepoint.encode(snapshot, { format = helpers.FORMATS[position % 2 + 1] }))
        assert_answers(world:check(bytes or snapshot))
        if assert_answers(world:restore(snapshot)) then
          assert(world:restore(assert(world:encode())))
        else
          refused = refused + 1
        end
      end
    end
    assert.is_true(refused > 100)
  end)

  it("is gone through once, however often it mentions one table", function()
    local declared, data = "integer", {}
    for _ = 1, 55 do
      declared, data = { type = "record", fields = { a = declared, b = declared } }, { data, data }
    end
    local snapshot = full_snapshot()
    snapshot.schema.Mod, snapshot.meta, snapshot.objects[2].data = { to = declared }, data, { data }
    for _, format in ipairs(helpers.FORMATS) do
      local world = game()
      assert(world:restore(assert(savepoint.encode(snapshot, { format = format }))))
      assert(world:snapshot({ precision = 1, omit_defaults = true }))
    end
  end)

  it("is refused where its declarations nest without end", function()
    local snapshot = full_snapshot()
    snapshot.schema.Mod.to = { type = "record", fields = snapshot.schema.Mod }
    schema.assert_refused(game(), "invalid", { "schema.Mod.to", "nest at most" }, snapshot)
  end)
end)
