local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local function game(options)
  local world, new = schema.game({ Cart = {}, Wheel = {}, Door = { spawn = false } }, options)
  local door, wheel = world:add(new("Door", "door")), new("Wheel", "wheel")
  local cart = world:add(new("Cart", "cart", { children = { wheel }, parked_at = door }))
  wheel.data.on = cart
  return world, new, world:resource("score", { value = 1 })
end

for _, format in ipairs(helpers.FORMATS) do
  local function prefab(world, options)
    return assert(savepoint.encode(world:snapshot(options or { roots = { "cart" } }), { format = format }))
  end

  describe("importing " .. format, function()
    it("adds copies with new IDs, whose links follow them or go to live objects", function()
      local world = game()
      local bytes = prefab(world)
      assert(world:import(bytes))
      local report = assert(world:import(bytes))
      assert.are.same({ { cart = 3, wheel = 4 }, { 3, 4 } }, { report.ids, report.spawned })
      local cart, wheel = world:get(3), world:get(4)
      assert.are.equal(wheel, cart.data.children[1])
      assert.are.equal(cart, wheel.data.on)
      assert.are.equal(world:get("door"), cart.data.parked_at)
      assert.are.same({ "door", "cart", 1, 3 }, world:snapshot().roots)
    end)

    it("makes a root of a child whose owner it lacks", function()
      local world = game()
      local copy = world:get(assert(world:import(prefab(world, { roots = { "wheel" } }))).ids.wheel)
      assert.are.equal(copy, world:roots()[3])
      assert.are.equal(world:get("cart"), copy.data.on)
    end)

    it("does not walk the world to look for an owner that it does not link to", function()
      local world, walks = game(), 0
      world:add({ save_id = "spy", get_save_data = function()
        walks = walks + 1
        return {}
      end })
      assert(world:refresh())
      local spare = { savepoint = 1, objects = { { id = "spare", kind = "Wheel", parent = "wreck" } } }
      assert(world:import(assert(savepoint.encode(spare, { format = format }))))
      assert.are.equal(1, walks)
    end)

    it("leaves resources alone, and ignores the world's level and strictness", function()
      local world, _, score = game({ strict = true, level = "harbor" })
      local bytes = prefab(world, { roots = { "cart" }, level = "mine" })
      score.value = 5
      assert(world:import(bytes))
      assert.are.equal(5, score.value)
    end)

    it("migrates an old prefab, and reports the kinds that the game lacks", function()
      local world = schema.game({ Cart = {} }, { version = 2, migrations = { [2] = function(snapshot)
        snapshot.objects[1].data.parked_at = nil
      end } })
      local report = assert(world:import(prefab((game()))))
      assert.are.same({ { 2 }, { "wheel" }, { cart = 1 } }, { report.migrations, report.skipped, report.ids })
    end)

    it("refuses what it cannot copy, and adds nothing", function()
      local world = game()
      local before = world:snapshot()
      for part, options in pairs({
        ['Door "door": it cannot be imported'] = {},
        ["some traits cannot be imported"] = { traits = { "on" } },
        ['owns object "wheel", which is not in the snapshot'] = { kinds = { "Cart" } },
      }) do
        helpers.assert_fails("invalid", { part }, world:import(prefab(world, options)))
      end
      assert.are.same(before, world:snapshot())
    end)

    it("refuses a link to an object that the world lacks, or drops it", function()
      local bytes, world = prefab((game())), schema.game({ Cart = {}, Wheel = {} })
      helpers.assert_fails("invalid", { "parked_at", "not in the world" }, world:import(bytes))
      assert.are.equal(1, #assert(world:import(bytes, { dangling = "drop" })).dropped_links)
    end)

    it("does not link to a child that was destroyed since the last walk", function()
      local world, new = game()
      world:add(new("Cart", "trailer", { spare = world:refresh() and world:get("wheel") }))
      local bytes = prefab(world, { roots = { "trailer" } })
      world:get("trailer").data, world:get("cart").data.children = {}, {}
      helpers.assert_fails("invalid", { "spare", "not in the world" }, world:import(bytes))
      assert(world:import(bytes, { dangling = "drop" }))
      assert(world:encode())
    end)

    it("gives a copy another ID if an object turns out to have that as its own", function()
      local world, new = game()
      local bytes = prefab(world, { roots = { "wheel" } })
      table.insert(world:get("cart").data.children, new("Wheel", 1))
      local copy = world:get(assert(world:import(bytes)).ids.wheel)
      assert(world:encode())
      assert.are.same({ 2, 2 }, { copy.save_id, world:id(copy) })
    end)

    it("keeps a copy's new ID where the ID field is saved too, and refuses one that the field cannot take", function()
      for _, id in ipairs({ 7, "seven" }) do
        local world, Unit = savepoint.world({ id_field = "id" }), {}
        world:kind("Unit", { class = Unit, fields = { id = id == 7 and "integer" or "string" } })
        world:add(setmetatable({ id = id }, Unit))
        if id == 7 then
          assert.are.equal(8, world:get(assert(world:import(prefab(world, {}))).ids[7]).id)
        else
          helpers.assert_fails("invalid", { "its new ID does not fit", "`ids`" }, world:import(prefab(world, {})))
        end
        assert(world:encode())
      end
    end)

    it("unloads what it made if a hook raises", function()
      local world, unloaded = game(), 0
      local bytes, before = prefab(world), world:snapshot().objects
      schema.hooked_kind(world, "Wheel", {
        apply_save_data = function() error("flat tyre") end,
        on_unload = function() unloaded = unloaded + 1 end,
      })
      helpers.assert_fails("hook", { "flat tyre" }, world:import(bytes))
      assert.are.same({ before, 1 }, { world:snapshot().objects, unloaded })
    end)
  end)
end
