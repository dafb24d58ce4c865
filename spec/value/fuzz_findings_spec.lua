-- What the fuzzers in spec/proofs have found, each cut down to its cause.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")
local worlds = require("spec.support.worlds")

worlds.in_both_formats(describe, "what fuzzing found", function(_, format)
  local function encoded(snapshot)
    return assert(savepoint.encode(snapshot, { format = format }))
  end

  it("a root holds the new child when a partial snapshot of that child is restored fresh", function()
    local game = worlds.game()
    local old = game.Toy("toy", { colour = "red" })
    local box = game.world:add(game.Box("box", { children = { old } }))
    local save = encoded(assert(game.world:snapshot({ roots = { "toy" } })))
    assert(game.world:restore(save, { fresh = true }))
    assert.are_not.equal(old, box.children[1])
    assert.are.equal(game.world:get("toy"), box.children[1])
    assert.are.same({ box }, game.world:roots())
    assert(game.world:encode())
  end)

  it("a kept record with bad data is skipped, and kept again, once a live object has taken its owner's ID", function()
    local world, new = schema.game({ Crate = {}, Actor = { fields = { health = "integer" } } }, { unknown = "keep" })
    assert(world:restore(encoded({
      savepoint = 1,
      objects = {
        { id = "cart", kind = "Cart", data = { children = { savepoint.ref("ada") } } },
        { id = "ada", kind = "Actor", parent = "cart", data = { health = "full" } },
      },
    })))
    assert(world:check(assert(world:encode())))
    world:add(new("Crate", "cart"))
    local bytes = assert(world:encode())
    schema.assert_refused(world, "invalid", { 'Actor "ada"', "no longer fits" }, bytes, { unknown = "error" })
    assert.are.same({ "ada" }, assert(world:restore(bytes, { unknown = "skip" })).skipped)
    assert.are.equal("full", schema.record(world:snapshot(), "ada").data.health)
  end)
end)

if helpers.HAS_INTEGERS then
  local forgery = require("spec.proofs.support.forgery")

  describe("a packed list of integers", function()
    it("is corrupt when its last number is cut short, at any length", function()
      for _, count in ipairs({ 1, 31, 32, 100, 4096, 4097 }) do
        local numbers = "\x83" .. forgery.varint(count) .. ("\1"):rep(count - 1) .. "\x80"
        local save = forgery.save(forgery.join(numbers, "\0\0"))
        helpers.assert_fails("corrupt", { "runs past the end" }, savepoint.decode(save))
      end
    end)
  end)
end

describe("what fuzzing found in deep data", function()
  it("reads deep records after equally deep lists, though each record takes more of Lua's stack", function()
    local lists, records = {}, {}
    for _ = 1, 900 do
      lists, records = { lists }, { inner = records }
    end
    -- A new coroutine has a stack of its own that nothing has grown.
    local copy = coroutine.wrap(savepoint.decode)(assert(savepoint.encode({ lists, records })))
    local depth, at = 0, copy[2]
    while at.inner do
      depth, at = depth + 1, at.inner
    end
    assert.are.equal(900, depth)
  end)
end)
