-- Tells the game which objects have become roots, and which have stopped being roots.

local core = require("savepoint.core")
local entities = require("savepoint.world.entities")
local failure = require("savepoint.base.failure")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")

---@class savepoint.RootChange
---@field on_add any[]
---@field on_remove any[]

local root_hooks = { NO_CHANGE = { on_add = {}, on_remove = {} } }

---@param state savepoint.State
---@return any
function root_hooks.are_wanted(state)
  return state.defaults.on_add or state.defaults.on_remove or state.defaults.entities
end

---@param view savepoint.View
---@return any[]
function root_hooks.roots_of(view)
  local list = view.image:roots()
  for position, entry in ipairs(list) do
    list[position] = view.objects[entry]
  end
  return list
end

--- Only the game can put an object among its entities, and one that is not there would be lost.
---@param state savepoint.State
---@param added any[]
local function check_entities(state, added)
  local listed = added[1] and not state.defaults.on_add and entities.candidates(state)
  local is_listed = tables.set_of(listed or {})
  for _, object in ipairs(listed and added or {}) do
    if not is_listed[object] then
      local id = core.quote(core.id_of(state.identity, object))
      failure.raise("invalid", "object %s is not among the game's entities: give the world an on_add to add it", id)
    end
  end
end

---@param scope savepoint.Scope
---@param state savepoint.State
---@param before any[]
---@param after any[] which may have an object twice
---@return savepoint.RootChange
function root_hooks.compare(scope, state, before, after)
  local is_root, added, removed = {}, {}, {}
  scopes.in_batches(scope, before, function(first, last)
    for position = first, last do
      is_root[before[position]] = false
    end
  end)
  scopes.in_batches(scope, after, function(first, last)
    for position = first, last do
      local object = after[position]
      if is_root[object] == nil then
        added[#added + 1] = object
      end
      is_root[object] = true
    end
  end)
  scopes.in_batches(scope, before, function(first, last)
    for position = first, last do
      if not is_root[before[position]] then
        removed[#removed + 1] = before[position]
      end
    end
  end)
  check_entities(state, added)
  return { on_add = added, on_remove = removed }
end

---@param scope savepoint.Scope
---@param state savepoint.State
---@param change savepoint.RootChange
---@param name "on_add"|"on_remove"
---@param problems string[]
function root_hooks.call(scope, state, change, name, problems)
  local hook = state.defaults[name]
  for position = 1, hook and #change[name] or 0 do
    local object = change[name][position]
    local succeeded, traceback = core.call(hook, object)
    if not succeeded then
      local id = core.quote(core.id_of(state.identity, object))
      problems[#problems + 1] = ("object %s: %s raised: %s"):format(id, name, traceback)
    end
    scopes.pace(scope, position)
  end
end

return root_hooks
