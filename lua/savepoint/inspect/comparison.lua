-- Finds where two values differ. It keeps its own stack, and goes into each pair of tables once.

local core = require("savepoint.core")
local notation = require("savepoint.inspect.notation")
local table_keys = require("savepoint.inspect.table_keys")

local TYPED = core.metatables.typed
local number_type = math.type or type

-- Where the two sides share tables differently, one table meets several others: rings of 1,000 and 1,001 tables make a
-- million pairs. So entries seen for the first time earn the effort that later meetings spend, and a meeting that
-- cannot be paid for counts as a change.
local FIRST_EFFORT = 100000
local EFFORT_PER_ENTRY = 4
local GLANCE_ENTRIES = 48

---@alias savepoint.Verdict "open"|"same"|"changed"

---@class savepoint.Comparison
---@field epsilon number
---@field verdicts table<table, table<table, savepoint.Verdict>> By the old table, then the new.
---@field partners table<table, table> The first new table that each old one met.
---@field met table<table, true> The new tables.
---@field matcher savepoint.KeyMatcher
---@field effort integer

local comparison = {}

---@param epsilon number
---@return savepoint.Comparison
function comparison.new(epsilon)
  local partners = {}
  local matcher = table_keys.matcher(partners)
  return { epsilon = epsilon, verdicts = {}, partners = partners, met = {}, matcher = matcher, effort = FIRST_EFFORT }
end

---@param epsilon number
local function plainly_equal(a, b, epsilon)
  if type(a) ~= "number" or type(b) ~= "number" then
    return rawequal(a, b)
  elseif a ~= a or b ~= b then
    return a ~= a and b ~= b
  elseif epsilon == 0 then
    return a == b and number_type(a) == number_type(b) and (a ~= 0 or 1 / a == 1 / b)
  end
  local distance = a > b and a - b or b - a -- negative if integers overflow
  return a == b or distance >= 0 and distance <= epsilon
end

local function has_contents(value)
  return type(value) == "table" and not notation.is_name(value)
end

--- Most records are small and unchanged, which this sees without making a table. It gives up past `room` entries.
---@param epsilon number
---@param room integer
---@return integer? room what is left of it, if they are equal
local function glance(a, b, epsilon, room)
  if plainly_equal(a, b, epsilon) then
    return room
  elseif type(a) ~= "table" or type(b) ~= "table" or getmetatable(a) or getmetatable(b) then
    return nil
  end
  local b_key = nil
  for key, value in next, a do
    b_key = next(b, b_key)
    local left = room > 0 and not rawequal(b_key, nil) and glance(value, b[key], epsilon, room - 1)
    if not left then
      return nil
    end
    room = left
  end
  return rawequal(next(b, b_key), nil) and room or nil
end

--- The keys of `entries` that need a closer look go into `named`, or if they are tables, into the list returned.
---@param self savepoint.Comparison
---@param is_old boolean
local function sift(self, entries, other, is_old, named)
  local count, nameless = 1, nil
  for key, value in next, entries do
    local twin = rawget(other, key)
    count = count + 1
    if has_contents(key) then
      nameless = nameless or {}
      nameless[#nameless + 1] = key
    elseif rawequal(twin, nil) or is_old and not plainly_equal(value, twin, self.epsilon) then
      named[#named + 1] = { key = key, order = type(key) == "table" and notation.value(key) or key }
    end
  end
  local is_first = is_old and not self.partners[entries] or not is_old and not self.met[entries]
  self.effort = self.effort + (is_first and count * EFFORT_PER_ENTRY or -count)
  return nameless
end

--- The entries of two tables that may differ, in order.
---@param self savepoint.Comparison
---@return { key: any, from: any, to: any }[]
local function list_steps(self, a, b)
  local steps = {}
  local a_keys, b_keys = sift(self, a, b, true, steps), sift(self, b, a, false, steps)
  steps = steps[2] and core.sorted(steps, "order") or steps
  for _, step in ipairs(steps) do
    step.from, step.to = rawget(a, step.key), rawget(b, step.key)
  end
  self.partners[a], self.met[b] = self.partners[a] or b, true
  if a_keys or b_keys then
    for _, match in ipairs(table_keys.match(self.matcher, a, a_keys or {}, b, b_keys or {})) do
      local old, new = match.old, match.new
      steps[#steps + 1] = old and new and { key = old, from = old, to = new } or nil
      steps[#steps + 1] = { key = old or new, from = old and rawget(a, old), to = new and rawget(b, new) }
    end
  end
  return steps
end

--- Whether two values differ; or the two tables to go into, to find out.
---@param self savepoint.Comparison
---@return boolean differs
---@return table? a
---@return table? b
local function judge(self, a, b)
  if getmetatable(a) == TYPED and getmetatable(b) == TYPED then
    if a["$type"] ~= b["$type"] then
      return true
    end
    a, b = a.value, b.value
  end
  if glance(a, b, self.epsilon, GLANCE_ENTRIES) then
    return false
  elseif not (has_contents(a) and has_contents(b)) or (getmetatable(a) == TYPED) ~= (getmetatable(b) == TYPED) then
    return true
  end
  local verdict = self.verdicts[a] and self.verdicts[a][b]
  if verdict then
    return verdict == "changed"
  end
  if self.effort < 0 and (self.partners[a] or self.met[b]) then
    return true
  end
  return false, a, b
end

--- Calls `report` for each difference, with the first `depth` of `keys` as its path. A changed table that an earlier
--- report went into is reported whole.
---@param self savepoint.Comparison
---@param report fun(keys: any[], depth: integer, from: any, to: any)
function comparison.run(self, from, to, report)
  local frames, keys, depth, reports = {}, {}, 0, 0
  repeat
    local differs, a, b = judge(self, from, to)
    if differs then
      reports = reports + 1
      report(keys, depth, from, to)
    elseif a and b then
      self.verdicts[a] = self.verdicts[a] or {}
      self.verdicts[a][b], depth = "open", depth + 1
      frames[depth] = { a = a, b = b, steps = list_steps(self, a, b), done = 0, reports = reports }
    end
    local frame = frames[depth]
    while frame and frame.done == #frame.steps do
      self.verdicts[frame.a][frame.b] = reports > frame.reports and "changed" or "same"
      frames[depth], depth = nil, depth - 1
      frame = frames[depth]
    end
    if frame then
      frame.done = frame.done + 1
      local step = frame.steps[frame.done]
      keys[depth], from, to = step.key, step.from, step.to
    end
  until not frame
end

return comparison
