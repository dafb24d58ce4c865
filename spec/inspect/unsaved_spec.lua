local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local Actor = helpers.class({ wave = function() end })

local function world_with(spec, ...)
  local world = savepoint.world()
  spec.class = Actor
  world:kind("Actor", spec)
  for _, fields in ipairs({ ... }) do
    world:add(setmetatable(fields, Actor))
  end
  return world
end

describe("an audit's unsaved keys", function()
  it("are those that no hook saves, counted by kind, and leave `same` as it was", function()
    local world = world_with({ fields = { hp = "integer" } }, { hp = 1, mana = 2, [1] = "x" }, { hp = 2, mana = 3 })
    local audit = assert(world:audit())
    local expected = { { kind = "Actor", key = 1, count = 1 }, { kind = "Actor", key = "mana", count = 2 } }
    assert.are.same(expected, audit.unsaved)
    assert.is_true(audit.same)
    assert.is_truthy(tostring(audit):find("not saved: Actor[1], in 1 object\n  not saved: Actor.mana, in 2", 1, true))
  end)

  it("include one that the constructor sets otherwise, however deep the difference is", function()
    local function new()
      return setmetatable({ speed = 1, stats = { deep = { 1 } }, kit = { deep = { 1 } } }, Actor)
    end
    local live = new()
    live.stats.deep[1] = 2
    local audit = assert(world_with({ new = new, fields = {} }, live):audit())
    assert.are.same({ { kind = "Actor", key = "stats", count = 1 } }, audit.unsaved)
  end)

  it("leave out what is skipped, and all that comes back", function()
    local Vector, a, b, ring = {}, { sprite = print, nan = 0 / 0 }, {}, {}
    local world = world_with({ all_fields = true, skip = { "sprite" } }, a, b)
    world:type("Vector", { class = Vector, encode = function(vector)
      return vector.x
    end, decode = function(x)
      return setmetatable({ x = x }, Vector)
    end })
    ring.next = ring
    a.friend, a.ring, a.seen, b.ring = b, ring, { [b] = 1, [{}] = 2 }, ring
    b.at, b.done = setmetatable({ x = 1, length = 1 }, Vector), savepoint.bind(a, "wave", 2)
    b.sound = world:constant("sound", {})
    assert.are.same({}, assert(world:audit()).unsaved)
    local function skip(_, value)
      return type(value) == "function"
    end
    assert.are.same({}, assert(world_with({ all_fields = true, skip = skip }, { draw = print }):audit()).unsaved)
  end)

  it("count each object that shares a table which differs", function()
    local shared, actors = { { secret = 1 } }, {}
    for number = 1, 3 do
      actors[number] = { box = { shared } }
    end
    local blank = { {} }
    local world = world_with({ fields = {}, new = function()
      return setmetatable({ box = { blank } }, Actor)
    end }, actors[1], actors[2], actors[3])
    assert.are.same({ { kind = "Actor", key = "box", count = 3 } }, assert(world:audit()).unsaved)
  end)
end)
