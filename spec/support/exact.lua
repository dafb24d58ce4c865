-- Whether two values are the same in every way that a save promises: number types, the sign of zero, metatables,
-- and which tables are one table. A table that is a key is told from its fellows by its `label`.

local exact = {}

local number_type = math.type or type

local function show(value)
  if type(value) == "number" then
    return ("%.17g (%s)"):format(value, number_type(value))
  end
  return type(value) == "string" and ("%q"):format(value) or tostring(value)
end

local function same_scalar(a, b)
  if type(a) ~= "number" or type(b) ~= "number" then
    return rawequal(a, b)
  end
  return a ~= a and b ~= b or a == b and number_type(a) == number_type(b) and 1 / a == 1 / b
end

local function counterpart(key, other)
  if type(key) ~= "table" or rawget(other, key) ~= nil then
    return key
  end
  for candidate in next, other do
    if type(candidate) == "table" and rawget(candidate, "label") == rawget(key, "label") then
      return candidate
    end
  end
  return key
end

local function count(entries)
  local total = 0
  for _ in next, entries do
    total = total + 1
  end
  return total
end

local function compare(a, b, path, twins)
  if type(a) ~= "table" or type(b) ~= "table" then
    return not same_scalar(a, b) and ("%s: expected %s, got %s"):format(path, show(a), show(b))
  elseif twins.of_expected[a] or twins.of_actual[b] then
    return not rawequal(twins.of_expected[a], b) and path .. ": tables are shared differently"
  elseif getmetatable(a) ~= getmetatable(b) then
    return path .. ": the metatables differ"
  elseif count(a) ~= count(b) then
    return ("%s: expected %d entries, got %d"):format(path, count(a), count(b))
  end
  twins.of_expected[a], twins.of_actual[b] = b, a
  for key, value in next, a do
    local twin, below = counterpart(key, b), path .. "[" .. show(key) .. "]"
    local difference = compare(key, twin, below, twins) or compare(value, rawget(b, twin), below, twins)
    if difference then
      return difference
    end
  end
  return false
end

--- Raises an error that names the first difference.
function exact.assert_same(expected, actual)
  local difference = compare(expected, actual, "value", { of_expected = {}, of_actual = {} })
  if difference then
    error(difference, 2)
  end
end

return exact
