-- A game for the model test of the law, with every sort of kind and hook that a load must cope with. Each object has a
-- `tag` from when it was made, `hp`, `children`, `items`, and maybe a `link` and `extras`.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local town = {}

town.LEVEL = { 2, 5, "gate", 9 }

local Dice, ASSETS = {}, { sprites = { {}, {} } }

local function empty(list)
  for key in pairs(list or {}) do
    list[key] = nil
  end
end

local function get(self)
  return {
    tag = self.tag, hp = self.hp, children = self.children, items = self.items, link = self.link, extras = self.extras,
  }
end

local function assign(self, data)
  self.tag, self.hp, self.link, self.children, self.items = data.tag, data.hp, data.link, data.children, data.items
  self.extras = data.extras
end

local function append(self, data)
  self.tag, self.hp, self.link, self.extras = data.tag, data.hp, data.link, data.extras
  for _, key in ipairs({ "children", "items" }) do
    self[key] = self[key] or {}
    for position = 1, #data[key] do
      table.insert(self[key], data[key][position])
    end
  end
end

local function reset(self)
  empty(self.children)
  empty(self.items)
end

local function fields(link)
  local children, items = { type = "list", of = "link" }, { type = "list", of = "integer" }
  local extras = { type = "any", optional = true }
  return { tag = "integer", hp = "integer", children = children, items = items, link = link, extras = extras }
end

local function specs(game)
  local function faulty(apply)
    return function(self, data)
      if game.failing == data.tag then
        game.failing = nil
        error("it broke")
      end
      apply(self, data)
    end
  end
  return {
    Box = { get_save_data = get, apply_save_data = faulty(assign) },
    Bag = { get_save_data = get, before_load = reset, apply_save_data = faulty(append) },
    Jar = { get_save_data = get, apply_save_data = faulty(function(self, data)
      reset(self)
      append(self, data)
    end) },
    Unit = { fields = fields({ type = "link", optional = true }) },
    Blob = { all_fields = true, skip = { "draw" } },
    Rope = { fields = fields("link") },
    Mod = { fields = fields("link") },
    Door = { spawn = false, get_save_data = get, apply_save_data = faulty(assign) },
    Spark = { persistent = false },
  }
end

--- Gives the game `add` and `remove` for its roots, and returns the world's options.
local function keep_roots(game, setup)
  local options, entities = { ids = setup.ids, dangling = setup.dangling, unknown = "keep" }, {}
  function game.add(object)
    if setup.has_entities then
      table.insert(entities, object)
    else
      game.world:add(object)
    end
  end
  function game.remove(object)
    for position = #entities, 1, -1 do
      if entities[position] == object then
        table.remove(entities, position)
      end
    end
    if not setup.has_entities then
      game.world:remove(object)
    end
  end
  if setup.has_entities then
    options.on_add, options.on_remove, options.entities = game.add, game.remove, function()
      return entities
    end
  end
  return options
end

local function register(game)
  local function note(object)
    game.everything[object] = true
  end
  for name, spec in pairs(specs(game)) do
    if name ~= "Mod" or game.has_mod then
      spec.class = helpers.class({ kind = name, after_load = note, wave = note })
      game.classes[name] = spec.class
      game.world:kind(name, spec)
    end
  end
  game.world:constant_tree("assets", ASSETS)
  game.world:type("Dice", { class = Dice, identity = true, encode = function(dice)
    return { dice.sides }
  end, decode = function(data)
    return setmetatable({ sides = data[1] }, Dice)
  end })
  local fields_of_quest = { target = { type = "link", optional = true } }
  game.quest = game.world:resource("quest", { draw = print }, { fields = fields_of_quest, skip = { "draw" } })
end

--- A world with its level built. Without `has_mod`, it lacks the kind Mod. `setup` has its `ids` and `dangling`, and
--- whether it `has_entities`. `left_out` is a set of the level's IDs. `game.everything` has each object it ever had.
function town.start(setup, has_mod, left_out)
  local game = { classes = {}, everything = {}, setup = setup, has_mod = has_mod }
  game.world = savepoint.world(keep_roots(game, setup))
  register(game)
  function game.new(kind, id, tag)
    local object = { save_id = id, tag = tag, hp = 0, children = {}, items = {}, draw = print }
    game.everything[object] = true
    return setmetatable(object, game.classes[kind])
  end
  for position, id in ipairs(town.LEVEL) do
    if not (left_out and left_out[id]) then
      game.add(game.new("Door", id, -position))
    end
  end
  assert(game.world:refresh())
  return game
end

--- A constant, a weak table, and maybe a bind and a value with identity, which `target` may have too.
function town.extras(target, random)
  local dice = target.extras and target.extras.dice or setmetatable({ sides = random(20) }, Dice)
  return {
    sprite = ASSETS.sprites[random(2)],
    seen = setmetatable({ [target] = true }, { __mode = "k" }),
    call = random(4) == 1 and savepoint.bind(target, "wave") or nil,
    dice = random(3) == 1 and dice or nil,
  }
end

--- The live objects, found without the library's help, and the owner of each object or ref.
function town.census(game)
  local objects, owners, is_listed = {}, {}, {}
  local function list(object)
    objects[#objects + 1], is_listed[object] = not is_listed[object] and object or nil, true
  end
  for _, root in ipairs(game.world:roots()) do
    list(root)
  end
  for _, object in ipairs(objects) do
    for _, child in ipairs(object.children) do
      owners[child] = object
      if child.kind then -- and not a ref
        list(child)
      end
    end
  end
  return objects, owners
end

return town
