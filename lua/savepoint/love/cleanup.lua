-- Destroys the physics Worlds that loads have built and later loads have replaced. The collector would never free them:
-- LÖVE holds on to user data, which mostly leads back to its World. A World that the game made is left to the game.

local WEAK_KEYS = { __mode = "k" }

--- Sets of Worlds.
---@class savepoint.love.Cleanup
---@field recent table<any, true> Built since the last load ended.
---@field earlier table<any, true> Built before that.
---@field reached table<any, true> Saved since this was last emptied.

local cleanup = {}

---@return savepoint.love.Cleanup
function cleanup.new()
  local function new_set()
    return setmetatable({}, WEAK_KEYS)
  end
  return { recent = new_set(), earlier = new_set(), reached = new_set() }
end

--- Call it at the end of a load.
---@param sets savepoint.love.Cleanup
---@param world savepoint.World
function cleanup.run(sets, world)
  if next(sets.recent) and next(sets.earlier) then
    -- An object that the load kept may still use an earlier World. Only a whole save shows which are in use.
    sets.reached = setmetatable({}, WEAK_KEYS)
    local is_whole = world:encode({ format = "binary", compress = false, dangling = "include" })
    for physics in pairs(is_whole and sets.earlier or {}) do
      if not sets.reached[physics] then
        sets.earlier[physics] = nil
        pcall(physics.destroy, physics) -- the game may have destroyed or released it
      end
    end
  end
  for physics in pairs(sets.recent) do
    sets.earlier[physics], sets.recent[physics] = true, nil
  end
end

return cleanup
