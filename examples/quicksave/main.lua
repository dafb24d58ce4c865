-- The harbor from the keyboard, with quick save and quick load. Type one or more keys, then Enter.

local level = dofile(arg[0]:gsub("[^/\\]*$", "") .. "../harbor/level.lua")
local world = level.build()

-- A game would keep its saves under savepoint.user_dir("harbor").
local path = require("savepoint").uuid() .. ".sav"

local keys = { f = level.actions.flip, b = level.actions.bite, p = level.actions.plug, c = level.actions.crate }

function keys.s()
  local report, message = world:save(path)
  print(report and "Saved." or "Not saved: " .. message)
end

function keys.l()
  local report, message, code = world:load(path)
  if report then
    print(("Loaded: %d spawned, %d removed."):format(#report.spawned, #report.removed))
  else
    print(code == "not_found" and "There is no quick save yet." or "Not loaded: " .. message)
  end
end

print("f flip the switch, b bite the apple, p plug or unplug, c drop a crate, s quick save, l quick load, q quit")
print(level.describe(world))
for line in io.lines() do
  for key in line:lower():match("^[^q]*"):gmatch("%w") do
    if keys[key] then
      keys[key](world)
    else
      print("No such key: " .. key)
    end
  end
  if line:find("[qQ]") then
    break
  end
  print(level.describe(world))
end
os.remove(path)
