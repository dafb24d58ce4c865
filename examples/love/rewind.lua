-- The last ten seconds of play, to go back through while a key is held.

local KEEP, STEPS_PER_MARK = 300, 2

local history = require("saving").world:history({ keep = KEEP })

local rewind = { is_active = false }

local steps, stored = 0, 0

--- Call it when play begins, and after a load, which has made the history forget.
function rewind.start()
  steps, stored = 0, 0
  assert(history:mark())
end

--- Call it after each step of play.
function rewind.record()
  rewind.is_active, steps = false, steps + 1
  if steps % STEPS_PER_MARK == 0 then
    assert(history:mark())
    stored = math.min(stored + 1, KEEP - 1)
  end
end

--- Call it in place of a step of play. At the oldest mark it does nothing.
function rewind.go_back()
  local was_at_mark = steps % STEPS_PER_MARK == 0
  rewind.is_active, steps = true, 0
  if history:undo() and was_at_mark then
    stored = math.max(stored - 1, 0)
  end
end

--- How much of the ten seconds there is to go back through, from 0 to 1.
function rewind.share()
  return stored / (KEEP - 1)
end

return rewind
