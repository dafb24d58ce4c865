-- A law for any world that has loaded: a history gives it back.

local expect = require("spec.proofs.support.tally").expect
local savepoint = require("savepoint")

local DROP = { dangling = "drop" }

---@param snapshot savepoint.Snapshot
---@param other savepoint.Snapshot
local function expect_same(what, snapshot, other)
  local diff = savepoint.diff(snapshot, other)
  expect(diff.same, "%s: %s", what, diff)
end

---@param world savepoint.World
return function(traced, world)
  local history, snapshot = world:history(DROP), assert(world:snapshot(DROP))
  assert(traced(history.mark, history))
  expect_same("its mark differs from it", snapshot, assert(traced(history.snapshot, history, 1)))
  for _, root in ipairs(world:roots()) do
    world:remove(root)
  end
  local report, message = traced(history.undo, history)
  expect(report, "it cannot be undone to: %s", message)
  expect_same("an undo does not give it back", snapshot, assert(world:snapshot(DROP)))
end
