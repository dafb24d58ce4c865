-- Writes three saves of game.lua, in a process of its own so that the million objects leave no mark on a benchmark's
-- heap: a level alone, with so many zones more, and with those stashed. stashed_saves.lua LIVE_COUNT ZONE_COUNT FOLDER

local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/workloads/?.lua;%s"):format(here, here, package.path)

local game = require("game")
local levels = require("levels")

local ZONE = 100 -- objects

local live_count, zone_count, folder = assert(tonumber(arg[1])), assert(tonumber(arg[2])), arg[3]

--- Zones of game.lua under new IDs. Most actors that have a target take one in their own zone, and the last of each
--- zone takes one in the next.
---@param first integer
---@param count integer
---@return table[]
local function make_zones(first, count)
  local zones, previous = game.build(count * ZONE).children, nil
  for position, zone in ipairs(zones) do
    local actors, offset = {}, (first + position - 2) * ZONE
    zone.save_id = "zone_" .. offset + 1
    for number, object in ipairs(zone.children) do
      object.save_id = "object_" .. offset + number
      actors[#actors + 1] = getmetatable(object) == game.Actor and object or nil
    end
    for number, actor in ipairs(actors) do
      actor.target = actor.target and actors[(number * 7 + position) % #actors + 1]
    end
    if previous then
      previous.target = actors[1]
    end
    previous = actors[#actors]
  end
  return zones
end

local level = game.build(live_count)
local world, stashing, zones = levels.with_hooks(level), levels.with_hooks(), {}
assert(world:save(folder .. "/alone.sav"))
local batch = math.min(zone_count, 1000)
for first = live_count / ZONE + 1, live_count / ZONE + zone_count, batch do
  for _, zone in ipairs(make_zones(math.floor(first), batch)) do
    zones[#zones + 1] = world:add(zone)
  end
end
assert(world:save(folder .. "/live.sav"))
-- Stashing them one by one would walk the million ten thousand times.
local snapshot = assert(world:snapshot())
for _, record in ipairs(snapshot.objects) do
  local zone = record.kind == "Area" and record.id or record.parent
  record.stash = (tonumber(zone:match("%d+")) or 0) > live_count and zone or nil
end
assert(stashing:restore(snapshot))
assert(stashing:save(folder .. "/stashed.sav"))
assert(#stashing:stashes() == #zones)
