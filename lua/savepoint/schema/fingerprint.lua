-- A hash of a schema's kind names, and of their fields' tags (else names) and types. A schema may come from a
-- file, so its shape is checked on the way, and whatever it mentions twice is hashed once.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")

local DEEPEST = 60

---@class savepoint.Hashing
---@field path string[] The names down to the declaration at hand.
---@field texts table<string, string>
---@field declarations table<table|string, string>
---@field records table<table, string>

local hash_record

---@param hashing savepoint.Hashing
---@param expected string
---@param found any
local function refuse(hashing, expected, found)
  local names = { "schema" }
  for _, name in ipairs(hashing.path) do
    names[#names + 1] = name:find("^[A-Za-z0-9_]+$") and #name < 80 and name or core.quote(name)
  end
  failure.raise("invalid", "%s: expected %s, got %s", table.concat(names, "."), expected, core.quote(found))
end

---@param hashing savepoint.Hashing
---@param text string
local function hash_text(hashing, text)
  hashing.texts[text] = hashing.texts[text] or core.hash(text)
  return hashing.texts[text]
end

--- A declaration may be just its type's name.
---@param hashing savepoint.Hashing
---@param given any
---@param depth integer
---@return string
local function hash_declaration(hashing, given, depth)
  local declared = type(given) == "string" and { type = given } or given
  if hashing.declarations[given] then
    return hashing.declarations[given]
  elseif type(declared) ~= "table" or type(declared.type) ~= "string" then
    refuse(hashing, "a declaration with a type", given)
  elseif depth > DEEPEST then
    refuse(hashing, ("fields that nest at most %d deep"):format(DEEPEST), given)
  elseif declared.tag ~= nil and not (type(declared.tag) == "number" and core.to_id(declared.tag)) then
    refuse(hashing, "a whole number as its tag", declared.tag)
  end
  local of = declared.of ~= nil and hash_declaration(hashing, declared.of, depth + 1) or ""
  local inner = declared.fields ~= nil and hash_record(hashing, declared.fields, depth + 1) or ""
  hashing.declarations[given] = core.hash(("%s<%s>{%s}"):format(hash_text(hashing, declared.type), of, inner))
  return hashing.declarations[given]
end

--- Hashes named entries, in no particular order.
---@param hashing savepoint.Hashing
---@param entries table
---@param hash_entry fun(entry: any): string, integer? gives its hash, and the tag that stands for its name
---@return string
local function hash_named(hashing, entries, hash_entry)
  local lines, path = {}, hashing.path
  for name, entry in next, entries do
    if type(name) ~= "string" then
      refuse(hashing, "names as its keys", name)
    end
    path[#path + 1] = name
    local hash, tag = hash_entry(entry)
    lines[#lines + 1] = (tag and ("#%d"):format(tag) or hash_text(hashing, name)) .. ":" .. hash
    path[#path] = nil
  end
  return core.hash(table.concat(core.sorted(lines), ","))
end

---@param hashing savepoint.Hashing
---@param fields any
---@param depth integer
---@return string
function hash_record(hashing, fields, depth)
  if type(fields) ~= "table" then
    refuse(hashing, "a table of fields", fields)
  end
  hashing.records[fields] = hashing.records[fields] or hash_named(hashing, fields, function(declared)
    return hash_declaration(hashing, declared, depth), type(declared) == "table" and declared.tag or nil
  end)
  return hashing.records[fields]
end

---@param schema savepoint.Schema
---@return string
return function(schema)
  local hashing = { path = {}, texts = {}, declarations = {}, records = {} }
  return hash_named(hashing, schema, function(fields)
    return hash_record(hashing, fields, 0)
  end)
end
