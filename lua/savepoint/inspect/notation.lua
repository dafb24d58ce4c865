-- Values and paths as short lines of text, safe to print.

local binds = require("savepoint.value.binds")
local core = require("savepoint.core")

local TAGS = {
  [core.metatables.ref] = { name = "ref", key = "$ref" },
  [core.metatables.constant] = { name = "constant", key = "$const" },
  [core.metatables.resource] = { name = "resource", key = "$resource" },
}
local TYPED = core.metatables.typed
local BIND = "savepoint.bind"
local DOTTED_NAME = "^[A-Za-z_][A-Za-z0-9_]*%.[A-Za-z0-9_]+$"
local USUAL_ROOM = 72
local LEAST_STRING = 24
local STEPS_AT_EACH_END = 32

--- The writing of one value.
---@class savepoint.Writing
---@field [table] true The tables that it is inside.
---@field is_cut? boolean Something has been left out.
---@field known_keys? table What `notation.keys` remembers.

local notation = {}

---@type table<table, { length: integer, keys: any[] }>?
local known_keys

--- For a program that prints only tables which no longer change. One that many objects share is then gone through once.
function notation.remember_keys()
  known_keys = setmetatable({}, { __mode = "k" })
end

--- True for a ref, a constant or a resource: a table that stands for a name, and has no contents.
---@param value any
---@return boolean
function notation.is_name(value)
  return TAGS[getmetatable(value)] ~= nil
end

--- A name from a save: bare if it is one word, else quoted.
---@param name any
---@return string
function notation.name(name)
  local is_word = type(name) == "string" and #name <= USUAL_ROOM and name:find("^[A-Za-z_][A-Za-z0-9_]*$")
  return is_word and name or core.quote(name)
end

