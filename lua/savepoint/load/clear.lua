-- Unloads every object.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local hooks = require("savepoint.load.hooks")
local roots = require("savepoint.world.roots")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@param call savepoint.Call
---@param state savepoint.State
local function clear(call, state)
  local live, problems = walks.walk(call, state, {}), {}
  local emptied, no_roots = tables.merge(state.identity, { fixed = {}, fixed_count = 0, kept = {} }), roots.new({})
  core.learn(emptied, walks.walk(call, state, { roots = {} }))
  state.identity, state.roots, state.kept = emptied, no_roots, false
  state_of_world.relax(state, call, "direct")
  hooks.unload(call, emptied, live, views.order(live), problems)
  if problems[1] then
    failure.raise("after_load", "the world was cleared, but %s", hooks.summarise(problems))
  end
  return true
end

---@param state savepoint.State
---@return true
return function(state)
  return (state_of_world.exclusively(state, "clear", clear))
end
