-- A world's `kind_of` is asked about every plain table in a save. An ECS's may well take a table with a `position` for
-- an entity, so it is not asked about the tables that this module makes.

local state = require("savepoint.world.state")

local IS_PLAIN = setmetatable({}, { __mode = "k" })

local plain_data = {}

--- Call it once for a world.
---@param world savepoint.World
function plain_data.guard(world)
  local identity = state.of(world, "register").identity
  local kind_of = identity.kind_of
  identity.kind_of = kind_of and function(value)
    if not IS_PLAIN[value] then
      return kind_of(value)
    end
  end
end

--- What is in `user_data` is the game's.
local function mark(data, is_user_data)
  IS_PLAIN[data] = true
  for key, value in pairs(is_user_data and {} or data) do
    if type(value) == "table" then
      mark(value, key == "user_data")
    end
  end
end

--- Marks data that this module has made, and returns it.
---@param world savepoint.World
---@param data table
---@return table data
function plain_data.mark(world, data)
  if state.of(world, "register").identity.kind_of then
    mark(data, false)
  end
  return data
end

return plain_data
