-- Random play in town.lua, which keeps the world fit to save and makes no walk of it.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local town = require("spec.support.town")

local town_play = { MOST_OBJECTS = 25 }

local pick = helpers.pick

local function position_in(list, wanted)
  for position, item in ipairs(list) do
    if item == wanted then
      return position
    end
  end
end

local function is_within(play, object, ancestor)
  while object and object ~= ancestor do
    object = play.owners[object]
  end
  return object ~= nil
end

local function needs_link(object)
  return object.kind == "Rope" or object.kind == "Mod"
end

local function persistent(object)
  return object and object.kind ~= "Spark" and object or nil
end

local function detach(play, object)
  local owner = play.owners[object]
  if owner then
    table.remove(owner.children, position_in(owner.children, object))
  end
  if position_in(play.game.world:roots(), object) then -- a game does not report each child that it lets go
    play.game.remove(object)
  end
end

local function attach(play, object, owner)
  if persistent(owner) and play.random(4) > 1 then
    table.insert(owner.children, object)
  else
    play.game.add(object)
  end
end

--- With included objects, any that the game has had may still be in its saves.
local function all_objects(play)
  local set = {}
  for _, object in ipairs(play.objects) do
    set[object] = true
  end
  return play.game.setup.dangling == "include" and play.game.everything or set
end

local function new_tag(play)
  play.tags = play.tags + 1
  return play.tags
end

--- None, a string, or a small integer such as the counter gives, which no live or stashed object has as its own.
local function new_id(play, tag)
  local id = ({ "n" .. tag, play.random(tag + 10) })[play.random(4)]
  if play.game.setup.dangling == "include" and type(id) == "number" then
    return nil -- it may be that of a kept record, and then the object could not be included
  end
  for object in pairs(all_objects(play)) do
    id = object.save_id ~= id and id or nil
  end
  return not play.game.world:stash_of(id) and id or nil
end

local moves = {}

function moves.add(play, owner)
  local kind, tag = pick(play, { "Box", "Bag", "Jar", "Unit", "Blob", "Rope", "Mod", "Spark", "Door" }), new_tag(play)
  if play.game.classes[kind] and #play.objects < town_play.MOST_OBJECTS then
    local object = play.game.new(kind, kind == "Door" and "door" .. tag or new_id(play, tag), tag)
    object.link = needs_link(object) and object or nil
    attach(play, object, owner)
  end
end

moves.add_more = moves.add

function moves.destroy(play, object)
  local function dangles(target)
    local is_lost = target and target.kind and (play.game.setup.dangling ~= "include" or target.kind == "Door")
    return is_lost and is_within(play, target, object)
  end
  for other in pairs(all_objects(play)) do
    if dangles(other.link) then
      other.link = needs_link(other) and other or nil
    end
  end
  play.game.quest.target = not dangles(play.game.quest.target) and play.game.quest.target or nil
  for _, other in ipairs(play.objects) do
    if other ~= object and is_within(play, other, object) and position_in(play.game.world:roots(), other) then
      play.game.remove(other)
    end
    if other ~= object and other.kind == "Door" and is_within(play, other, object) then
      detach(play, other) -- or else it would last just as long as its owner is included
    end
  end
  detach(play, object)
end

function moves.move(play, object, owner)
  if not is_within(play, owner, object) then
    detach(play, object)
    attach(play, object, owner)
  end
end

moves.move_more = moves.move

function moves.link(play, object, target)
  object.link = (persistent(target) or not needs_link(object)) and target or object.link
  object.hp, play.game.quest.target = play.random(100), target
  table.insert(object.items, object.hp)
  object.items[4] = nil
end

function moves.decorate(play, object, target)
  object.extras = town.extras(target, play.random)
end

--- Links to any stashed object, or gives it to an owner, wherever it is in its stash.
function moves.use_ref(play, object)
  local id = pick(play, play.stashed)
  local ref = play.game.world:stash_of(id) and savepoint.ref(id)
  if ref and play.random(2) == 1 then
    object.link = ref
  elseif ref and persistent(object) then
    for other in pairs(all_objects(play)) do
      local position = position_in(other.children or {}, ref)
      if position then
        table.remove(other.children, position)
      end
    end
    table.insert(object.children, ref)
  end
end

local MOVES = { "add", "add_more", "destroy", "move", "move_more", "link", "decorate", "use_ref" }

--- Makes one move. `play` has the `game`, a `random` source, the count of `tags`, and the `stashed` IDs.
function town_play.move(play)
  play.objects, play.owners = town.census(play.game)
  local object = pick(play, play.objects)
  moves[object and pick(play, MOVES) or "add"](play, object, pick(play, play.objects))
end

town_play.position_in, town_play.persistent, town_play.new_tag = position_in, persistent, new_tag

return town_play
