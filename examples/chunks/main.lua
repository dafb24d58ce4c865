-- An endless map in chunks, with a lever that is wired to a gate in another chunk, and timers that wait with theirs.

package.path = (arg[0]:match("^.*[/\\]") or "") .. "?.lua;" .. package.path

local Map = require("map")
local savepoint = require("savepoint")
local things = require("things")

local map = Map.new()

-- Each chunk takes a second to cross.
local function walk_to(x)
  while map.player.x ~= x do
    map:move_to(map.player.x + (x > map.player.x and 1 or -1), 0)
    map:wait(1)
  end
  print(("At %d, in second %d: %d chunks in play, %d stashed."):format(
    x, map.clock.now, #map.world:roots(), #map.world:stashes()))
end

map:move_to(0, 0)
local lever = map:place(things.lever(map:place(things.gate(), 1, 0)), 0, 0)
map:after(300, map:place(things.acorn(), 0, 1), "grow")

walk_to(-1)
print(("  The lever's gate is %s, in %s."):format(tostring(lever.gate), map.world:stash_of(lever.gate)))
local gate = map:follow(lever, "gate")
gate.state = "open"
map:after(1000, gate, "shut")
print("  The lever opens it all the same, for 1000 seconds.")

walk_to(-200)
local path = savepoint.uuid() .. ".sav"
assert(map.world:save(path))
map = Map.new()
assert(map.world:load(path))
os.remove(path)
print("  The game is saved, and starts again.")

walk_to(0)
lever = map:chunk(0, 0).children[1]
print(("  The acorn is %s, and the lever's gate is %s."):format(map:chunk(0, 1).children[1].state, lever.gate.state))
map:wait(601)
print(("  In second %d it is %s."):format(map.clock.now, map:chunk(1, 0).children[1].state))
