-- Undoes a load that failed part of the way: it unloads what was made, and plans a load of the remembered world for
-- what was changed. What it cannot put back is listed in the load's `problems`.

local apply = require("savepoint.load.apply")
local checks = require("savepoint.image.checks")
local find_newcomers = require("savepoint.load.newcomers")
local hooks = require("savepoint.load.hooks")
local replay = require("savepoint.load.replay")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

--- The objects that game code has been let at.
---@param load savepoint.Load
---@return table<any, true>
local function find_touched(load)
  local touched = {}
  for entry in pairs(load.shown) do
    touched[load.saved.objects[entry] or false] = true
  end
  for _, part in ipairs(load.parts) do
    for position = 1, part.resets and part.resets.reached or 0, 3 do
      touched[part.resets[position + 1]] = true
    end
    for position = 1, part.progress and part.progress[1] or 0 do
      touched[part.view.objects[part.entries[position]]] = true
    end
  end
  touched[false] = nil
  return touched
end

--- The live entries that the load had begun to change.
---@param load savepoint.Load
---@param entries integer[]
---@return table<integer, true>
local function find_changed(load, entries)
  local saved, live, touched, is_changed = load.saved, load.live --[[@as savepoint.View]], find_touched(load), {}
  local new_owners = {}
  for entry, object in pairs(saved.objects) do
    new_owners[object] = saved.objects[saved.holders[entry] or saved.image:parent(entry)]
  end
  for _, entry in ipairs(entries) do
    local object, parent = live.objects[entry], live.image:parent(entry)
    -- An owner's hook may take a child from the one that has it now, so both of those count as changed too.
    if touched[new_owners[object]] and not rawequal(new_owners[object], live.objects[parent]) then
      is_changed[entry], is_changed[parent or entry] = true, true
    end
    is_changed[entry] = is_changed[entry] or touched[object]
  end
  return is_changed
end

---@param load savepoint.Load
---@return savepoint.Part
local function plan_put_back(load)
  local live, entries = load.live --[[@as savepoint.View]], {}
  for entry = 1, live.image:counts() do
    entries[entry] = entry
  end
  local view, is_changed = views.again(live), find_changed(load, tables.append(entries, views.order(live)))
  checks.run(load.scope, view, { purpose = "replay" })
  local changed = tables.filter(replay.with_partners(view, entries, is_changed), function(entry)
    if live.broken[entry] then
      table.insert(load.problems, live.image:describe(entry) .. ": it was not remembered: " .. live.broken[entry])
    end
    return not live.broken[entry] and hooks.can_apply(live, entry)
  end)
  local function reader()
    return views.reader(load.scope, live, load.state.registry, live.objects)
  end
  return { view = live, entries = changed, reused = changed, reader = reader }
end

---@param load savepoint.Load
return function(load)
  local scope, who, problems = load.scope, load.state.identity, load.problems
  local newcomers, entries = find_newcomers(load)
  scope.loading = nil
  if newcomers then
    hooks.unload(scope, who, newcomers, entries, problems)
  end
  hooks.unload(scope, who, load.saved, load.spawns, problems)
  hooks.unload(scope, who, load.saved, load.revived, problems)
  if not load.live then
    return
  end
  local part = plan_put_back(load)
  load.parts = { part }
  apply.reset(load, problems)
  apply.data(load, problems)
  -- The roots are as they were, whatever the hooks have added and removed on the way there and back.
  state_of_world.relax(load.state, scope, "open")
  hooks.wake(scope, { hooks.find(scope, part.view, part.entries, "after_load") }, problems)
end
