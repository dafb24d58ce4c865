-- Plays random moves, marks, undos and jumps. The model is a list of the snapshots that were taken at each mark.
-- SAVEPOINT_MODEL_STEPS sets how many moves there are in all; every 250 of them have a seed of their own.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local STEPS, STEPS_PER_SEED = tonumber(os.getenv("SAVEPOINT_MODEL_STEPS")) or 3000, 250
local DROP, SORTED = { dangling = "drop" }, { sorted = true }

--- Equal for equal snapshots, with the same tables shared. The ID counter never falls, so it is left out.
local function bytes_of(snapshot)
  snapshot.next_id = nil
  return assert(savepoint.encode(snapshot, SORTED))
end

local function find_tables(value, found)
  if type(value) == "table" and not found[value] and not savepoint.ref_id(value) then
    found[value] = true
    for key, item in pairs(value) do
      find_tables(key, found)
      find_tables(item, found)
    end
  end
  return found
end

--- By ID: what each record holds, and which records it shares a table with.
local function describe_records(snapshot)
  local records, holders = { score = { data = snapshot.resources.score } }, {}
  for _, record in ipairs(snapshot.objects) do
    records[record.id] = record
  end
  for _, id in ipairs(snapshot.roots) do
    records[id].is_root = true
  end
  for id, record in pairs(records) do
    for inner in pairs(find_tables(record.data, {})) do
      holders[inner] = holders[inner] or {}
      table.insert(holders[inner], id)
    end
  end
  local described = {}
  for id, record in pairs(records) do
    local partners, stashed = {}, {}
    for inner in pairs(find_tables(record.data, {})) do
      for _, holder in ipairs(holders[inner]) do
        partners[holder] = (partners[holder] or 0) + 1
      end
      for key, item in pairs(inner) do -- a mention of a stashed object is a ref, and not the object
        for _, target in ipairs({ savepoint.ref_id(key) or false, savepoint.ref_id(item) or false }) do
          stashed[target] = records[target] and records[target].stash
        end
      end
    end
    described[id] = { bytes = assert(savepoint.encode({ record, partners, stashed }, SORTED)), partners = partners }
  end
  return described
end

--- The IDs on which going from one snapshot to the other may call hooks.
local function may_be_touched(from, to, touched)
  local sides = { describe_records(savepoint.decode(from)), describe_records(savepoint.decode(to)) }
  local function touch(id)
    touched[id] = "spread"
    for _, side in ipairs(sides) do
      for partner in pairs(side[id] and side[id].partners or {}) do
        if touched[partner] ~= "spread" then
          touch(partner)
        end
      end
    end
  end
  for position, side in ipairs(sides) do
    for id, record in pairs(side) do
      local twin = sides[3 - position][id]
      if touched[id] or not twin or twin.bytes ~= record.bytes then
        touch(id)
      end
    end
  end
  return touched
end

