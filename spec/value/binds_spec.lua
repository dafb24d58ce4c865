local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local assert_fails, assert_raises, bind = helpers.assert_fails, helpers.assert_raises, savepoint.bind

local Bomb = helpers.class()

function Bomb:explode(...)
  self.blast = { n = select("#", ...), ... }
  return "boom", self
end

local function list(...)
  return { n = select("#", ...), ... }
end

local function new_game(options)
  local world = savepoint.world(options)
  world:kind("Bomb", { class = Bomb, all_fields = true })
  world:constant("list", list)
  return world, world:resource("timers", {})
end

local function new_bomb(world, id)
  local bomb = setmetatable({ save_id = id }, Bomb)
  if world then
    world:add(bomb)
  end
  return bomb
end

describe("a bind", function()
  it("is a function that calls with its arguments, and then the caller's", function()
    local bomb = new_bomb()
    assert.are.equal("function", type(bind(bomb, "explode")))
    assert.are.same({ "boom", bomb }, { bind(bomb, "explode", 3, nil)(nil, 4) })
    assert.are.same({ n = 4, 3, nil, nil, 4 }, bomb.blast)
    assert.are.same({ n = 3, nil, "a", "b" }, bind(list, nil, "a")("b"))
    assert.are.same({ n = 0 }, bind(list)())
  end)

  it("lets what it calls yield", function()
    assert.are.equal(7, coroutine.wrap(bind(coroutine.yield, 7))())
  end)

  it("refuses what it could not call", function()
    assert_raises('has no method "explod"', function() bind(new_bomb(), "explod") end)
    assert_raises('it needs a function or an object, and has "text"', function() bind("text", "upper") end)
    assert_raises("no metamethod", function() bind(new_bomb(), "__index") end)
    assert_raises("the name of a method", function() bind(new_bomb()) end)
  end)

  it("is collected with an object that holds it", function()
    local watched = setmetatable({}, { __mode = "k" })
    local function make()
      local bomb = new_bomb()
      bomb.fuse, watched[bomb] = bind(bomb, "explode"), true
    end
    make()
    collectgarbage()
    collectgarbage()
    assert.is_nil(next(watched))
  end)
end)

