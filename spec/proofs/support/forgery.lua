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
--- `stashes` is a list of frames, which may be empty, and makes it format 2.
function forgery.save(stored, header, body_size, stashes)
  local frames, varint = table.concat(stashes or {}), forgery.varint
  local flags = (header and 1 or 0) | (body_size and 2 or 0) | (frames ~= "" and 4 or 0)
  local all = frames ~= "" and varint(#stashes) .. varint(#frames) .. frames .. stored or stored
  local sizes = varint(#(header or "")) .. varint(body_size or #stored) .. varint(#all)
  return forgery.seal("\137SAV" .. string.char(stashes and 2 or 1, flags) .. sizes .. (header or ""), all)
end

--- A stash's frame. It must be compressed, so the body goes into a zstd frame of one raw block (RFC 8878).
function forgery.stash(header, body)
  return forgery.save("\x28\xB5\x2F\xFD\xA0" .. string.pack("<I4I3", #body, #body << 3 | 1) .. body, header, #body, {})
end

--- The frames of a save's stashes, or nil if it is format 1. Then the rest of its stored body.
function forgery.take_stashes(save)
  local _, stored = forgery.open(save)
  if save:byte(6) & 4 == 0 then
    return save:byte(5) == 2 and {} or nil, stored
  end
  local frames, count, at = {}, take_varint(stored, 1)
  at = select(2, take_varint(stored, at))
  for position = 1, count do
    local head = forgery.open(stored:sub(at))
    local stored_size = take_varint(head, select(2, take_varint(head, select(2, take_varint(head, 7)))))
    frames[position] = stored:sub(at, at + #head + stored_size + 7)
    at = at + #frames[position]
  end
  return frames, stored:sub(at)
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
