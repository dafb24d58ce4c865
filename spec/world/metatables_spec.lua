local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local function do_nothing() end

local FALLBACKS = {
  ["a number"] = function() return 0 end,
  ["its key"] = function(_, key) return key end,
  ["one function"] = function() return do_nothing end,
  ["a new function"] = function(_, key) return function() return key end end,
  ["a table that it stores"] = function(holder, key)
    rawset(holder, key, {})
    return rawget(holder, key)
  end,
}

worlds.in_both_formats(describe, "an __index function", function(save)
  for name, fallback in pairs(FALLBACKS) do
    it("that makes up " .. name .. " gives no hook, ID or kind, and its tables stay as they are", function()
      local world, Base = savepoint.world(), setmetatable({}, { __index = fallback })
      local Direct, Inherited = { __index = fallback }, { __index = Base }
      local flags = world:resource("flags", setmetatable({ seen = true }, Direct))
      world:kind("Direct", { metatable = Direct, fields = { hp = "integer" } })
      world:kind("Inherited", { metatable = Inherited, fields = { hp = "integer" } })
      local first, second = world:add(setmetatable({ hp = 1 }, Direct)), world:add(setmetatable({ hp = 2 }, Inherited))
      local bytes = save(world)
      first.hp, second.hp, flags.seen = 0, 0, false
      assert.are.same({}, assert(world:restore(bytes)).spawned)
      for _, each in ipairs({ first, second, flags, Base }) do
        setmetatable(each, nil)
      end
      assert.are.same({ { hp = 1 }, { hp = 2 }, { seen = true }, {} }, { first, second, flags, Base })
    end)
  end

  it("still gives the hooks and the ID that it really has", function()
    local stored = { save_id = "real", hp = 3 }
    function stored.get_save_data() return { hp = stored.hp } end
    function stored.apply_save_data(_, data) stored.hp = data.hp end
    local world = savepoint.world()
    local proxy = world:add(setmetatable({}, { __index = function(_, key)
      return stored[key] or do_nothing
    end }))
    local bytes = save(world)
    stored.hp = 0
    assert(world:restore(bytes))
    assert.are.same({ 3, "real" }, { stored.hp, world:id(proxy) })
    assert.is_nil(next(proxy))
  end)
end)

describe("a proxy, which holds nothing itself,", function()
  local store = { gold = 5 }
  local function read(_, key)
    return store[key]
  end

  for name, metatable in pairs({
    tables = { __index = store, __newindex = store },
    functions = { __index = read, __newindex = do_nothing },
    ["a table and a function"] = { __index = store, __newindex = error },
    __pairs = { __index = read, __pairs = do_nothing },
  }) do
    it("is refused as a resource with no hooks or a type with no encode, by way of " .. name, function()
      local world, proxy = savepoint.world(), setmetatable({}, metatable)
      world:resource("player", proxy)
      helpers.assert_fails("invalid", { 'resource "player"', "proxy", "hooks" }, world:encode())
      local options = { types = { Purse = { metatable = metatable } } }
      helpers.assert_fails("invalid", { "purse", "proxy" }, savepoint.encode({ purse = proxy }, options))
      world:resource("player", proxy, { get_save_data = function() return store end, apply_save_data = do_nothing })
      assert.are.same({ gold = 5 }, world:snapshot().resources.player)
    end)
  end

  it("is not an empty table whose class only watches what is set", function()
    local world = savepoint.world()
    world:resource("flags", setmetatable({}, helpers.class({ __newindex = rawset, reset = do_nothing })))
    assert.are.same({}, world:snapshot().resources.flags)
  end)
end)

describe("a weak table", function()
  it("is saved though the collector clears it meanwhile", function()
    for _, mode in ipairs({ "k", "v", "kv" }) do
      local Weak, Colour, world = { __mode = mode }, {}, savepoint.world()
      local function collect()
        collectgarbage()
        return 1
      end
      world:type("Weak", { class = Weak })
      world:type("Colour", { class = Colour, encode = collect, decode = tostring })
      local state, held = world:resource("state", {}), setmetatable({}, Colour)
      collectgarbage("stop")
      state.seen = setmetatable({ held }, Weak)
      for position = 2, 100 do
        state.seen[mode == "k" and {} or position] = {}
      end
      local snapshot, message = world:snapshot()
      collectgarbage("restart")
      assert.are.equal("Colour", assert(snapshot, message).resources.state.seen.value[1]["$type"])
    end
  end)
end)

worlds.in_both_formats(describe, "the save_kind that a load writes", function(save)
  local function colony()
    local world = savepoint.world({ kind_of = function(entity)
      return entity.role
    end })
    world:kind("Colonist", { fields = { role = "any" } })
    world:kind("Corpse", { fields = { role = "any" } })
    return world
  end

  local function reloaded(entity)
    local world, other = colony(), colony()
    world:add(entity)
    assert(other:restore(save(world)))
    return other, other:roots()[1]
  end

  it("gives way to kind_of when that changes its answer", function()
    local world, entity = reloaded({ role = "Colonist" })
    assert.are.equal("Colonist", entity.save_kind)
    entity.role = "Corpse"
    assert.are.equal("Corpse", world:snapshot().objects[1].kind)
  end)

  it("stands where it overruled kind_of before the save, or where the game has set it since", function()
    assert.are.equal("Corpse", reloaded({ role = "Colonist", save_kind = "Corpse" }):snapshot().objects[1].kind)
    local world, entity = reloaded({ role = "Colonist" })
    entity.save_kind = "Corpse"
    assert.are.equal("Corpse", world:snapshot().objects[1].kind)
  end)
end)
