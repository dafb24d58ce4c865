-- Decides what becomes of live objects that a save lacks.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local scopes = require("savepoint.base.scopes")
local shelves = require("savepoint.world.shelves")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

---@class savepoint.Load
---@field leaving integer[] Live entries, parents first.
---@field staying integer[] The same.
---@field new_ids { object: any, id: savepoint.Id, owner: any }[] For those that stay, and need one.
---@field given_ids table<savepoint.Id, true>

local absent = {}

--- Whether an object stays, by the load's `absent` option. The save has no object with its ID.
---@param load savepoint.Load
---@param view savepoint.View
---@param entry integer
---@param owner_stays boolean?
---@return boolean
function absent.stays(load, view, entry, owner_stays)
  local kind, verdict = views.kind(view, entry), load.options.strict and "error" or load.options.absent
  if load.partial or kind.transient then
    return load.partial
  elseif not verdict then
    return not load.gone[view.image:id(entry)] and (kind.fixed or owner_stays) or false
  elseif type(verdict) ~= "string" then
    verdict = failure.call_hook(view.image:describe(entry) .. ": absent", verdict, view.objects[entry])
  end
  if verdict == "error" then
    views.refuse(view, entry, "invalid", "missing ID: it is in the world, but not in the save")
  elseif verdict ~= "keep" and verdict ~= "remove" then
    views.refuse(view, entry, "hook", 'absent must return "remove", "keep" or "error", got %s', core.quote(verdict))
  end
  return verdict == "keep"
end

--- Lists an object in the report's `kept` or `removed`, under a new ID if it has none. A partial load, which keeps
--- nearly everything, lists only what it removes.
---@param load savepoint.Load
---@param view savepoint.View
---@param entry integer
---@param id savepoint.Id?
---@param stays boolean
function absent.report(load, view, entry, id, stays)
  if load.partial and stays then
    return
  elseif id == nil then
    local object, owner = view.objects[entry], view.objects[view.image:parent(entry)]
    id = core.new_id(load.identity, object, load.given_ids, load.saved.image, load.live and load.live.image)
    load.new_ids[#load.new_ids + 1] = stays and { object = object, id = id, owner = owner } or nil
  end
  table.insert(stays and load.report.kept or load.report.removed, id)
end

--- Counter IDs repeat between runs, so the 7 of a staying owner's child may not be the save's 7. It is only taken
--- for the same object if it has the same kind, and came to this owner with that ID.
---@param load savepoint.Load
---@param entry integer
---@param record integer
local function only_shares_its_id(load, entry, record)
  local live, numbered_under = load.live --[[@as savepoint.View]], load.identity.numbered_under
  local object = live.objects[entry]
  if load.partial or not numbered_under or not load.identity.generated[object] then
    return false
  end
  return rawequal(numbered_under[object], live.objects[live.image:parent(entry)])
    or views.is_skipped(load.saved, record)
    or views.kind(live, entry).name ~= views.kind(load.saved, record).name
end

--- A function that says whether a partial save speaks for a live object, so that its list of the gone does too.
---@param load savepoint.Load
---@param is_absent table<integer, true>
---@return fun(entry: integer): any
local function coverage(load, is_absent)
  local live, narrowed, is_covered = load.live --[[@as savepoint.View]], load.header.partial or {}, {}
  local kinds = tables.set_of(not (narrowed.roots or narrowed.traits) and narrowed.kinds or {})
  return function(entry)
    local parent = live.image:parent(entry)
    local record = parent and views.find(load.saved, live.image:id(parent))
    is_covered[entry] = is_covered[parent] and is_absent[parent] or record and absent.loses_children(load, record)
    return is_covered[entry] or kinds[views.kind(live, entry).name]
  end
end

--- Whether a record replaces everything that its object owns. One of some traits may not.
---@param load savepoint.Load
---@param record integer
---@return boolean
function absent.loses_children(load, record)
  local kind = views.kind(load.saved, record)
  local is_trait = kind.traits and tables.set_of(kind.traits)
  for _, key in ipairs(is_trait and kind.owning_keys or {}) do
    if not (is_trait and is_trait[key]) then
      return false
    end
  end
  return true
end

--- Sorts the unmatched live objects into those that leave and those that stay.
---@param load savepoint.Load
function absent.judge(load)
  if not load.unmatched[1] then
    return
  end
  local saved, live, stays = load.saved, load.live --[[@as savepoint.View]], {}
  local is_covered = load.partial and next(load.gone) and coverage(load, tables.set_of(load.unmatched))
  local is_stashed = tables.set_of(shelves.find_stashed(saved.shelf and { box = saved.shelf } or false, live))
  local is_mentioned = tables.set_of(is_covered and saved.objects or {})
  for position, entry in ipairs(load.unmatched) do
    scopes.pace(load.scope, position)
    local id = live.image:id(entry) ---@type savepoint.Id?
    local object, owner_stays = live.objects[entry], stays[live.image:parent(entry)]
    local record, kind = saved.image:find(id), views.kind(live, entry)
    local is_reused = record and rawequal(saved.objects[record], object)
    if record and owner_stays and only_shares_its_id(load, entry, record) then
      saved.objects[record] = not is_reused and saved.objects[record] or nil
      id, record, is_reused = nil, nil, false
    end
    if not is_reused then
      local is_replaced = record and not views.is_skipped(saved, record) and not kind.transient
      local has_gone = is_covered and is_covered(entry) and kind.fixed and load.gone[id] and not is_mentioned[object]
      stays[entry] = not (is_replaced or has_gone or is_stashed[entry]) and absent.stays(load, live, entry, owner_stays)
      table.insert(stays[entry] and load.staying or load.leaving, entry)
      absent.report(load, live, entry, id, stays[entry])
    end
  end
end

return absent
