-- Compares two graphs of any shape exactly, without savepoint's help: number types, signs of zero, metatables, and
-- which tables are shared. Keys that are tables go together if they are one table, or have one `label`. Nothing tells
-- for the others, so their entries are compared by outline, a few tables deep. A bind is compared by its data.

local bind_data = require("savepoint.value.binds").data

local OUTLINE_DEPTH = 3

local number_type = math.type or type

local exact = {}

local function show(value)
  if type(value) == "number" then
    local is_integer = number_type(value) == "integer"
    return value ~= value and "nan" or is_integer and tostring(value) or ("%.17g (float)"):format(value)
  end
  return type(value) == "string" and ("%q"):format(value) or tostring(value)
end

--- Weak tables, and instances that each had a metatable of their own, come back with one that is only alike.
local function class_of(value)
  local metatable = getmetatable(value)
  local key = type(metatable) == "table" and next(metatable)
  local is_lone = (key == "__mode" or key == "__index") and next(metatable, key) == nil
  return is_lone and metatable[key] or metatable or false
end

local function same_scalar(a, b)
  if type(a) == "number" and type(b) == "number" then
    return a ~= a and b ~= b or a == b and number_type(a) == number_type(b) and 1 / a == 1 / b
  end
  return type(a) ~= "table" and rawequal(a, b)
end

--- A function that gives equal numbers for values that look the same to some depth.
local function outliner(ignored_key)
  local numbers, count, known = {}, 0, {}
  local function number_of(thing)
    if not numbers[thing] then
      count = count + 1
      numbers[thing] = count
    end
    return numbers[thing]
  end
  local function outline(value, depth)
    value = bind_data(value) or value
    if type(value) ~= "table" then
      return number_of(show(value))
    end
    known[depth] = known[depth] or {}
    if not known[depth][value] then
      local entries = { "#" .. number_of(class_of(value)) }
      for key, item in next, depth > 0 and value or {} do
        entries[#entries + 1] = key ~= ignored_key and outline(key, depth - 1) .. "=" .. outline(item, depth - 1) or nil
      end
      table.sort(entries)
      known[depth][value] = number_of("{" .. table.concat(entries, ","))
    end
    return known[depth][value]
  end
  return outline
end

local function table_keyed_entries(outline, entries)
  local found
  for key, value in next, entries do
    if type(key) == "table" then
      found = found or {}
      found[#found + 1] = outline(key, OUTLINE_DEPTH) .. "=" .. outline(value, OUTLINE_DEPTH)
    end
  end
  if found then
    table.sort(found)
    return table.concat(found, ",")
  end
end

--- The keys that are tables, by their labels; false where two have one.
local function labelled_keys(entries)
  local keys = {}
  for key in next, entries do
    local label = type(key) == "table" and rawget(key, "label")
    if type(label) == "string" or type(label) == "number" and label == label then
      keys[label] = keys[label] == nil and key
    end
  end
  return keys
end

local function path_to(step)
  return step.from and path_to(step.from) .. "[" .. show(step.key) .. "]" or "value"
end

local function compare_tables(step, pending, outline, ignored_key)
  local a, b = step.a, step.b
  if class_of(a) ~= class_of(b) then
    return "the metatables differ"
  elseif table_keyed_entries(outline, a) ~= table_keyed_entries(outline, b) then
    return "the entries whose keys are tables differ"
  end
  local labelled
  for key, value in next, a do
    local twin = key
    if type(key) == "table" and rawequal(rawget(b, key), nil) then
      labelled = labelled or labelled_keys(b)
      twin = labelled[rawget(key, "label")] or nil
      pending[#pending + 1] = twin and { a = key, b = twin, from = step, key = key }
    end
    if twin ~= nil and key ~= ignored_key and not same_scalar(value, rawget(b, twin)) then
      pending[#pending + 1] = { a = value, b = rawget(b, twin), from = step, key = key }
    end
  end
  for key in next, b do
    if type(key) ~= "table" and key ~= ignored_key and rawget(a, key) == nil then
      return "it has the extra key " .. show(key)
    end
  end
end

--- The first difference, or nil.
function exact.difference(expected, actual, ignored_key)
  local pending, twin_of_a, twin_of_b, outline = { { a = expected, b = actual } }, {}, {}, outliner(ignored_key)
  while pending[1] do
    local step = table.remove(pending)
    local a, b = step.a, step.b
    local problem
    if bind_data(a) and bind_data(b) then
      a, b = bind_data(a), bind_data(b)
      step.a, step.b = a, b
    end
    if type(a) ~= "table" or type(b) ~= "table" then
      problem = not same_scalar(a, b) and ("expected %s, got %s"):format(show(a), show(b))
    elseif twin_of_a[a] or twin_of_b[b] then
      problem = not rawequal(twin_of_a[a], b) and "tables are shared differently"
    else
      twin_of_a[a], twin_of_b[b] = b, a
      problem = compare_tables(step, pending, outline, ignored_key)
    end
    if problem then
      return path_to(step) .. ": " .. problem
    end
  end
end

--- Raises an error that names the first difference.
function exact.assert_same(expected, actual)
  local difference = exact.difference(expected, actual)
  if difference then
    error(difference, 2)
  end
end

return exact
