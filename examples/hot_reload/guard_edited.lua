-- The script after an edit: a field has gone, another is new, and the method has changed.

local Guard = { FIELDS = { steps = "integer", mood = { type = "string", default = "bored" } } }
Guard.__index = Guard

function Guard:report()
  return ("%s after %d steps"):format(self.mood, self.steps)
end

return Guard
