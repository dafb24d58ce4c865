local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local assert_fails = helpers.assert_fails

-- A Space is decoded from its gravity alone. A Body needs its Space, and a Pair whatever it holds.
local Space, Body, Pair, Handle = {}, {}, {}, {}

local function make_types(log)
  local function note(what)
    log[what] = (log[what] or 0) + 1
  end
  local function keep_user_data(value, data)
    value.user_data = data.later.user_data
  end
  return {
    Space = {
      class = Space, identity = true, finish = keep_user_data,
      encode = function(space)
        note("encodes")
        return { gravity = space.gravity, later = { user_data = space.user_data } }
      end,
      decode = function(data)
        note("decodes")
        return setmetatable({ gravity = data.gravity }, Space)
      end,
    },
    Body = {
      class = Body, identity = true, finish = keep_user_data,
      encode = function(body) return { space = body.space, later = { user_data = body.user_data } } end,
      decode = function(data)
        assert(getmetatable(data.space) == Space)
        return setmetatable({ space = data.space }, Body)
      end,
    },
    Pair = {
      class = Pair,
      encode = function(pair) return { pair[1], pair[2] } end,
      decode = function(data) return setmetatable({ data[1], data[2] }, Pair) end,
    },
    Handle = {
      class = Handle, identity = true,
      encode = function(handle) return handle.held end,
      decode = function(held) return setmetatable({ held = held }, Handle) end,
    },
  }
end

local function new_body(space)
  return setmetatable({ space = space or setmetatable({ gravity = 9 }, Space) }, Body)
end

