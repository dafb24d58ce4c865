-- The planning of an import, which adds a snapshot's objects to a world as new ones. It changes no live object, so it
-- need not remember the world.

local core = require("savepoint.core")
local identity = require("savepoint.world.identity")
local kind_data = require("savepoint.world.kind_data")
local match = require("savepoint.load.match")
local plan = require("savepoint.load.plan")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@class savepoint.Load
---@field copy_ids? table<integer, savepoint.Id> Of an import: the new ID of each spawned entry.
---@field others? integer Of an import: how many objects the world has, if that may matter.

local import = {}

--- Finds the live objects that the copies will link to.
---@param load savepoint.Load
local function find_outside(load)
  local state, saved = load.state, load.saved
  local linked = saved.image:linked_outside()
  -- A root is in the world for certain. A child may have been destroyed since the last walk, or born.
  local is_current = state.identity.is_walked
  for entry in pairs(linked) do
    is_current = is_current and state.roots.places[core.holder_of(state.identity, saved.image:id(entry))] ~= nil
  end
  if not is_current then
    walks.refresh(load.scope, state)
  end
  for entry in pairs(linked) do
    local object = core.holder_of(state.identity, saved.image:id(entry))
    local kind = object and core.kind_of(state.identity, object)
    saved.own_kinds[entry] = kind
    if kind and not kind.transient then
      saved.objects[entry], saved.fates[entry] = object, "borrowed"
    end
  end
end

---@param load savepoint.Load
function import.match(load)
  match.records(load, find_outside)
  load.identity = identity.copy(load.state.identity)
end

--- How many objects the world has. That takes a walk, so it is only asked of a world that may be nearly full.
---@param load savepoint.Load
local function count_others(load)
  local state = load.state
  if 2 * (core.index_size(state.identity) + #load.spawns) <= state.defaults.limits.objects then
    return 0
  end
  local live = walks.walk(load.scope, state, {})
  return #tables.filter(views.order(live), function(entry)
    return not views.kind(live, entry).transient
  end)
end

---@param load savepoint.Load
function import.renumber(load)
  local saved, report, who = load.saved, load.report, load.identity
  load.copy_ids, report.ids, report.spawned = {}, {}, {}
  plan.list_work(load)
  for position, entry in ipairs(load.spawns) do
    local kind = views.kind(saved, entry)
    if kind.fixed then
      views.refuse(saved, entry, "invalid", "it cannot be imported, since it cannot be spawned")
    end
    local id, field = core.new_id(who, nil, load.given_ids), kind.record and kind.record.fields[who.id_field]
    local problem = field and kind_data.misfit(load.state.registry, field, id)
    if problem then
      views.refuse(saved, entry, "invalid", "its new ID does not fit (%s): give the world an `ids` function", problem)
    end
    load.copy_ids[entry], report.ids[saved.image:id(entry)], report.spawned[position] = id, id, id
  end
  load.others = count_others(load)
end

return import