--- The live objects, and the list that holds each.
local function observe(play)
  local objects, lists = play.world:roots(), {}
  for _, object in ipairs(objects) do
    for _, child in ipairs(object.children) do
      objects[#objects + 1], lists[child] = not savepoint.ref_id(child) and child or nil, object.children
    end
  end
  return objects, lists
end

local function is_under(object, owner)
  for _, child in ipairs(owner.children or {}) do
    if is_under(object, child) then
      return true
    end
  end
  return object == owner
end

local function detach(play, object)
  local list = select(2, observe(play))[object] or {}
  for position = #list, 1, -1 do
    if list[position] == object then
      table.remove(list, position)
    end
  end
  play.world:remove(object)
end

local function attach(play, object, owner)
  if owner and getmetatable(owner) ~= play.game.classes.Spark and play.random(4) > 1 then
    table.insert(owner.children, play.random(#owner.children + 1), object)
  else
    play.world:add(object)
  end
end

local function is_plain(value)
  return type(value) == "table" and not getmetatable(value)
end

local moves = {}

function moves.add(play, owner)
  play.count = play.count + 1
  local id = play.random(2) == 1 and play.count or "n" .. play.count
  local kind = ({ "Box", "Toy", "Toy", "Door", "Prop", "Spark" })[play.random(6)]
  attach(play, play.game[kind](id, { children = {} }), owner)
end

moves.add_more = moves.add

function moves.remove(play, object)
  if object then
    detach(play, object)
  end
end

function moves.move(play, object, owner)
  if object and not is_under(owner, object) then
    detach(play, object)
    attach(play, object, owner)
  end
end

local function make_value(play, object, other)
  local serial, sort = play.random(1000000), play.random(9)
  if sort <= 4 then
    return ({ serial, serial / 7, ("long "):rep(play.random(20)), other })[sort]
  elseif sort == 5 then -- the same keys and values, in a table that lists them in another order
    local twin = { spare = true, [0.5] = true }
    for key, item in pairs(is_plain(object.value) and object.value or {}) do
      twin[key] = item
    end
    twin.spare, twin[0.5] = nil, nil
    return twin
  elseif sort == 6 then
    local large = {}
    for key = 1, 30 + play.random(10) do
      large[serial % 2 == 0 and key or "key " .. key] = key * play.random(2)
    end
    return large
  elseif sort == 7 then
    local circle = { serial, other, "after", [{ serial = serial }] = object }
    circle.self = circle
    return circle
  end
  return sort == 8 and other.value or { inner = other.value, friend = other, serial = serial }
end

function moves.set(play, object, other)
  if object then
    (play.random(6) == 1 and play.score or object).value = make_value(play, object, other)
  end
end

moves.set_more, moves.set_again = moves.set, moves.set

function moves.edit(play, object)
  if object and is_plain(object.value) then
    object.value["key " .. play.random(3)] = play.random(3) > 1 and play.random(1000) or nil
  end
end

--- It is refused where both sides share a table.
function moves.stash(play, object)
  if object and play.stashes then
    play.count = play.count + 1
    local stashed, message, code = play.world:stash("stash " .. play.count, { object }, DROP)
    assert(stashed or code == "invalid", message)
  end
end

--- This game never builds its fixed objects again, so it goes on without them.
function moves.unstash(play)
  local names = play.world:stashes()
  if names[1] and play.random(2) == 1 then
    local drops, name = play.random(4) == 1, names[play.random(#names)]
    if drops then
      assert(play.world:drop_stash(name))
    else
      assert(play.world:unstash(name, { unknown = "skip" }))
    end
  end
end

local function add_mark(play, bytes)
  for place = #play.marks, play.current + 1, -1 do
    play.marks[place] = nil
  end
  play.numbered = play.numbered + 1
  table.insert(play.marks, { number = play.numbered, bytes = bytes })
  if #play.marks > play.keep then
    table.remove(play.marks, 1)
    play.current = play.current - 1
  end
end

local function present(play)
  return bytes_of(assert(play.world:snapshot(DROP)))
end

function moves.mark(play)
  add_mark(play, present(play))
  play.current = #play.marks
  assert.are.equal(play.numbered, play.history:mark())
end

moves.mark_more = moves.mark

--- The IDs of what may differ from a mark in a way that no snapshot shows: it mentions a spark, which a load unloads,
--- or a fixed or stashed object that has left the world, which the mark may bring back.
local function find_unsaved(play)
  local unsaved, classes = {}, play.game.classes
  local function search(id, value, seen)
    local class = type(value) == "table" and getmetatable(value)
    if class then
      local may_return = class == classes.Door or class == classes.Prop or play.world:stash_of(value.save_id)
      local has_left = may_return and play.world:get(value.save_id) ~= value
      unsaved[id] = unsaved[id] or has_left or class == classes.Spark
    elseif type(value) == "table" and not seen[value] then
      seen[value] = true
      for key, item in pairs(value) do
        search(id, key, seen)
        search(id, item, seen)
      end
    end
  end
  search("score", play.score, {})
  for _, object in ipairs((observe(play))) do
    search(object.save_id, { object.children, object.value }, {})
  end
  return unsaved
end

--- Makes the call, which must lead to that mark, unless a hook is made to fail.
local function travel(play, mark, object, call, ...)
  if not mark then
    helpers.assert_fails("not_found", {}, play.history[call](play.history, ...))
    return false
  end
  local game, before = play.game, present(play)
  local allowed, has_failed = may_be_touched(before, mark.bytes, find_unsaved(play)), false
  game.log = {}
  game.on["apply " .. tostring(object and object.save_id)] = play.random(3) == 1 and function()
    game.on, has_failed = {}, true
    error("it broke")
  end or nil
  local report, message, code = play.history[call](play.history, ...)
  game.on = {}
  if has_failed then
    helpers.assert_fails("hook", { "it broke" }, report, message, code)
    assert.is_true(before == present(play), "the rollback")
    return false
  end
  assert(report, message)
  assert.is_true(mark.bytes == present(play), "the world is not the mark")
  for _, line in ipairs(game.log) do
    local hook, id = line:match("^(%a+) (.*)")
    assert(hook == "unload" or allowed[tonumber(id) or id], line)
  end
  return true
end

function moves.go(play, object)
  local place = play.random(#play.marks + 1)
  local mark = play.marks[place]
  play.current = travel(play, mark, object, "go", mark and mark.number or 0) and place or play.current
end

function moves.redo(play, object)
  play.current = play.current + (travel(play, play.marks[play.current + 1], object, "redo") and 1 or 0)
end

function moves.undo(play, object)
  local bytes, current = present(play), play.marks[play.current]
  if not current or current.bytes == bytes then
    play.current = play.current - (travel(play, play.marks[play.current - 1], object, "undo") and 1 or 0)
  elseif travel(play, current, object, "undo") then
    add_mark(play, bytes)
  end
end

moves.undo_more = moves.undo

function moves.look(play)
  local mark = play.marks[play.random(#play.marks + 1)]
  assert.is_true(not mark or mark.bytes == bytes_of(assert(play.history:snapshot(mark.number))))
end

local NAMES = {}
for name in pairs(moves) do
  NAMES[#NAMES + 1] = name
end
table.sort(NAMES)

describe("a history of a world that is played at random", function()
  for seed = 1, math.ceil(STEPS / STEPS_PER_SEED) do
    it("leads back to each mark, and calls hooks only on what differs, with seed " .. seed, function()
      local game = worlds.game()
      local play = { game = game, world = game.world, random = helpers.random_source(seed), count = 0, numbered = 0 }
      play.keep, play.stashes, play.marks, play.current = 2 + seed % 4 * 6, seed % 3 == 0, {}, 0
      play.score = game.world:resource("score", {})
      play.history = game.world:history({ keep = play.keep, dangling = "drop" })
      for step = 1, STEPS_PER_SEED do
        local name, objects = helpers.pick(play, NAMES), observe(play)
        local succeeded, problem = pcall(moves[name], play, helpers.pick(play, objects), helpers.pick(play, objects))
        assert(succeeded, ("step %d, %s: %s"):format(step, name, tostring(problem)))
        local marks, current = play.history:marks()
        assert.are.same({ #play.marks, (play.marks[play.current] or {}).number }, { #marks, current })
      end
    end)
  end
end)
