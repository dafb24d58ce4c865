-- Unloads every object.

local failure = require("savepoint.base.failure")
local hooks = require("savepoint.load.hooks")
local identity = require("savepoint.world.identity")
local root_hooks = require("savepoint.load.root_hooks")
local roots = require("savepoint.world.roots")
local shelves = require("savepoint.world.shelves")
local state_of_world = require("savepoint.world.state")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@param call savepoint.Call
---@param state savepoint.State
local function clear(call, state)
  -- Resources stay, so what only they include is still in the world, and a later load would unload it again.
  local live, problems = walks.walk(call, state, { resources = {} }), {}
  local change = root_hooks.compare(call, state, root_hooks.roots_of(live), {})
  local emptied, no_roots = identity.copy(state.identity), roots.new({})
  emptied.fixed, emptied.fixed_count, emptied.included, emptied.held, emptied.refs = {}, 0, false, false, false
  identity.learn(emptied, walks.nothing(state))
  emptied.is_walked = false
  state.identity, state.roots = emptied, no_roots
  shelves.install(state, false)
  state_of_world.relax(state, call, "direct")
  state_of_world.forget_marks(state)
  root_hooks.call(call, state, change, "on_remove", problems)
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
