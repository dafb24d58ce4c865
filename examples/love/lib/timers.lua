-- Calls functions later.

local Timers = require("lib.class"):extend("Timers")

function Timers:init()
  self.waiting = {}
end

function Timers:after(seconds, callback)
  local timer = { left = seconds, callback = callback }
  table.insert(self.waiting, timer)
  return timer
end

function Timers:every(seconds, callback)
  local timer = self:after(seconds, callback)
  timer.interval = seconds
  return timer
end

function Timers:cancel(timer)
  timer.callback = nil
end

function Timers:update(seconds)
  local running = self.waiting
  self.waiting = {}
  for _, timer in ipairs(running) do
    timer.left = timer.left - seconds
    if timer.callback and timer.left <= 0 then
      timer.left = timer.left + (timer.interval or 0)
      timer.callback()
      timer.callback = timer.interval and timer.callback
    end
    if timer.callback then
      table.insert(self.waiting, timer)
    end
  end
end

return Timers
