-- The player carries a lamp through three levels, and finds each as it was left: after a restart, and after a patch.

package.path = (arg[0]:match("^.*[/\\]") or "") .. "?.lua;" .. package.path

local Game = require("game")
local releases = require("releases")
local savepoint = require("savepoint")

local function describe(things)
  local words = {}
  for position, thing in ipairs(things) do
    words[position] = thing.state and ("%s (%s)"):format(thing.name, thing.state) or thing.name
  end
  table.sort(words)
  return words[1] and table.concat(words, ", ") or "nothing"
end

local function show(game)
  print(("  %-10s  has %s; carrying %s"):format(game.level, describe(game:things()), describe(game.player.bag)))
end

local function visit(game, ...)
  for _, level in ipairs({ ... }) do
    game:travel(level)
    show(game)
  end
end

local path = savepoint.uuid() .. ".sav"

print("A new game.")
local game = Game.new(releases.first, "harbor")
show(game)
game:take("lamp").state = "dark"
game:find("gate").state = "open"
game:take("rope")
visit(game, "mine")
game:drop_last()
game:kill("troll")
game:find("hatch").state = "broken"
visit(game, "lighthouse")
game:kill("keeper")
game.player.bag[1].state = "lit"
game:save(path)

print("After a restart: the gate is open, the rope is in the mine, and both bosses are dead.")
game = Game.load(releases.first, path)
show(game)
visit(game, "mine", "harbor")
game:save(path)

print("After a patch, which turns ropes into chains and gives the mine a vault.")
game = Game.load(releases.patched, path)
show(game)
visit(game, "mine", "lighthouse", "mine")

os.remove(path)
