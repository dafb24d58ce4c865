-- A save of some traits replaces those keys of each object's save data, and leaves the others as they are.

local core = require("savepoint.core")
local hooks = require("savepoint.load.hooks")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")
local variants = require("savepoint.schema.variants")
local views = require("savepoint.image.views")

local traits = {}

--- The live entries of the reused objects, each with its record; and their kinds, without the traits.
---@param load savepoint.Load
---@param reuses integer[]
---@return table<integer, integer>
---@return table<integer, savepoint.Kind>
function traits.find_twins(load, reuses)
  local saved, live, twins, own_kinds, without = load.saved, load.live --[[@as savepoint.View]], {}, {}, {}
  for _, record in ipairs(load.traits and reuses or {}) do
    local twin, kind = live.image:find(saved.image:id(record)) --[[@as integer]], views.kind(saved, record)
    if live.broken[twin] then
      views.refuse(live, twin, "hook", "its other keys cannot be kept: %s", live.broken[twin])
    end
    without[kind] = without[kind] or variants.without(views.kind(live, twin), kind.traits)
    twins[twin], own_kinds[twin] = record, without[kind]
  end
  return twins, own_kinds
end

--- Whether an object's other keys must be given as copies. A hook may empty its own tables before it reads its data.
---@param live savepoint.View
---@param twin integer
function traits.needs_copies(live, twin)
  return hooks.of(live, twin, "before_load") or hooks.of(live, twin, "apply_save_data")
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
local function is_alike(names, original, copy)
  local waiting = { { original, copy } }
  while waiting[1] do
    local pair = table.remove(waiting)
    local a, b = pair[1], pair[2]
    local registered = names.type_of[debug.getmetatable(a)]
    if type(a) ~= type(b) or debug.getmetatable(a) ~= debug.getmetatable(b) then
      return false
    elseif type(a) == "table" and not rawequal(a, b) and not (registered and registered.encode) then
      for key, item in next, a do
        waiting[#waiting + 1] = { item, rawget(b, key) }
      end
      for key in next, b do
        waiting[#waiting + 1] = rawequal(rawget(a, key), nil) and { false, true } or nil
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

--- Notes the tables that objects have in their fields. It returns a function to call once the data is applied, which
--- puts back each one that a mere copy has replaced, since the game may hold it elsewhere too.
---@param load savepoint.Load
---@param view savepoint.View checked for a replay
---@param copied integer[] live entries
---@return fun(is_copy: table<any, true>)
function traits.remember_tables(load, view, copied)
  local shares, originals = tables.set_of(view.holds), {}
  for _, twin in ipairs(copied) do
    local object = view.objects[twin]
    originals[object] = type(object) == "table" and not shares[twin] and tables.merge(object) or nil
  end
  return function(is_copy)
    for object, fields in pairs(originals) do
      for key, original in next, fields do
        local value = rawget(object, key)
        if is_copy[value or false] and is_alike(load.state.registry, original, value) then
          rawset(object, key, original)
        end
      end
    end
  end
end

return traits
