-- The game of the model test of stashes. Each object has a `tag` that names it in the model, its health, `children`,
-- and every way to mention another: a `link`, keys of `marks`, weak keys of `seen`, a bind in `call`, and for a Unit
-- the weak field `rival`. Several may share one `team` table.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local open_world = { KINDS = { "Box", "Bag", "Unit", "Blob" }, DOORS = { "d1", "d2", "d3", "d4", "d5" } }

--- What each migration adds to the health of every object.
open_world.BONUS = 1000

local KEYS = { "tag", "hp", "children", "link", "marks", "seen", "call", "team" }

--- A Unit's health has a new name in each edition of the game.
function open_world.health_key(kind, edition)
  return kind == "Unit" and "hp" .. edition or "hp"
end

local function unit_fields(edition)
  local earlier = {}
  for number = 1, edition - 1 do
    earlier[number] = "hp" .. number
  end
  local anything = { type = "any", optional = true }
  return {
    tag = "string", children = { type = "list", of = "link" }, link = { type = "link", optional = true },
    rival = { type = "link", weak = true }, marks = anything, seen = anything, call = anything, team = anything,
    ["hp" .. edition] = { type = "integer", was = earlier[1] and earlier or nil },
  }
end

local function migrate(snapshot)
  for _, record in ipairs(snapshot.objects) do
    for key, value in pairs(record.data) do
      record.data[key] = key:find("^hp") and value + open_world.BONUS or value
    end
  end
end

local function make_class(game, kind)
  local Class = helpers.class({ kind = kind })
  function Class:after_load()
    game.objects[self.tag] = self
    game.trip("after_load", self.tag)
  end
  function Class:on_unload()
    game.unloaded[self] = true
  end
  function Class:itself()
    return self
  end
  function Class:heal(amount)
    local key = open_world.health_key(kind, game.edition)
    self[key] = self[key] + amount
  end
  return Class
end

local function specs(game)
  local function get(self)
    local data = {}
    for _, key in ipairs(KEYS) do
      data[key] = self[key]
    end
    return data
  end
  local function assign(self, data)
    for _, key in ipairs(KEYS) do
      self[key] = data[key]
    end
    game.trip("apply", data.tag)
  end
  local function append(self, data)
    local children = self.children
    for _, child in ipairs(data.children) do
      children[#children + 1] = child
    end
    data.children = children
    assign(self, data)
  end
  return {
    Box = { get_save_data = get, apply_save_data = assign },
    Door = { get_save_data = get, apply_save_data = assign, spawn = false },
    Bag = { get_save_data = get, apply_save_data = append, before_load = function(self)
      self.children = {}
    end, new = function(_, data)
      game.trip("new", data.tag)
      return setmetatable({ children = {} }, game.classes.Bag)
    end },
    Unit = { fields = unit_fields(game.edition) },
    Blob = { all_fields = true, skip = { "draw" } },
  }
end

--- Registers the kinds, for the first time or in a hot reload.
function open_world.declare(game, edition)
  game.edition = edition
  for kind, spec in pairs(specs(game)) do
    game.classes[kind] = game.classes[kind] or make_class(game, kind)
    spec.class = game.classes[kind]
    game.world:kind(kind, spec)
  end
end

--- An empty world. `setup` has its `version`, `edition`, `ids` and `dangling`, and whether it `has_entities`.
function open_world.start(setup)
  local game = { classes = {}, objects = setmetatable({}, { __mode = "v" }), unloaded = {} }
  local options = { version = setup.version, migrations = {}, ids = setup.ids, dangling = setup.dangling }
  for version = 2, setup.version do
    options.migrations[version] = migrate
  end
  local entities = {}
  function game.add(object)
    assert(not entities[object], "it is a root already")
    entities[object] = true
    return setup.has_entities or game.world:add(object)
  end
  function game.remove(object)
    entities[object] = nil
    return setup.has_entities or game.world:remove(object)
  end
  options.entities = setup.has_entities and function()
    return entities
  end or nil
  function options.on_add(object)
    assert(not entities[object], "on_add of a root")
    entities[object] = true
  end
  function options.on_remove(object)
    assert(entities[object], "on_remove of no root")
    entities[object] = nil
  end
  --- Raises once, in the hook and the object that `game.failing` names.
  function game.trip(hook, tag)
    if game.failing == hook .. " " .. tag then
      game.failing = nil
      error("it broke")
    end
  end
  function game.new(kind, id, tag)
    local object = { save_id = id, tag = tag, children = {}, marks = {}, seen = setmetatable({}, { __mode = "k" }) }
    object[open_world.health_key(kind, game.edition)], object.draw = 0, print
    return setmetatable(object, game.classes[kind])
  end
  game.world, game.entities = savepoint.world(options), entities
  game.quest = game.world:resource("quest", {})
  open_world.declare(game, setup.edition)
  return game
end

return open_world
