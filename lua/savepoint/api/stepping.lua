-- `world:begin_load`.

local arguments = require("savepoint.base.arguments")
local begin_job = require("savepoint.load.stepping")
local failure = require("savepoint.base.failure")
local loading = require("savepoint.load.loading")
local state = require("savepoint.world.state")
local world_options = require("savepoint.world.options")

---@class savepoint.World
local World = {}

--- Returns a job that loads a file a step at a time. Until it ends, the world takes only what a hook may call.
---@param path string
---@param options savepoint.LoadOptions?
---@return savepoint.LoadJob
function World:begin_load(path, options)
  local own = state.of_idle(self, "begin_load")
  arguments.check("begin_load", "the path", path, arguments.path)
  local resolved = world_options.of_call(own, "begin_load", options, world_options.LOAD_RULES)
  return begin_job(own, resolved, function(paced)
    return failure.catch(path, loading.from_file, own, paced, path)
  end)
end

return World
