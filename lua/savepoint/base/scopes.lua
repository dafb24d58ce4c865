-- A scope holds the C memory of one call, and frees it when the call ends, however it ends. It also says where long
-- work may pause.

local core = require("savepoint.core")

---@class savepoint.Scope
---@field [integer] userdata The core adds each box that it makes.
---@field batch? integer How many records to do between pauses. Without it there are none. `pause` may raise
--- it; each new loop starts again from 1, since its records may be slower.
---@field pause? fun()

local scopes = {}

--- It allocates nothing, since memory may have run out.
---@param scope savepoint.Scope
function scopes.close(scope)
  for position = #scope, 1, -1 do
    core.free(scope[position])
  end
end

--- Calls `work` with a new scope, which pauses as `outer` does, and returns its one result.
---@param outer savepoint.Scope?
---@param work fun(scope: savepoint.Scope, ...): any
---@return any
function scopes.within(outer, work, ...)
  local scope = {}
  if outer and outer.batch then
    scope.batch = outer.batch
    function scope.pause()
      outer.batch = scope.batch
      outer.pause()
      scope.batch = outer.batch
    end
  end
  local succeeded, result = pcall(work, scope, ...)
  scopes.close(scope)
  if not succeeded then
    error(result, 0)
  end
  return result
end

--- The same, with no pauses.
---@param work fun(scope: savepoint.Scope, ...): any
---@return any
function scopes.run(work, ...)
  return scopes.within(nil, work, ...)
end

--- Runs one of the core's tasks to its end. A task returns its result, or a function that goes on with it.
---@param scope savepoint.Scope
---@param task function
---@return savepoint.View
function scopes.finish(scope, task, ...)
  scopes.rest(scope)
  local result = task(scope, ...)
  while type(result) == "function" do
    scope.pause()
    result = result()
  end
  return result
end

---@param scope savepoint.Scope
---@param count integer
---@param first integer
---@return integer last of the batch that starts at `first`, after a pause if it is not the first
function scopes.next_batch(scope, count, first)
  if not scope.batch then
    return count
  elseif first > 1 then
    scope.pause()
  else
    scope.batch = 1
  end
  return math.min(count, first + scope.batch - 1)
end

--- Pauses between two pieces of work, if the scope ever does.
---@param scope savepoint.Scope
function scopes.rest(scope)
  if scope.batch then
    scope.batch = 1
    scope.pause()
  end
end

--- Call it at each step of a loop over records.
---@param scope savepoint.Scope
---@param step integer
function scopes.pace(scope, step)
  if step == 1 then
    scopes.rest(scope)
  elseif scope.batch and step % scope.batch == 0 then
    scope.pause()
  end
end

--- Calls `work` with the first and last positions of each batch of a list, for a loop too quick to pace at each step.
---@param scope savepoint.Scope
---@param list any[]
---@param work fun(first: integer, last: integer)
function scopes.in_batches(scope, list, work)
  local count, last = #list, 0
  while last < count do
    local first = last + 1
    last = scopes.next_batch(scope, count, first)
    work(first, last)
  end
end

return scopes
