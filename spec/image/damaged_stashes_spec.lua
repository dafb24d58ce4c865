-- Stashes that are malformed behind good checksums. See docs/format.md.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

if not helpers.HAS_INTEGERS then
  return -- forging a checksum takes 64-bit integers
end

local forgery = require("spec.proofs.support.forgery")

local varint = forgery.varint
local WORLD, COMPRESSED, HAS_STASHES = 1, 2, 4
local MIB, GIB = 1048576, 1073741824

local function with_defaults(changes, defaults)
  return setmetatable(changes or {}, { __index = defaults })
end

local function frame(format, flags, header, body_size, stored)
  local sizes = varint(#header) .. varint(body_size) .. varint(#stored)
  return forgery.seal("\137SAV" .. string.char(format, flags) .. sizes .. header, stored)
end

--- A Zstandard frame of one raw block (RFC 8878).
local function zstd(bytes)
  return "\x28\xB5\x2F\xFD\0\x38" .. string.pack("<I3", #bytes * 8 + 1) .. bytes
end

--- A world's body, with a Box that is a root for each of these IDs, which are below 48.
local function body_of(ids, record)
  local count, tagged = #ids, {}
  for position, id in ipairs(ids) do
    tagged[position] = string.char(0x50 + id)
  end
  local roots = varint(count) .. "\0" .. ("\2"):rep(count - 1)
  local directory = "\0" .. varint(count) .. "\0\0\1\3Box" .. table.concat(tagged) .. ("\1"):rep(count)
  local document = forgery.join((record or "\x80\0"):rep(count), "\0\0")
  return forgery.join(document, directory .. ("\0"):rep(count) .. roots .. "\0")
end

local function stash(name, ids, changes)
  local parts = with_defaults(changes, { format = 1, flags = WORLD + COMPRESSED, count = #ids, holds = "" })
  local body = parts.body or body_of(ids)
  local header = parts.header or varint(#name) .. name .. varint(parts.count) .. parts.holds
  return frame(parts.format, parts.flags, header, parts.body_size or #body, parts.stored or zstd(body))
end

--- A save of the live Box 1, and these stashes.
local function save(stashes, changes)
  local all, body = table.concat(stashes), body_of({ 1 })
  local parts = with_defaults(changes, { format = 2, flags = WORLD + HAS_STASHES, count = #stashes, size = #all })
  local _, _, header = forgery.open(assert(savepoint.encode({ savepoint = 1, version = 1, objects = {} })))
  local stored = parts.stored or varint(parts.count) .. varint(parts.size) .. all
  local own = parts.flags % HAS_STASHES >= COMPRESSED and zstd(body) or body
  return frame(parts.format, parts.flags, header, #body, stored .. own)
end

local function flip(bytes, at)
  at = at < 0 and #bytes + at + 1 or at
  return bytes:sub(1, at - 1) .. string.char((bytes:byte(at) + 1) % 256) .. bytes:sub(at + 1)
end

--- It has a live object and a stash of its own.
local function game()
  local world = savepoint.world()
  world:kind("Box", { all_fields = true })
  world:add({ save_kind = "Box", save_id = "live" })
  assert(world:stash("own", { world:add({ save_kind = "Box", save_id = "stashed" }) }))
  return world
end

local function assert_refused(code, message, bytes, options)
  local world = game()
  local before = assert(world:snapshot())
  helpers.assert_fails(code, { message }, world:restore(bytes, options))
  helpers.assert_fails(code, { message }, savepoint.decode(bytes, options))
  assert.are.same(before, world:snapshot())
  assert(world:unstash("own"))
end

local A, B = stash("a", { 2, 3 }), stash("b", { 4 })

describe("a save with forged stashes", function()
  it("loads while it follows the format", function()
    for _, flags in ipairs({ WORLD + HAS_STASHES, WORLD + HAS_STASHES + COMPRESSED }) do
      local world = game()
      assert.are.same({ 1 }, assert(world:restore(save({ A, B }, { flags = flags }))).spawned)
      assert.are.same({ "a", "b" }, world:stashes())
      assert.are.same({ 2, 3 }, assert(world:unstash("a")).spawned)
    end
  end)

  local function with_one(changes)
    return save({ stash("a", { 2 }, changes) })
  end
  local nested = varint(1) .. varint(#B) .. B .. zstd(body_of({ 2 }))
  local compressed = WORLD + HAS_STASHES + COMPRESSED

  for _, case in ipairs({
    { "it says format 1", "malformed", save({ A }, { format = 1 }) },
    { "it says that it is no world", "malformed", save({ A }, { flags = HAS_STASHES }) },
    { "it does not say that it has any", "malformed", save({ A }, { flags = WORLD }) },
    { "their count is 0", "do not fit", save({}) },
    { "their count is too high", "fewer stashes", save({ A, B }, { count = 3 }) },
    { "their count is too low", "more stashes", save({ A, B }, { count = 1 }) },
    { "their count is vast", "do not fit", save({ A }, { count = 0x100000001 }) },
    { "their size is vast", "do not fit", save({ A }, { size = -1 }) },
    { "their size is too low", "do not fit", save({ A }, { size = #A - 1 }) },
    { "their count never ends", "do not fit", save({}, { stored = ("\x80"):rep(11) }) },
    { "the last is cut short", "cut short", save({ A, B:sub(1, -2) }, { flags = compressed }) },
    { "a byte lies between two", "a stash is damaged", save({ A .. "\0", B }) },
    { "they are out of order", "order of their names", save({ B, A }) },
    { "two have one name", "order of their names", save({ A, stash("a", { 4 }) }) },
    { "a name is empty", "names", save({ stash("", { 2 }) }) },
    { "a name is blank", "names", save({ stash(" ", { 2 }) }) },
    { "a name runs past its header", "malformed", with_one({ header = "\9a\1" }) },
    { "a head checksum is wrong", "a stash is damaged: the header", save({ flip(A, 11), B }) },
    { "a body checksum is wrong", "a stash is damaged: the body", save({ A, flip(B, -1) }) },
    { "one says format 0", "a stash is damaged", with_one({ format = 0 }) },
    { "one says a later format than the save", "a stash is damaged", with_one({ format = 3 }) },
    { "one is no world", "a stash is damaged", with_one({ flags = COMPRESSED }) },
    { "one is not compressed", "a stash is damaged", with_one({ flags = WORLD, stored = body_of({ 2 }) }) },
    { "one has an unknown flag", "a stash is damaged", with_one({ flags = WORLD + COMPRESSED + 8 }) },
    { "one has stashes itself", "a stash is damaged", with_one({ format = 2, flags = compressed, stored = nested }) },
    { "one counts too few objects", "not as many objects", with_one({ count = 0 }) },
    { "one counts too many", "not as many objects", with_one({ count = 2 }) },
    { "one counts more than its body could hold", "malformed", with_one({ count = 0x10000000000 }) },
    { "one holds on to what is no ID", "malformed", with_one({ holds = "\2" }) },
    { "one is not Zstandard", "does not decompress", with_one({ stored = "plain" }) },
    { "one is smaller than it says", "does not decompress", with_one({ body_size = GIB - MIB }) },
    { "one is larger than it says", "does not decompress", with_one({ body_size = 8 }) },
    { "one has no directory", "malformed", with_one({ body = "\255\255\255\255" }) },
  }) do
    it("is corrupt at the load, and changes nothing, where " .. case[1], function()
      assert_refused("corrupt", case[2], case[3])
    end)
  end

  it("is invalid where an ID is twice in one stash, in two, or in one and the live world", function()
    assert_refused("invalid", "object 2: duplicate ID", save({ stash("a", { 2, 2 }) }))
    assert_refused("invalid", 'object 3: duplicate ID: it is in stash "b"', save({ A, stash("b", { 3 }) }))
    assert_refused("invalid", 'Box 1: duplicate ID: a record in stash "b"', save({ A, stash("b", { 1 }) }))
  end)

  -- None of these could be decompressed, so `limit` shows that the load did not try.
  it("is past the limits by what its stashes claim between them, before any is decompressed", function()
    local bombs, crowds = {}, {}
    for number = 1, 2000 do
      local name = ("%04d"):format(number)
      bombs[number] = stash(name, { 2 }, { body_size = MIB, stored = "" })
      crowds[number] = stash(name, { 2 }, { count = 10000, body_size = 100000, stored = "" })
    end
    assert_refused("limit", "bytes", save(bombs))
    assert_refused("limit", "objects", save(crowds))
    assert_refused("limit", "bytes", with_one({ body_size = GIB, stored = "" }))
    assert_refused("limit", "objects", save({ A, B }), { limits = { objects = 3 } })
  end)

  it("is found out by whatever opens a stash whose records are malformed", function()
    local bytes, world = save({ stash("a", { 2 }, { body = body_of({ 2 }, "\x80\1\x0F") }), B }), game()
    helpers.assert_fails("corrupt", { 'stash "a"' }, world:restore(bytes, { stashes = true }))
    helpers.assert_fails("corrupt", { 'stash "a"' }, savepoint.decode(bytes))
    assert(world:restore(bytes))
    helpers.assert_fails("corrupt", { 'stash "a"' }, world:unstash("a"))
    assert.are.same({ "a", "b" }, world:stashes())
    assert(world:drop_stash("a"))
    assert(world:snapshot())
  end)
end)
