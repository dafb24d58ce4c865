-- A small game that uses every part of a save: hooks, declared fields, all fields, fixed and included objects, types,
-- constants, binds, weak tables, resources and a stash.

local difference = require("spec.support.exact").difference
local savepoint = require("savepoint")

--- A class whose hooks pass these keys on as they are.
local function class_saving(keys)
  local class = {}
  class.__index = class
  function class:get_save_data()
    local data = {}
    for _, key in ipairs(keys) do
      data[key] = self[key]
    end
    return data
  end
  function class:apply_save_data(data)
    for _, key in ipairs(keys) do
      self[key] = data[key]
    end
  end
  return class
end

local Room = class_saving({ "name", "children", "notes" })
local Chest = class_saving({ "name", "loot" })
local Lamp = class_saving({ "name", "lit", "cable" })
local Door = class_saving({ "open" })
local Switch = class_saving({ "door" })
local Clock = class_saving({ "ticks" })
local Spark = class_saving({})
local Actor, Grenade, Vector, Colour, Dice = {}, {}, {}, {}, {}

local ASSETS = { icons = { {}, {} } }

function Chest:before_load()
  self.loot = nil
end

function Room:after_load()
  self.ready = true
end

function Room:shake(force)
  self.notes = { shaken = force }
end

function Room:on_unload()
  self.ready = false
end

local ACTOR_FIELDS = {
  name = "string",
  position = { type = "list", of = "number", length = 3 },
  health = { type = "integer", min = 0, max = 100, default = 100, tag = 2 },
  mood = { type = "string", one_of = { "idle", "flee" }, was = "state" },
  awake = "boolean",
  target = { type = "link", kind = "Actor", weak = true },
  friends = { type = "list", of = { type = "link", weak = true } },
  skills = { type = "map", of = "integer" },
  gear = { type = "record", fields = { weight = "number", held = { type = "any", optional = true } } },
  facing = { type = "Vector", optional = true },
}

local sample = {}

sample.NAMES = {
  types = {
    Vector = { class = Vector },
    Colour = {
      class = Colour,
      encode = function(colour)
        return colour.hex
      end,
      decode = function(hex)
        assert(type(hex) == "string", "the sample expected a colour's digits")
        return setmetatable({ hex = hex }, Colour)
      end,
    },
    Dice = {
      class = Dice,
      identity = true,
      was = "Die",
      encode = function(dice)
        return { dice.sides }
      end,
      decode = function(data)
        assert(type(data) == "table", "the sample expected a list")
        return setmetatable({ sides = rawget(data, 1) }, Dice)
      end,
    },
  },
  constants = { sword = { damage = 3, swing = print }, heal = math.max },
}

local function register(world)
  for name, spec in pairs(sample.NAMES.types) do
    world:type(name, spec)
  end
  for name, value in pairs(sample.NAMES.constants) do
    world:constant(name, value)
  end
  world:constant_tree("assets", ASSETS)
  world:kind("Grenade", {
    class = Grenade,
    all_fields = true,
    skip = { "draw" },
    fields = { fuse = { type = "number", default = 3 } },
    new = function()
      return setmetatable({ draw = print }, Grenade)
    end,
  })
  world:kind("Room", { class = Room })
  world:kind("Door", { class = Door, spawn = false })
  world:kind("Spark", { class = Spark, persistent = false })
  world:kind("Actor", { class = Actor, fields = ACTOR_FIELDS, was = "Person" })
  world:kind("Chest", {
    class = Chest,
    new = function(_, data)
      return setmetatable({ name = data.name }, Chest)
    end,
  })
  world:kind("Lamp", {
    class = Lamp,
    fields = { name = "string", lit = "boolean", cable = "link" },
    validate = function(data)
      return data.name ~= "", "a lamp needs a name"
    end,
  })
end

local function note_migration(snapshot)
  snapshot.meta = "migrated"
end

--- Has the world take its roots from a set of the game's.
local function use_entities(options)
  local entities = {}
  function options.entities()
    return entities
  end
  function options.on_add(object)
    entities[object] = true
    return object
  end
  function options.on_remove(object)
    entities[object] = nil
  end
end

local SETTINGS = { fields = { volume = { type = "number", default = 1 } }, skip = { "draw" }, was = "options" }

--- A game that has just started: it has only its level's fixed objects.
function sample.new(has_entities)
  local options = { version = 2, migrations = { [2] = note_migration }, dangling = "include" }
  if has_entities then
    use_entities(options)
  end
  local world = savepoint.world(options)
  local add = options.on_add or function(object)
    return world:add(object)
  end
  register(world)
  return {
    world = world,
    add = add,
    has_entities = has_entities,
    door = add(setmetatable({ save_id = "door", open = false }, Door)),
    switch = add(setmetatable({ save_id = "switch" }, Switch)),
    settings = world:resource("settings", { volume = 1, draw = print }, SETTINGS),
    score = world:resource("score", {}),
    clock = world:resource("clock", setmetatable({ ticks = 0 }, Clock)),
  }
