-- The script as the game started with it.

local Guard = { FIELDS = { steps = "integer", hat = "string" } }
Guard.__index = Guard

function Guard:report()
  return ("%d steps, in a %s hat"):format(self.steps, self.hat)
end

return Guard
