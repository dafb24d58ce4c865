-- Objects that constructors and hooks add to a world during a load, and that are neither the save's nor the world's.

local core = require("savepoint.core")
local walks = require("savepoint.world.walks")

local strangers = {}

--- Sorts out the adds and removes that have been held back since the load began.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param progress savepoint.Progress
---@return savepoint.Image? image of the strangers, with what they own
---@return integer[] entries parents first
---@return table<any, true> removed what game code took out of the world meanwhile
function strangers.find(state, plan, progress)
  local added, removed = {}, {}
  for _, change in ipairs(state.deferred or {}) do
    removed[change.object] = not change.adds or nil
    added[#added + 1] = change.adds and not progress.made[change.object] and change.object or nil
  end
  if not added[1] then
    return nil, {}, removed
  end
  local known, roots, entries = {}, {}, {}
  for _, image in ipairs({ plan.saved, plan.live }) do
    for entry = 1, image.record_count do
      known[image.objects[entry] or false] = true
    end
  end
  local function is_stranger(object)
    return not (known[object] or removed[object] or state.roster.roots.places[object])
  end
  for _, object in ipairs(added) do
    roots[#roots + 1] = is_stranger(object) and object or nil
  end
  local image = walks.leniently(state, { roots = roots })
  core.drop_records(image)
  for _, entry in ipairs(image.order) do
    entries[#entries + 1] = is_stranger(image.objects[entry]) and entry or nil
  end
  return image, entries, removed
end

return strangers
