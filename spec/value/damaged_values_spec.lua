local helpers = require("spec.support.helpers")
local property = require("spec.support.property")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local assert_refused = values.assert_refused

local SHARED = { 1.5, "shared" }
local SAMPLE = { name = "harbor", SHARED, SHARED, to = savepoint.ref(7), [true] = { x = -300, text = ("ab"):rep(40) } }

local function with_byte(bytes, at, byte)
  return bytes:sub(1, at - 1) .. string.char(byte) .. bytes:sub(at + 1)
end

local function each_bit_flipped(bytes, visit)
  for at = 1, #bytes do
    local byte = bytes:byte(at)
    for bit = 0, 7 do
      local weight = 2 ^ bit
      visit(with_byte(bytes, at, math.floor(byte / weight) % 2 == 1 and byte - weight or byte + weight))
    end
  end
end

--- Damage that no checksum guards may leave another value. If so, that is a sound one, which can be saved again.
local function assert_refused_or_sound(bytes)
  local value, message, code = savepoint.decode(bytes)
  if code then
    assert(code == "corrupt" or code == "invalid", message)
  else
    assert(savepoint.encode(value))
  end
end

for _, compress in ipairs({ false, true }) do
  describe(compress and "a compressed value" or "a binary value", function()
    local bytes = values.encode(SAMPLE, { compress = compress })

    it("is corrupt when it is cut at any length", function()
      assert_refused("corrupt", { "is empty" }, "")
      for length = 1, #bytes - 1 do
        assert_refused("corrupt", { "cut short" }, bytes:sub(1, length))
      end
    end)

    it("is corrupt when any one bit is flipped", function()
      each_bit_flipped(bytes, function(damaged)
        assert_refused("corrupt", {}, damaged)
      end)
    end)

    it("says which part is damaged", function()
      assert_refused("corrupt", { "header is damaged" }, with_byte(bytes, 5, 2))
      assert_refused("corrupt", { "body is damaged" }, with_byte(bytes, #bytes, 255 - bytes:byte(-1)))
      assert_refused("corrupt", { "bytes after the end" }, bytes .. "\n")
    end)
  end)
end

describe("another sort of file", function()
  it("is corrupt, and is called no save", function()
    assert_refused("corrupt", { "not a save" }, "\137PNG\r\n\26\n\0\0\0\13IHDR")
  end)
end)

describe("JSON with any one bit flipped", function()
  it("is refused, or is a sound value", function()
    each_bit_flipped(values.json({ SAMPLE, 0 / 0, "\255", "é\0" }), assert_refused_or_sound)
  end)
end)

if helpers.HAS_INTEGERS then
  local xxh64 = require("spec.support.xxh64")

  local function varint(number)
    return number < 128 and string.char(number) or string.char(number % 128 + 128) .. varint(math.floor(number / 128))
  end

  local function checksum(bytes)
    return ("<i8"):pack(xxh64(bytes)):sub(1, 4)
  end

  --- A save with good checksums around anything at all.
  local function frame(stored, claims)
    claims = claims or {}
    local head = "\137SAV" .. string.char(claims.version or 1, claims.flags or 0, 0)
    head = head .. varint(claims.body_size or #stored) .. varint(#stored)
    return head .. checksum(head) .. stored .. checksum(stored)
  end

  local function stored_body(bytes)
    return bytes:match("^\137SAV..\0[\128-\255]*.[\128-\255]*.....(.*)....$")
  end

  local function document(encoded_values, pool_and_shapes)
    return encoded_values .. (pool_and_shapes or "\0\0") .. ("<I4"):pack(#encoded_values)
  end

  describe("a frame with good checksums", function()
    local body = document("\x57")

    it("is too_new in a later format, whatever its flags and body", function()
      values.assert_reads(7, frame(body))
      assert_refused("too_new", { "format 3", "up to format 2" }, frame("later", { version = 3, flags = 200 }))
    end)

    it("is corrupt with a version, flags or sizes that cannot be", function()
      for _, claims in ipairs({ { version = 0 }, { flags = 4 }, { body_size = 3 } }) do
        assert_refused("corrupt", { "header is malformed" }, frame(body, claims))
      end
    end)

    it("is corrupt when its body does not decompress to the size that it claims", function()
      local stored = stored_body(values.encode(7, { compress = true }))
      values.assert_reads(7, frame(stored, { flags = 2, body_size = #body }))
      for _, size in ipairs({ 0, #body - 1, #body + 1, 1000000000 }) do
        assert_refused("corrupt", { "does not decompress" }, frame(stored, { flags = 2, body_size = size }))
      end
      assert_refused("corrupt", { "does not decompress" }, frame(body, { flags = 2 }))
      assert_refused("limit", { "limit of 1073741824" }, frame(stored, { flags = 2, body_size = 1073741825 }))
    end)
  end)

  describe("a malformed document in a good frame", function()
    local HUGE = varint(2000000000)

    for what, body in pairs({
      ["nothing"] = "",
      ["no value"] = document(""),
      ["two values"] = document("\x51\x52"),
      ["an unused tag"] = document("\x0E"),
      ["an unused table tag"] = document("\x86\0"),
      ["a tag that only a rollback uses"] = document("\x0D\0"),
      ["a link outside a world"] = document("\x08\0\0\0\0"),
      ["a ref with no ID"] = document("\x09\x02"),
      ["an endless varint"] = document("\x03" .. ("\255"):rep(12)),
      ["a string longer than the file"] = document("\x05" .. HUGE),
      ["an array longer than the file"] = document("\x80" .. HUGE),
      ["floats longer than the file"] = document("\x82\2" .. ("\0"):rep(9)),
      ["more pairs than the file has bytes"] = document("\x84\0\255\255\255\255"),
      ["arrays that each claim the rest of the file"] = document(("\x80\x7F"):rep(200)),
      ["a NaN key"] = document("\x84\0\1\0\0\0\x04" .. ("<d"):pack(0 / 0) .. "\x02"),
      ["a string that is not in the pool"] = document("\x31", "\1\1a\0"),
      ["a pool longer than the file"] = document("\x50", HUGE),
      ["a shape that is not there"] = document("\x88\x50"),
      ["a shape's key that is not in the pool"] = document("\x88\x50", "\0\1\1\0"),
      ["a mention of a table that is not shared"] = document("\x80\1\x07\0"),
      ["a mention of a later table"] = document("\x80\2\x07\4\xC0\0"),
    }) do
      it("is corrupt: " .. what, function()
        assert_refused("corrupt", { "malformed data" }, frame(body))
      end)
    end

    it("is refused, or is a sound value, with any one bit flipped or any end cut off", function()
      local body = stored_body(values.encode(SAMPLE))
      values.assert_reads(SAMPLE, frame(body))
      each_bit_flipped(body, function(damaged)
        assert_refused_or_sound(frame(damaged))
      end)
      for length = 0, #body - 1 do
        assert_refused_or_sound(frame(body:sub(1, length)))
      end
    end)

    it("is refused, or is a sound value, with bytes of generated values replaced", function()
      local random = helpers.random_source(1)
      for seed = 1, 40 do
        local body = stored_body(values.encode(property.generate_value(seed), property.with_names({})))
        for _ = 1, 20 do
          assert_refused_or_sound(frame(with_byte(body, random(#body), random(256) - 1)))
        end
      end
    end)
  end)
end
