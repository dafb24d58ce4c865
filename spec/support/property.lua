-- Seeded values and worlds, and what must be true of every one. It needs no test framework: a check raises.

local assert_same = require("spec.support.exact").assert_same
local random_source = require("spec.support.random_source")
local savepoint = require("savepoint")

local FORMATS = {
  { format = "binary" },
  { format = "binary", compress = true, sorted = true },
  { format = "json" },
  { format = "json", pretty = true },
}

local EDGE_NUMBERS = {
  0, 47, 48, -1, 127, 128, 2147483648, 9007199254740992, math.maxinteger or 2 ^ 63, math.mininteger or -2 ^ 63,
  0.0, -1 / math.huge, 3.0, 0.1, 1e21, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 2 ^ 53, 2 ^ 63,
  math.huge, -math.huge, 0 / 0,
}

local WORDS = {
  "", " ", "x", "y", "name", "value", "1", "3.0", "nan", "null", "café", "北門", "\240\159\142\174", "\0", "a\0b", '"\\/',
  "\r\n\t", "\127\194\133", "\255", "\237\160\128", "\239\187\191", "\\u0000", "$ref", "$type", "$const", "$resource",
  "$float", "$bytes", "$pairs", "$table", "$same", "$schema", "$", ("long "):rep(12),
}

local Vector, Box, Cell, Camera = {}, {}, {}, {}
local _, Crate, new_crate = require("spec.support.class_libraries").middleclass()
local Node = {}
Node.__index = Node

function Node:get_save_data()
  return { label = self.label, state = self.state, children = self.children }
end

function Node:apply_save_data(data)
  self.label, self.state, self.children = data.label, data.state, data.children
end

local TYPES = {
  Vector = { class = Vector },
  Box = {
    class = Box,
    encode = function(box)
      return { box.label, box.content }
    end,
    decode = function(data)
      return setmetatable({ label = data[1], content = data[2] }, Box)
    end,
  },
  Cell = {
    class = Cell,
    identity = true,
    encode = function(cell)
      return { label = cell.label, needs = cell.needs, later = { cell.content } }
    end,
    decode = function(data)
      assert(not data.needs or getmetatable(data.needs) == Cell, "a decode did not wait")
      return setmetatable({ label = data.label, needs = data.needs }, Cell)
    end,
    finish = function(cell, data)
      cell.content = data.later[1]
    end,
  },
  Camera = { metatable = { __index = Camera } },
  Crate = { class = Crate },
}

local CONSTANTS = { sword = { damage = 3, swing = print }, callback = print }

local Generator = {}
Generator.__index = Generator

--- `mentions` are the values that stand for objects: refs, or a world's own.
local function new_generator(random, mentions)
  local generator = { random = random, mentions = mentions, tables = {}, labelled = {}, cells = {}, labels = 0 }
  generator.held = {} -- what weak tables have, which the result must hold too
  return setmetatable(generator, Generator)
end