--- "1 object", "2 objects".
---@param count integer
---@param noun string
---@return string
function notation.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param text string
---@param room number
---@param open savepoint.Writing
local function write_string(text, room, open)
  local length = math.max(room, LEAST_STRING)
  if #text <= length then
    return core.quote(text)
  end
  open.is_cut = true
  local start = text:sub(1, length):gsub("[\194-\244][\128-\191]*$", "")
  return ("%s... (%d bytes)"):format(core.quote(start), #text)
end

--- As a name, but `love.Body` needs no quotes either.
---@param name any
local function write_class(name)
  return type(name) == "string" and #name <= USUAL_ROOM and name:match(DOTTED_NAME) or notation.name(name)
end

local write_value

---@param key any
---@param room number
---@param open savepoint.Writing
local function write_key(key, room, open)
  return rawequal(notation.name(key), key) and key or "[" .. write_value(key, room, open) .. "]"
end

--- How many items a table starts with, and its other keys in order.
---@param entries table
---@param memory table? where to remember those of a large table
---@return integer
---@return any[]
function notation.keys(entries, memory)
  memory = memory or known_keys
  local known = memory and memory[entries]
  if known then
    return known.length, known.keys
  end
  local length, others = 0, {}
  while not rawequal(rawget(entries, length + 1), nil) do
    length = length + 1
  end
  for key in next, entries do
    if not (type(key) == "number" and key >= 1 and key <= length and key % 1 == 0) then
      local tag = TAGS[getmetatable(key)]
      others[#others + 1] = { key = key, order = tag and rawget(key, tag.key) or key }
    end
  end
  others = core.sorted(others, "order")
  for position, other in ipairs(others) do
    others[position] = other.key
  end
  if memory and length + #others > USUAL_ROOM then
    memory[entries] = { length = length, keys = others }
  end
  return length, others
end

---@param entries table
---@param room number
---@param open savepoint.Writing
local function write_table(entries, room, open)
  if rawequal(next(entries), nil) then
    return "{}"
  elseif open[entries] then
    return "<cycle>"
  elseif room <= 0 then
    open.is_cut = true
    return "{...}"
  end
  open[entries] = true
  local parts, length, keys = {}, notation.keys(entries, open.known_keys)
  room = room - 4
  for position = 1, length + #keys do
    if room <= 0 and position > 1 then
      parts[position], open.is_cut = ("... %d more"):format(length + #keys - position + 1), true
      break
    end
    local key = position <= length and position or keys[position - length]
    local label = position <= length and "" or write_key(key, room, open) .. " = "
    parts[position] = label .. write_value(rawget(entries, key), room - #label, open)
    room = room - #parts[position] - 2
  end
  open[entries] = nil
  return "{ " .. table.concat(parts, ", ") .. " }"
end

---@param data table
---@param room number
---@param open savepoint.Writing
local function write_bind(data, room, open)
  if open[data] then
    return "<cycle>"
  end
  local count, parts = rawget(data, "n"), {}
  open[data] = true
  for position = 1, type(count) == "number" and count or 0 do
    if room <= 0 then
      parts[position], open.is_cut = "...", true
      break
    end
    parts[position] = write_value(rawget(data, position), room - #"bind()", open)
    room = room - #parts[position] - 2
  end
  open[data] = nil
  return "bind(" .. table.concat(parts, ", ") .. ")"
end

--- The table that a value shows the entries of, if it does, and what stands before and after them.
---@param value any
---@return table?
---@return string before
---@return string after
function notation.contents(value)
  local before, after = "", ""
  if getmetatable(value) == TYPED then
    local name = rawget(value, "$type")
    before, after = write_class(name) .. "(", ")"
    value = name ~= BIND and rawget(value, "value")
  end
  if type(value) ~= "table" or notation.is_name(value) or getmetatable(value) == TYPED then
    return nil, before, after
  end
  local class = core.class_name(value)
  return value, class and before .. write_class(class) .. " " or before, after
end

--- Every level uses up room, which bounds the recursion.
function write_value(value, room, open)
  local tag, is_typed = TAGS[getmetatable(value)], getmetatable(value) == TYPED
  local bound = is_typed and rawget(value, "$type") == BIND and rawget(value, "value") or binds.data(value)
  if tag then
    return ("%s(%s)"):format(tag.name, core.quote(rawget(value, tag.key)))
  elseif type(bound) == "table" then
    return write_bind(bound, room, open)
  elseif type(value) ~= "table" then
    return type(value) == "string" and write_string(value, room, open) or core.quote(value)
  end
  local entries, before, after = notation.contents(value)
  if is_typed and room <= 0 then
    open.is_cut = true
    return before .. "..." .. after
  end
  room = room - #before - #after
  return before .. (entries and write_table(entries, room, open) or write_value(value.value, room, open)) .. after
end

--- For a caller that lays a value out over several lines: `write_value` and `write_key`.
---@type table<"value"|"key", fun(value: any, room: number, open: savepoint.Writing): string>
notation.write = { value = write_value, key = write_key }

--- A value much as Lua would write it, cut off soon after `room` bytes.
---@param value any
---@param room integer?
---@return string
function notation.value(value, room)
  return write_value(value, room or USUAL_ROOM, {})
end

--- The same for a plain table, without its braces.
---@param entries table
---@param room integer?
---@return string
function notation.items(entries, room)
  return notation.value(entries, room):sub(3, -3)
end

--- The keys from `first` to `last` as a path: `inventory[2].count`. A very long one loses its middle.
---@param keys any[]
---@param first integer
---@param last integer
---@return string
function notation.path(keys, first, last)
  local steps, position = {}, first
  while position <= last do
    if position == first + STEPS_AT_EACH_END and last - first >= 3 * STEPS_AT_EACH_END then
      steps[#steps + 1] = ("<%d more>"):format(last - STEPS_AT_EACH_END + 1 - position)
      position = last - STEPS_AT_EACH_END + 1
    end
    local key = keys[position]
    local step = write_key(key, USUAL_ROOM, {})
    steps[#steps + 1] = rawequal(step, key) and position > first and "." .. step or step
    position = position + 1
  end
  return table.concat(steps)
end

--- `Actor "guard_7"`.
---@param record savepoint.Record
---@return string
function notation.record(record)
  return (record.kind and notation.name(record.kind) or "object") .. " " .. core.quote(record.id)
end

--- ` (in stash "mine")`, to follow a stashed record's name; nothing for a live one.
---@param record savepoint.Record
---@return string
function notation.in_stash(record)
  return record.stash and (" (in stash %s)"):format(core.quote(record.stash)) or ""
end

return notation
