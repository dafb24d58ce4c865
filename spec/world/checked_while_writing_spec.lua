-- A save passes over the check of a record that it has proved while writing it. It proves none with keys that are new
-- to it, so each fault here is in the last of many records.

local both_paths = require("spec.support.both_paths")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local STACK = { type = "record", fields = { item = "string", count = { type = "integer", min = 1, max = 9 } } }
local FIELDS = {
  awake = "boolean",
  speed = "number",
  mood = { type = "string", one_of = { "calm", "angry" } },
  place = { type = "list", of = "number", length = 2 },
  bag = { type = "list", of = STACK },
  heights = { type = "list", of = "integer" },
  skills = { type = "map", of = "integer" },
  friend = { type = "link", kind = "Actor", optional = true },
  pet = { type = "link", weak = true },
  notes = "any",
  children = { type = "list", of = "link" },
}

local function new_actor(id)
  return {
    save_kind = "Actor", save_id = id, awake = true, speed = 1.5, mood = "calm", place = { 1, 2 }, heights = { 1 },
    bag = { { item = "rope", count = 1 } }, skills = { swim = 1 }, notes = { item = "any", count = 0 },
    children = { { save_kind = "Rock", save_id = id .. " rock" } },
  }
end

local function get_save_data(actor)
  local data = {}
  for name, value in pairs(actor) do
    data[name] = not name:find("save_") and value or nil
  end
  return data
end

local WAYS = {
  ["declared fields"] = { fields = FIELDS },
  ["all_fields"] = { fields = FIELDS, all_fields = true },
  ["a hook"] = { fields = FIELDS, get_save_data = get_save_data, apply_save_data = function() end },
}

local function crowd(kind)
  local world, actors = savepoint.world(), {}
  world:kind("Actor", kind)
  world:kind("Rock", { all_fields = true })
  for position = 1, 6 do
    actors[position] = world:add(new_actor("actor " .. position))
    actors[position].friend, actors[position].pet = actors[1], actors[1].children[1]
  end
  return world, actors[6], actors[5]
end

local function halves()
  local list = {}
  for position = 1, 40 do
    list[position] = position + 0.5
  end
  return list
end

--- The field, its wrong value or a function that gives it, and what the message says.
local FAULTS = {
  { "awake", 1, "awake: expected" },
  { "awake", nil, "awake: missing field" },
  { "awake", {}, "awake: expected" },
  { "speed", math.huge, "speed: expected" },
  { "speed", "fast", "speed: expected" },
  { "mood", "glad", "mood: expected" },
  { "place", { 1 }, "place: expected" },
  { "place", {}, "place: expected" },
  { "place", { 1, "2" }, "place[2]: expected" },
  { "place", { swim = 1 }, "place: expected" },
  { "bag", { { item = "rope", count = 10 } }, "bag[1].count: expected" },
  { "bag", { { item = "rope", count = 1.5 } }, "bag[1].count: expected" },
  { "bag", { {} }, "missing field" },
  { "bag", { { 1 } }, "bag[1]: expected" },
  { "bag", { { swim = 1 } }, "bag[1].swim: unknown field" },
  { "heights", halves(), "heights[1]: expected" },
  { "skills", { swim = true }, "skills.swim: expected" },
  { "skills", { true }, "skills[1]: expected" },
  { "friend", {}, "friend: expected" },
  { "friend", function(other) return other.children[1] end, "friend: expected" },
  { "friend", function() return new_actor("stranger") end, "which is not in the world" },
  { "friend", function() return savepoint.ref("nobody") end, "which is not in the world" },
  { "speed", function(other) return other end, "speed: expected" },
  { "bag", function(other) return { other.notes } end, "bag[1].count: expected" },
  { "children", function(other) return { other.children[1] } end, "two owners" },
  { "children", function(other) return { savepoint.ref(other.children[1].save_id) } end, "two owners" },
}

for way, kind in pairs(WAYS) do
  describe("a crowd that is saved by " .. way, function()
    it("gives the same bytes on both paths", function()
      local world = crowd(kind)
      assert(both_paths.agree(world.encode, world, { sorted = true }))
    end)

    it("is refused for any fault in its last record", function()
      for _, fault in ipairs(FAULTS) do
        local world, last, other = crowd(kind)
        last[fault[1]] = type(fault[2]) == "function" and fault[2](other) or fault[2]
        helpers.assert_fails("invalid", { "actor 6", fault[3] }, world:encode())
      end
    end)

    it("drops one record's weak link to what is not in the world, and keeps every owner", function()
      local world, last = crowd(kind)
      last.pet = { save_kind = "Rock", save_id = "stray" }
      local owned = 0
      for _, record in ipairs(assert(world:snapshot()).objects) do
        owned = owned + (record.parent and 1 or 0)
        assert.are.equal(record.kind == "Actor" and record.id ~= "actor 6", record.data.pet ~= nil)
      end
      assert.are.equal(6, owned)
    end)
  end)
end

describe("an object's fields", function()
  local function data_of_last(kind, make)
    local world = savepoint.world()
    world:kind("Thing", kind)
    for id = 1, 4 do
      local thing = make(id)
      thing.save_kind, thing.save_id = "Thing", id
      world:add(thing)
    end
    assert(both_paths.agree(world.encode, world, { sorted = true }))
    local bytes = assert(world:encode())
    assert(world:restore(bytes))
    local data = assert(savepoint.decode(bytes)).objects[4].data
    assert.are.same(data, assert(world:snapshot()).objects[4].data)
    return data
  end

  it("are all saved, however many there are", function()
    for _, count in ipairs({ 32, 33, 69, 255, 256, 300 }) do
      local declared = {}
      local function make(id)
        local thing = {}
        for position = 1, count do
          declared["field" .. position] = "any"
          thing["field" .. position] = position % 9 == 0 and { ["key" .. id] = position } or position
        end
        return thing
      end
      local expected = make(4)
      assert.are.same(expected, data_of_last({ all_fields = true }, make))
      assert.are.same(expected, data_of_last({ fields = declared }, make))
    end
  end)

  it("are inherited when they are declared, from tables or from a function", function()
    local fields = { own = "integer", colour = "string", size = { type = "list", of = "integer" } }
    for _, is_function in ipairs({ false, true }) do
      assert.are.same({ own = 4, colour = "red", size = { 4 } }, data_of_last({ fields = fields }, function(id)
        local base = { colour = "red", size = { id } }
        local class = setmetatable({}, { __index = is_function and function(_, key) return base[key] end or base })
        return setmetatable({ own = id }, { __index = class })
      end))
    end
  end)

  it("give way to a hook that only one object has", function()
    assert.are.same({ own = 0 }, data_of_last({ fields = { own = "integer" } }, function(id)
      return { own = id, get_save_data = id == 4 and function() return { own = 0 } end or nil,
        apply_save_data = id == 4 and function() end or nil }
    end))
  end)

  it("may have long names, which can be skipped, and numbers for names", function()
    local long = ("name"):rep(20)
    assert.are.same({ own = 4 }, data_of_last({ all_fields = true, skip = { ("name"):rep(20) } }, function(id)
      return { own = id, [long] = true }
    end))
    assert.are.same({ [long] = 4 }, data_of_last({ fields = { [("name"):rep(20)] = "integer" } }, function(id)
      return { [long] = id }
    end))
    assert.are.same({ own = 4, "item" }, data_of_last({ all_fields = true }, function(id)
      return { own = id, id == 4 and "item" or nil }
    end))
  end)
end)
