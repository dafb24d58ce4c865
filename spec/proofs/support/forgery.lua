-- Takes binary saves apart, and puts any bytes behind right checksums. It follows docs/format.md.

local core = require("savepoint.core")

local forgery = {}

function forgery.varint(number)
  local bytes = {}
  while number >> 7 ~= 0 do
    bytes[#bytes + 1], number = string.char(number & 0x7F | 0x80), number >> 7
  end
  return table.concat(bytes) .. string.char(number)
end

local function take_varint(bytes, at)
  local number = 0
  for shift = 0, 63, 7 do
    local byte = bytes:byte(at) or 0
    number, at = number | (byte & 0x7F) << shift, at + 1
    if byte < 0x80 then
      break
    end
  end
  return number, at
end

local function with_checksum(bytes)
  return bytes .. string.pack("<I4", tonumber(core.hash(bytes):sub(-8), 16))
end

--- A save's head, with its header at the end, and its stored body: both without their checksums. Then the header.
function forgery.open(save)
  local header_size, at = take_varint(save, 7)
  at = select(2, take_varint(save, select(2, take_varint(save, at))))
  local head_end = at + math.min(header_size & math.maxinteger, #save) - 1
  return save:sub(1, head_end), save:sub(head_end + 5, -5), save:sub(at, head_end)
end

function forgery.seal(head, stored)
  return with_checksum(head) .. with_checksum(stored)
end

--- A save of `stored`; with a `header`, a world. With `body_size`, it is marked as compressed from that size.
function forgery.save(stored, header, body_size)
  local flags = (header and 1 or 0) | (body_size and 2 or 0)
  local sizes = forgery.varint(#(header or "")) .. forgery.varint(body_size or #stored) .. forgery.varint(#stored)
  return forgery.seal("\137SAV\1" .. string.char(flags) .. sizes .. (header or ""), stored)
end

--- A document is its values, then its pool and shapes; a world's body is a document, then its directory.
function forgery.join(first, second)
  return first .. second .. string.pack("<I4", #first)
end

function forgery.split(joined)
  local size = string.unpack("<I4", joined, -4)
  return joined:sub(1, size), joined:sub(size + 1, -5)
end

return forgery
