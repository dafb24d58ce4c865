-- A reader of binary saves that follows docs/format.md and uses nothing of savepoint. It needs Lua 5.4.
--
-- read(bytes, make) returns the value, or a world's snapshot, and the set of tag bytes that it met. `make` has the
-- functions ref(id), constant(name), resource(name) and typed(name, value); and, for a compressed body or a stash,
-- decompress(bytes), which is given a Zstandard frame.

local xxh64 = require("spec.support.xxh64")

local WORLD, COMPRESSED, HAS_STASHES = 1, 2, 4

local Input = {}
Input.__index = Input

local function input(bytes, offset)
  return setmetatable({ bytes = bytes, offset = offset }, Input)
end

function Input:unpack(layout)
  local value, after = layout:unpack(self.bytes, self.offset + 1)
  self.offset = after - 1
  return value
end

function Input:u32()
  return self:unpack("<I4")
end

function Input:float()
  return self:unpack("<d")
end

function Input:varint()
  local value, shift = 0, 0
  repeat
    local byte = self:unpack("B")
    value, shift = value | (byte & 0x7F) << shift, shift + 7
  until byte < 0x80
  return value
end

function Input:zigzag()
  local value = self:varint()
  return value >> 1 ~ -(value & 1)
end

function Input:take(size)
  return self:unpack("c" .. size)
end

function Input:text()
  return self:take(self:varint())
end

--- What a tag that can begin an ID stands for; nil for any other tag.
function Input:integer_or_string(tag)
  if tag == 0x03 then
    return self:zigzag()
  elseif tag == 0x05 then
    return self:text()
  elseif tag >= 0x10 and tag <= 0x2F then
    return self:take(tag - 0x10)
  elseif tag >= 0x50 and tag <= 0x7F then
    return tag - 0x50
  end
end

function Input:id()
  return assert(self:integer_or_string(self:unpack("B")))
end

function Input:list(count, read, into)
  into = into or {}
  for i = 1, count do
    into[i] = read(self)
  end
  return into
end

function Input:counted(read)
  return self:list(self:varint(), read)
end

function Input:steps(count)
  local number = 0
  return self:list(count, function()
    number = number + self:zigzag()
    return number
  end)
end

function Input:checksum(covered)
  assert(self:u32() == xxh64(covered) & 0xFFFFFFFF, "a checksum does not match")
end

