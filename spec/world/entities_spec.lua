local helpers = require("spec.support.helpers")
local worlds = require("spec.support.worlds")

--- A game whose hooks log, and with `listed` keep a table of entities as tiny-ecs does: a list, and a set beside it.
local function make_game(listed)
  local game, list = nil, {}
  local options = { dangling = "include", entities = listed and function()
    return list
  end or nil }
  function options.on_add(object)
    table.insert(game.log, "add " .. object.save_id)
    assert(object.save_id ~= "bomb", "it broke")
    list[#list + 1], list[object] = object, true
  end
  function options.on_remove(object)
    table.insert(game.log, "remove " .. object.save_id)
    list[object] = nil
    for position = #list, 1, -1 do
      if list[position] == object then
        table.remove(list, position)
      end
    end
  end
  game = worlds.game(options)
  game.list = list
  return game
end

local function logged(game, pattern)
  local lines = {}
  for _, line in ipairs(game.log) do
    lines[#lines + 1] = line:find(pattern) and line or nil
  end
  return lines
end

worlds.in_both_formats(describe, "a world with entities", function(save)
  it("takes the keys and values that are objects for roots, beside those added", function()
    local game = make_game(true)
    local list = game.list
    list[1], list[2], list[3] = game.Box("b"), 5, game.Box("a")
    list[game.Toy("key")], list.junk, list.class, list[list[1]] = 1, { 1 }, game.classes.Box, 1
    game.world:add(game.Toy("added"))
    assert.are.same({ "added", "b", "a", "key" }, worlds.ids(game.world:roots()))
    local other = worlds.game()
    assert(other.world:restore(save(game.world)))
    assert.are.same({ "added", "b", "a", "key" }, worlds.ids(other.world:roots()))
  end)

  it("adds nothing in a load, and follows the game's table afterwards", function()
    local game, other = make_game(true), make_game(true)
    game.list[1], game.list[2] = game.Box("a"), game.Box("b")
    local added = other.world:add(other.Toy("camera"))
    game.world:add(game.Toy("camera"))
    assert(other.world:restore(save(game.world)))
    assert.are.same({ "a", "b" }, worlds.ids(other.list))
    other.list[table.remove(other.list)] = nil
    assert.are.same({ "camera", "a" }, assert(other.world:snapshot()).roots)
    assert.is_true(other.world:is_root(added))
  end)

  it("refuses a load whose new roots nothing would put into the table", function()
    local game, list = make_game(true), {}
    game.list[1] = game.Box("a")
    local other = worlds.game({ entities = function()
      return list
    end })
    helpers.assert_fails("invalid", { '"a"', "on_add" }, other.world:restore(save(game.world)))
    list[1] = other.Box("a")
    assert(other.world:restore(save(game.world)))
  end)
end)

describe("a world with entities", function()
  it("knows a new entity at once", function()
    local game = make_game(true)
    local entity, stranger = game.Box(), game.Box()
    game.list[1], game.list[2] = entity, {}
    assert.are.same({ true, false, false, false }, {
      game.world:is_root(entity), game.world:is_root(stranger), game.world:is_root(game.list[2]), game.world:is_root(),
    })
    assert.is_true(rawequal(entity, game.world:get(game.world:id(entity))))
    assert.is_nil(game.world:id(stranger))
  end)

  it("names in an audit the instances that a save passes over", function()
    local game = make_game(true)
    local Subclass = setmetatable({}, { __index = game.classes.Spark })
    local Other = helpers.class()
    game.list[1], game.list[2] = setmetatable({}, Other), setmetatable({}, Other)
    game.list[3], game.list[4], game.list[5] = setmetatable({}, Subclass), {}, game.Box("a")
    local audit = assert(game.world:audit())
    assert.are.same({ 2, 3 }, { #audit.ignored, audit.ignored[1].count + audit.ignored[2].count })
    assert.is_truthy(tostring(audit):find('among the entities %(1%): [^\n]*subclass of kind "Spark"'))
  end)

  it("reports a function that raises, or returns no table", function()
    helpers.assert_fails("hook", { "entities raised" }, worlds.game({ entities = error }).world:encode())
    local world = worlds.game({ entities = function() end }).world
    helpers.assert_fails("hook", { "entities must return a table, got nil" }, world:encode())
    helpers.assert_raises("entities must return a table", function()
      world:roots()
    end)
  end)
end)

for _, listed in ipairs({ false, true }) do
  describe(("on_add and on_remove, %s entities,"):format(listed and "with" or "without"), function()
    local function put(game, object)
      game.list[#game.list + 1] = object
      return listed and object or game.world:add(object)
    end

    local function snapshot_of(fill)
      local game = worlds.game({ dangling = "include" })
      fill(game)
      return assert(game.world:snapshot())
    end

    it("run for each change of the roots, before after_load, and not for a reused root", function()
      local snapshot = snapshot_of(function(game)
        game.world:add(game.Box("stays", { children = { game.Toy("adopted") }, link = game.Toy("linked") }))
        game.world:add(game.Toy("freed"))
        game.world:add(game.Toy("new", { children = { game.Toy("new child") } }))
      end)
      local game = make_game(listed)
      put(game, game.Box("stays", { children = { game.Toy("freed") } }))
      for _, id in ipairs({ "adopted", "linked", "gone" }) do
        put(game, game.Toy(id))
      end
      assert(game.world:restore(snapshot))
      local expected = "remove adopted,remove linked,remove gone,unload gone,add freed,add new,after"
      assert.is_truthy(table.concat(game.log, ","):find(expected, 1, true))
      assert.are.equal(5, #logged(game, "^add") + #logged(game, "^remove"))
      assert.are.same({ "stays", "freed", "new" }, worlds.ids(game.world:roots()))
    end)

    it("run in an import and a clear", function()
      local game = make_game(listed)
      local report = assert(game.world:import(snapshot_of(function(other)
        other.world:add(other.Box("a", { children = { other.Toy("b") }, link = other.Toy("c") }))
      end)))
      assert.are.same({ "add " .. report.ids.a }, logged(game, "^add"))
      assert(game.world:clear())
      assert.are.same({ "remove " .. report.ids.a }, logged(game, "^remove"))
      assert.are.same({}, game.world:roots())
    end)

    it("do not run in a check, or in a load that is rolled back", function()
      local game = make_game(listed)
      put(game, game.Toy("old"))
      local snapshot = snapshot_of(function(other)
        other.world:add(other.Toy("new"))
      end)
      assert(game.world:check(snapshot))
      game.fail_once("apply new")
      helpers.assert_fails("hook", { "it broke" }, game.world:restore(snapshot))
      assert.are.same({ {}, {} }, { logged(game, "^add"), logged(game, "^remove") })
    end)

    it("make a raise an after_load failure, and go on", function()
      local game = make_game(listed)
      local snapshot = snapshot_of(function(other)
        other.world:add(other.Toy("bomb"))
        other.world:add(other.Toy("next"))
      end)
      helpers.assert_fails("after_load", { '"bomb": on_add raised', "it broke" }, game.world:restore(snapshot))
      assert.are.same({ "add bomb", "add next" }, logged(game, "^add"))
    end)
  end)
end
