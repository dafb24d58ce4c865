-- Small worlds, under the limits, in which something large is mentioned many times. Whatever followed each mention
-- anew would need hours, or gigabytes.

local forgery = require("spec.proofs.support.forgery")
local savepoint = require("savepoint")

local ref = savepoint.ref
local MANY, LONG = 30000, ("x"):rep(300000)

local function list_of(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

local function copies(value)
  return list_of(MANY, function()
    return value
  end)
end

--- 2^45 paths through 45 tables.
local function doubling(make, last)
  for _ = 1, 45 do
    last = make(last)
  end
  return last
end

local function pair_of(below)
  return { below, below }
end

local repeats = {}

local function add_world(name, make_snapshot, format)
  repeats[#repeats + 1] = {
    name = name,
    make = function()
      local snapshot = make_snapshot()
      snapshot.savepoint, snapshot.objects, snapshot.version = 1, snapshot.objects or {}, snapshot.version or 2
      return assert(savepoint.encode(snapshot, { format = format, compress = not format or nil }))
    end,
  }
end

local function add_loot(name, make_loot, format)
  add_world(name, function()
    return { objects = { { id = "box", kind = "Chest", data = { loot = make_loot() } } } }
  end, format)
end

local function add_records(name, make_record, version)
  add_world(name, function()
    return { objects = list_of(MANY, make_record), version = version }
  end)
end

local function tagged(key, name)
  return assert(savepoint.decode(('{"%s": "%s"%s}'):format(key, name, key == "$type" and ', "value": 1' or "")))
end

for _, format in ipairs({ false, "json" }) do
  add_loot("tables that double" .. (format and ", in JSON" or ""), function()
    return doubling(pair_of, { 0.123 })
  end, format or nil)
end
add_loot("tables that double, as keys", function()
  return doubling(function(below)
    return { [{ below }] = 1, [{ below, below }] = 1 }
  end, {})
end)
add_loot("many tables as keys", function()
  local set, shared = {}, copies(1.5)
  for i = 1, MANY do
    set[{ shared, i }] = true
  end
  return set
end)
add_loot("a long string", function()
  return copies(LONG)
end)
add_loot("two long keys that differ at their ends", function()
  local first, second = LONG .. "a", LONG .. "b"
  return list_of(MANY, function(i)
    return { [first] = i, [second] = i }
  end)
end)
for _, key in ipairs({ "$const", "$resource", "$type" }) do
  add_loot("a long name of a " .. key, function()
    return copies(tagged(key, LONG))
  end)
end
add_loot("a link to a long ID", function()
  return copies(ref(LONG))
end)
add_loot("dangling links, deep down", function()
  local loot = copies(ref("nobody"))
  for _ = 1, MANY do
    loot = { loot }
  end
  return loot
end)
add_loot("many keys, in JSON", function()
  local map = {}
  for i = 1, 3 * MANY do
    map["k" .. i] = i
  end
  return map
end, "json")

add_world("a header whose meta repeats", function()
  return { meta = { copies(LONG), doubling(pair_of, {}) } }
end)

for version, suffix in ipairs({ ", migrated", "" }) do
  local skills, friends = {}, copies(ref(1))
  for i = 1, MANY do
    skills["skill" .. i] = i
  end
  add_records("a declared map in every record" .. suffix, function(id)
    return { id = id, kind = "Actor", data = { name = LONG, skills = skills } }
  end, version)
  add_records("a declared list of links in every record" .. suffix, function(id)
    return { id = id, kind = "Actor", data = { friends = friends } }
  end, version)
end
local mentions = copies(ref(1))
add_records("a list of links in every record", function(id)
  return { id = id, kind = "Chest", data = { loot = mentions } }
end)
add_records("a long name of a kind", function(id)
  return { id = id, kind = LONG }
end)
add_records("a long name of an unknown field", function(id)
  return { id = id, kind = "Actor", data = { [LONG] = true } }
end)
add_records("a kind for each record", function(id)
  return { id = id, kind = "Kind" .. id }
end)
add_records("a chain of owners", function(id)
  local children = { id < MANY and ref(id + 1) or nil }
  return { id = id, kind = "Room", parent = id > 1 and id - 1 or nil, data = { children = children } }
end)

-- No game can declare these, so the header is forged.
local function add_schema(name, make_schema)
  repeats[#repeats + 1] = {
    name = name,
    make = function()
      local _, header = forgery.open(assert(savepoint.encode({ objects = 0, version = 2, schema = make_schema() })))
      local _, body = forgery.open(assert(savepoint.encode({ savepoint = 1, objects = {} })))
      return forgery.save(body, header)
    end,
  }
end

local function wide_fields(field)
  local fields = {}
  for i = 1, MANY do
    fields["f" .. i] = field
  end
  return fields
end

add_schema("declarations that double", function()
  return {
    Actor = doubling(function(below)
      return { gear = { type = "record", fields = below }, b = { type = "record", fields = below } }
    end, {}),
  }
end)
add_schema("many kinds with the same many fields", function()
  return wide_fields(wide_fields({ type = "string" }))
end)
add_schema("many fields of a type with a long name", function()
  return { Actor = wide_fields({ type = LONG }) }
end)

return repeats
