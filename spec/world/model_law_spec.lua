-- The model test of the law: if a world could be saved and a load, restore, import, stash, unstash or drop_stash
-- succeeds, it can be saved afterwards, and that save loads.
-- SAVEPOINT_MODEL_STEPS sets how many calls there are in all; every 100 of them have a seed of their own.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local town = require("spec.support.town")
local town_play = require("spec.support.town_play")

local STEPS, STEPS_PER_SEED = tonumber(os.getenv("SAVEPOINT_MODEL_STEPS")) or 1500, 100

local pick, position_in, persistent = helpers.pick, town_play.position_in, town_play.persistent

local function count_sparks(objects)
  local count = 0
  for _, object in ipairs(objects) do
    count = count + (persistent(object) and 0 or 1)
  end
  return count
end

--- The world as the game sees it, with each object under the name that `name_of` gives it.
local function observe(game, name_of)
  local seen, objects, owners = {}, town.census(game)
  local function name(object)
    return savepoint.ref_id(object) or persistent(object) and name_of(object)
  end
  for _, object in ipairs(objects) do
    if persistent(object) then
      local extras = object.extras or {}
      seen[name(object)] = ("%s %s: hp %s, items {%s}, owner %s, %d children, link %s, sprite %s, dice %s"):format(
        object.kind, object.tag, object.hp, table.concat(object.items, " "), tostring(name(owners[object])),
        #object.children - count_sparks(object.children), tostring(name(object.link)), tostring(extras.sprite),
        tostring(extras.dice and extras.dice.sides))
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
local function attempt(play, call, victim, ...)
  local world = play.game.world
  local before, stashes = observe(play.game, tostring), world:stashes()
  play.game.failing = play.random(6) == 1 and victim and victim.tag
  local report, message, code = world[call](world, ...)
  play.game.failing = nil
  if not report then
    assert(code == "invalid" or code == "hook" and message:find("it broke"), message)
    assert.are.same({ before, stashes }, { observe(play.game, tostring), world:stashes() })
  end
  play.succeeded[call] = (play.succeeded[call] or 0) + (report and 1 or 0)
  return report, before
end

local function attempt_save(play, call, save, options)
  return attempt(play, call, (pick(play, save.snapshot.objects) or {}).data, save.bytes, options)
end

--- A load may bring such an object, and leave nothing that links to it.
local function is_included(snapshot, record)
  for _, other in ipairs(snapshot.objects) do
    if other.id == record.parent then
      return is_included(snapshot, other)
    end
  end
  return record.included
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
  local report, before = attempt_save(play, "restore", save, options)
  if not report then
    return
  end
  local objects = town.census(play.game)
  local traits = save.snapshot.partial and save.snapshot.partial.traits
  for _, record in ipairs(save.snapshot.objects) do
    local is_loaded = not (record.stash or position_in(report.skipped, record.id))
    local object = is_loaded and play.game.world:get(record.id)
    assert(object or not is_loaded or is_included(save.snapshot, record), record.id)
    assert(not object or object.tag == record.data.tag and object.hp == (record.data.hp or object.hp))
    if traits and before[tostring(object)] then
      assert.are.equal(before[tostring(object)]:match("{(.*)}"), table.concat(object.items, " "))
    end
    local earlier = save.game == play.game and was_at[record.id]
    if object and earlier and earlier ~= object and earlier.tag == object.tag then
      assert(not position_in(objects, earlier), "the load has duplicated an object")
    end
  end
end

calls.restore_more = calls.restore

function calls.import(play, save)
  local report = #play.objects < town_play.MOST_OBJECTS and attempt_save(play, "import", save, { dangling = "drop" })
  for _, id in ipairs(report and report.spawned or {}) do
    play.game.world:get(id).tag = town_play.new_tag(play)
  end
end

