-- A game for the model test of the law, with every sort of kind and hook that a load must cope with. Each object has a
-- `tag` from when it was made, `hp`, `children`, `items` and maybe a `link`.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local town = {}

town.LEVEL = { 2, 5, "gate", 9 }

local function empty(list)
  for key in pairs(list or {}) do
    list[key] = nil
  end
end

local function get(self)
  return { tag = self.tag, hp = self.hp, children = self.children, items = self.items, link = self.link }
end

local function assign(self, data)
  self.tag, self.hp, self.link, self.children, self.items = data.tag, data.hp, data.link, data.children, data.items
end

local function append(self, data)
  self.tag, self.hp, self.link = data.tag, data.hp, data.link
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
  return { tag = "integer", hp = "integer", children = children, items = items, link = link }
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
    Rope = { fields = fields("link") },
    Mod = { fields = fields("link") },
    Door = { spawn = false, get_save_data = get, apply_save_data = faulty(assign) },
    Spark = { persistent = false },
  }
end

--- A world with its level built. Without `has_mod`, it lacks the kind Mod.
function town.start(ids, has_mod)
  local game = { world = savepoint.world({ ids = ids, unknown = "keep" }), classes = {}, ids = ids, has_mod = has_mod }
  for name, spec in pairs(specs(game)) do
    if name ~= "Mod" or has_mod then
      spec.class = helpers.class({ kind = name })
      game.classes[name] = spec.class
      game.world:kind(name, spec)
    end
  end
  function game.new(kind, id, tag)
    return setmetatable({ save_id = id, tag = tag, hp = 0, children = {}, items = {} }, game.classes[kind])
  end
  for position, id in ipairs(town.LEVEL) do
    game.world:add(game.new("Door", id, -position))
  end
  game.quest = game.world:resource("quest", {})
  assert(game.world:refresh())
  return game
end

--- The live objects, found without the library's help, and each one's owner.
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
      list(child)
    end
  end
  return objects, owners
end

return town
