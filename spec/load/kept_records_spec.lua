local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local function links(length)
  return { type = "list", of = "link", length = length }
end

local function mod_kinds(ammo_type)
  return {
    Turret = { fields = { ammo = ammo_type or "integer", seen = links(), note = "any", mount = "any" } },
    Cable = { fields = { to = "link" } },
    Rope = { fields = { ends = links(2) } },
  }
end

--- The base game, with `kinds` added. It keeps what it does not know.
local function game(kinds, options)
  kinds = kinds or {}
  kinds.Crate, options = {}, options or {}
  options.unknown = "keep"
  return schema.game(kinds, options)
end

for _, format in ipairs(helpers.FORMATS) do
  local function pass(from, to)
    return to, assert(to:restore(assert(from:encode({ format = format }))))
  end

  describe("with unknown = \"keep\", in " .. format, function()
    local world, new, crate, barrel, turret

    before_each(function()
      world, new = game(mod_kinds())
      crate, barrel = world:add(new("Crate", "crate")), world:add(new("Crate", "barrel"))
      turret = world:add(new("Turret", "turret", { ammo = 7, seen = { crate, barrel } }))
    end)

    it("a mod's objects return after plays without it, with their data, children and links", function()
      turret.data.children = { new("Crate", "ammo", { holder = turret }) }
      world:add(new("Cable", "cable", { to = turret }))
      local off, report = pass(world, (game()))
      assert.are.same({ "Cable", "Turret" }, report.unknown_kinds)
      assert.are.equal(3, #report.skipped)
      assert.is_nil(off:get("ammo"))
      local on = pass(pass(off, (game())), (game(mod_kinds())))
      assert.are.same(world:snapshot().objects, on:snapshot().objects)
      assert.is_nil(on:snapshot().unclaimed)
    end)

    it("a partial snapshot does not take a kept record from its owner", function()
      turret.data.children = { new("Crate", "ammo", { children = { new("Crate", "shell") } }) }
      local off = pass(world, (game()))
      local crates = assert(off:snapshot({ kinds = { "Crate" } }))
      assert.are.equal(2, #crates.objects)
      assert.are.same({}, assert(off:restore(crates)).spawned)
      assert.are.equal(3, #off:snapshot({ roots = { "turret" } }).objects)
      assert.are.same(world:snapshot().objects, pass(off, (game(mod_kinds()))):snapshot().objects)
    end)

    it("a kept child becomes a root, and live objects' mentions of it are dropped", function()
      world:remove(turret)
      crate.data = { children = { turret }, guard = turret }
      local off, report = pass(world, (game()))
      assert.are.same({ children = {} }, off:get("crate").data)
      assert.are.equal(2, #report.dropped_links)
      assert.are.equal(7, pass(off, (game(mod_kinds()))):roots()[3].data.ammo)
    end)

    it("a kept record's links are weak, and its lists close their gaps", function()
      local off = pass(world, (game()))
      off:remove(off:get("crate"))
      local on = pass(pass(off, (game())), (game(mod_kinds())))
      assert.are.same({ on:get("barrel") }, on:get("turret").data.seen)
    end)

    it("a kept record that has lost a required link is skipped, with what needs it, and the save loads", function()
      local cable = world:add(new("Cable", "cable", { to = crate, children = { new("Crate", "plug") } }))
      world:add(new("Cable", "extension", { to = cable.data.children[1] }))
      world:add(new("Rope", "rope", { ends = { barrel, crate } }))
      world:add(new("Cable", "sound", { to = barrel }))
      local off = pass(world, (game()))
      off:remove(off:get("crate"))
      local on, report = pass(off, (game(mod_kinds())))
      table.sort(report.skipped)
      assert.are.same({ "cable", "extension", "plug", "rope" }, report.skipped)
      assert.are.equal(on:get("barrel"), on:get("sound").data.to)
      local patched = mod_kinds()
      patched.Cable.fields.to = { type = "link", weak = true }
      assert.are.same({ "rope" }, select(2, pass(on, (game(patched)))).skipped)
      local bytes = assert(off:encode({ format = format }))
      schema.assert_refused(on, "invalid", { "went while it was kept" }, bytes, { unknown = "error" })
    end)

    it("a kept record that its kind's `validate` now refuses is skipped, and stays kept", function()
      local picky = mod_kinds()
      function picky.Turret.validate(data)
        return data.ammo < 5
      end
      local on, report = pass(pass(world, (game())), (game(picky)))
      assert.are.same({ "turret" }, report.skipped)
      assert.are.equal(7, pass(on, (game(mod_kinds()))):get("turret").data.ammo)
    end)

    it("kept and live records keep their shared tables, strings and resources apart", function()
      local ours, theirs = { ("ours"):rep(80) }, { ("theirs"):rep(80) }
      crate.data, barrel.data = { a = ours, b = ours, c = ours[1] }, { a = ours }
      turret.data.note, turret.data.mount = theirs, { theirs, theirs[1] }
      local off, on = game(), game(mod_kinds())
      for _, each in ipairs({ world, on }) do
        each:resource("a", { 1 })
        each:resource("c", { 3 })
      end
      for _, each in ipairs({ world, off, on }) do
        each:resource("b", { 2 })
      end
      pass(pass(world, off), on)
      require("spec.support.exact").assert_same(world:snapshot().objects, on:snapshot().objects)
      assert.are.same({ a = { 1 }, b = { 2 }, c = { 3 } }, off:snapshot().resources)
    end)

    it("one mod may return before another that it needs", function()
      world:add(new("Cable", "cable", { to = turret }))
      local half = pass(pass(world, (game())), (game({ Cable = mod_kinds().Cable })))
      assert.is_nil(half:get("cable"))
      local on = pass(half, (game(mod_kinds())))
      assert.are.equal(on:get("turret"), on:get("cable").data.to)
    end)

    it("a mod's constants, types and resources survive", function()
      local function with_mod(modded)
        local Vec = helpers.class()
        modded:type("Vec", { class = Vec })
        return Vec, modded:constant("laser", { fire = print }), modded:resource("grid", {})
      end
      local Vec, laser, grid = with_mod(world)
      grid.power, grid.source = 9, turret
      turret.data.note, turret.data.mount = { [laser] = setmetatable({ x = 1 }, Vec) }, grid
      local on = game(mod_kinds())
      Vec, laser, grid = with_mod(on)
      pass(pass(pass(world, (game())), (game())), on)
      local data = on:get("turret").data
      assert.are.equal(Vec, getmetatable(data.note[laser]))
      assert.are.equal(grid, data.mount)
      assert.are.equal(9, grid.power)
      assert.are.equal(on:get("turret"), grid.source)
    end)

    it("its declarations survive, for renames and for mismatches", function()
      world, new = game({ Turret = { fields = { ammo = { type = "integer", tag = 1 } } } })
      world:add(new("Turret", "turret", { ammo = 7 }))
      local off = pass(world, (game()))
      local on = pass(off, (game({ Turret = { fields = { shots = { type = "integer", tag = 1 } } } })))
      assert.are.same({ shots = 7 }, on:get("turret").data)
      local bytes = assert(off:encode({ format = format }))
      schema.assert_refused(game(mod_kinds("string")), "schema_mismatch", { "Turret.ammo" }, bytes)
    end)

    it("a migration that runs meanwhile may change a kept field's type", function()
      local migrations = { [2] = function(snapshot)
        schema.record(snapshot, "turret").data.ammo = "seven"
      end }
      local off = pass(world, (game(nil, { version = 2, migrations = migrations })))
      local on = pass(pass(off, (game(nil, { version = 2 }))), (game(mod_kinds("string"), { version = 2 })))
      assert.are.equal("seven", on:get("turret").data.ammo)
    end)

    it("a fixed object that the level lacks is kept too", function()
      local function level(has_door)
        local built, make = game({ Door = { spawn = false } })
        return built, has_door and built:add(make("Door", "door"))
      end
      local first, door = level(true)
      door.data.open = true
      assert.is_true(pass(pass(first, (level(false))), (level(true))):get("door").data.open)
    end)

    it("new objects never take a kept record's ID, and a live object with it wins", function()
      local id = world:id(world:add(new("Cable", nil, { to = barrel })))
      local off, make = game()
      pass(world, off)
      assert.is_true(off:id(off:add(make("Crate"))) > id)
      off:add(make("Crate", "turret"))
      assert.are.equal("Crate", schema.record(off:snapshot(), "turret").kind)
      assert.are.same({ id }, off:snapshot().unclaimed)
      local folder = helpers.make_folder()
      local report = assert(off:save(folder .. "/slot", { format = format }))
      helpers.remove_folder(folder)
      assert.matches('Crate "turret": it has the ID of a record that was kept', report.dropped_links[1])
    end)

    it("a kept owner's children close up when a live object takes the ID of one", function()
      local off, make = game()
      local objects = {
        { id = "rack", kind = "Rack", data = { children = { savepoint.ref("a"), savepoint.ref("b") } } },
        { id = "a", kind = "Rack", parent = "rack" },
        { id = "b", kind = "Rack", parent = "rack" },
      }
      assert(off:restore({ savepoint = 1, objects = objects }, { unknown = "keep" }))
      off:add(make("Crate", "a"))
      local saved = assert(savepoint.decode(assert(off:encode({ format = format }))))
      assert.are.same({ savepoint.ref("b") }, schema.record(saved, "rack").data.children)
    end)

    it("the next load, or clear, forgets what was kept", function()
      local off = pass(world, (game()))
      assert.are.same({ "barrel", "crate", "turret" }, schema.ids(off:snapshot()))
      assert(off:restore(assert(off:encode({ format = format })), { unknown = "skip" }))
      assert.are.same({ "barrel", "crate" }, schema.ids(off:snapshot()))
      assert(pass(world, off):clear())
      assert.are.same({}, off:snapshot().objects)
    end)
  end)
end
