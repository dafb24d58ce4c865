-- Objects that constructors and hooks add to a world during a load, and that are neither the save's nor the world's.

local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

--- Sorts out the adds and removes that have waited since the load began.
---@param load savepoint.Load
---@return savepoint.View? view of the newcomers, with what they own
---@return integer[] entries parents first
---@return table<any, true> removed what game code took out of the world meanwhile
return function(load)
  local added, removed = {}, {}
  for _, change in ipairs(load.scope.deferred) do
    removed[change.object] = not change.adds or nil
    added[#added + 1] = change.adds and not load.made[change.object] and change.object or nil
  end
  if not added[1] then
    return nil, added, removed
  end
  local is_known = tables.set_of(load.saved.objects)
  for entry = 1, load.live and select(2, load.live.image:counts()) or 0 do
    is_known[load.live.objects[entry]] = true
  end
  local function is_new(object)
    return not (is_known[object] or removed[object] or load.state.roots.places[object])
  end
  local view = walks.walk(load.scope, load.state, { roots = tables.filter(added, is_new), alone = true })
  return view, tables.filter(views.order(view), function(entry)
    return is_new(view.objects[entry])
  end), removed
end