function Generator:pick(choices)
  return choices[self.random(#choices)]
end

function Generator:integer()
  local random = self.random
  local integer = random(2) == 1 and random(100) or random(2147483646) * random(2147483646) + random(1000)
  return random(3) == 1 and -integer or integer
end

function Generator:float()
  local random = self.random
  local fraction = 1 + (random(67108863) * 67108864 + random(67108863)) / 2 ^ 52
  local choices = { random(100000) / 100, fraction * 2 ^ (random(90) - 30), fraction * 2 ^ (random(2044) - 1022) }
  return self:pick(choices) * self:pick({ 1, -1 })
end

function Generator:edge_number()
  return self:pick(EDGE_NUMBERS)
end

function Generator:word()
  return self:pick(WORDS)
end

function Generator:text()
  local parts, binary = {}, self.random(4) == 1
  for i = 1, self.random(12) do
    parts[i] = binary and string.char(self.random(256) - 1) or self:word()
  end
  return table.concat(parts)
end

function Generator:boolean()
  return self.random(2) == 1
end

function Generator:constant()
  return self:boolean() and CONSTANTS.sword or CONSTANTS.callback
end

function Generator:mention()
  return self:pick(self.mentions)
end

local LEAVES = { "integer", "float", "edge_number", "word", "text", "boolean", "constant", "mention" }

function Generator:leaf()
  return self[self:pick(LEAVES)](self)
end

function Generator:label()
  self.labels = self.labels + 1
  return self.labels
end

function Generator:key(depth)
  local choice = self.random(8)
  if choice == 1 and #self.labelled > 0 then
    return self:pick(self.labelled)
  elseif choice == 2 then
    return self:record(depth - 1)
  elseif choice == 3 then
    return self:box(depth - 1)
  elseif choice == 4 then
    return self:cell(depth - 1)
  end
  local key = self:leaf()
  return key == key and key
end

--- A table that later values may mention again, even those inside it.
function Generator:new_table()
  self.tables[#self.tables + 1] = {}
  return self.tables[#self.tables]
end

--- Mostly small, and at times past the sizes at which the encoding changes.
function Generator:size(depth)
  return depth <= 1 and self.random(8) == 1 and self.random(140) or self.random(5) - 1
end

function Generator:record(depth)
  local record = self:new_table()
  record.label = self:label()
  self.labelled[#self.labelled + 1] = record
  for i = 1, self:size(depth) do
    record[self:word() .. (i > 4 and i or "")] = self:value(depth - 1)
  end
  return setmetatable(record, ({ Vector, { __index = Camera } })[self.random(6)])
end

function Generator:look_alike(depth)
  local record = self:new_table()
  record[self:word()] = self:value(depth - 1)
  record.value = self:boolean() and self:value(depth - 1) or nil
  return record
end

function Generator:sequence(depth)
  local list, only = self:new_table(), self:pick({ "value", "value", "integer", "float", "edge_number" })
  for i = 1, self:size(depth) do
    list[i] = self[only](self, depth - 1)
  end
  return list
end

function Generator:map(depth)
  local map = self:sequence(depth)
  map[self.random(6)] = nil
  for _ = 1, self:size(depth) do
    local key = self:key(depth)
    map[key] = self:value(depth - 1)
  end
  return map
end

function Generator:box(depth)
  return setmetatable({ label = self:label(), content = self:value(depth - 1) }, Box)
end

--- It needs only an earlier cell, but its content may lead anywhere.
function Generator:cell(depth)
  local needs = #self.cells > 0 and self:boolean() and self:pick(self.cells) or nil
  local cell = setmetatable(self:new_table(), Cell)
  cell.label, cell.needs = self:label(), needs
  self.cells[#self.cells + 1], self.labelled[#self.labelled + 1] = cell, cell
  cell.content = self:value(depth - 1)
  return cell
end

function Generator:crate(depth)
  local crate = new_crate()
  self.tables[#self.tables + 1] = crate
  crate.content = self:value(depth - 1)
  return crate
end

function Generator:weak_table(depth)
  local weak = setmetatable(self:new_table(), { __mode = self:pick({ "k", "v", "kv" }) })
  for _ = 1, self:size(2) do
    local key = self:boolean() and self:record(depth - 1) or self:word()
    local value = self:boolean() and self:earlier_table() or self:leaf()
    weak[key], self.held[#self.held + 1] = value, { key, value }
  end
  return weak
end

function Generator:bind(depth)
  local target = self:new_table()
  target.run = CONSTANTS.callback
  local bound = self:boolean() and savepoint.bind(target, "run", nil, self:value(depth - 1))
    or savepoint.bind(CONSTANTS.callback, self:value(depth - 1))
  self.tables[#self.tables + 1], target.bound = bound, bound
  return bound
end

function Generator:earlier_table()
  return #self.tables > 0 and self:pick(self.tables)
end

local BRANCHES = {
  "record", "look_alike", "sequence", "map", "box", "cell", "crate", "weak_table", "bind", "earlier_table", "leaf",
}

function Generator:value(depth)
  return self[depth > 0 and self:pick(BRANCHES) or "leaf"](self, depth)
end

local function with_names(format)
  local options = { types = TYPES, constants = CONSTANTS }
  for name, value in pairs(format) do
    options[name] = value
  end
  return options
end

local function checked(result, message, code)
  assert(not code, message)
  return result
end

local function encode(value, options)
  return checked(savepoint.encode(value, options))
end

local function decode(bytes, options)
  return checked(savepoint.decode(bytes, options))
end

--- With no types or constants at hand, as in the command line tool. Only its types tell that a plain value needs
--- format 2 for their sake, so for one the bodies are compared, by the checksum that ends the save.
local function assert_json_changes_nothing(sorted_bytes, is_world)
  local json, first = encode(decode(sorted_bytes), { format = "json" }), is_world and 1 or -4
  local again = encode(decode(json), { sorted = true })
  assert(again:sub(first) == sorted_bytes:sub(first), "binary to JSON to binary changed the bytes")
end

local function new_world(score)
  local world = savepoint.world()
  world:kind("Node", { class = Node })
  world:resource("score", score)
  for name, spec in pairs(TYPES) do
    world:type(name, spec)
  end
  for name, value in pairs(CONSTANTS) do
    world:constant(name, value)
  end
  return world
end

local function generate_world(seed)
  local random, score, nodes = random_source(seed), {}, {}
  local world = new_world(score)
  for i = 1, random(12) do
    local own_ids = { "node " .. i, 1000 + i }
    nodes[i] = setmetatable({ label = "node " .. i, save_id = own_ids[random(3)], children = {} }, Node)
    if i == 1 or random(3) == 1 then
      world:add(nodes[i])
    else
      table.insert(nodes[random(i - 1)].children, nodes[i])
    end
  end
  local generator = new_generator(random, nodes)
  for _, node in ipairs(nodes) do
    node.state = generator:value(3)
  end
  score.best, score.held = generator:value(2), generator.held
  return world, score, nodes
end

local property = { generate_world = generate_world, with_names = with_names }

function property.generate_value(seed)
  local refs = { savepoint.ref("door"), savepoint.ref(7), savepoint.ref("\255") }
  local generator = new_generator(random_source(seed), refs)
  local value = generator:map(4)
  value.held = generator.held
  return value
end

--- The value returns exactly from each format, its copy sorts to the same bytes, and JSON changes nothing.
function property.check_value(seed)
  local value, sorted = property.generate_value(seed), with_names({ sorted = true })
  local sorted_bytes = encode(value, sorted)
  for _, format in ipairs(FORMATS) do
    local options = with_names(format)
    local copy = decode(encode(value, options), options)
    assert_same(value, copy)
    assert(encode(copy, sorted) == sorted_bytes, "an equal value gave other bytes")
  end
  assert_json_changes_nothing(sorted_bytes)
end

--- An empty world loads the same objects from each format, their diff is empty, and JSON changes nothing.
function property.check_world(seed)
  local world, score, nodes = generate_world(seed)
  local snapshot = checked(world:snapshot())
  for _, node in ipairs(nodes) do
    node.save_id = world:id(node) -- as its spawned copy will have
  end
  for _, format in ipairs(FORMATS) do
    local loaded_score = {}
    local loaded = new_world(loaded_score)
    checked(loaded:restore(checked(world:encode(format))))
    assert_same({ world:roots(), score }, { loaded:roots(), loaded_score })
    local diff = savepoint.diff(snapshot, checked(loaded:snapshot()))
    assert(diff.same, diff)
  end
  assert_json_changes_nothing(checked(world:encode({ sorted = true })), true)
end

--- Runs a check on a range of seeds. An error says which seed failed.
function property.run(check, first_seed, last_seed)
  for seed = first_seed, last_seed do
    local passed, message = pcall(check, seed)
    if not passed then
      error(("seed %d: %s"):format(seed, tostring(message)), 0)
    end
  end
end

return property
