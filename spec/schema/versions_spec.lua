local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local function tagged(sort, tag)
  return { type = sort, tag = tag }
end

describe("a fingerprint", function()
  local function of(fields)
    return schema.actor_world(fields):fingerprint()
  end

  it("changes with a kind's name, and a field's name, tag or type", function()
    local seen = { [schema.game({ Other = { fields = { a = "integer" } } }):fingerprint()] = true }
    for _, fields in ipairs({
      {}, { a = "integer" }, { b = "integer" }, { a = "number" }, { a = tagged("integer", 1) },
      { a = tagged("integer", 2) }, { a = { type = "list", of = "integer" } }, { a = { type = "list", of = "string" } },
      { a = { type = "record", fields = {} } }, { a = { type = "record", fields = { x = "any" } } },
    }) do
      assert.is_nil(seen[of(fields)])
      seen[of(fields)] = true
    end
  end)

  it("ignores ranges, defaults, and the name of a tagged field", function()
    assert.are.equal(of({ a = "integer" }), of({ a = { type = "integer", min = 1, default = 2, was = "b" } }))
    assert.are.equal(of({ a = tagged("string", 1) }), of({ b = tagged("string", 1) }))
  end)

  it("is the same in every build", function()
    assert.are.equal("98e2eb652663a710", of({ hp = tagged("integer", 2), at = { type = "list", of = "number" } }))
  end)
end)

