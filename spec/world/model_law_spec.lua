-- The model test of the law: if a world could be saved and a load, restore or import succeeds, it can be saved
-- afterwards, and that save loads. Play keeps the world fit to save, and mostly makes no walk between two calls.
-- SAVEPOINT_MODEL_STEPS sets how many calls there are in all; every 100 of them have a seed of their own.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local town = require("spec.support.town")

local STEPS, STEPS_PER_SEED = tonumber(os.getenv("SAVEPOINT_MODEL_STEPS")) or 1500, 100
local MOST_OBJECTS = 25

local function pick(play, list)
  return list[play.random(math.max(#list, 1))]
end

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
    play.game.world:remove(object)
  end
end

local function attach(play, object, owner)
  if persistent(owner) and play.random(4) > 1 then
    table.insert(owner.children, object)
  else
    play.game.world:add(object)
  end
end

local function new_tag(play)
  play.tags = play.tags + 1
  return play.tags
end

--- None, a string, or a small integer such as the counter gives, which no live object has as its own.
local function new_id(play, tag)
  local id = ({ "n" .. tag, play.random(tag + 10) })[play.random(4)]
  for _, object in ipairs(play.objects) do
    id = object.save_id ~= id and id or nil
  end
  return id
end

local moves = {}

function moves.add(play, owner)
  local kind, tag = pick(play, { "Box", "Bag", "Jar", "Unit", "Rope", "Mod", "Spark", "Door" }), new_tag(play)
  if play.game.classes[kind] and #play.objects < MOST_OBJECTS then
    local object = play.game.new(kind, kind == "Door" and "door" .. tag or new_id(play, tag), tag)
    object.link = needs_link(object) and object or nil
    attach(play, object, owner)
  end
end

moves.add_more = moves.add

function moves.destroy(play, object)
  for _, other in ipairs(play.objects) do
    if other.link and is_within(play, other.link, object) then
      other.link = needs_link(other) and other or nil
    end
  end
  play.game.quest.target = not is_within(play, play.game.quest.target, object) and play.game.quest.target or nil
  for _, other in ipairs(play.objects) do
    if other ~= object and is_within(play, other, object) and position_in(play.game.world:roots(), other) then
      play.game.world:remove(other)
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

local MOVES = { "add", "add_more", "destroy", "move", "move_more", "link" }

--- The world as the game sees it, with each object under the name that `name_of` gives it.
local function observe(game, name_of)
  local seen, objects, owners = {}, town.census(game)
  local function name(object)
    return persistent(object) and name_of(object)
  end
  for _, object in ipairs(objects) do
    if persistent(object) then
      local items = table.concat(object.items, " ")
      seen[name(object)] = { object.kind, object.tag, object.hp, items, name(owners[object]), name(object.link) }
    end
  end
  return seen
end

local function by_id(game)
  return observe(game, function(object)
    return game.world:id(object)
  end)
end

local function narrowing(play)
  local object, options = persistent(pick(play, play.objects)), {}
  options.roots = play.random(3) == 1 and object and { object } or nil
  local kinds = { pick(play, { "Box", "Bag", "Unit" }), pick(play, { "Door", "Rope", "Jar" }) }
  options.kinds = play.random(3) == 1 and kinds or nil
  options.traits = play.random(4) == 1 and { pick(play, { "hp", "link", "children" }), "tag" } or nil
  options.resources = play.random(2) == 1
  return options
end

local calls = {}

function calls.save(play)
  local snapshot = assert(play.game.world:snapshot(play.random(3) > 1 and narrowing(play) or nil))
  local bytes = assert(savepoint.encode(snapshot, { format = pick(play, helpers.FORMATS) }))
  play.saves[math.min(#play.saves + 1, play.random(5))] = { bytes = bytes, snapshot = snapshot, game = play.game }
end

--- A call may refuse, but then it changes nothing.
local function attempt(play, call, save, options)
  local before, victim = observe(play.game, tostring), pick(play, save.snapshot.objects)
  play.game.failing = play.random(6) == 1 and victim and victim.data.tag
  local report, message, code = play.game.world[call](play.game.world, save.bytes, options)
  play.game.failing = nil
  if not report then
    assert(code == "invalid" or code == "hook" and message:find("it broke"), message)
    assert.are.same(before, observe(play.game, tostring))
  end
  play.succeeded[call] = (play.succeeded[call] or 0) + (report and 1 or 0)
  return report, before
end

function calls.restore(play, save)
  local options = { absent = ({ "keep", "remove" })[play.random(5)], fresh = play.random(4) == 1 }
  options.dangling = play.random(2) == 1 and "drop" or nil
  local was_at = {}
  for _, object in ipairs(play.objects) do
    was_at[play.game.world:id(object) or false] = object
  end
  for _, object in ipairs(play.objects) do -- an own ID takes a generated one from its object
    was_at[object.save_id or false] = object
  end
  local report, before = attempt(play, "restore", save, options)
  if not report then
    return
  end
  local objects = town.census(play.game)
  local traits = save.snapshot.partial and save.snapshot.partial.traits
  for _, record in ipairs(save.snapshot.objects) do
    local object = not position_in(report.skipped, record.id) and assert(play.game.world:get(record.id))
    assert(not object or object.tag == record.data.tag and object.hp == (record.data.hp or object.hp))
    if object and traits then
      assert.are.equal(before[tostring(object)][4], table.concat(object.items, " "))
    end
    local earlier = save.game == play.game and was_at[record.id]
    if object and earlier and earlier ~= object and earlier.tag == object.tag then
      assert(not position_in(objects, earlier), "the load has duplicated an object")
    end
  end
end

calls.restore_more = calls.restore

function calls.import(play, save)
  local report = #play.objects < MOST_OBJECTS and attempt(play, "import", save, { dangling = "drop" })
  for _, id in ipairs(report and report.spawned or {}) do
    play.game.world:get(id).tag = new_tag(play)
  end
end

--- The same level as a new run builds it, with the doors that patches have added.
local function rebuild(play, has_mod)
  local game = town.start(play.game.ids, has_mod)
  for _, object in ipairs((town.census(play.game))) do
    if object.kind == "Door" and not position_in(town.LEVEL, object.save_id) then
      game.world:add(game.new("Door", object.save_id, object.tag))
    end
  end
  return game
end

function calls.restart(play)
  local game = rebuild(play, play.random(2) == 1)
  play.game = game.world:restore(assert(play.game.world:encode())) and game or play.game
end

local CALLS = { "save", "save", "restore", "restore_more", "import", "restart" }

local function check_law(play)
  local bytes = assert(play.game.world:encode({ format = pick(play, helpers.FORMATS) }))
  assert(play.game.world:check(bytes))
  local game = rebuild(play, play.game.has_mod)
  assert(game.world:restore(bytes, { absent = "remove" }))
  local loaded = by_id(game) -- which may have kept records too, whose doors the level has built
  for id, expected in pairs(by_id(play.game)) do
    assert.are.same(expected, loaded[id], "object " .. id)
  end
end

describe("a world that is played at random keeps the law", function()
  for seed = 1, math.ceil(STEPS / STEPS_PER_SEED) do
    it("with seed " .. seed, function()
      local game = town.start(seed % 5 == 0 and "uuid" or "counter", true)
      local play = { game = game, random = helpers.random_source(seed), tags = 0, saves = {}, succeeded = {} }
      for _ = 1, STEPS_PER_SEED do
        for _ = 1, play.random(5) do
          play.objects, play.owners = town.census(play.game)
          local object = pick(play, play.objects)
          moves[object and pick(play, MOVES) or "add"](play, object, pick(play, play.objects))
        end
        play.objects, play.owners = town.census(play.game)
        calls[play.saves[1] and pick(play, CALLS) or "save"](play, pick(play, play.saves))
        check_law(play)
      end
      assert.is_true(play.succeeded.restore > 5)
    end)
  end
end)
