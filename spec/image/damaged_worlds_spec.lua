-- Binary worlds that are malformed behind good checksums.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

if not helpers.HAS_INTEGERS then
  return -- forging a checksum takes 64-bit integers
end

local forgery = require("spec.proofs.support.forgery")

--- The resource "score" and the Actor 1, which is a root, with some parts replaced. See docs/format.md.
local function world_with(changes)
  local parts = setmetatable(changes, {
    __index = {
      score = "\x80\0",
      actor = "\x80\0",
      pool = "\0\0",
      counts = "\1\1\0\0",
      kinds = "\1\5Actor",
      ids = "\x15score\x51",
      owners = "\1\0",
      roots = "\1\2",
      gone = "\0",
    },
  })
  local _, header = forgery.open(assert(savepoint.encode({ objects = 1 })))
  local directory = parts.counts .. parts.kinds .. parts.ids .. parts.owners .. parts.roots .. parts.gone
  return forgery.save(forgery.join(forgery.join(parts.score .. parts.actor, parts.pool), directory), header)
end

local function game()
  local world = schema.actor_world({ health = "integer" })
  world:resource("score", {})
  return world
end

describe("a forged world", function()
  it("loads while it follows the format", function()
    assert.are.same({ 1 }, assert(game():restore(world_with({}))).spawned)
  end)

  for fault, changes in pairs({
    ["a kind's name is blank"] = { kinds = "\1\1 " },
    ["the resources are not in the order of their names"] = { ids = "\x52\x51" },
    ["a parent is a resource"] = { owners = "\1\2" },
    ["a root is no object, or comes twice"] = { roots = "\2\2\0" },
    ["an object has no owner and is no root"] = { roots = "\0" },
    ["there are bytes after the directory"] = { gone = "\0\0" },
    ["there are bytes after the records"] = { actor = "\x80\0\2" },
    ["a key is NaN"] = { score = "\x84\0\1\0\0\0\4" .. string.pack("<d", 0 / 0) .. "\2" },
    ["a key comes twice"] = { actor = "\x88\x51\x52", pool = "\1\6health\1\2\0\0" },
    ["a link is not in the directory"] = { score = "\x80\1\x09\x51" },
    ["a link is to a resource"] = { score = "\x80\1\x08\0\0\0\0" },
  }) do
    it("is corrupt, and changes nothing, where " .. fault, function()
      schema.assert_refused(game(), "corrupt", { fault }, world_with(changes))
    end)
  end

  it("is held to the limit on objects, whatever its header says", function()
    local save = world_with({ counts = "\1\2\0\0" })
    schema.assert_refused(game(), "limit", { "more objects than the limit of 1" }, save, { limits = { objects = 1 } })
  end)
end)
