local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local assert_fails, ids, sorted = helpers.assert_fails, worlds.ids, worlds.sorted

local HOOKS = { "get", "before", "apply", "unload", "after" }

worlds.in_both_formats(describe, "a hook that misbehaves", function(save)
  local game, world

  before_each(function()
    game = worlds.game()
    world = game.world
  end)

  --- Runs a save or a load that calls `action` once, in that hook.
  local function run_with(hook, action)
    game = worlds.game()
    world = game.world
    world:add(game.Box("box", { children = { game.Toy("toy") } }))
    local bytes, line = save(world), hook .. (hook == "unload" and " extra" or " toy")
    world:add(game.Toy("extra"))
    game.on[line] = function(object)
      game.on[line] = nil
      action(object, bytes)
    end
    if hook == "get" then
      return world:encode()
    end
    return world:restore(bytes)
  end

  local function code_of(hook)
    return (hook == "unload" or hook == "after") and "after_load" or "hook"
  end

  it("may collect all garbage, though every table and string that it returns is garbage", function()
    local Class = helpers.class({ before_load = function()
      collectgarbage()
    end })
    function Class:get_save_data()
      collectgarbage()
      return { ["key" .. self.save_id] = { ("text%d"):format(self.save_id):rep(9), {} }, children = self.children }
    end
    function Class:apply_save_data(data)
      collectgarbage()
      self.data = data
    end
    world:kind("Litter", { class = Class })
    local children = {}
    for id = 1, 12 do
      children[id] = setmetatable({ save_id = id }, Class)
    end
    world:add(game.Box("box", { children = children }))
    local bytes = save(world)
    children[1] = nil
    assert(world:restore(bytes))
    for id = 1, 12 do
      assert.are.same({ ["key" .. id] = { ("text%d"):format(id):rep(9), {} } }, world:get(id).data)
    end
  end)

  it("may make its children anew each time", function()
    function game.classes.Box.get_save_data()
      return { children = { game.Toy("a" .. 1, { n = 1 }), game.Toy("a" .. 2, { n = 2 }) } }
    end
    game.on["get a1"] = function()
      collectgarbage()
    end
    world:add(game.Box("box"))
    assert.are.equal(2, savepoint.decode(save(world)).objects[2].data.n)
  end)

  it("gets a save that loads, or an error, if it changes a table that is being walked", function()
    local Vector = {}
    for _, size in ipairs({ 3, 300 }) do
      for _, prefix in ipairs({ false, "key" }) do
        for _, grows in ipairs({ true, false }) do
          local walked = {}
          for i = 1, size do
            walked[prefix and prefix .. i or i] = setmetatable({}, Vector)
          end
          local meddled
          world:type("Vector", { class = Vector, decode = tostring, encode = function()
            for key in pairs(meddled and {} or walked) do
              walked[key] = nil
            end
            for i = 1, not meddled and grows and 1000 or 0 do
              walked["new" .. i] = { i }
            end
            if not meddled then
              collectgarbage()
            end
            meddled = true
            return 1
          end })
          assert(world:clear())
          world:add(game.Toy("toy", { walked = walked }))
          local bytes, message, code = world:encode()
          if bytes then
            assert(world:restore(bytes))
          else
            assert_fails("invalid", { 'Toy "toy": walked', "changed" }, bytes, message, code)
          end
        end
      end
    end
  end)

  it("is refused if it returns no plain table", function()
    world:add(game.Toy("toy"))
    for _, data in ipairs({ false, 7, "text", print, io.stdout, setmetatable({}, {}) }) do
      function game.classes.Toy.get_save_data()
        return data or nil
      end
      assert_fails("invalid", { 'Toy "toy"', "get_save_data", "expected a plain table" }, world:encode())
    end
  end)

  it("may raise any value", function()
    local hostile = setmetatable({}, { __tostring = error })
    for _, raised in ipairs({ false, {}, 7, "100% \0 sure", hostile }) do
      for _, hook in ipairs(HOOKS) do
        assert_fails(code_of(hook), { "raised" }, run_with(hook, function()
          error(raised or nil)
        end))
      end
    end
  end)

  for _, hook in ipairs(HOOKS) do
    it("cannot yield from " .. hook, function()
      local finished = coroutine.wrap(function()
        assert_fails(code_of(hook), { "yield" }, run_with(hook, coroutine.yield))
        return "finished"
      end)()
      assert.are.equal("finished", finished)
      save(world)
    end)

    it("may look things up from " .. hook, function()
      assert(run_with(hook, function()
        assert.are.equal("toy", world:id(world:get("toy")))
        assert.are.equal("box", world:roots()[1].save_id)
      end))
    end)
  end

  it("cannot call anything else on its world, but for after_load", function()
    local calls = { "save", "encode", "load", "restore", "check", "snapshot", "import", "audit", "clear", "refresh",
      "kind", "type", "constant", "resource", "save_async" }
    for _, hook in ipairs({ "get", "before", "apply", "unload" }) do
      for _, call in ipairs(calls) do
        assert_fails(code_of(hook), { call .. " cannot be called while" }, run_with(hook, function()
          world[call](world)
        end))
      end
    end
  end)

  it("may save, import, load or clear from after_load", function()
    for _, last in ipairs({ "encode", "restore", "clear" }) do
      assert_fails("after_load", { 'Toy "toy": after_load raised', "it broke" }, run_with("after", function(_, bytes)
        assert(world:import(bytes))
        save(world)
        assert(world[last](world, last == "restore" and bytes or nil))
        collectgarbage()
        error("it broke")
      end))
      save(world)
    end
  end)

  it("may save and load another world", function()
    for _, hook in ipairs(HOOKS) do
      assert(run_with(hook, function(_, bytes)
        local other = worlds.game().world
        assert(other:restore(bytes))
        save(other)
      end))
    end
  end)

  it("adds and removes after the save that it runs in", function()
    local bytes = assert(run_with("get", function()
      world:remove(world:get("extra"))
      world:add(game.Toy("new"))
    end))
    assert.are.same({ "box", "extra", "toy" }, sorted(assert(worlds.game().world:restore(bytes)).spawned))
    assert.are.same({ "box", "new" }, ids(world:roots()))
  end)
end)
