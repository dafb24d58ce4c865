-- Switches the world over to what a load has prepared, and calls the last hooks.

local core = require("savepoint.core")
local hooks = require("savepoint.load.hooks")
local identity = require("savepoint.world.identity")
local members = require("savepoint.world.members")
local prepare_outcome = require("savepoint.load.outcome")
local root_hooks = require("savepoint.load.root_hooks")
local shelves = require("savepoint.world.shelves")
local state_of_world = require("savepoint.world.state")

---@class savepoint.Load
---@field on_switch? fun(state: savepoint.State) Runs once there is no way back. It must not fail.

local commit = { prepare = prepare_outcome }

--- After this there is no way back.
---@param load savepoint.Load
function commit.switch(load)
  local state, outcome = load.state, load.outcome
  if outcome.known then
    identity.learn(load.identity, outcome.known)
  end
  state.identity, state.roots = load.identity, outcome.roots or state.roots
  shelves.install(state, outcome.shelf)
  load.has_switched, load.outcome_is_known = true, true
  state_of_world.relax(state, load.scope, "direct")
  if load.on_switch then
    load.on_switch(state)
  end
end

---@param load savepoint.Load
local function update_index(load)
  local who, entering, live = load.state.identity, load.outcome.entering or {}, load.live --[[@as savepoint.View]]
  for _, entry in ipairs(load.leaving) do
    core.leave(who, live.image:id(entry), live.objects[entry])
  end
  for _, entry in ipairs(load.entries) do
    entering[#entering + 1] = load.saved.objects[entry]
  end
  if entering[1] then
    identity.enter(who, entering)
  end
end

--- Brings the index up to date, if no new one was made, and makes the adds and removes that hooks asked for.
---@param load savepoint.Load
function commit.catch_up(load)
  local state, outcome = load.state, load.outcome
  if not outcome.known then
    update_index(load)
  end
  for position = 1, #outcome.new_roots do
    members.add(state, outcome.new_roots[position])
  end
  for object in next, outcome.removed do
    members.remove(state, object)
  end
  state_of_world.make_changes(state, outcome.changes, outcome.judged + 1)
end

---@param load savepoint.Load
function commit.unload(load)
  local outcome = load.outcome
  root_hooks.call(load.scope, load.state, outcome.root_change, "on_remove", load.problems)
  if outcome.newcomers then
    hooks.unload(load.scope, load.identity, outcome.newcomers, outcome.unwanted, load.problems)
  end
  if load.leaving[1] then
    hooks.unload(load.scope, load.identity, load.live, load.leaving, load.problems)
  end
end

--- An after_load hook may make any call, even another load.
---@param load savepoint.Load
function commit.wake(load)
  root_hooks.call(load.scope, load.state, load.outcome.root_change, "on_add", load.problems)
  state_of_world.relax(load.state, load.scope, "open")
  hooks.wake(load.scope, load.outcome.wakes, load.problems)
end

return commit
