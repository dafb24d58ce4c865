-- A game of several levels. One is in play, and those that the player has left are stashed in the same world.

local savepoint = require("savepoint")

local Game = {}
Game.__index = Game

local function open(release)
  local world = savepoint.world({ version = release.version, migrations = release.migrations })
  world:kind("Player", { all_fields = true, children = "bag" })
  world:kind("Item", { all_fields = true })
  -- These are fixed: the level builds them, and a save only has their state.
  world:kind("Door", { all_fields = true, spawn = false })
  world:kind("Boss", { all_fields = true, spawn = false })
  return setmetatable({ world = world, levels = release.levels }, Game)
end

function Game.new(release, level)
  local game = open(release)
  game.player = game.world:add({ save_kind = "Player", save_id = "player", bag = {} })
  game:enter(level)
  return game
end

-- A save names the level that is in play, so that the game can build it before it loads.
function Game.load(release, path)
  local game = open(release)
  game:build(assert(savepoint.peek(path)).level)
  assert(game.world:load(path))
  game.player = game.world:get("player")
  return game
end

function Game:save(path)
  assert(self.world:save(path, { level = self.level }))
end

-- The same on every visit: it knows nothing of what the player has done here.
function Game:build(level)
  self.level = level
  for _, thing in ipairs(self.levels[level].fixed) do
    self.world:add({ save_kind = thing.kind, save_id = thing.name, name = thing.name, state = thing.state })
  end
end

function Game:enter(level)
  self:build(level)
  local report, message, code = self.world:unstash(level)
  if code == "not_found" then -- the first visit
    for _, name in ipairs(self.levels[level].items) do
      self.world:add({ save_kind = "Item", name = name })
    end
  elseif not report then
    error(message)
  end
end

-- What lies in the level. What the player carries is the player's own, and no root.
function Game:things()
  local things = {}
  for _, root in ipairs(self.world:roots()) do
    things[#things + 1] = root ~= self.player and root or nil
  end
  return things
end

function Game:travel(level)
  assert(self.world:stash(self.level, self:things()))
  self:enter(level)
end

function Game:find(name)
  for _, thing in ipairs(self:things()) do
    if thing.name == name then
      return thing
    end
  end
  error("there is no " .. name .. " here")
end

function Game:take(name)
  local item = self:find(name)
  self.world:remove(item)
  table.insert(self.player.bag, item)
  return item
end

function Game:drop_last()
  self.world:add(table.remove(self.player.bag))
end

function Game:kill(name)
  self.world:remove(self:find(name))
end

return Game
