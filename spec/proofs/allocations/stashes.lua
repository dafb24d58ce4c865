-- The scenarios of the allocation proof for stashes, and for a world of entities. Every save and load of the sample
-- game has a stash too.

local core = require("savepoint.core")
local expect = require("spec.proofs.support.tally").expect
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")
local state = require("savepoint.world.state")

--- All that the world would save, stashed or not.
local function present(game)
  local snapshot = assert(game.world:snapshot())
  snapshot.next_id = nil -- the counter never falls
  return assert(savepoint.encode(snapshot, { sorted = true }))
end

--- A starved `call` leaves the world as it was, and then works; or it does all that it does with enough memory.
local function scenario(prepare, call)
  local model = prepare()
  local before = present(model)
  assert(call(model.world))
  local after = present(model)
  assert(before ~= after)
  return function()
    local game = prepare()
    return function()
      return call(game.world)
    end, function(result, code)
      if code == "rollback" or code == "after_load" and game.has_entities then -- on_add may not have run
        return
      elseif not result and code ~= "after_load" then
        expect(present(game) == before, "the world has changed")
        assert(call(game.world))
      end
      expect(present(game) == after, "the world is wrong")
    end
  end
end

local function playing()
  return sample.at_round(1)
end

local function playing_with_entities()
  return sample.at_round(1, nil, true)
end

--- The door has been stashed, and the level has built it again, under the hall.
local function waiting()
  local game = playing()
  assert(game.world:stash("door", { game.door }))
  table.insert(game.world:get("hall").children, setmetatable({ save_id = "door" }, getmetatable(game.door)))
  return game
end

local function with_hall_stashed()
  local game = playing_with_entities()
  assert(game.world:stash("hall", { "hall" }))
  return game
end

local function stash_cellar(world)
  return world:stash("cellar", { "cellar", "grenade" }, { with = { sample.newer_values() } })
end

local function unstashing(name)
  return function(world)
    return world:unstash(name)
  end
end

local function drop_mine(world)
  return world:drop_stash("mine")
end

--- A save whose actors have an earlier name for a field and for their kind, so a load writes the stash anew.
local function outdated_save(version)
  local snapshot = assert(sample.at_round(2).world:snapshot())
  for _, record in ipairs(snapshot.objects) do
    if record.kind == "Actor" then
      record.kind, record.data.state, record.data.mood = "Person", record.data.mood, nil
    end
  end
  snapshot.version, snapshot.schema, snapshot.fingerprint = version, nil, nil
  return assert(savepoint.encode(snapshot))
end

local function restoring(bytes, options)
  return function(world)
    return world:restore(bytes, options)
  end
end

local function saving_while_waiting()
  local game = waiting()
  return function()
    return game.world:encode()
  end, function(result)
    expect(savepoint.decode(result or game.world:encode()).stashes.door, "the stash is lost")
    assert(game.world:unstash("door"))
  end
end

--- So few allocations that each is failed at any stride.
local function keeping_a_shelf()
  local game = playing()
  local box = state.of(game.world, "stashes").shelf.box
  return function()
    return core.keep_shelf(box)
  end, function()
    expect(game.world:stash_of("mine") == "mine", "the world has lost its stash")
  end
end

---@param prove function
return function(prove)
  prove("stash", scenario(playing, stash_cellar))
  prove("unstash", scenario(playing, unstashing("mine")))
  prove("unstash of a fixed object", scenario(waiting, unstashing("door")))
  prove("unstash among entities", scenario(with_hall_stashed, unstashing("hall")))
  prove("drop_stash", scenario(playing, drop_mine))
  prove("another handle on the stashes", keeping_a_shelf)
  prove("save before an unstash", saving_while_waiting)
  prove("load that upgrades a stash", scenario(sample.new, restoring(outdated_save(2), { stashes = true })))
  prove("load that migrates a stash", scenario(playing_with_entities, restoring(outdated_save(1))))
end
