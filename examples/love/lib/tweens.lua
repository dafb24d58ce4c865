-- Moves a table's numbers to new values over time.

local Tweens = require("lib.class"):extend("Tweens")

Tweens.easing = {
  linear = function(share)
    return share
  end,
  slow_down = function(share)
    return 1 - (1 - share) ^ 3
  end,
}

function Tweens:init()
  self.running = {}
end

function Tweens:to(target, seconds, goals, ease, on_done)
  local starts = {}
  for key in pairs(goals) do
    starts[key] = target[key]
  end
  table.insert(self.running, {
    target = target, starts = starts, goals = goals, age = 0, seconds = seconds, ease = ease, on_done = on_done,
  })
end

function Tweens:update(seconds)
  local running = self.running
  self.running = {}
  for _, tween in ipairs(running) do
    tween.age = math.min(tween.age + seconds, tween.seconds)
    local share = tween.ease(tween.age / tween.seconds)
    for key, goal in pairs(tween.goals) do
      tween.target[key] = tween.starts[key] + (goal - tween.starts[key]) * share
    end
    if tween.age < tween.seconds then
      table.insert(self.running, tween)
    elseif tween.on_done then
      tween.on_done()
    end
  end
end

return Tweens
