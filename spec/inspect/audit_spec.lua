local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

describe("an audit", function()
  it("finds nothing where every field comes back", function()
    local fields = { n = "integer", hp = { type = "integer", default = 5 }, to = { type = "link", weak = true } }
    local world, a, new = schema.actor_world(fields, { n = 3.0 })
    a.data.children = { new("Actor", nil, { n = 1, to = a }), new("Actor", nil, { n = 1, to = new("Actor") }) }
    local audit = assert(world:audit())
    assert.are.same({ true, {} }, { audit.same, audit.skipped })
  end)

  it("finds the field and the child that apply_save_data forgot", function()
    local world, new = schema.game({ Item = {}, Chest = { apply_save_data = function(chest, data)
      chest.data = { gold = data.gold }
    end } })
    world:add(new("Chest", "chest", { gold = 5, locked = true, children = { new("Item", "key") } }))
    assert.are.same({
      { id = "chest", trait = "children", from = { savepoint.ref("key") } },
      { id = "chest", trait = "locked", from = true },
    }, assert(world:audit()).changed)
  end)

  it("changes nothing, though constructors add to the world and hooks write through links", function()
    local world, alive, Lamp = savepoint.world(), 0, nil
    Lamp = schema.hooked_kind(world, "Lamp", {
      new = function()
        alive = alive + 1
        return world:add(setmetatable({}, Lamp))
      end,
      apply_save_data = function(lamp, data)
        lamp.data, data.next.touched = data, true
      end,
      on_unload = function() alive = alive - 1 end,
    })
    local lamp = world:add(setmetatable({ data = {} }, Lamp))
    lamp.data.next = lamp
    local before = world:snapshot()
    assert.is_true(assert(world:audit()).same)
    assert.are.same(before, world:snapshot())
    assert.are.same({ 0, nil }, { alive, lamp.touched })
  end)

  it("lists the fixed objects that it cannot make again", function()
    local world, new = schema.game({ Door = { spawn = false, apply_save_data = function(door, data)
      door.data.open = data.open
    end } })
    world:add(new("Door", "door", { open = true }))
    world:add({ save_id = "sky", get_save_data = function() return {} end, apply_save_data = error })
    local audit = assert(world:audit())
    assert.are.same({ true, { "door", "sky" } }, { audit.same, audit.skipped })
  end)

  it("is `hook` where a load into an empty world would be", function()
    local world, new = schema.game({ Crate = { apply_save_data = function(crate, data)
      crate.data.weight = data.weight
    end } })
    world:add(new("Crate", "crate", { weight = 1 }))
    helpers.assert_fails("hook", { 'Crate "crate": apply_save_data raised' }, world:audit())
    assert(world:encode())
  end)
end)
