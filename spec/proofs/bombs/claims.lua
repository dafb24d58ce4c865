-- Files that claim, or inflate to, more than the limits or their own bytes allow. `make` returns the bytes, and may
-- return a size to pad the file to.

local forgery = require("spec.proofs.support.forgery")
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")

local join, varint = forgery.join, forgery.varint
local GIB, NO_POOL = 1 << 30, "\0\0"
local ARRAY, FLOATS, INTEGERS, MAP, FIRST_SHAPE, STRING = "\x80", "\x82", "\x83", "\x84", "\x88", "\x05"

--- A zstd frame of zeros, as run-length blocks of 128 KiB (RFC 8878).
local function zeros(size)
  local function block(is_last)
    return string.pack("<I3B", (1 << 17) << 3 | 1 << 1 | is_last, 0)
  end
  return "\x28\xB5\x2F\xFD\0\x38" .. block(0):rep((size >> 17) - 1) .. block(1)
end

local function header(objects)
  return (select(2, forgery.open(assert(savepoint.encode({ objects = objects })))))
end

local claims = {}

local function add(name, code, make, limits)
  claims[#claims + 1] = { name = name, code = code, make = make, limits = limits, is_world = name:find("^a world") }
end

local function add_frame(name, code, stored_size, body_size, limits)
  for subject, head in pairs({ ["a value "] = false, ["a world "] = header(0) }) do
    add(subject .. name, code, function()
      return forgery.save(zeros(stored_size), head or nil, body_size)
    end, limits)
  end
end

add_frame("that inflates to 4 GiB", "limit", 4 * GIB, 4 * GIB)
add_frame("that inflates to 4 GiB, and claims 1 MiB", "corrupt", 4 * GIB, 1 << 20)
add_frame("that inflates to 128 KiB, and claims almost 1 GiB", "corrupt", 1 << 17, GIB - 1000)
add_frame("that claims 2^64 - 1 bytes", "limit", 1 << 17, -1)
add_frame("that inflates to 512 MiB, past a limit of 1 MiB", "limit", GIB // 2, GIB // 2, { bytes = 1 << 20 })

local function add_document(name, code, values, pool, limits)
  add("a value " .. name, code, function()
    return forgery.save(join(values, pool))
  end, limits)
  add("a world " .. name, code, function() -- one root, with the ID 1 and no kind
    return forgery.save(join(join(ARRAY .. "\1" .. values, pool), "\0\1\0\0\0\x51\0\0\1\0\0"), header(1))
  end, limits)
end

for name, tag in pairs({ values = ARRAY, floats = FLOATS, integers = INTEGERS, bytes = STRING }) do
  add_document("that claims a billion " .. name, "corrupt", tag .. varint(GIB), NO_POOL)
end
add_document("that claims 4 billion pairs", "corrupt", MAP .. "\0\255\255\255\255", NO_POOL)
add_document("that claims a billion pooled strings", "corrupt", "\2", varint(GIB))
add_document("that claims a billion shapes", "corrupt", "\2", "\0" .. varint(GIB))
add_document("whose lists each claim half the file", "corrupt", (ARRAY .. varint(200000)):rep(100000), NO_POOL)
local WIDE_SHAPE = "\1\1k\1" .. varint(100000) .. ("\0"):rep(100000)
add_document("whose tables each claim a wide shape", "corrupt", FIRST_SHAPE:rep(100000), WIDE_SHAPE)
add_document("nested too deep", "limit", (ARRAY .. "\1"):rep(500000) .. "\2", NO_POOL, { depth = 1000 })

for place, name in ipairs({ "resources", "objects", "outside IDs", "dead links", "kinds", "roots", "gone IDs" }) do
  add("a world that claims a billion " .. name, "corrupt", function()
    local directory = ("\0"):rep(place - 1) .. varint(GIB) .. ("\0"):rep(7 - place)
    return forgery.save(join(join("", NO_POOL), directory), header(0))
  end)
end

add("a world whose header claims 20 million objects", "limit", function()
  return forgery.save("", header(20000000))
end)
add("a world that claims a header of almost 1 GiB", "corrupt", function()
  return "\137SAV\1\1" .. varint(GIB - 1) .. ("\0"):rep(100)
end)
add("a world that is followed by 4 GiB", "limit", function()
  return assert(sample.new().world:encode()), 4 * GIB
end)
add("a world in JSON of 4 GiB", "limit", function()
  return '{"savepoint":1,"objects":[]}', 4 * GIB
end)
add("a world in JSON that opens a million lists", "limit", function()
  return ("["):rep(1000000)
end)

return claims
