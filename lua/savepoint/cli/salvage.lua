-- For `--ignore-checksum`: makes a damaged binary save readable. It follows the frame in docs/format.md.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local scopes = require("savepoint.base.scopes")
local stashes = require("savepoint.image.stashes")

---@class savepoint.FrameParts
---@field start string The magic number, the format and the flags.
---@field header string
---@field body_size integer
---@field stored string
---@field after integer Where the frame ends, plus 1.

local MAGIC = "\137SAV"
local START_SIZE, CHECKSUM_SIZE, LONGEST_VARINT = 6, 4, 10
local HAS_STASHES = 4

---@param bytes string
---@param at integer
---@return integer number
---@return integer after
local function take_varint(bytes, at)
  local number, digits = 0, bytes:sub(at, at + LONGEST_VARINT - 1):match("^[\128-\255]*.?")
  for position = #digits, 1, -1 do
    number = math.min(number * 128 + digits:byte(position) % 128, limits.NONE.bytes --[[@as integer]])
  end
  return number, at + #digits
end

---@param number integer
---@return string
local function varint(number)
  return number < 128 and string.char(number) or string.char(128 + number % 128) .. varint(math.floor(number / 128))
end

---@param bytes string
local function checksum(bytes)
  return (core.hash(bytes):sub(-2 * CHECKSUM_SIZE):gsub("..", function(digits)
    return string.char(tonumber(digits, 16))
  end):reverse())
end

--- The frame that starts there, unless its head is damaged.
---@param bytes string
---@param first integer
---@return savepoint.FrameParts?
local function split(bytes, first)
  local at, sizes = first + START_SIZE, {}
  for position = 1, 3 do
    sizes[position], at = take_varint(bytes, at)
  end
  local head_end = at + sizes[1] - 1
  local stored_end = head_end + CHECKSUM_SIZE + sizes[3]
  if stored_end + CHECKSUM_SIZE > #bytes then
    return nil
  end
  return checksum(bytes:sub(first, head_end)) == bytes:sub(head_end + 1, head_end + CHECKSUM_SIZE) and {
    start = bytes:sub(first, first + START_SIZE - 1),
    header = bytes:sub(at, head_end),
    body_size = sizes[2],
    stored = bytes:sub(head_end + CHECKSUM_SIZE + 1, stored_end),
    after = stored_end + CHECKSUM_SIZE + 1,
  } or nil
end

--- The frame, with checksums that fit.
---@param parts savepoint.FrameParts
local function join(parts)
  local head = parts.start .. varint(#parts.header) .. varint(parts.body_size) .. varint(#parts.stored) .. parts.header
  return head .. checksum(head) .. parts.stored .. checksum(parts.stored)
end

---@param scope savepoint.Scope
---@param name string
---@param frame string
local function read_stash(scope, name, frame)
  return stashes.unshelve(scope, core.shelve(scope, false, { { name = name, frame = frame } }), limits.NONE, {})
end

--- The stash's frame, unless it is too damaged to be read.
---@param parts savepoint.FrameParts
---@param original string
---@param warn fun(warning: string)
---@return string?
local function salvage_stash(parts, original, warn)
  local frame = join(parts)
  if frame == original then
    return frame
  end
  local length, at = take_varint(parts.header, 1)
  local name = parts.header:sub(at, at + length - 1)
  local is_readable = failure.catch(nil, scopes.run, read_stash, name, frame)
  local outcome = is_readable and "whatever is read from it may be wrong" or "it is left out"
  warn(("stash %s is damaged, so %s"):format(core.quote(name), outcome))
  return is_readable and frame or nil
end

--- Stashes are compressed, so damage mostly makes one unreadable. The rest of the save need not be lost with it.
---@param parts savepoint.FrameParts which it changes
---@param warn fun(warning: string)
local function salvage_stashes(parts, warn)
  local size, start = take_varint(parts.stored, select(2, take_varint(parts.stored, 1)))
  local bytes, own_body = parts.stored:sub(start, start + size - 1), parts.stored:sub(start + size)
  local frames, at = {}, 1
  while at <= #bytes do
    local stash = split(bytes, at)
    if stash then
      frames[#frames + 1], at = salvage_stash(stash, bytes:sub(at, stash.after - 1), warn), stash.after
    else
      warn("the head of a stash is damaged, so it is left out")
      at = bytes:find(MAGIC, at + 1, true) or #bytes + 1
    end
  end
  bytes = table.concat(frames)
  if frames[1] then
    parts.stored = varint(#frames) .. varint(#bytes) .. bytes .. own_body
  else
    parts.start, parts.stored = parts.start:sub(1, -2) .. string.char(parts.start:byte(-1) - HAS_STASHES), own_body
  end
end

---@param bytes string a binary save whose head has been checked
---@param warn fun(warning: string)
---@return string
return function(bytes, warn)
  local parts = split(bytes, 1)
  if not parts or parts.after ~= #bytes + 1 then
    return bytes -- it is cut short or runs on, which reading it will say
  elseif join(parts) ~= bytes then
    warn("the body is damaged, so whatever is read from it may be wrong")
  end
  if parts.start:byte(-1) >= HAS_STASHES then
    salvage_stashes(parts, warn)
  end
  return join(parts)
end
