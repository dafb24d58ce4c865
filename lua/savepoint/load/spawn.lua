-- Makes the objects that the world lacks, parents first.

local core = require("savepoint.core")
local hooks = require("savepoint.load.hooks")
local kinds = require("savepoint.world.kinds")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

---@class savepoint.Load
---@field made table<any, true> What `new` and class libraries have returned.
---@field stamped any[] The objects that were given a save_kind.
---@field shown table<integer, true> The saved entries whose objects a constructor has been given.

local REQUIRED_HOOKS = { "get_save_data", "apply_save_data" }

local spawn = {}

--- The ID that a ref to each saved entry has, in what `new` and `validate` are given.
---@param load savepoint.Load
---@return savepoint.Id[]
function spawn.link_ids(load)
  local ids = views.ids(load.scope, load.saved)
  return load.copy_ids and tables.merge(ids, load.copy_ids) or ids
end

--- The hook that a kind's empty instances would lack. What `new` makes shows only once it is made.
---@param kind savepoint.Kind|false
---@return string?
local function hook_lacked_by(kind)
  if not kind or kind.new or kind.set_fields or kind.fixed then
    return nil
  end
  local methods = kind.metatable and rawget(kind.metatable, "__index")
  for position = 1, type(methods) == "function" and 0 or #REQUIRED_HOOKS do
    local name = REQUIRED_HOOKS[position]
    if not (kind[name] or methods and core.own_hook(methods, name)) then
      return name
    end
  end
end

--- Refuses a plan that would spawn an object which cannot take its data.
---@param load savepoint.Load
function spawn.check_kinds(load)
  local saved, lacked = load.saved, {}
  for number = 1, load.spawns[1] and #saved.kinds or 0 do
    lacked[number] = hook_lacked_by(saved.kinds[number])
  end
  for position = 1, next(lacked) and #load.spawns or 0 do
    local entry = load.spawns[position]
    if lacked[saved.image:kind(entry)] then
      views.refuse(saved, entry, "invalid", hooks.LACKS, lacked[saved.image:kind(entry)])
    end
  end
end

--- Makes an object, and gives it its ID and, where its class does not tell, its kind.
---@param who savepoint.Identity
---@param view savepoint.View
---@param entry integer
---@param id savepoint.Id
---@param data table?
---@param parent any
---@return any object
---@return boolean is_stamped with its kind
function spawn.construct(who, view, entry, id, data, parent)
  local kind, made = views.kind(view, entry), true
  local object
  if kind.new or kind.allocate then
    made, object = core.call(kind.new or kind.allocate, id, data, parent)
  else
    object = setmetatable({}, kind.metatable)
  end
  if not made then
    views.refuse(view, entry, "hook", "new raised: %s", object)
  elseif type(object) == "userdata" then
    core.give_id(who, object, id)
    return object, false
  elseif type(object) ~= "table" then
    views.refuse(view, entry, "invalid", "new: expected it to return the object, got %s", core.quote(object))
  end
  rawset(object, who.id_field, id)
  local told = kinds.of_metatable(who, debug.getmetatable(object))
  local is_stamped = not (told and told.name == kind.name) and rawget(object, "save_kind") ~= kind.name
  if is_stamped then
    rawset(object, "save_kind", kind.name)
  end
  return object, is_stamped
end

---@param load savepoint.Load
---@param position integer
---@param read fun(entry: integer): table
local function spawn_in_lua(load, position, read)
  local saved, entry, data = load.saved, load.spawns[position], nil
  local kind, parent = views.kind(saved, entry), saved.holders[entry] or saved.image:parent(entry)
  if kind.new_takes_data then -- a constructor may attach itself to its parent
    data, load.shown[parent or 0] = views.read(saved, read, entry), true
  end
  local id = load.report.spawned[position]
  local object, is_stamped = spawn.construct(load.identity, saved, entry, id, data, saved.objects[parent])
  if load.made[object] then
    views.refuse(saved, entry, "invalid", "new: expected a new object, got one that it has already returned")
  end
  saved.objects[entry], load.made[object] = object, true
  load.stamped[#load.stamped + 1] = is_stamped and load.identity.kind_of and object or nil
  for _, name in ipairs(kind.set_fields and {} or REQUIRED_HOOKS) do
    if not hooks.of(saved, entry, name) then
      views.refuse(saved, entry, "invalid", hooks.LACKS, name)
    end
  end
end

--- The core makes each run of plain instances; Lua makes those in between.
---@param load savepoint.Load
function spawn.all(load)
  local saved, spawns, reader = load.saved, load.spawns, nil
  load.scope.loading = not load.imports and saved or nil
  local function read(entry)
    reader = reader or views.reader(load.scope, saved, load.state.registry, spawn.link_ids(load), true)
    return reader(entry)
  end
  local position, last = 1, 0
  while position <= #spawns do
    last = position > last and scopes.next_batch(load.scope, #spawns, position) or last
    if views.kind(saved, spawns[position]).blank_metatable then
      position = core.spawn_blanks(saved, spawns, position, last, load.report.spawned, load.identity.id_field)
    else
      spawn_in_lua(load, position, read)
      position = position + 1
    end
  end
end

return spawn