for _, format in ipairs(helpers.FORMATS) do
  local options = { format = format, types = { Bomb = { class = Bomb } }, constants = { list = list } }

  local function copy(value)
    return assert(savepoint.decode(assert(savepoint.encode(value, options)), options))
  end

  describe("a bind in " .. format, function()
    it("keeps its identity and its nil arguments", function()
      local callback = bind(list, nil, { 1 }, nil)
      local loaded = copy({ callback, callback, [callback] = true })
      assert.are.equal(loaded[1], loaded[2])
      assert.is_true(loaded[loaded[1]])
      assert.are.same({ n = 3, nil, { 1 }, nil }, loaded[1]())
    end)

    it("loads from either end of a cycle, however deep", function()
      local bomb = new_bomb()
      bomb.fuse = bind(bomb, "explode")
      local loaded = copy(bomb)
      assert.are.equal(loaded, select(2, loaded.fuse()))
      local nested = bomb.fuse
      for _ = 1, 50 do
        nested = { nested }
      end
      local fuse = copy(nested)
      for _ = 1, 50 do
        fuse = fuse[1]
      end
      assert.are.equal(fuse, select(2, fuse()).fuse)
    end)

    it("needs its function to be a constant", function()
      local parts = { "timer[1]: cannot save a function" }
      assert_fails("invalid", parts, savepoint.encode({ timer = bind(print) }, options))
    end)

    it("does nothing where its names are unknown, and is written back unchanged", function()
      local unknown = assert(savepoint.decode(assert(savepoint.encode(bind(list, 5), options))))
      assert.is_nil(unknown())
      assert.are.same({ n = 1, 5 }, savepoint.decode(savepoint.encode(unknown, { format = format }), options)())
    end)

    it("calls the loaded object", function()
      local world, timers = new_game({ format = format })
      timers[1] = bind(new_bomb(world, "a"), "explode", new_bomb(world, "b"))
      local other, loaded = new_game()
      assert.are.same({}, assert(other:restore(assert(world:encode()))).dropped_links)
      loaded[1]()
      assert.are.equal(other:get("b"), other:get("a").blast[1])
    end)

    it("is reported, and does nothing, once one of its objects has gone", function()
      for _, dangling in ipairs({ "error", "include" }) do
        local world, timers = new_game({ format = format, dangling = dangling })
        timers[1], timers[2] = bind(new_bomb(nil, "gone"), "explode"), bind(list, nil, new_bomb(nil, "gone too"))
        local folder = helpers.make_folder()
        local report = assert(world:save(folder .. "/save"))
        assert.are.equal(0, report.objects)
        assert.are.equal(2, #report.dropped_links)
        assert.matches('links to Bomb "gone", which is not in the world, so the bind does', report.dropped_links[1])
        assert(world:load(folder .. "/save"))
        helpers.remove_folder(folder)
        assert.are.same({ {}, {} }, { { timers[1]() }, { timers[2]() } })
        assert(world:restore(assert(world:encode())))
        assert.is_nil(timers[2]())
      end
    end)

    it("owns nothing, even under children, but a table among its arguments does", function()
      local world = new_game({ format = format })
      local first, second = new_bomb(world, "first"), new_bomb(world, "second")
      local callback = bind(second, "explode", { new_bomb(nil, "child") })
      first.callback, first.children = callback, { callback, callback }
      local snapshot = assert(savepoint.decode(assert(world:encode())))
      local records = snapshot.objects
      assert.are.same({ "first" }, { records[1].parent, records[2].parent, records[3].parent })
      assert(world:restore(snapshot))
      assert.are.equal(second, select(2, first.children[2]()))
    end)

    it("is reported, and does nothing, if the game has lost its function or its method", function()
      local world, timers = new_game({ format = format })
      timers[1], timers[2] = bind(list), bind(new_bomb(world, "a"), "explode")
      local later = savepoint.world()
      later:kind("Bomb", { class = helpers.class(), all_fields = true })
      local loaded = later:resource("timers", {})
      local lines = assert(later:restore(assert(world:encode()))).dropped_links
      assert.matches('the constant "list", which the game lacks, so the bind does nothing', lines[1])
      assert.matches('"timers": a bind does nothing: .* has no method "explode"', lines[2])
      assert.are.same({ {}, {} }, { { loaded[1]() }, { loaded[2]() } })
      assert.are.same({}, assert(later:restore(assert(later:encode()))).dropped_links)
    end)

    it("finds a method that is part of its object's data", function()
      local world, timers = new_game({ format = format })
      local bomb = new_bomb(world, "a")
      bomb.tick = list
      timers[1] = bind(bomb, "tick")
      local other, loaded = new_game()
      assert(other:restore(assert(world:encode())))
      assert.are.equal(other:get("a"), loaded[1]()[1])
    end)
  end)
end

describe("a bind from a file", function()
  local calls
  local library = { erase = function() calls = calls + 1 end }
  local sound = setmetatable({}, { __index = { play = function() return "playing" end } })
  local constants = { library = library, sound = sound }

  local function forge(values, count)
    calls = 0
    local pairs_text = {}
    for position, value in ipairs(values) do
      pairs_text[position] = ("[%d, %s], "):format(position, value)
    end
    local pattern = '{"$type": "savepoint.bind", "value": {"$pairs": [%s["n", %s]]}}'
    return pattern:format(table.concat(pairs_text), count or #values)
  end

  it("calls no method of a string, no metamethod, and no function that only lies in a constant", function()
    local forgeries = {
      forge({ '"text"', '"rep"', 3 }), forge({ '{"$const": "library"}', '"erase"' }),
      forge({ '{"__call": {"$const": "sound"}}', '"__call"' }), forge({ "{}", 5 }), forge({ "{}" }, "1e15"),
    }
    for _, text in ipairs(forgeries) do
      assert.are.same({}, { assert(savepoint.decode(text, { constants = constants }))() })
      local world = savepoint.world()
      local timers = world:resource("timers", {})
      world:constant("library", library)
      world:constant("sound", sound)
      assert(world:restore('{"savepoint": 2, "objects": [], "resources": {"timers": [' .. text .. "]}}"))
      assert.are.same({}, { timers[1]() })
      assert(world:encode())
    end
    assert.are.equal(0, calls)
  end)

  it("calls a constant's inherited method, or its function if that is a constant too", function()
    local text = forge({ '{"$const": "sound"}', '"play"' })
    assert.are.equal("playing", savepoint.decode(text, { constants = constants })())
    local more = { constants = { library = library, erase = library.erase } }
    calls = 0
    savepoint.decode(assert(savepoint.encode(bind(library, "erase"), more)), more)()
    assert.are.equal(1, calls)
  end)

  it("is not saved if it would not be called", function()
    local parts = { "binds a function of a constant table" }
    assert_fails("invalid", parts, savepoint.encode(bind(library, "erase"), { constants = constants }))
  end)

  it("is saved again even if an edit has given its table a class", function()
    local options = { types = { Bomb = { class = Bomb } } }
    local text = '[{"$type": "savepoint.bind", "value": {"$table": 1, "value": {}}}, '
      .. '{"$type": "Bomb", "value": {"$same": 1}}]'
    local again = savepoint.encode(assert(savepoint.decode(text, options)), options)
    assert.is_nil(assert(savepoint.decode(again, options))[1]())
  end)

  it("must hold a plain table", function()
    for _, value in ipairs({ "3", '{"$const": "library"}', '{"$ref": 1}' }) do
      local text = '{"$type": "savepoint.bind", "value": ' .. value .. "}"
      assert_fails("invalid", { "plain table" }, savepoint.decode(text, { constants = constants }))
    end
  end)
end)

describe("a bind in a world", function()
  it("does nothing while a value of it is a ref, and is saved unchanged", function()
    local world, timers = new_game()
    local bomb = new_bomb(world, "a")
    timers[1] = bind(savepoint.ref("a"), "explode", 2)
    assert.is_nil(timers[1]())
    assert(world:restore(assert(world:encode())))
    timers[1]()
    assert.are.same({ n = 1, 2 }, bomb.blast)
  end)

  it("works after a rollback, even if it could not be saved", function()
    local world, timers = new_game()
    local bytes = assert(world:encode())
    timers[1] = bind(function(first) return first end, "still here")
    local failures = 1
    world:resource("trap", {}, { get_save_data = function() return {} end, apply_save_data = function()
      failures = failures - 1
      assert(failures < 0)
    end })
    local snapshot = savepoint.decode(bytes)
    snapshot.resources.trap = {}
    assert_fails("hook", { "trap" }, world:restore(snapshot))
    assert.are.equal("still here", timers[1]())
  end)

  it("can have its method renamed by a migration", function()
    local world, timers = new_game()
    local bomb = new_bomb(world, "a")
    bomb.detonate = list
    timers[1] = bind(bomb, "detonate", 9)
    local later, loaded = new_game({ version = 2, migrations = { [2] = function(snapshot)
      snapshot.resources.timers[1].value[2] = "explode"
    end } })
    assert(later:restore(assert(world:encode())))
    assert.are.equal("boom", (loaded[1]()))
  end)
end)
