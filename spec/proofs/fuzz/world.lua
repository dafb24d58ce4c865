-- A binary world, behind the checksums. An input is the two parts of its header, and the three of its body: two for
-- its records, and its directory. A sixth makes it format 2, and then come each stash's header and three of its body.

local forgery = require("spec.proofs.support.forgery")
local inputs = require("spec.proofs.fuzz.inputs")
local laws = require("spec.proofs.fuzz.laws")
local savepoint = require("savepoint")

local traced = ...

local function take_apart(body)
  local document, directory = forgery.split(body)
  return inputs.of_parts(inputs.of_parts(forgery.split(document)), directory)
end

local function put_together(parts, first)
  return forgery.join(forgery.join(parts[first], parts[first + 1]), parts[first + 2])
end

--- A stash's body before compression, which is that of a world of its records.
local function body_of_stash(snapshot, name)
  local info, records = snapshot.stashes[name], {}
  for _, record in ipairs(snapshot.objects) do
    if record.stash == name then
      records[#records + 1], record.stash = record, nil
    end
  end
  local world = { savepoint = 2, objects = records, roots = info.roots, resources = { with = { with = info.with } } }
  return (select(2, forgery.open(assert(savepoint.encode(world, { compress = false })))))
end

local function to_input(save)
  local _, _, header = forgery.open(save)
  local frames, body = forgery.take_stashes(save)
  local parts = { inputs.of_parts(forgery.split(header)), take_apart(body), frames and "" }
  for _, frame in ipairs(frames or {}) do
    local _, _, stash_header = forgery.open(frame)
    local name = string.unpack("s1", stash_header)
    parts[#parts + 1] = inputs.of_parts(stash_header, take_apart(body_of_stash(savepoint.decode(save), name)))
  end
  return inputs.of_parts(table.unpack(parts))
end

local function to_save(input)
  local parts = inputs.parts(input)
  local stashes = parts[6] and {}
  for first = 7, #parts - 3, 4 do
    stashes[#stashes + 1] = forgery.stash(parts[first], put_together(parts, first + 1))
  end
  local body = parts[5] and put_together(parts, 3) or parts[#parts]
  return forgery.save(body, forgery.join(parts[1], parts[2] or ""), nil, stashes)
end

local saves = inputs.saved_worlds("binary")
inputs.seed("world", saves, to_input)

-- A seed that was put together wrongly would be refused at once, and nothing behind that would be reached.
for _, save in ipairs(saves) do
  assert(savepoint.diff(savepoint.decode(save), assert(savepoint.decode(to_save(to_input(save))))).same)
end

return function(input)
  local save = to_save(input)
  laws.decoding(traced, save)
  laws.loading(traced, save)
end
