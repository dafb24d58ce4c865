-- Parts of a world leave and return at random, and it stays equal to a model that never unloads anything.
-- SAVEPOINT_MODEL_STEPS sets how many moves there are in all; every 125 of them have a seed of their own.

local helpers = require("spec.support.helpers")
local model = require("spec.support.open_world_model")
local open_world = require("spec.support.open_world")
local savepoint = require("savepoint")

local STEPS, STEPS_PER_SEED = tonumber(os.getenv("SAVEPOINT_MODEL_STEPS")) or 3000, 125
local MOST_NODES, STASH_NAMES = 30, { "a", "b", "c", "d", "e" }

local pick = helpers.pick

local function one_in(play, count)
  return play.random(count) == 1
end

local function in_play(node)
  return not node.stash
end

local function is_alive(node)
  return not (node.stash or node.dead)
end

local function pick_node(play, wanted)
  return pick(play, model.keys(play.model.nodes, wanted))
end

--- What the game holds to mention a node: its object, or a ref.
local function handle(play, tag)
  local node = play.model.nodes[tag]
  return node and (node.stash and savepoint.ref(node.id) or play.game.objects[tag])
end

-- The comparison. A node and an object are both written as a line, given how to name what they mention.

local function keys_as_text(entries, name)
  local list = {}
  for key, value in pairs(entries) do
    local text = name(key)
    list[#list + 1] = text and text .. "=" .. value
  end
  table.sort(list)
  return table.concat(list, " ")
end

local function line_of(it, hp, called, team, strong, weak)
  local children = {}
  for _, child in ipairs(it.children) do
    children[#children + 1] = strong(child)
  end
  return ("%s %s: hp %s, children {%s}, link %s, marks {%s}, seen {%s}, rival %s, call %s, team %s"):format(
    it.kind, it.tag, hp, table.concat(children, " "), it.link and strong(it.link) or "-",
    keys_as_text(it.marks, strong), keys_as_text(it.seen, weak), it.rival and weak(it.rival) or "-",
    called and weak(called) or "-", team or "-")
end

local function expect_equal(expected, actual)
  if expected ~= actual then
    error(("the model has\n  %s\nand the world has\n  %s"):format(tostring(expected), tostring(actual)), 2)
  end
end

local function compare(play)
  local nodes, game, teams, tag_of_ref = play.model.nodes, play.game, {}, {}
  for tag, node in pairs(nodes) do
    tag_of_ref[node.stash and savepoint.ref(node.id) or false] = tag
    expect_equal(node.stash, game.world:stash_of(node.id))
  end
  local function in_model(tag)
    return nodes[tag].stash and "ref to " .. tag or tag
  end
  local function in_world(value)
    if play.waiting[value] then
      return nil
    end
    local tag = rawget(value, "tag")
    local is_current = tag and rawequal(game.objects[tag], value) and not game.unloaded[value]
    return tag_of_ref[value] and "ref to " .. tag_of_ref[value] or is_current and tag or "stale " .. tostring(tag)
  end
  local function weakly(value) -- a game leaves its weak mentions of the dead as they are
    return (not rawget(value, "tag") or nodes[value.tag]) and in_world(value) or nil
  end
  for _, tag in ipairs(model.keys(nodes, in_play)) do
    local node, object = nodes[tag], game.objects[tag] or error(tag .. " is missing")
    local team, hp = object.team, object[open_world.health_key(node.kind, game.edition)]
    if team then
      teams[team[1]] = teams[team[1]] or team
      team = rawequal(teams[team[1]], team) and team[1] or "a copy"
    end
    local called = node.call and in_play(nodes[node.call]) and node.call
    expect_equal(line_of(node, node.hp, called, node.team, in_model, in_model),
      line_of(object, hp, object.call and object.call(), team, in_world, weakly))
    expect_equal(tag, in_world(object))
    expect_equal("k", getmetatable(object.seen).__mode)
  end
  local roots, told = {}, {}
  for _, root in ipairs(game.world:roots()) do
    roots[#roots + 1] = in_world(root)
  end
  for root in pairs(game.entities) do
    told[#told + 1] = in_world(root)
  end
  table.sort(roots)
  table.sort(told)
  expect_equal(table.concat(model.roots(play.model), " "), table.concat(roots, " "))
  expect_equal(table.concat(roots, " "), table.concat(told, " "))
  expect_equal(play.model.quest.link and in_model(play.model.quest.link), game.quest.link and in_world(game.quest.link))
  expect_equal(table.concat(model.keys(play.model.stashes), " "), table.concat(game.world:stashes(), " "))
end

-- Play: each move is made in the model and in the game.

local moves = {}

local function detach(play, tag)
  local owner, value = model.owners(play.model)[tag], handle(play, tag)
  if owner then
    model.take_out(play.model.nodes[owner].children, tag)
  end
  if owner and in_play(play.model.nodes[owner]) then
    model.take_out(play.game.objects[owner].children, value)
  elseif in_play(play.model.nodes[tag]) then
    play.game.remove(value)
  end
end

local function attach(play, tag, owner, value)
  if owner then
    table.insert(play.model.nodes[owner].children, tag)
    table.insert(play.game.objects[owner].children, value)
  elseif in_play(play.model.nodes[tag]) then
    play.game.add(value)
  end
end

local function create(play, kind, id, tag)
  local owner, object = not one_in(play, 3) and pick_node(play, is_alive), play.game.new(kind, id, tag)
  play.model.nodes[tag] = { kind = kind, id = id, tag = tag, hp = 0, children = {}, marks = {}, seen = {} }
  play.game.objects[tag] = object
  attach(play, tag, owner, object)
end

local function new_tag(play)
  play.tags = play.tags + 1
  return "n" .. play.tags
end

function moves.spawn(play)
  if #model.keys(play.model.nodes) < MOST_NODES then
    local tag = new_tag(play)
    create(play, pick(play, open_world.KINDS), one_in(play, 2) and tag or nil, tag)
  end
end

--- It moves refs and revives the dead too. A game cannot tell a stashed owner anything, so that keeps its children.
function moves.move(play)
  local nodes, owners = play.model.nodes, model.owners(play.model)
  local tag = pick_node(play, function(node)
    local owner = nodes[owners[node.tag]]
    return in_play(owner or node)
  end)
  local owner = not one_in(play, 4) and pick_node(play, is_alive)
  local above = owner
  while above and above ~= tag do
    above = owners[above]
  end
  if tag and not above then
    local value = handle(play, tag)
    detach(play, tag)
    attach(play, tag, owner, value)
    for member in pairs(model.family(play.model, tag, {})) do
      nodes[member].dead = nil
    end
  end
end

--- What the dead own in stashes lives on. Fixed objects are never included, so the game clears its links to those.
function moves.kill(play)
  local nodes, objects, owners = play.model.nodes, play.game.objects, model.owners(play.model)
  local tag = pick_node(play, function(node) -- a stashed owner is not told, so it would keep one that is included
    return is_alive(node) and (play.setup.dangling ~= "include" or in_play(nodes[owners[node.tag]] or node))
  end)
  local family, doomed = tag and model.family(play.model, tag, {}) or {}, {}
  for _, member in ipairs(model.keys(family)) do
    doomed[member] = play.setup.dangling ~= "include" or nodes[member].kind == "Door" or nil
    for _, child in ipairs(model.copy(nodes[member].children)) do
      if nodes[child].stash or nodes[child].kind == "Door" then
        detach(play, child)
      end
    end
    nodes[member].dead = true
  end
  if tag then
    detach(play, tag)
  end
  play.game.quest.link = not doomed[play.model.quest.link] and play.game.quest.link or nil
  for _, holder in ipairs(model.keys(nodes, in_play)) do
    local object = objects[holder] or { marks = {} } -- unless it has died, and been collected just now
    object.link = not doomed[nodes[holder].link] and object.link or nil
    for target in pairs(object.marks) do
      object.marks[target] = not doomed[rawget(target, "tag")] and object.marks[target] or nil
    end
  end
  model.erase(play.model, doomed)
end

local WAYS = { "link", "link", "marks", "marks", "seen", "rival", "call", "team", "quest", "none" }

function moves.link(play)
  local tag, target, number = pick_node(play, in_play), pick_node(play), play.random(99)
  local node, object, value = play.model.nodes[tag], play.game.objects[tag or false], handle(play, target)
  local way = node and pick(play, WAYS)
  if way == "link" or way == "rival" and node.kind == "Unit" then
    node[way], object[way] = target, value
  elseif way == "marks" or way == "seen" and in_play(play.model.nodes[target]) then
    node[way][target], object[way][value] = number, number
  elseif way == "call" then
    node.call, object.call = target, savepoint.bind(value, "itself")
  elseif way == "team" and in_play(play.model.nodes[target]) then
    local other = play.model.nodes[target]
    other.team = other.team or new_tag(play)
    value.team = value.team or { other.team }
    node.team, object.team = other.team, value.team
  elseif way == "quest" then
    play.model.quest.link, play.game.quest.link = target, value
  elseif way == "none" then
    node.link, node.marks, object.link, object.marks = nil, {}, nil, {}
  end
  if node then
    node.hp = node.hp + number
    object:heal(number)
  end
end

--- Makes a call that must succeed, but now and then has a hook fail first. That must leave the world as `play` has it.
local function attempt(play, call, ...)
  local world, victim = play.game.world, one_in(play, 2) and pick_node(play)
  play.game.failing = victim and pick(play, { "apply ", "apply ", "new ", "after_load " }) .. victim
  local report, message, code = world[call](world, ...)
  play.game.failing = nil
  if code == "hook" and message:find("it broke") then
    compare(play)
    report, message, code = world[call](world, ...)
  end
  assert(report or code == "after_load" and message:find("it broke"), message)
  play.counts[call] = (play.counts[call] or 0) + 1
  return report
end

--- Once an object has been saved or stashed, its ID never changes.
local function note_id(node, id)
  expect_equal(node.id or id or "an ID", id)
  node.id = id
end

local function dead_doors(world)
  local list = {}
  for _, tag in ipairs(open_world.DOORS) do
    list[#list + 1] = not (world.nodes[tag] or world.has_dropped_doors) and tag or nil
  end
  return list
end

function moves.stash(play)
  local name, nodes, tags, objects = pick(play, STASH_NAMES), play.model.nodes, {}, {}
  if play.model.stashes[name] then
    return
  end
  for position = 1, play.random(3) do
    tags[position] = pick_node(play, is_alive)
    objects[position] = handle(play, tags[position])
  end
  local going, due, timers = model.going(play.model, tags), {}, {}
  for position = 1, next(nodes) and play.random(3) - 1 or 0 do
    due[position] = pick(play, { tags[1] or pick_node(play), pick_node(play) })
    timers[position] = savepoint.bind(handle(play, due[position]), "heal", 100)
  end
  if model.cannot_split(play.model, going) then
    helpers.assert_fails("invalid", {}, play.game.world:stash(name, objects, { with = timers }))
    for _, tag in ipairs(model.keys(nodes, in_play)) do
      local node, object = nodes[tag], play.game.objects[tag]
      if going[node.call] or going[tag] and node.team then
        node.call, node.team, object.call, object.team = nil, nil, nil, nil
      end
    end
  end
  local before, lacks_id = {}, false
  for _, tag in ipairs(model.keys(nodes, in_play)) do
    before[tag] = play.game.objects[tag]
  end
  attempt(play, "stash", name, objects, { with = timers })
  for tag, object in pairs(before) do
    expect_equal(going[tag] and tag .. " unloaded", play.game.unloaded[object] and tag .. " unloaded")
    nodes[tag].stash, lacks_id = going[tag] and name, lacks_id or going[tag] and not nodes[tag].id
  end
  for _, record in ipairs(lacks_id and assert(play.game.world:snapshot()).objects or {}) do
    note_id(assert(nodes[record.data.tag], record.data.tag), record.id)
  end
  play.model.stashes[name] = { due = due, dead_doors = dead_doors(play.model) }
end

--- The level builds these doors again: some inside each other or their owners, and some with a child that has no ID.
local function build(play, doors)
  local built, owners = {}, model.owners(play.model)
  for position, tag in ipairs(doors) do
    local door, owner = play.game.new("Door", tag, "new " .. tag), one_in(play, 3) and pick(play, built)
    if owners[tag] and in_play(play.model.nodes[owners[tag]]) and one_in(play, 2) then
      owner = play.game.objects[owners[tag]]
    end
    door.children[1] = one_in(play, 3) and play.game.new("Box", nil, "litter") or nil
    if owner then
      table.insert(owner.children, door)
    else
      play.game.add(door)
    end
    built[position], play.waiting[door] = door, true
  end
end

local function take_save(play)
  local options = { format = pick(play, helpers.FORMATS), sorted = one_in(play, 4) }
  local bytes = assert(play.game.world:encode(options))
  for _, tag in ipairs(model.keys(play.model.nodes, in_play)) do
    note_id(play.model.nodes[tag], play.game.world:id(play.game.objects[tag]))
  end
  local save = { bytes = bytes, model = model.copy(play.model) }
  play.saves[math.min(#play.saves + 1, play.random(3))] = save
  return save
end

function moves.unstash(play)
  local name, nodes = pick(play, model.keys(play.model.stashes)), play.model.nodes
  local stash = play.model.stashes[name]
  if not stash then
    return
  end
  local doors = model.keys(nodes, function(node)
    return node.kind == "Door" and node.stash == name
  end)
  local has_doors = doors[1]
  for _, tag in ipairs(stash.dead_doors) do
    doors[#doors + 1] = one_in(play, 2) and tag or nil
  end
  build(play, doors)
  if has_doors and not play.is_aside and one_in(play, 2) then
    moves.bring_all_back(play) -- from a save of the moment between
  end
  local report = attempt(play, "unstash", name)
  play.model.stashes[name], play.waiting = nil, {}
  for _, node in pairs(nodes) do
    node.stash = node.stash ~= name and node.stash or nil
  end
  for position, tag in ipairs(report and stash.due or {}) do
    report.with[position]()
    if nodes[tag] and in_play(nodes[tag]) then
      nodes[tag].hp = nodes[tag].hp + 100
    end
  end
end

function moves.drop(play)
  local name, doomed = pick(play, model.keys(play.model.stashes)), {}
  if not name then
    return
  end
  attempt(play, "drop_stash", name)
  for tag, node in pairs(play.model.nodes) do
    doomed[tag] = node.stash == name or nil
    play.model.has_dropped_doors = play.model.has_dropped_doors or doomed[tag] and node.kind == "Door"
  end
  play.model.stashes[name] = nil
  model.erase(play.model, doomed)
end

moves.save = take_save

--- As in a real game, the level is built first. A door whose stash was dropped is not gone, so a load would keep it.
local function load(play, save)
  local missing = {}
  for _, tag in ipairs(open_world.DOORS) do
    missing[#missing + 1] = not (play.model.nodes[tag] and in_play(play.model.nodes[tag])) and tag or nil
  end
  build(play, missing)
  local options = { absent = save.model.has_dropped_doors and "remove" or nil, stashes = one_in(play, 4) }
  options.fresh = one_in(play, 5)
  attempt(play, "restore", save.bytes, options)
  play.model, play.waiting = model.copy(save.model), {}
  for _, node in pairs(play.model.nodes) do
    node.hp = node.hp + (play.setup.version - play.model.version) * open_world.BONUS
  end
  play.model.version = play.setup.version
end

function moves.load(play)
  load(play, pick(play, play.saves) or take_save(play))
end

local function start_anew(play, save)
  play.game, play.model, play.waiting = open_world.start(play.setup), model.new(), {}
  load(play, save)
end

function moves.restart(play)
  local save, setup = take_save(play), play.setup
  setup.version = setup.version + (one_in(play, 3) and 1 or 0)
  setup.edition = setup.edition + (one_in(play, 3) and 1 or 0)
  start_anew(play, save)
end

function moves.hot_reload(play)
  local old = open_world.health_key("Unit", play.setup.edition)
  play.setup.edition = play.setup.edition + 1
  local new = open_world.health_key("Unit", play.setup.edition)
  open_world.declare(play.game, play.setup.edition)
  for _, object in pairs(play.game.objects) do
    object[new], object[old] = object[old], nil
  end
end

local function take_step(play, name)
  play.doing = name
  moves[name](play)
  model.collect(play.model)
  compare(play)
end

--- Another run loads the save and unstashes everything, so it has the whole of the model in play.
function moves.bring_all_back(play)
  local other = { random = play.random, setup = play.setup, saves = {}, counts = {}, is_aside = true }
  start_anew(other, take_save(play))
  compare(other)
  while next(other.model.stashes) do
    take_step(other, "unstash")
  end
  expect_equal(#model.keys(other.model.nodes), #assert(other.game.world:snapshot()).objects)
end

local ODDS = {
  spawn = 10, link = 20, move = 7, kill = 4, stash = 10, unstash = 7, drop = 1, save = 1, load = 1, restart = 2,
  hot_reload = 1, bring_all_back = 2,
}
local MOVES = {}
for _, name in ipairs(model.keys(ODDS)) do
  for _ = 1, ODDS[name] do
    MOVES[#MOVES + 1] = name
  end
end

describe("a world whose parts leave and return at random", function()
  for seed = 1, math.ceil(STEPS / STEPS_PER_SEED) do
    it("stays equal to a model that never unloads anything, with seed " .. seed, function()
      local setup = {
        version = 1, edition = 1, ids = seed % 5 == 0 and "uuid" or "counter", has_entities = seed % 3 == 0,
        dangling = seed % 2 == 0 and "include" or "error",
      }
      local play = { random = helpers.random_source(seed), setup = setup, tags = 0, saves = {}, counts = {} }
      play.game, play.model, play.waiting = open_world.start(setup), model.new(), {}
      for _, tag in ipairs(open_world.DOORS) do
        create(play, "Door", tag, tag)
      end
      assert(play.game.world:refresh())
      for step = 1, STEPS_PER_SEED do
        local succeeded, problem = xpcall(take_step, debug.traceback, play, pick(play, MOVES))
        assert(succeeded, not succeeded and ("step %d, %s: %s"):format(step, play.doing, tostring(problem)))
        if step == seed % STEPS_PER_SEED then
          collectgarbage() -- of what only a weak table has
        end
      end
      take_step(play, "bring_all_back")
      assert.is_true(play.counts.stash > 0 and play.counts.unstash > 0)
    end)
  end
end)