--- A document and a world's body both end with the size of their first part.
local function second_part(bytes)
  return input(bytes, input(bytes, #bytes - 4):u32())
end

function Input:pooled(number)
  return assert(self.pool[number + 1])
end

function Input:fill(into, tag)
  if tag == 0x85 or tag >= 0x88 then
    for _, key in ipairs(self.shapes[(tag == 0x85 and self:varint() or tag - 0x88) + 1]) do
      into[self:pooled(key)] = self:value()
    end
  elseif tag == 0x81 then
    for _ = 1, self:varint() do
      into[#into + 1] = self:value()
    end
  elseif tag == 0x84 then
    local count = self:varint()
    local pair_count = self:u32()
    self:list(count, Input.value, into)
    for _ = 1, pair_count do
      local key = self:value()
      local value = self:value()
      if key ~= nil then
        into[key] = value
      end
    end
  else
    self:list(self:varint(), ({ [0x80] = Input.value, [0x82] = Input.float, [0x83] = Input.zigzag })[tag], into)
  end
  return into
end

function Input:value()
  local offset, make = self.offset, self.make
  local tag = self:unpack("B")
  self.tags[tag] = true
  if tag >= 0xC0 then
    self.shared[offset] = {}
    return self:fill(self.shared[offset], tag - 0x40)
  elseif tag >= 0x80 then
    return self:fill({}, tag)
  elseif tag <= 0x02 then
    return ({ false, true })[tag]
  elseif tag == 0x04 then
    return self:float()
  elseif tag == 0x06 or tag >= 0x30 and tag <= 0x4F then
    return self:pooled(tag == 0x06 and self:varint() or tag - 0x30)
  elseif tag == 0x07 then
    return assert(self.shared[self:varint()])
  elseif tag == 0x08 then
    local id = self.ids[self:u32() + 1]
    return id and make.ref(id)
  elseif tag == 0x09 then
    return make.ref(self:id())
  elseif tag == 0x0A or tag == 0x0B then
    return (tag == 0x0A and make.constant or make.resource)(self:pooled(self:varint()))
  elseif tag == 0x0C then
    local name = self:pooled(self:varint())
    return make.typed(name, self:value())
  end
  return assert(self:integer_or_string(tag), "an unknown tag")
end

local function open_document(bytes, make, tags)
  local document, tail = input(bytes, 0), second_part(bytes)
  document.make, document.tags, document.shared = make, tags, {}
  document.pool = tail:counted(Input.text)
  document.shapes = tail:counted(function()
    return tail:counted(Input.varint)
  end)
  assert(tail.offset == #bytes - 4)
  return document
end

--- Gives `snapshot` the resources, objects, roots and gone IDs of a world's body.
local function read_world(snapshot, body, make, tags)
  local directory = second_part(body)
  local records = open_document(body:sub(1, directory.offset), make, tags)
  local resource_count, object_count, outside_count = table.unpack(directory:list(4, Input.varint))
  local kinds = directory:counted(Input.text)
  local ids = directory:list(resource_count + object_count + outside_count, Input.id)
  local kind_numbers = directory:list(object_count, Input.varint)
  local parents = directory:steps(object_count)
  snapshot.resources, snapshot.objects, snapshot.roots = {}, {}, {}
  local is_root = {}
  for i, entry in ipairs(directory:steps(directory:varint())) do
    snapshot.roots[i], is_root[entry + 1] = ids[entry + 1], true
  end
  snapshot.gone = directory:counted(Input.id)
  assert(directory.offset == #body - 4)
  records.ids = ids
  for i = 1, resource_count do
    snapshot.resources[ids[i]] = records:value()
  end
  for i = 1, object_count do
    local id, kind, parent = ids[resource_count + i], kinds[kind_numbers[i]], ids[parents[i]]
    local included = not (parent or is_root[resource_count + i]) or nil
    snapshot.objects[i] = { id = id, kind = kind, parent = parent, included = included, data = records:value() }
  end
  return snapshot
end

--- Its `stashes` is a list of frames.
function Input:frame(decompress)
  local start, frame = self.offset, { stashes = {} }
  assert(self:take(4) == "\x89SAV", "not a save")
  frame.version, frame.flags = self:unpack("B"), self:unpack("B")
  local header_size, body_size, stored_size = table.unpack(self:list(3, Input.varint))
  frame.header = self:take(header_size)
  self:checksum(self.bytes:sub(start + 1, self.offset))
  assert(frame.version == 1 or frame.version == 2, "not a save in format 1 or 2")
  local stored = input(self:take(stored_size), 0)
  self:checksum(stored.bytes)
  if frame.flags & HAS_STASHES ~= 0 then
    local count = stored:varint()
    local stashes = input(stored:text(), 0)
    frame.stashes = stashes:list(count, function()
      return stashes:frame(decompress)
    end)
    assert(stashes.offset == #stashes.bytes)
  end
  frame.body = stored.bytes:sub(stored.offset + 1)
  frame.body = frame.flags & COMPRESSED ~= 0 and decompress(frame.body) or frame.body
  assert(#frame.body == body_size)
  return frame
end

local function add_stash(snapshot, frame, make, tags)
  assert(frame.flags == WORLD | COMPRESSED)
  local header, inside = input(frame.header, 0), read_world({}, frame.body, make, tags)
  local name, info = header:text(), { roots = inside.roots, with = (inside.resources.with or {}).with }
  assert(header:varint() == #inside.objects)
  while header.offset < #header.bytes do
    info.holds = info.holds or {}
    table.insert(info.holds, header:id())
  end
  for _, record in ipairs(inside.objects) do
    record.stash = name
    table.insert(snapshot.objects, record)
  end
  snapshot.stashes = snapshot.stashes or {}
  snapshot.stashes[name] = info
end

return function(bytes, make)
  local file, tags = input(bytes, 0), {}
  local frame = file:frame(make.decompress)
  assert(file.offset == #bytes)
  if frame.flags & WORLD == 0 then
    return open_document(frame.body, make, tags):value(), tags
  end
  local snapshot = open_document(frame.header, make, tags):value()
  local object_count = snapshot.objects
  snapshot.savepoint, snapshot.fingerprint = frame.version, nil
  read_world(snapshot, frame.body, make, tags)
  for _, stash in ipairs(frame.stashes) do
    add_stash(snapshot, stash, make, tags)
  end
  assert(#snapshot.objects == object_count)
  return snapshot, tags
end