for _, format in ipairs(helpers.FORMATS) do
  local function save(fields, data, options)
    return assert(schema.actor_world(fields, data, options):encode({ format = format }))
  end

  local function load(bytes, fields, options)
    local world = schema.actor_world(fields, nil, options)
    local report = assert(world:restore(bytes))
    return world:get("a").data, report, world
  end

  describe("after a patch, a save in " .. format, function()
    it("loads where fields were added and removed, and reports the removed", function()
      local old = { hp = "integer", mana = "integer", at = { type = "record", fields = { x = "number", z = "any" } } }
      local new = { hp = "integer", gold = "integer", at = { type = "record", fields = { x = "number" } } }
      local data, report = load(save(old, { hp = 5, mana = 6, at = { x = 1, z = 2 } }), new)
      assert.are.same({ hp = 5, gold = 0, at = { x = 1 } }, data)
      assert.are.same({ "Actor.at.z", "Actor.mana" }, report.unknown_fields)
    end)

    it("loads where a range or a default changed, if its values still fit", function()
      local bytes = save({ hp = { type = "integer", max = 100, default = 1 } }, { hp = 80 })
      assert.are.equal(80, load(bytes, { hp = { type = "integer", max = 200, default = 2 } }).hp)
      schema.assert_refused(schema.actor_world({ hp = { type = "integer", max = 50 } }), "invalid", { "got 80" }, bytes)
    end)

    it("skips and reports a kind that is no longer persistent", function()
      local world = schema.game({ Actor = { persistent = false } })
      assert.are.same({ "a" }, assert(world:restore(save(nil, {}))).skipped)
    end)

    it("follows a rename by tag or by `was`, at any depth", function()
      local function fields(hp, item, was)
        local slot = { type = "record", fields = { [item] = { type = "string", was = was } } }
        return { [hp] = tagged("integer", 1), bag = { type = "list", of = slot } }
      end
      local bytes = save(fields("hp", "what"), { hp = 5, bag = { { what = "axe" } } })
      local data, report = load(bytes, fields("health", "item", { "thing", "what" }))
      assert.are.same({ health = 5, bag = { { item = "axe" } } }, data)
      assert.are.same({}, report.unknown_fields)
    end)

    it("follows `was` where it declared no fields", function()
      assert.are.same({ health = 5 }, (load(save(nil, { hp = 5 }), { health = { type = "integer", was = "hp" } })))
    end)

    it("follows tags where two fields swap names, or a new field takes an old name", function()
      local bytes = save({ a = tagged("integer", 1), b = tagged("string", 2) }, { a = 1, b = "x" })
      assert.are.same({ a = "x", b = 1 }, (load(bytes, { b = tagged("integer", 1), a = tagged("string", 2) })))
      assert.are.same({ a = false, c = 1 }, (load(bytes, { c = tagged("integer", 1), a = tagged("boolean", 3) })))
    end)

    it("reports a field whose name another has taken, and does not load its value there", function()
      local optional = { type = "integer", tag = 1, optional = true }
      local bytes = save({ a = optional, b = tagged("integer", 2) }, { b = 9 })
      local data, report = load(bytes, { b = optional }, { version = 2 })
      assert.are.same({ {}, { "Actor.b" } }, { data, report.unknown_fields })
    end)

    it("follows a rename in a record too large for a shape", function()
      local old, new, data, expected = {}, {}, {}, {}
      for number = 1, 40 do
        old["old" .. number], new["new" .. number] = "integer", { type = "integer", was = "old" .. number }
        data["old" .. number], expected["new" .. number] = number, number
      end
      assert.are.same(expected, (load(save(old, data), new)))
    end)

    it("follows a renamed kind, and its fields' tags", function()
      local world = schema.game({ Hero = { was = "Actor", fields = { health = tagged("integer", 1) } } })
      assert(world:restore(save({ hp = tagged("integer", 1) }, { hp = 5 })))
      assert.are.same({ id = "a", kind = "Hero", data = { health = 5 } }, world:snapshot().objects[1])
    end)

    it("keeps the children under a renamed owning key", function()
      local old, new = schema.game({ Box = { fields = {} } })
      old:add(new("Box", "box", { children = { new("Box", "inner") } }))
      local items = { type = "list", of = "link", was = "children" }
      local world = schema.game({ Box = { children = "items", fields = { items = items } } })
      assert(world:restore(assert(old:encode({ format = format }))))
      assert.are.equal(world:get("inner"), world:get("box").data.items[1])
    end)

    it("is `schema_mismatch` where a type or a tag changed, even with no such object in it", function()
      local bag = { type = "list", of = "string" }
      local bytes = save({ hp = tagged("integer", 1), mp = tagged("integer", 2), bag = bag })
      for part, fields in pairs({
        ['Actor.hp was "integer" and is now "number"'] = { hp = "number" },
        ['Actor.life was "integer" and is now "string"'] = { life = tagged("string", 1) },
        ['Actor.bag[] was "string" and is now "link"'] = { bag = { type = "list", of = "link" } },
        ["Actor.hp had tag 1 and now has tag 3"] = { hp = tagged("integer", 3) },
        ["Actor.hp had tag 1 and now has tag 2"] = { hp = tagged("integer", 2) },
      }) do
        schema.assert_refused(schema.actor_world(fields), "schema_mismatch", { part, "add a migration" }, bytes)
      end
    end)

    it("is `too_new` for an earlier version of the game", function()
      local world = schema.actor_world(nil, { hp = 1 }, { version = 2 })
      schema.assert_refused(world, "too_new", { "version 3", "version 2" }, save(nil, {}, { version = 3 }))
    end)
  end)

  describe("migrations of a save in " .. format, function()
    local function append(step)
      return function(snapshot)
        local data = snapshot.objects[1].data
        data.log = ("%s %d>%d"):format(data.log, snapshot.version, step)
      end
    end

    it("run in order, once each, and pass a version that has none", function()
      local migrations = { [2] = append(2), [3] = append(3), [5] = append(5), [11] = append(11), [12] = append(12) }
      local options = { version = 11, migrations = migrations }
      local data, report, world = load(save(nil, { log = "" }, { version = 2 }), nil, options)
      assert.are.same({ " 2>3 3>5 5>11", 2, { 3, 5, 11 } }, { data.log, report.version, report.migrations })
      data, report = load(assert(world:encode({ format = format })), nil, options)
      assert.are.same({ " 2>3 3>5 5>11", {} }, { data.log, report.migrations })
    end)

    it("are not needed for a new type that the old values fit", function()
      assert.are.same({ hp = 5 }, (load(save({ hp = "integer" }, { hp = 5 }), { hp = "number" }, { version = 2 })))
    end)

    it("may add records, links, resources and the game's own constants", function()
      local sword, score = {}, {}
      local world = schema.game({ Actor = {}, Item = {} }, { version = 2, migrations = {
        [2] = function(snapshot)
          table.insert(snapshot.objects, { id = snapshot.next_id, kind = "Item", parent = "a", data = { is = sword } })
          snapshot.objects[1].data.children = { savepoint.ref(snapshot.next_id) }
          snapshot.resources.score = { value = 3 }
        end,
      } })
      world:constant("sword", sword)
      world:resource("score", score)
      assert(world:restore(save(nil, {})))
      assert.are.equal(sword, world:get("a").data.children[1].data.is)
      assert.are.equal(3, score.value)
    end)

    it("see the save's own field names, and renames follow", function()
      local migrations = { [2] = function(snapshot)
        snapshot.objects[1].data.hp = { now = snapshot.objects[1].data.hp }
      end }
      local fields = { health = { type = "record", fields = { now = "integer" }, was = "hp" } }
      local data = load(save({ hp = "integer" }, { hp = 5 }), fields, { version = 2, migrations = migrations })
      assert.are.same({ health = { now = 5 } }, data)
    end)

    it("have their result checked like any save", function()
      for part, migration in pairs({
        ["hp: expected an integer"] = function(snapshot) snapshot.objects[1].data.hp = "full" end,
        ["cannot save a function"] = function(snapshot) snapshot.objects[1].data.hp = print end,
        ["duplicate"] = function(snapshot) snapshot.objects[2] = { id = "a" } end,
        ["nothing at position 2"] = function(snapshot) snapshot.objects[3] = { id = "b" } end,
        ['lacks the key "objects"'] = function(snapshot) snapshot.objects = nil end,
      }) do
        local options = { version = 2, migrations = { [2] = migration } }
        local world = schema.actor_world({ hp = "integer" }, { hp = 1 }, options)
        schema.assert_refused(world, "invalid", { part }, save({ hp = "integer" }, { hp = 5 }))
      end
    end)

    it("are `hook` if one raises, and leave the world and the file as they were", function()
      local folder = helpers.make_folder()
      finally(function() helpers.remove_folder(folder) end)
      local path, bytes = folder .. "/slot", save(nil, { log = "" })
      helpers.write_file(path, bytes)
      local migrations = { [2] = append(2), [3] = function() error("no such quest") end }
      local world, a = schema.actor_world(nil, { log = "live" }, { version = 3, migrations = migrations })
      helpers.assert_fails("hook", { path, "migration 3 raised", "no such quest", "traceback" }, world:load(path))
      assert.are.same({ "live", bytes }, { a.data.log, helpers.read_file(path) })
    end)

    it("are `hook` if one returns a new snapshot, which would be lost", function()
      local function restore(migration)
        local old = savepoint.world():encode({ format = format })
        return savepoint.world({ version = 2, migrations = { [2] = migration } }):restore(old)
      end
      helpers.assert_fails("hook", { "migration 2 returned another snapshot" }, restore(function()
        return { savepoint = 1, objects = {} }
      end))
      assert(restore(function(snapshot)
        return snapshot
      end))
    end)

    it("do not run on a save that names no version, which is reported as of the present one", function()
      local world = savepoint.world({ version = 2, migrations = { [2] = error } })
      local bytes = savepoint.encode({ savepoint = 1, objects = {} }, { format = format })
      assert.are.equal(2, assert(world:restore(bytes)).version)
    end)

    it("do not edit a snapshot that the game passes in", function()
      local snapshot = assert(savepoint.decode(save(nil, { log = "" })))
      assert.are.equal(" 1>2", load(snapshot, nil, { version = 2, migrations = { [2] = append(2) } }).log)
      assert.are.same({ 1, "" }, { snapshot.version, snapshot.objects[1].data.log })
    end)
  end)
end

describe("a binary save's header", function()
  it("is enough to refuse it as `schema_mismatch` or `too_new`", function()
    local bytes = assert(schema.actor_world({ hp = "integer" }, { hp = 5 }, { version = 2 }):encode())
    local damaged = bytes:sub(1, -9) .. ("\0"):rep(8)
    local function restore(fields, version)
      return schema.actor_world(fields, nil, { version = version }):restore(damaged)
    end
    helpers.assert_fails("corrupt", {}, restore({ hp = "integer" }, 2))
    helpers.assert_fails("schema_mismatch", { "Actor.hp" }, restore({ hp = "string" }, 2))
    helpers.assert_fails("too_new", {}, restore({ hp = "integer" }, 1))
  end)
end)
