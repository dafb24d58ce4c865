-- The law, where only links keep objects in the world. A call may cut the last link to an owner and leave one to its
-- child, which may be fixed; and the game that loads may not include objects itself, or may lack a kind.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local SEEDS, OBJECTS, CALLS_PER_SEED = tonumber(os.getenv("MODEL_SEEDS")) or 20, 10, 60

local pick = helpers.pick

local function new_world(options, has_mod)
  local world = savepoint.world(options)
  world:kind("Thing", { all_fields = true })
  world:kind("Door", { all_fields = true, spawn = false })
  if has_mod then
    world:kind("Mod", { all_fields = true })
  end
  return world
end

--- The snapshot of a random world, in which an ID has the same kind as in any other.
local function random_snapshot(play)
  local world, objects = new_world({ dangling = "include" }, true), {}
  for number = 1, OBJECTS do
    local kind = number % 3 == 0 and "Door" or number % 4 == 1 and "Mod" or "Thing"
    local object, owner = { save_kind = kind, save_id = "o" .. number, children = {} }, pick(play, objects)
    if owner and play.random(2) == 1 then
      table.insert(owner.children, object)
    elseif number == 1 or play.random(3) == 1 then
      world:add(object)
    end
    objects[number] = object
  end
  for _, object in ipairs(objects) do
    object.link, object.other = pick(play, objects), play.random(2) == 1 and pick(play, objects) or nil
  end
  return world:snapshot() or random_snapshot(play) -- it may link to a door that is nowhere
end

--- Adds the snapshot's doors that the world lacks, of one stash or of none.
local function build_doors(world, snapshot, stash)
  assert(world:refresh())
  for _, record in ipairs(snapshot.objects) do
    local is_wanted = record.kind == "Door" and record.stash == stash
    if is_wanted and (stash or not (world:get(record.id) or world:stash_of(record.id))) then
      world:add({ save_kind = "Door", save_id = record.id })
    end
  end
end

local function pick_live(play)
  local records = {}
  for _, record in ipairs(assert(play.world:snapshot()).objects) do
    records[#records + 1] = play.world:get(record.id) and record or nil
  end
  return pick(play, records)
end

local calls = {}

function calls.restore(play)
  local snapshot = random_snapshot(play)
  build_doors(play.world, snapshot)
  return play.world:restore(snapshot, { absent = pick(play, { "keep", "remove" }) })
end

function calls.cut_links(play)
  local record = pick_live(play)
  local part = record and assert(play.world:snapshot({ roots = { record.id }, resources = false }))
  for _, cut in ipairs(part and part.objects or {}) do
    cut.data.link = nil
  end
  return part and play.world:restore(part)
end

function calls.import(play)
  return play.world:import(random_snapshot(play), { dangling = "drop" })
end

function calls.stash(play)
  local record = pick_live(play)
  return record and play.world:stash("chunk " .. play.random(4), { record.id })
end

function calls.unstash(play)
  local name = pick(play, play.world:stashes())
  if name then
    build_doors(play.world, assert(play.world:snapshot()), name)
    return assert(play.world:unstash(name))
  end
end

function calls.drop_stash(play)
  local name = pick(play, play.world:stashes())
  return name and play.world:drop_stash(name)
end

function calls.stash_and_undo(play)
  local before = assert(play.world:snapshot())
  assert(play.history:mark())
  if calls.stash(play) then
    assert(play.history:undo())
    assert.are.same(before.objects, play.world:snapshot().objects)
    return true
  end
end

local CALLS = { "restore", "cut_links", "import", "stash", "stash", "unstash", "drop_stash", "stash_and_undo" }

describe("a world with included objects keeps the law", function()
  for seed = 1, SEEDS do
    it("with seed " .. seed, function()
      local has_mod, successes = seed % 3 == 0, 0
      local dangling, unknown = seed % 2 == 0 and "include" or "error", seed % 3 == 1 and "keep" or "skip"
      local options = { dangling = dangling, unknown = unknown }
      local play = { random = helpers.random_source(seed), world = new_world(options, has_mod) }
      play.history = play.world:history()
      for step = 1, CALLS_PER_SEED do
        local call = step % 5 == 1 and "restore" or pick(play, CALLS)
        successes = successes + (calls[call](play) and 1 or 0)
        local bytes, problem = play.world:encode({ format = pick(play, helpers.FORMATS) })
        assert(bytes, ("after step %d, %s: %s"):format(step, call, tostring(problem)))
        local restarted = new_world(options, has_mod)
        build_doors(restarted, savepoint.decode(bytes))
        assert(restarted:restore(bytes))
        assert(restarted:encode())
      end
      assert.is_true(successes > CALLS_PER_SEED / 4)
    end)
  end
end)
