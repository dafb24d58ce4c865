-- Finds the keys of live objects that do not come back: those that their scratch twins lack, or differ in.

local binds = require("savepoint.value.binds")
local failure = require("savepoint.base.failure")
local registry = require("savepoint.value.registry")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

---@class savepoint.Unsaved
---@field kind? string
---@field key any
---@field count integer How many objects of that kind it is lost from.

--- What is known of values that have been compared. Many objects may share one large table.
---@class savepoint.Pairing
---@field names savepoint.Registry
---@field twin_of table<any, any> For each live object.
---@field alike table<any, any> A live value, and one that is like it.
---@field unlike table<any, any>

local IS_SCALAR = { boolean = true, number = true, string = true }

--- What stands for the value in a comparison: its data, for a bind or a value with `encode`.
---@param names savepoint.Registry
---@param value any
---@return table?
local function contents_of(names, value)
  local registered = registry.type_of(names, value)
  if registered and registered.encode then
    return { (failure.call_hook("encode", registered.encode, value)) }
  end
  return type(value) == "table" and value or binds.data(value)
end

---@param contents table
local function count_keys(contents)
  local count = 0
  for _ in next, contents do
    count = count + 1
  end
  return count
end

--- Whether the two may be alike. If that depends on what is in them, it adds those pairs to `waiting`.
---@param pairing savepoint.Pairing
---@param pair { live: any, twin: any }
---@param waiting table[]
local function compare_outside(pairing, pair, waiting)
  local live, twin, names = pair.live, pair.twin, pairing.names
  if IS_SCALAR[type(live)] then
    return rawequal(live, twin) or live ~= live and type(twin) == "number" and twin ~= twin
  elseif pairing.twin_of[live] then
    return rawequal(pairing.twin_of[live], twin)
  elseif rawequal(live, twin) or type(live) == type(twin) and rawequal(pairing.alike[live], twin) then
    return true
  elseif type(live) ~= type(twin) or rawequal(pairing.unlike[live], twin) or (names.stand_ins or {})[live] then
    return false
  end
  local first, second = contents_of(names, live), contents_of(names, twin)
  if not (first and second and count_keys(first) == count_keys(second)) then
    return false
  end
  pairing.alike[live] = twin
  for key, value in next, first do
    local other = rawget(second, pairing.twin_of[key] or key)
    -- A table that is a key comes back as a copy, which cannot be looked up.
    if IS_SCALAR[type(key)] or not rawequal(other, nil) then
      waiting[#waiting + 1] = { live = value, twin = other, inside = pair }
    end
  end
  return true
end

---@param pairing savepoint.Pairing
local function is_alike(pairing, live, twin)
  local waiting, pair = { { live = live, twin = twin } }, nil
  for _, next_pair in ipairs(waiting) do
    if not compare_outside(pairing, next_pair, waiting) then
      pair = next_pair
      break
    end
  end
  for _, assumed in ipairs(pair and waiting or {}) do
    if not IS_SCALAR[type(assumed.live)] then
      pairing.alike[assumed.live] = nil
    end
  end
  local outer = pair and pair.inside
  while outer do
    pairing.unlike[outer.live], outer = outer.twin, outer.inside
  end
  return not pair
end

---@param state savepoint.State
---@param kind savepoint.Kind
---@param key any
---@param value any
local function is_left_out(state, kind, key, value)
  return key == state.identity.id_field or key == "save_kind" or kind.skipped and kind.skipped[key]
    or kind.skip and failure.call_hook("skip", kind.skip, key, value)
end

--- By kind, and then by key.
---@param state savepoint.State
---@param live savepoint.View
---@param twins table<integer, any> by entry, with their data applied
---@param is_audited table<integer, boolean>
---@return savepoint.Unsaved[]
return function(state, live, twins, is_audited)
  local pairing, counts, list = { names = state.registry, twin_of = {}, alike = {}, unlike = {} }, {}, {}
  for _, entry in ipairs(views.order(live)) do
    pairing.twin_of[live.objects[entry]] = twins[entry]
  end
  for _, entry in ipairs(views.order(live)) do
    local kind, object, twin = views.kind(live, entry), live.objects[entry], twins[entry]
    local by_key = counts[kind.name or false] or {}
    counts[kind.name or false] = by_key
    for key, value in next, is_audited[entry] and type(object) == "table" and type(twin) == "table" and object or {} do
      local loaded = rawget(twin, pairing.twin_of[key] or key)
      if not (is_left_out(state, kind, key, value) or is_alike(pairing, value, loaded)) then
        by_key[key] = (by_key[key] or 0) + 1
      end
    end
  end
  for _, name in ipairs(tables.sorted_keys(counts)) do
    for _, key in ipairs(tables.sorted_keys(counts[name])) do
      list[#list + 1] = { kind = name or nil, key = key, count = counts[name][key] }
    end
  end
  return list
end
