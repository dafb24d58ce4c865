local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")
local worlds = require("spec.support.worlds")

local assert_fails = helpers.assert_fails

describe("a failure blames the right party:", function()
  for where, spec in pairs({
    apply_save_data = {},
    new = { new = function(_, data) return data end },
    validate = { validate = next },
    ["declared fields"] = { fields = { at = "any" } },
  }) do
    it("a type's decode, on the way to " .. where, function()
      local tagged = savepoint.decode('{"$type": "Vec", "value": 1}')
      for code, decode in pairs({ invalid = function() end, hook = error }) do
        local world = spec.fields and savepoint.world() or schema.game({ Actor = spec })
        world:type("Vec", { class = {}, encode = tostring, decode = decode })
        if spec.fields then
          world:kind("Actor", spec)
        end
        local bytes = schema.actor_save("binary", { at = tagged })
        local message = assert_fails(code, { 'Actor "a": type "Vec": decode' }, world:restore(bytes))
        assert.is_nil(message:find(where .. " raised"))
      end
    end)
  end

  it("each of two objects with one ID, by where it is", function()
    local game = worlds.game()
    game.world:add(game.Toy(1))
    game.world:add(game.Box("bag", { children = { game.Toy(), game.Toy(1) } }))
    assert_fails("invalid", { 'Toy 1 (child 2 in Box "bag"): duplicate ID', "Toy 1 (root 1)", 'ids = "uuid"' },
      game.world:encode())
  end)

  it("a caller's mistake, when the library has been stripped of its file names", function()
    local printed = helpers.run_lua([[
      table.insert(package.searchers or package.loaders, 1, function(name)
        local path = package.searchpath(name, package.path)
        return path and load(string.dump(loadfile(path), true))
      end)
      io.write(select(2, pcall(require("savepoint").world, { idz = 1 })))
    ]])
    assert.matches('savepoint: world: unknown option "idz"', printed, 1, true)
  end)

  if not helpers.HAS_INTEGERS then
    it("the size of a table that LuaJIT cannot make", function()
      local count, sizes = 2 ^ 27 + 2, ""
      local values = "\128\130\128\128\64" .. ("\80"):rep(count)
      for shift = 0, 24, 8 do
        sizes = sizes .. string.char(math.floor(#values / 2 ^ shift) % 256)
      end
      local bytes = require("savepoint.core").frame({ body = values .. "\0\0" .. sizes, compress = true })
      assert_fails("limit", { "too large for this Lua" }, savepoint.decode(bytes))
    end)
  end
end)

worlds.in_both_formats(describe, "a name in another case, or with spaces around it,", function(_, format)
  local function restore(snapshot)
    local world = schema.game({ Sailor = { was = "Deckhand" } }, { unknown = "keep" })
    world:resource("score", {})
    snapshot.savepoint, snapshot.objects = 1, snapshot.objects or {}
    return world:restore(assert(savepoint.encode(snapshot, { format = format })))
  end

  it("is refused as a typing mistake", function()
    for kind, meant in pairs({ sailor = "Sailor", [" Sailor "] = "Sailor", DECKHAND = "Deckhand" }) do
      assert_fails("invalid", { '"' .. meant .. '"', "spelling" }, restore({ objects = { { id = 1, kind = kind } } }))
    end
    assert_fails("invalid", { '"Score"', '"score"', "spelling" }, restore({ resources = { Score = {} } }))
  end)

  it("is skipped where the save shows that the game once had it", function()
    local objects = { { id = 1, kind = "sailor" } }
    assert.are.same({ 1 }, restore({ objects = objects, schema = { sailor = {} } }).skipped)
    assert.are.same({ 1 }, restore({ objects = objects, unclaimed = { 1 } }).skipped)
    assert.are.same({ "Score" }, restore({ resources = { Score = {}, score = {} } }).skipped)
  end)
end)
