-- One save or load in a process of its own, where its memory and instructions can be told from everything else's.
-- It prints the peak of extra resident bytes, which Linux reports: apart.lua save|load|by_hand SHAPE COUNT FILE

local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/workloads/?.lua;%s"):format(here, here, package.path)

local baseline = require("baseline")
local by_hand = require("by_hand")
local game = require("game")
local levels = require("levels")
local probe = require("probe")

local work, shape, count, path = arg[1], arg[2], tonumber(arg[3]), arg[4]

local function area(number, name)
  return setmetatable({ save_id = "area_" .. number, name = name, children = {} }, game.Area)
end

local function flat(make_name)
  local level = area(0, "level")
  for number = 1, count do
    level.children[number] = area(number, make_name(number))
  end
  return level
end

local SHAPES = {
  game = function()
    return game.build(count)
  end,
  shapes = function()
    return flat(function(number)
      return { ["key_" .. number] = true, size = number }
    end)
  end,
  children = function()
    return flat(tostring)
  end,
  chain = function()
    local level = area(0, "level")
    local last = level
    for number = 1, count do
      last.children[1] = area(number, "link")
      last = last.children[1]
    end
    return level
  end,
}

local function kilobytes(name)
  local file = assert(io.open("/proc/self/status"))
  local amount = file:read("*a"):match(name .. ":%s*(%d+)")
  file:close()
  return tonumber(amount)
end

local level = work ~= "load" and SHAPES[shape]() or nil
local world = levels.with_hooks(level)
collectgarbage()
local before = kilobytes("VmRSS")
probe.counted(function()
  assert(work == "by_hand" and by_hand.save(level, baseline) or world[work](world, path))
end)
print((kilobytes("VmHWM") - before) * 1024)
