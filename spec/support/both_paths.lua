-- What must be the same whether tables are read in place or through Lua's API. It needs no test framework: a check
-- raises. The first table with some keys is always read through the API, so the samples here repeat themselves.

local assert_same = require("spec.support.exact").assert_same
local finaliser = require("spec.support.tally").finaliser
local property = require("spec.support.property")
local random_source = require("spec.support.random_source")
local savepoint = require("savepoint")

local both_paths = {}

--- Calls `work` with the fast path off, and returns what it does.
---@param work function
function both_paths.through_api(work, ...)
  local registry = debug.getregistry()
  assert(registry["savepoint.fast_path"] == savepoint.fast_path, "the core keeps its choice somewhere else")
  registry["savepoint.fast_path"] = false
  local succeeded, result, message = pcall(work, ...)
  registry["savepoint.fast_path"] = savepoint.fast_path
  assert(succeeded, result)
  return result, message
end

--- Returns the bytes, or nil and the message, that both paths give.
---@param encode fun(...): string?, string?
function both_paths.agree(encode, ...)
  local bytes, message = encode(...)
  local expected, expected_message = both_paths.through_api(encode, ...)
  assert(message == expected_message, ("%s\nbut through the API: %s"):format(message, expected_message))
  assert(bytes == expected, "the two paths gave different bytes")
  return bytes, message
end

---@param seed integer
function both_paths.check_value(seed)
  local value = { property.generate_value(seed), property.generate_value(seed), property.generate_value(seed) }
  assert(both_paths.agree(savepoint.encode, value, property.with_names({ sorted = true })))
  assert(both_paths.agree(savepoint.encode, value, property.with_names({ format = "json" })))
  local options = property.with_names({})
  assert_same(value, savepoint.decode(assert(savepoint.encode(value, options)), options))
end

---@param seed integer
function both_paths.check_world(seed)
  local world = property.generate_world(seed)
  assert(both_paths.agree(world.encode, world, { sorted = true }))
end

local KEYS = { "x", "y", "name", "items", "next", "weight", ("long key "):rep(6) }
local SCALARS = { 0, -1, 47, 48, 300, 2 ^ 40, 0.5, 3.0, -1 / math.huge, true, false, "", "word", ("text "):rep(12) }
local LENGTHS = { 0, 1, 2, 3, 5, 31, 32, 33, 40 }