--- The same level as a new run builds it, with the doors that patches have added. A door that has been
--- stashed is of another level, which is built only if it is in play.
local function rebuild(play, has_mod)
  local objects, left_out = town.census(play.game), {}
  for _, id in ipairs(play.stashed) do
    left_out[id] = (play.game.world:get(id) or {}).kind ~= "Door"
  end
  local game = town.start(play.game.setup, has_mod, left_out)
  for _, object in ipairs(objects) do
    if object.kind == "Door" and not position_in(town.LEVEL, object.save_id) then
      game.add(game.new("Door", object.save_id, object.tag))
    end
  end
  return game
end

function calls.restart(play)
  local game = rebuild(play, play.random(2) == 1)
  play.game = game.world:restore(assert(play.game.world:encode())) and game or play.game
end

function calls.stash(play)
  local objects = { persistent(pick(play, play.objects)) }
  objects[#objects + 1] = play.random(2) == 1 and persistent(pick(play, play.objects)) or nil
  local options = { with = objects[1] and { savepoint.bind(objects[1], "wave"), objects[1].extras } }
  local report = attempt(play, "stash", pick(play, play.objects), "chunk " .. play.random(5), objects, options)
  for _, id in ipairs(report and report.removed or {}) do
    table.insert(play.stashed, id)
  end
end

--- The level builds most of the stash's doors again, and takes them away if the call fails.
function calls.unstash(play)
  local game, built = play.game, {}
  local name = pick(play, game.world:stashes())
  for _, record in ipairs(name and assert(game.world:snapshot()).objects or {}) do
    if record.stash == name and record.kind == "Door" and play.random(5) > 1 then
      built[#built + 1] = game.new("Door", record.id, record.data.tag)
      game.add(built[#built])
    end
  end
  if name and not attempt(play, "unstash", pick(play, play.objects), name) then
    for _, door in ipairs(built) do
      game.remove(door)
    end
  end
end

function calls.drop_stash(play)
  local name = play.random(2) == 1 and pick(play, play.game.world:stashes())
  return name and attempt(play, "drop_stash", pick(play, play.objects), name)
end

local CALLS = {
  "save", "save", "restore", "restore_more", "import", "restart", "stash", "stash", "unstash", "unstash", "drop_stash",
}

local function check_law(play)
  local bytes = assert(play.game.world:encode({ format = pick(play, helpers.FORMATS) }))
  assert(play.game.world:check(bytes))
  local game = rebuild(play, play.game.has_mod)
  assert(game.world:restore(bytes, { absent = "remove" }))
  local loaded = by_id(game) -- which may have kept records too, whose doors the level has built
  local live = by_id(play.game)
  for id, expected in pairs(live) do
    local owner = loaded[id] and loaded[id]:match("owner (.-),")
    if owner and not (live[owner] or live[tonumber(owner)]) then -- a kept owner claims what has been unstashed
      loaded[id] = loaded[id]:gsub("owner .-,", "owner nil,")
    end
    if expected ~= loaded[id] then
      error(("object %s was\n  %s\nand has loaded as\n  %s"):format(id, expected, tostring(loaded[id])))
    end
  end
end

describe("a world that is played at random keeps the law", function()
  for seed = 1, math.ceil(STEPS / STEPS_PER_SEED) do
    it("with seed " .. seed, function()
      local play = { random = helpers.random_source(seed), tags = 0, stashed = {}, saves = {}, succeeded = {} }
      play.game = town.start({
        ids = seed % 5 == 0 and "uuid" or "counter", dangling = seed % 2 == 0 and "include" or "error",
        has_entities = seed % 3 == 0,
      }, true)
      for step = 1, STEPS_PER_SEED do
        for _ = 1, play.random(5) do
          town_play.move(play)
        end
        play.objects, play.owners = town.census(play.game)
        local call = play.saves[1] and pick(play, CALLS) or "save"
        calls[call](play, pick(play, play.saves))
        local holds, problem = pcall(check_law, play)
        if not holds then
          error(("after step %d, %s: %s"):format(step, call, tostring(problem)))
        end
      end
      assert.is_true(play.succeeded.restore > 2 and play.succeeded.stash > 2)
    end)
  end
end)