for _, format in ipairs(helpers.FORMATS) do
  describe("a value with identity in " .. format, function()
    local log, options

    before_each(function()
      log = {}
      options = { format = format, types = make_types(log), constants = { print = print, pair = Pair } }
    end)

    local function copy(value)
      return assert(savepoint.decode(assert(savepoint.encode(value, options)), options))
    end

    local function new_world()
      local world = savepoint.world({ format = format })
      for name, spec in pairs(options.types) do
        world:type(name, spec)
      end
      world:kind("Thing", { all_fields = true, new = function() return {} end })
      return world
    end

    it("is encoded once, and loads as one value", function()
      local first = new_body()
      local loaded = copy({ first, new_body(first.space), first, [first] = first.space })
      assert.are.equal(loaded[1], loaded[3])
      assert.are_not.equal(loaded[1], loaded[2])
      assert.are.equal(loaded[1].space, loaded[2].space)
      assert.are.equal(loaded[1].space, loaded[loaded[1]])
      assert.are.same({ encodes = 1, decodes = 1 }, log)
    end)

    it("may be encoded as anything", function()
      local held = { 5, "text", false, print, Pair, { ["$boxed"] = true, value = 1 }, {}, nil, new_body() }
      for position = 1, 9 do
        local handle = setmetatable({ held = held[position] }, Handle)
        local loaded = copy({ handle, handle, setmetatable({ held = held[position] }, Handle) })
        assert.are.equal(loaded[1], loaded[2])
        assert.are_not.equal(loaded[1], loaded[3])
        assert.are.same({ held[position] }, { loaded[1].held })
      end
    end)

    it("loads from any point of a cycle", function()
      local body = new_body()
      local holder = { body = body, [body] = { body.space }, pair = setmetatable({ body, body.space }, Pair) }
      holder.callback = savepoint.bind(print, body)
      body.user_data, body.space.user_data = holder, holder
      local ways_to_holder = {
        [holder] = function(loaded) return loaded end,
        [body] = function(loaded) return loaded.user_data end,
        [body.space] = function(loaded) return loaded.user_data end,
        [holder.pair] = function(loaded) return loaded[1].user_data end,
      }
      for start, find_holder in pairs(ways_to_holder) do
        local loaded = find_holder(copy(start))
        assert.are.equal(Body, getmetatable(loaded.body))
        assert.are.equal(loaded, loaded.body.user_data)
        assert.are.equal(loaded, loaded.body.space.user_data)
        assert.are.equal(loaded.body.space, loaded[loaded.body][1])
        assert.are.equal(loaded.body, loaded.pair[1])
        assert.are.equal(loaded.body.space, loaded.pair[2])
        assert(savepoint.encode(loaded, options))
      end
    end)

    it("may be its own user data, or its Space's", function()
      local body = new_body()
      body.user_data, body.space.user_data = body, body
      local loaded = copy(body)
      assert.are.equal(loaded, loaded.user_data)
      assert.are.equal(loaded, loaded.space.user_data)
    end)

    it("is refused where no value could be decoded first", function()
      local first = setmetatable({}, Handle)
      for _, held in ipairs({ first, { setmetatable({ held = first }, Handle) }, setmetatable({ first }, Pair) }) do
        first.held = held
        assert_fails("invalid", { 'type "Handle"', "a table deeper" }, savepoint.encode(first, options))
      end
      local text = '{"$type": "Handle", "value": {"$table": 1, "value": [{"$type": "Handle", "value": {"$same": 1}}]}}'
      assert_fails("invalid", { 'type "Handle"', "directly" }, savepoint.decode(text, options))
    end)

    it("stays one value through a tool that lacks its type", function()
      local body = new_body()
      local tagged = assert(savepoint.decode(assert(savepoint.encode({ body, body }, options))))
      assert.are.equal(9, tagged[2].value.space.value.gravity)
      local loaded = assert(savepoint.decode(savepoint.encode(tagged, { format = format }), options))
      assert.are.equal(loaded[1], loaded[2])
    end)

    it("loads after its type has gained or lost identity", function()
      for _, had_identity in ipairs({ true, false }) do
        local handle = setmetatable({ held = "text" }, Handle)
        options.types.Handle.identity = had_identity
        local bytes = assert(savepoint.encode({ handle, handle }, options))
        options.types.Handle.identity = not had_identity
        assert.are.same({ handle, handle }, savepoint.decode(bytes, options))
      end
    end)

    it("fails as a hook if finish raises", function()
      options.types.Body.finish = function() error("no room") end
      local parts = { 'type "Body": finish raised', "no room" }
      assert_fails("hook", parts, savepoint.decode(savepoint.encode(new_body(), options), options))
    end)

    it("is shared by a world's records, and may hold or be encoded as an object", function()
      local world, body = new_world(), new_body()
      local first = { save_kind = "Thing", save_id = 1, body = body }
      body.user_data = first
      world:add(first)
      local handle = setmetatable({ held = first }, Handle)
      world:add({ save_kind = "Thing", save_id = 2, body = new_body(body.space), handle = handle })
      local other = new_world()
      assert(other:restore(assert(world:encode())))
      assert.are.equal(other:get(1).body.space, other:get(2).body.space)
      assert.are.equal(other:get(1), other:get(1).body.user_data)
      assert.are.equal(other:get(1), other:get(2).handle.held)
    end)

    it("holds children, wherever it is first mentioned", function()
      local world, body = new_world(), new_body()
      body.user_data = { save_kind = "Thing", save_id = "child" }
      world:resource("first", { body })
      world:add({ save_kind = "Thing", save_id = "owner", children = { body } })
      assert.are.equal("owner", assert(world:snapshot()).objects[1].parent)
    end)
  end)
end

describe("values with identity", function()
  it("may wait for each other in a long chain", function()
    local options, holder = { types = make_types({}) }, {}
    local first = setmetatable({ held = { holder } }, Handle)
    holder.last = first
    for _ = 1, 20000 do
      holder.last = setmetatable({ held = holder.last }, Handle)
    end
    local loaded = assert(savepoint.decode(assert(savepoint.encode(first, options)), options))
    local handle = loaded.held[1].last
    for _ = 1, 20000 do
      handle = handle.held
    end
    assert.is_true(rawequal(loaded, handle))
  end)

  it("count as deep when saved as when loaded", function()
    local handle = setmetatable({ held = 1 }, Handle)
    local options = { types = make_types({}), limits = { depth = 3 } }
    assert_fails("limit", { "deeper" }, savepoint.encode({ handle, { { handle } } }, options))
    assert(savepoint.decode(assert(savepoint.encode({ handle, { handle } }, options)), options))
  end)
end)
