-- A save of some traits replaces those keys of each object's save data, and leaves the others as they are.

local core = require("savepoint.core")
local hooks = require("savepoint.load.hooks")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")
local variants = require("savepoint.schema.variants")
local views = require("savepoint.image.views")

local IS_REFERENCE = { table = true, userdata = true, cdata = true }

local traits = {}

--- The live entries of the reused objects, each with its record; and their kinds, without the traits.
---@param load savepoint.Load
---@return table<integer, integer>
---@return table<integer, savepoint.Kind>
function traits.find_twins(load)
  local saved, live, twins, own_kinds, without = load.saved, load.live --[[@as savepoint.View]], {}, {}, {}
  for _, record in ipairs(load.traits and load.reuses or {}) do
    local twin, kind = live.image:find(saved.image:id(record)) --[[@as integer]], views.kind(saved, record)
    if live.broken[twin] then
      views.refuse(live, twin, "hook", "its other keys cannot be kept: %s", live.broken[twin])
    end
    without[kind] = without[kind] or variants.without(views.kind(live, twin), kind.traits)
    twins[twin], own_kinds[twin] = record, without[kind]
  end
  return twins, own_kinds
end

--- The holders whose data comes from the live image: those that the load mends, and the objects with hooks, since a
--- hook may empty its own tables before it reads its data.
---@param view savepoint.View checked for a replay
---@param twins table<integer, integer>
---@return table<integer, any>
function traits.choose_copied(view, twins)
  local is_copied = view.changed
  for twin in pairs(twins) do
    is_copied[twin] = is_copied[twin] or hooks.of(view, twin, "before_load") or hooks.of(view, twin, "apply_save_data")
  end
  return is_copied
end

--- A function that gives a record's data with the object's other keys added.
---@param load savepoint.Load
---@param read_saved fun(entry: integer): table
---@param read_live fun(twin: integer): table
---@return fun(entry: integer): table
function traits.reader(load, read_saved, read_live)
  local saved = load.saved
  return function(record)
    local data = read_live(load.live.image:find(saved.image:id(record)) --[[@as integer]])
    for _, key in ipairs(views.kind(saved, record).traits) do
      data[key] = nil
    end
    return tables.merge(data, read_saved(record))
  end
end

--- Whether a copy, which shares no table within itself, is just like its original.
---@param names savepoint.Registry
---@param is_object table<any, true> those are never copied
local function is_alike(names, is_object, original, copy)
  local waiting = { { original, copy } }
  while waiting[1] do
    local pair = table.remove(waiting)
    local a, b = pair[1], pair[2]
    local metatable = debug.getmetatable(a)
    local registered = names.type_of[metatable]
    local is_named = is_object[b] or names.stand_ins and names.stand_ins[b]
    if type(a) ~= type(b) or metatable ~= debug.getmetatable(b) or is_named and not rawequal(a, b) then
      return false
    elseif type(a) == "table" and not is_named and (not metatable or registered and not registered.encode) then
      for key, item in next, a do
        waiting[#waiting + 1] = { item, rawget(b, key) }
      end
      for key in next, b do
        if rawequal(rawget(a, key), nil) then
          return false
        end
      end
    elseif not rawequal(a, b) then
      local packed, bytes = pcall(core.pack, a, names, limits.NONE, true)
      if not (packed and bytes == select(2, pcall(core.pack, b, names, limits.NONE, true))) then
        return false
      end
    end
  end
  return true
end

--- Puts back each table that a mere copy has replaced in an object's field, since the game may hold it elsewhere too.
---@param names savepoint.Registry
---@param is_object table<any, true>
---@param originals table<table, table> each object's fields as they were
---@param is_copy table<any, true>
local function put_back(names, is_object, originals, is_copy)
  for object, fields in pairs(originals) do
    for key, original in next, fields do
      local value = rawget(object, key)
      if is_copy[value] and is_alike(names, is_object, original, value) then
        rawset(object, key, original)
      end
    end
  end
end

--- Makes the part that has the save's objects give each its other keys too.
---@param load savepoint.Load
---@param part savepoint.Part
---@param view savepoint.View checked for a replay
---@param live_reader fun(): (fun(twin: integer): table)
---@param twins table<integer, integer>
---@param is_copied table<integer, any>
function traits.keep_other_keys(load, part, view, live_reader, twins, is_copied)
  local saved_reader, shares, originals, is_copy = part.reader, tables.set_of(view.holds), {}, {}
  for twin in pairs(twins) do
    local object = view.objects[twin]
    originals[object] = is_copied[twin] and not shares[twin] and type(object) == "table" and tables.merge(object) or nil
  end
  local function read_live(twin)
    if not is_copied[twin] then
      return views.kind(view, twin).get_fields(view.objects[twin])
    end
    local data = live_reader()(twin)
    for _, value in next, data do
      if IS_REFERENCE[type(value)] then
        is_copy[value] = true
      end
    end
    return data
  end
  function part.reader()
    return traits.reader(load, saved_reader(), read_live)
  end
  function part.applied()
    put_back(load.state.registry, tables.set_of(view.objects), originals, is_copy)
  end
end

return traits