--- Plain data of every layout: with holes, removed keys, a key 0, items in the hash part, and shared tables.
---@param random fun(limit: integer): integer
---@param made table[] each table is added to it
---@param depth integer
---@param leaf (fun(): any)? gives some of the leaves
local function plain_data(random, made, depth, leaf)
  local sort = random(depth > 0 and 12 or 4)
  if sort <= 4 then
    return sort == 1 and leaf and leaf() or SCALARS[random(#SCALARS)]
  elseif sort == 5 and made[1] then
    return made[random(#made)]
  end
  local data = {}
  made[#made + 1] = data
  local length = sort <= 9 and 0 or LENGTHS[random(#LENGTHS)]
  local step = ({ 1, 0.37, false, false })[random(4)]
  for position = 1, length do
    data[position] = step and position * 100 * step + (step < 1 and 0.5 or 0)
      or plain_data(random, made, length > 5 and random(2) - 1 or depth - 1, leaf)
  end
  for position = 1, sort <= 9 and random(#KEYS) or 0 do
    data[KEYS[position]] = plain_data(random, made, depth - 1, leaf)
  end
  local twist = random(16)
  if twist <= 5 then
    data[({ 0, 1, 2, #data + 2, "x" })[twist]] = ({ "stray" })[random(2)]
  elseif twist == 6 then
    data[#data] = nil
  end
  return data
end

---@param seed integer
function both_paths.check_plain_data(seed)
  local random, made, value = random_source(seed), {}, {}
  for position = 1, 40 do
    value[position] = plain_data(random, made, 3)
  end
  for _ = 1, random(30) do
    value = random(2) == 1 and { value } or { next = value }
  end
  for _, options in ipairs({ {}, { sorted = true }, property.with_names({}) }) do
    assert_same(value, savepoint.decode(assert(both_paths.agree(savepoint.encode, value, options)), options))
  end
  both_paths.agree(savepoint.encode, value, { limits = { depth = random(36) } })
end

--- Resizes, shrinks or clears a table, so that its old parts are freed.
---@param random fun(limit: integer): integer
---@param victim table
local function maul(random, victim)
  local way = random(4)
  for position = way == 1 and 1 or random(40), way <= 2 and 41 or 0 do
    victim[position] = nil
  end
  for _, key in ipairs(way == 1 and KEYS or {}) do
    victim[key] = nil
  end
  for position = 1, 20 do
    victim[way == 3 and #victim + 1 or -position] = position
  end
  for position = 1, way == 4 and 0 or 20 do
    victim[-position] = nil
  end
end

--- Makes the collector step at every chance, and returns a function that undoes that.
---@return function
local function hurry_collector()
  local function set(name, value)
    if _VERSION == "Lua 5.5" then
      return collectgarbage("param", name, value)
    end
    return collectgarbage("set" .. name, value)
  end
  local pause, speed = set("pause", 0), set("stepmul", 1000)
  collectgarbage()
  return function()
    set("pause", pause)
    set("stepmul", speed)
  end
end

--- A world whose hooks and encoders maul its own tables, and with `by_finalisers` so does the collector.
---@param seed integer
---@param by_finalisers boolean?
---@return string? bytes
---@return string? message
local function save_hostile_world(seed, by_finalisers)
  local random, made, is_saving = random_source(seed), {}, true
  local function strike()
    maul(random, made[random(#made)])
    if random(8) == 1 then
      collectgarbage()
    end
  end
  local Trap, Hooked, scratch = {}, {}, {}
  Hooked.__index = Hooked
  function Hooked:get_save_data()
    strike()
    scratch.state, scratch.fresh = self.state, { x = random(100), y = { random(100) } }
    return scratch
  end
  local world = savepoint.world()
  world:type("Trap", { metatable = Trap, decode = tostring, encode = function()
    strike()
    return { x = random(100), y = { random(100) } }
  end })
  world:kind("Hooked", { class = Hooked })
  world:kind("Declared", { fields = { state = { type = "any", optional = true }, weight = "number" } })
  world:kind("Whole", { all_fields = true })
  local function trap()
    return random(6) == 1 and setmetatable({}, Trap)
  end
  made[1] = {}
  for id = 1, 18 do
    local object = { save_id = id, weight = 1, state = plain_data(random, made, 3, trap) }
    object.save_kind = ({ "Declared", "Whole" })[id % 3]
    world:add(object.save_kind and object or setmetatable(object, Hooked))
  end
  local function plant()
    finaliser(function()
      if is_saving then
        maul(random, made[random(#made)])
        plant()
      end
    end)
  end
  if by_finalisers then
    plant()
  end
  local restore = hurry_collector()
  local bytes, message = world:encode()
  is_saving = false
  restore()
  return bytes, message
end

local function assert_is_whole(bytes, message)
  if not bytes then
    return assert(message:find("changed while it was being saved", 1, true), message)
  end
  return assert(savepoint.decode(bytes))
end

--- Game code changes the tables that are being walked. Both paths must see the same changes.
---@param seed integer
---@return boolean whether the save went through
function both_paths.check_hostile_world(seed)
  local bytes, message = save_hostile_world(seed)
  local expected, expected_message = both_paths.through_api(save_hostile_world, seed)
  assert(message == expected_message, message or expected_message)
  assert_same(assert_is_whole(expected, message), assert_is_whole(bytes, message))
  assert_is_whole(save_hostile_world(seed, true))
  return bytes ~= nil
end

return both_paths
