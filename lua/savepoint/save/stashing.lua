-- The records of the objects that go into a stash. They are walked and checked as in a save, so what a stash takes, an
-- unstash can load.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local records = require("savepoint.image.records")
local stashes = require("savepoint.image.stashes")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

local stashing = {}

--- Lets the part's links lead to the rest of the world, and to its stashes.
---@param state savepoint.State
---@param part savepoint.View
---@param live savepoint.View
local function find_outside(state, part, live)
  local _, record_count, entry_count = part.image:counts()
  local shelved = state.shelf and core.find_shelved(state.shelf.box, part.image, true) or {}
  for entry = record_count + 1, entry_count do
    local twin, object = live.image:find(part.image:id(entry)), part.objects[entry]
    local kind = twin and views.kind(live, twin)
    if shelved[entry] then
      part.fates[entry] = "stashed"
    elseif kind and not kind.transient and (not object or rawequal(object, live.objects[twin])) then
      part.fates[entry], part.own_kinds[entry] = "found", kind
    end
  end
end

--- The walk took its objects for roots, and this gives each the place that it has in the world.
---@param contents savepoint.StashContents
---@param live savepoint.View
local function restore_places(contents, live)
  local is_included, is_stashed = live.image:included(), {}
  for _, record in ipairs(contents.objects) do
    local entry = live.image:find(record.id) --[[@as integer]]
    local parent = live.image:parent(entry)
    record.parent, record.included, is_stashed[entry] = parent and live.image:id(parent), is_included[entry], true
  end
  contents.roots = live.image:ids(tables.filter(live.image:roots(), function(entry)
    return is_stashed[entry]
  end))
end

--- The objects outside that its links would include, if they left the world. Owning one does not keep it.
---@param who savepoint.Identity
---@param part savepoint.View
---@param live savepoint.View
---@return savepoint.Id[]
local function list_held(who, part, live)
  local held, owners = {}, checks.add_edges({}, part.owns)
  local is_included = tables.set_of(live.image:ids(live.image:held_by_links()))
  for entry, holders in pairs(checks.add_edges({}, part.links)) do
    local id = part.image:id(entry)
    local can_be_included = is_included[id] or part.fates[entry] == "stashed"
      or who.includes and not views.kind(part, entry).fixed
    held[id] = can_be_included and #holders > #(owners[entry] or {}) or nil
  end
  return tables.sorted_keys(held)
end

---@param scope savepoint.Scope
---@param state savepoint.State
---@param live savepoint.View the whole world
---@param entries integer[] of that, with all that they own
---@param with savepoint.Resource
---@param options savepoint.Options
---@return savepoint.StashContents
---@return string[] dropped_links
function stashing.record(scope, state, live, entries, with, options)
  local is_going, tops = tables.set_of(entries), {}
  for _, entry in ipairs(entries) do
    tops[#tops + 1] = not is_going[live.image:parent(entry)] and live.objects[entry] or nil
  end
  local request = { roots = tops, resources = { with }, alone = true, generates = true, limits = options.limits }
  local part = walks.walk(scope, state, request)
  find_outside(state, part, live)
  local drops = options.dangling == "drop"
  checks.run(scope, part, { purpose = "save", strict = options.strict, drops_dangling = drops, lists_links = true })
  checks.validate_objects(scope, part, state.registry)
  local contents = records.from_view(scope, part) --[[@as savepoint.StashContents]]
  for _, record in ipairs(contents.objects) do
    if not is_going[live.image:find(record.id)] then
      local entry = part.image:find(record.id) --[[@as integer]]
      views.refuse(part, entry, "invalid", "it has two owners, and one of them stays")
    end
  end
  restore_places(contents, live)
  local who = state.identity
  contents.holds = (who.includes or who.included) and list_held(who, part, live) or nil
  contents.resources = next(contents.resources[stashes.WITH]) and contents.resources or nil
  return contents, part.dropped_links
end

return stashing
