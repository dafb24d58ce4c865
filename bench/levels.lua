-- Worlds for game.lua's level: with its hooks, or with declared fields or all_fields in their place.

local game = require("game")
local savepoint = require("savepoint")

local POSITION = { type = "record", fields = { x = "number", y = "number", z = "number" } }
local STACK = { type = "record", fields = { item = "string", count = { type = "integer", min = 1, max = 99 } } }
local FIELDS = {
  Area = { name = "string", children = { type = "list", of = "link" } },
  Actor = {
    position = POSITION,
    health = { type = "integer", min = 0, max = 100 },
    mood = { type = "string", one_of = { "idle", "patrol", "flee", "trade" } },
    awake = "boolean",
    target = { type = "link", kind = "Actor", optional = true },
  },
  Chest = { position = POSITION, locked = "boolean", items = { type = "list", of = STACK } },
}

local levels = {}

---@param declared table<string, table> fields, by the name of the kind
---@param level table?
---@param all_fields boolean?
local function make_world(declared, level, all_fields)
  local world = savepoint.world()
  for name in pairs(FIELDS) do
    world:kind(name, { class = game[name], fields = declared[name], all_fields = all_fields })
  end
  if level then
    world:add(level)
  end
  return world
end

---@param level table? its root; without one the world is empty
---@return savepoint.World
function levels.with_hooks(level)
  return make_world({}, level)
end

---@param level table?
---@return savepoint.World
function levels.with_fields(level)
  return make_world(FIELDS, level)
end

--- An empty world, of a later version of the game.
---@param changes table<string, table|false> an actor's new fields, and false for those that have gone
---@return savepoint.World
function levels.with_changed_actors(changes)
  local actor = {}
  for _, fields in ipairs({ FIELDS.Actor, changes }) do
    for name, field in pairs(fields) do
      actor[name] = field or nil
    end
  end
  return make_world({ Area = FIELDS.Area, Actor = actor, Chest = FIELDS.Chest })
end

---@param level table?
---@return savepoint.World
function levels.with_all_fields(level)
  return make_world({}, level, true)
end

--- Calls `work` while game.lua's classes have no hooks, and returns what it does.
---@param work function
function levels.without_hooks(work, ...)
  local hooks = {}
  for name in pairs(FIELDS) do
    hooks[name] = { game[name].get_save_data, game[name].apply_save_data }
    game[name].get_save_data, game[name].apply_save_data = nil, nil
  end
  local result = work(...)
  for name, pair in pairs(hooks) do
    game[name].get_save_data, game[name].apply_save_data = pair[1], pair[2]
  end
  return result
end

return levels
