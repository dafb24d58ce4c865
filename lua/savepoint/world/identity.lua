-- Who is who in a world. The core (csrc/identity) finds kinds, generates IDs, keeps the index and matches a save with
-- the live objects. This is the table that it works in.

local core = require("savepoint.core")
local tables = require("savepoint.base.tables")
local uuid = require("savepoint.base.uuid")

---@class savepoint.Identity
---@field id_field string
---@field make_id? function Without one, IDs are counted.
---@field next_id integer
---@field generated table<any, savepoint.Id>
---@field numbered_under? table<any, any> An object's owner when its ID was generated. UUIDs need none.
---@field fixed table<savepoint.Id, boolean> Every fixed object that the world has had. False if that was before the
--- last load, whose save did not have it gone.
---@field fixed_count integer
---@field shelf savepoint.ShelfBox|false That of the world. No generated ID is on it.
---@field held any[]|false The live objects that stashes keep in every save.
---@field refs savepoint.Ref[]|false Those that it has put in live data. A weak table would lose them otherwise.
---@field index userdata|false False until the world has an object.
---@field objects any[] The index's.
---@field is_walked boolean The index has the children too, as they once were.
---@field includes boolean It has been saved with dangling = "include", so what its objects link to is part of it.
---@field included table<any, true>|false What a load left as included, or under such an object. Any save takes those
--- that it links to, even fixed ones.
---@field no_kind savepoint.Kind
---@field kind_by_name table<string, savepoint.Kind> Earlier names too.
---@field name_by_metatable table<table, string> Earlier classes too, for instances that outlive a hot reload.
---@field classes savepoint.Classes
---@field class_metatables table<table|false, true>
---@field kind_of? function
---@field stamped_kinds table<any, string> Where a load wrote a save_kind that must not overrule `kind_of`.

local WEAK_KEYS, WEAK_VALUES, WEAK = { __mode = "k" }, { __mode = "v" }, { __mode = "kv" }

local identity = {}

---@param options savepoint.Options
---@param no_kind savepoint.Kind
---@return savepoint.Identity
function identity.new(options, no_kind)
  local ids = options.ids
  return {
    id_field = options.id_field or "save_id",
    make_id = ids == "uuid" and uuid or ids ~= "counter" and ids or nil,
    next_id = 1,
    generated = setmetatable({}, WEAK_KEYS),
    numbered_under = ids ~= "uuid" and setmetatable({}, WEAK) or nil,
    fixed = {},
    fixed_count = 0,
    shelf = false,
    held = false,
    refs = false,
    index = false,
    is_walked = false,
    includes = options.dangling == "include",
    included = false,
    objects = setmetatable({}, WEAK_VALUES),
    no_kind = no_kind,
    kind_by_name = {},
    name_by_metatable = setmetatable({}, WEAK_KEYS),
    classes = setmetatable({}, WEAK_KEYS),
    class_metatables = setmetatable({}, WEAK_KEYS),
    kind_of = options.kind_of,
    stamped_kinds = setmetatable({}, WEAK_KEYS),
  }
end

--- A copy to try changes on. It shares the tables, which are replaced and not changed where that matters. It is spelt
--- out because that makes the table in one go, and a small load would feel the difference.
---@param who savepoint.Identity
---@return savepoint.Identity
function identity.copy(who)
  return {
    id_field = who.id_field, make_id = who.make_id, next_id = who.next_id, generated = who.generated,
    numbered_under = who.numbered_under, fixed = who.fixed, fixed_count = who.fixed_count, shelf = who.shelf,
    index = who.index, objects = who.objects, is_walked = who.is_walked, no_kind = who.no_kind,
    kind_by_name = who.kind_by_name, name_by_metatable = who.name_by_metatable, classes = who.classes,
    class_metatables = who.class_metatables, kind_of = who.kind_of, stamped_kinds = who.stamped_kinds,
    includes = who.includes, included = who.included, held = who.held, refs = who.refs,
  }
end

---@param who savepoint.Identity
---@param ids savepoint.Id[]
function identity.note_fixed(who, ids)
  local fixed = who.fixed
  for position = 1, #ids do
    if not fixed[ids[position]] then
      who.fixed_count = who.fixed_count + (fixed[ids[position]] == nil and 1 or 0)
      fixed[ids[position]] = true
    end
  end
end

--- Starts a copy of an identity on a set of its own, with the fixed objects of the world that a load is changing.
---@param who savepoint.Identity
---@param present savepoint.Id[]
---@param gone savepoint.Id[]? for a load of a whole world: the only ones that are gone after it
function identity.restart_fixed(who, present, gone)
  who.fixed = tables.merge(who.fixed)
  identity.note_fixed(who, present)
  if gone then
    for id in pairs(who.fixed) do
      who.fixed[id] = false
    end
    identity.note_fixed(who, gone)
  end
end

--- For fixed objects that go into a stash, and so are not gone. The identity has a set of its own.
---@param who savepoint.Identity
---@param ids savepoint.Id[]
function identity.forget_fixed(who, ids)
  for _, id in ipairs(ids) do
    who.fixed_count, who.fixed[id] = who.fixed_count - (who.fixed[id] == nil and 0 or 1), nil
  end
end

--- Remembers, in a copy of an identity, the objects that only links keep in the world once a load is over. The load
--- may have cut the last link to an owner and left one to its child, which a save must then be able to take alone.
---@param who savepoint.Identity
---@param objects any[]
---@param is_whole boolean? the load replaces the world
function identity.note_included(who, objects, is_whole)
  who.included = not is_whole and who.included
  if objects[1] then
    local included = setmetatable(tables.merge(who.included or {}), WEAK_KEYS)
    for position = 1, #objects do
      included[objects[position]] = true
    end
    who.included = included
  end
end

--- Indexes objects that have come without a walk, and gives an ID to each that needs one.
---@param who savepoint.Identity
---@param objects any[]
function identity.enter(who, objects)
  identity.note_fixed(who, core.enter(who, objects))
end

--- Takes a walk of the whole world as what the world knows. From then on the view holds its objects only weakly.
---@param who savepoint.Identity
---@param view savepoint.View
function identity.learn(who, view)
  identity.note_fixed(who, view.fixed)
  core.learn(who, view)
end

--- The fixed objects that the world once had, and that a walk which it has learnt did not find.
---@param who savepoint.Identity
---@param view savepoint.View
---@return savepoint.Id[]
function identity.gone(who, view)
  if who.fixed_count == #view.fixed then
    return {}
  end
  local gone = {}
  for id, counts in pairs(who.fixed) do
    gone[id] = (counts or view.image:find(id)) and true or nil -- an object that has its ID must replace it
  end
  for _, id in ipairs(view.fixed) do
    gone[id] = nil
  end
  return tables.sorted_keys(gone)
end

--- Sets IDs aside for a forked child, since the parent will not learn which it gives out. It returns a function for
--- the child to call before it saves.
---@param who savepoint.Identity
---@param most_objects integer
---@return fun()
function identity.reserve(who, most_objects)
  local first = who.next_id
  -- Each object takes at most one ID, or makes the counter pass over one.
  who.next_id = first + (who.make_id and 0 or 2 * most_objects)
  return function()
    who.next_id = first
    -- The game's own function may count, and the parent's count would not move.
    who.make_id = who.make_id and uuid
  end
end

return identity
