-- A small game for the specs of worlds. Every hook writes a line in its log, and raises where it is told to.

local assert = require("luassert")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local worlds = {}

local UNSAVED = { save_id = true, save_kind = true, cache = true }

local function make_class(game)
  local function note(hook, object)
    local line = hook .. " " .. tostring(object.save_id)
    game.log[#game.log + 1] = hook ~= "get" and line or nil
    local action = game.on[line]
    if action then
      action(object)
    end
  end
  local Class = helpers.class()
  function Class:get_save_data()
    note("get", self)
    local data = {}
    for key, value in pairs(self) do
      if not UNSAVED[key] then
        data[key] = value
      end
    end
    return data
  end
  function Class:apply_save_data(data)
    for key in pairs(self) do
      self[key] = UNSAVED[key] and self[key] or nil
    end
    for key, value in pairs(data) do
      self[key] = value
    end
    note("apply", self)
  end
  for hook, short in pairs({ before_load = "before", after_load = "after", on_unload = "unload" }) do
    Class[hook] = function(self)
      note(short, self)
    end
  end
  return Class
end

--- A world with the classes Box and Toy, Door (fixed), Spark (not persistent) and Prop (no kind).
--- `game.Box(id, fields)` makes one. `game.on["apply a"]` is called in that hook of that object.
function worlds.game(options)
  local game = { log = {}, on = {}, classes = {}, world = savepoint.world(options) }
  local specs = { Box = {}, Toy = {}, Door = { spawn = false }, Spark = { persistent = false }, Prop = {} }
  for name, spec in pairs(specs) do
    local class = make_class(game)
    spec.class, game.classes[name] = class, class
    if name ~= "Prop" then
      game.world:kind(name, spec)
    end
    game[name] = function(id, fields)
      fields = fields or {}
      fields.save_id = id
      return setmetatable(fields, class)
    end
  end
  --- Makes the hook raise the next time that it runs.
  function game.fail_once(line)
    game.on[line] = function()
      game.on[line] = nil
      error("it broke")
    end
  end
  return game
end

--- Declares the specs in `body` once for each format. It is given a function that returns a world's save.
function worlds.in_both_formats(describe, subject, body)
  for _, format in ipairs(helpers.FORMATS) do
    describe(("%s, in %s:"):format(subject, format), function()
      body(function(world, options)
        options = options or {}
        options.format = format
        local bytes, message, code = world:encode(options)
        assert(bytes, code and code .. ": " .. message)
        return bytes
      end, format)
    end)
  end
end

--- The IDs of a list of objects.
function worlds.ids(objects)
  local ids = {}
  for position, object in ipairs(objects) do
    ids[position] = object.save_id
  end
  return ids
end

--- A sorted copy of a list of IDs.
function worlds.sorted(ids)
  local copy = {}
  for position, id in ipairs(ids) do
    copy[position] = id
  end
  table.sort(copy, function(a, b)
    return tostring(a) < tostring(b)
  end)
  return copy
end

return worlds
