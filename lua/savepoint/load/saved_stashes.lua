-- The stashes of a save that is being loaded. Mostly they are taken as they are, unopened.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local match = require("savepoint.load.match")
local saved_kinds = require("savepoint.world.saved_kinds")
local schema = require("savepoint.schema.declarations")
local stash_checks = require("savepoint.world.stash_checks")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

---@param declarations savepoint.Schema?
local function canonical(declarations)
  return (core.pack(declarations or {}, nil, limits.NONE, true))
end

---@param load savepoint.Load
local function is_current(load)
  return load.is_binary
    and load.report.version == load.state.version
    and canonical(load.header.schema) == canonical(schema.of(load.state).declarations)
end

--- Checks the stashes, and adds what that finds to the report.
---@param load savepoint.Load
---@param kinds savepoint.SavedKinds
---@param request savepoint.CheckRequest
---@param exists (fun(id: savepoint.Id): any)?
local function run(load, kinds, request, exists)
  local report, image = load.report, load.saved.image
  local found = { unknown_kinds = kinds.unknown, unknown_fields = {}, unknown_types = {} }
  local function checked(name, view)
    for _, line in ipairs(view.dropped_links) do
      table.insert(report.dropped_links, ("stash %s: %s"):format(core.quote(name), line))
    end
    for _, list in ipairs({ "unknown_fields", "unknown_types" }) do
      for item in pairs(view[list] or {}) do
        found[list][item] = true
      end
    end
    for _, entry in ipairs(request.refuses_unknown and next(kinds.unknown) and views.order(view) or {}) do
      if not view.kinds[view.image:kind(entry)] then
        views.refuse(view, entry, "invalid", "unknown kind: the game has not registered it")
      end
    end
  end
  load.saved.shelf = stash_checks.run(load.scope, {
    state = load.state, shelf = load.saved.shelf --[[@as savepoint.ShelfBox]], kinds = kinds, request = request,
    bounds = load.options.limits, exists = exists, checked = checked,
    is_included = tables.set_of(image:ids(image:held_by_links())),
  })
  for list, items in pairs(found) do
    report[list] = tables.sorted_keys(tables.merge(tables.set_of(report[list] or {}), items))
  end
end

---@param load savepoint.Load
return function(load)
  local saved, state, options = load.saved, load.state, load.options
  if not saved.shelf then
    return
  elseif load.partial then
    failure.raise("invalid", "it has stashes, so it can only be loaded as a whole world")
  end
  local request, is_outdated = match.request_for(load), not is_current(load)
  if is_outdated then
    -- What the game lacks today stays in the stash: a mod may be back before the player is.
    local kinds = saved_kinds.new(state, load.header.schema, load.report.migrations[1] ~= nil)
    run(load, kinds, { purpose = "load", partial = true, strict = options.strict, lists_links = true })
  end
  if options.stashes or is_outdated and (request.refuses_unknown or options.unknown_types == "error") then
    request.partial, request.drops_dangling = true, true
    run(load, saved_kinds.new(state, schema.of(state).declarations), request, function(id)
      return views.find(saved, id) or core.stash_of(saved.shelf --[[@as savepoint.ShelfBox]], id)
    end)
  end
end