end

--- One of every sort of value that needs no world, in tables of every form.
function sample.values()
  local shared, own_key = { "shared" }, {}
  own_key[own_key] = shared
  return {
    integers = { 0, 47, 48, -1, 300, 1 << 31, 1 << 32, 9007199254740993, math.maxinteger, math.mininteger },
    floats = { 3.0, -0.0, 0.1, 5e-324, 1.7976931348623157e308, math.huge, -math.huge, 0 / 0 },
    texts = { "", "é\0\n\"\\😀", "\255\254", ("long "):rep(8), ("long "):rep(8), ["$ref"] = "mine" },
    keys = { "a", [3] = "int", [3.5] = "float", ["3"] = "text", [true] = false },
    shapes = { { x = 1, y = 2.5 }, { x = 3, y = 4.5 }, {} },
    graph = { shared, shared, own_key },
    named = {
      setmetatable({ x = 1.5, y = -2 }, Vector),
      setmetatable({ hex = "ff8800" }, Colour),
      sample.NAMES.constants.sword,
      [sample.NAMES.constants.heal] = 2,
    },
  }
end

--- The sorts that need format 2.
function sample.newer_values()
  local dice, sword = setmetatable({ sides = 6 }, Dice), sample.NAMES.constants.sword
  return {
    dice = { dice, dice },
    weak = setmetatable({ [sword] = dice, 7 }, { __mode = "kv" }),
    bind = savepoint.bind(sample.NAMES.constants.heal, 1, nil, dice),
  }
end

local function make_actor(number, round)
  return setmetatable({
    save_id = "actor_" .. number,
    name = "actor " .. number,
    position = { number + 0.5, round + 0.25, -1.0 },
    health = (number + round) % 101,
    mood = round % 2 == 0 and "idle" or "flee",
    awake = number % 2 == 0,
    friends = {},
    skills = { climb = round },
    gear = { weight = 1.5, held = sample.NAMES.constants.sword },
    facing = setmetatable({ x = 0.0, y = round }, Vector),
  }, Actor)
end

--- Its thrower has left play, and is only included.
local function make_grenade(round, room)
  local dice, thrower = setmetatable({ sides = round }, Dice), setmetatable({ save_id = "thrower" }, Grenade)
  thrower.draw, thrower.fuse = print, 0
  return setmetatable({
    save_id = "grenade", draw = print, fuse = round + 0.5, ["mark_" .. round] = ASSETS.icons[1 + round % 2],
    dice = { dice, dice }, thrower = thrower, burst = savepoint.bind(room, "shake", round),
    near = setmetatable({ [room] = round }, { __mode = "k" }),
  }, Grenade)
end

--- A child of the hall, with links both ways.
local function stash_mine(game, round, hall, grenade)
  local miner = make_actor(0, round)
  local mine = setmetatable({ save_id = "mine", children = { miner }, notes = { grenade.thrower }, ready = true }, Room)
  hall.children[#hall.children + 1], game.score.miner = mine, miner
  assert(game.world:stash("mine", { mine }, { with = { savepoint.bind(mine, "shake", round) } }))
end

--- Gives a new game the state of one round. From one round to the next, objects stay, go and come.
local function play(game, round, actor_count)
  local actors, notes = {}, { round = round }
  for i = 1, actor_count or 2 do
    actors[i] = make_actor(round + i, round)
    actors[i].target, actors[1].friends[i] = actors[i - 1], actors[i]
  end
  local chest = setmetatable({ name = "chest", loot = { sample.values(), notes, game.score, [game.door] = 1 } }, Chest)
  local lamp = setmetatable({ save_id = 1000 + round, name = "lamp", lit = true, cable = game.switch }, Lamp)
  local cellar = setmetatable({ save_id = "cellar", name = "cellar", children = actors, ready = true }, Room)
  local hall = { save_id = "hall", name = "hall", children = { cellar, chest, lamp }, notes = notes, ready = true }
  local grenade = make_grenade(round, cellar)
  hall.children[4], game.settings.volume = grenade, round / 4
  game.add(setmetatable(hall, Room))
  game.door.open, game.switch.door = round % 2 == 1, game.door
  game.score.round, game.score["best_" .. round], game.clock.ticks = round, actors[1], round * 60
  stash_mine(game, round, hall, grenade)
  return game
end

function sample.at_round(round, actor_count, has_entities)
  return play(sample.new(has_entities), round, actor_count)
end

local function state_of(game)
  local roots = game.world:roots()
  if game.has_entities then -- a set has no order
    table.sort(roots, function(a, b)
      return tostring(a.save_id) < tostring(b.save_id)
    end)
  end
  local resources = { game.score, game.clock, game.settings }
  return { roots = roots, resources = resources, stashes = game.world:stashes(), mine = game.world:stash_of("actor_0") }
end

--- How two games differ in what is live, or nil. A load writes generated IDs into objects, so that field is left out.
function sample.difference(expected, actual)
  return difference(state_of(expected), state_of(actual), "save_id")
end

return sample
