-- Plays random moves on a world and on a plain model of it, and compares the two after each.
-- SAVEPOINT_MODEL_STEPS sets how many moves there are in all; every 250 of them have a seed of their own.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local STEPS, STEPS_PER_SEED = tonumber(os.getenv("SAVEPOINT_MODEL_STEPS")) or 3000, 250

local function copy(value)
  if type(value) ~= "table" then
    return value
  end
  local twin = {}
  for key, item in pairs(value) do
    twin[key] = copy(item)
  end
  return twin
end

local function ids_of(set)
  local list = {}
  for id in pairs(set) do
    list[#list + 1] = id
  end
  return worlds.sorted(list)
end

local function take_out(list, unwanted)
  for position = #list, 1, -1 do
    if list[position] == unwanted then
      table.remove(list, position)
    end
  end
end

-- The model: { nodes = { [id] = { kind, hp, link, children, extras } }, known = { [fixed id] = true }, score }. The
-- roots are the nodes that no other holds. `extras` is { about = id, icon = number }, and stands for every other sort
-- of value, with weak mentions of that node.

local function owner_in(nodes, id)
  for owner, node in pairs(nodes) do
    for _, child in ipairs(node.children) do
      if child == id then
        return owner
      end
    end
  end
end

local function subtree(nodes, id, set)
  set[id] = true
  for _, child in ipairs(nodes[id].children) do
    subtree(nodes, child, set)
  end
  return set
end

local function erase(nodes, doomed)
  for id in pairs(doomed) do
    nodes[id] = nil
  end
  for _, node in pairs(nodes) do
    node.link = not doomed[node.link] and node.link or nil
    if node.extras and doomed[node.extras.about] then
      node.extras.about = nil
    end
    for id in pairs(doomed) do
      take_out(node.children, id)
    end
  end
end

--- The model after a load, and the IDs that are skipped, kept and removed.
local function model_load(live, saved, absent)
  local loaded, skipped, kept, removed = copy(saved), {}, {}, {}
  for id, node in pairs(saved.nodes) do
    if node.kind == "Door" and not live.nodes[id] then
      subtree(saved.nodes, id, skipped)
    end
  end
  erase(loaded.nodes, skipped)
  for id in pairs(saved.nodes) do
    loaded.known[id] = nil
  end
  local function stays(id)
    if loaded.nodes[id] and not kept[id] then
      return false
    elseif absent then
      return absent == "keep"
    end
    local owner, is_gone = owner_in(live.nodes, id), saved.known[id] and not saved.nodes[id]
    return not is_gone and (live.nodes[id].kind == "Door" or owner and stays(owner))
  end
  for id in pairs(live.nodes) do
    if not loaded.nodes[id] then
      (stays(id) and kept or removed)[id] = true
    end
  end
  for id in pairs(kept) do
    local node = copy(live.nodes[id])
    for _, child in ipairs(live.nodes[id].children) do
      take_out(node.children, loaded.nodes[child] and not kept[child] and owner_in(saved.nodes, child) and child)
    end
    loaded.nodes[id] = node
  end
  erase(loaded.nodes, removed)
  for id, node in pairs(loaded.nodes) do
    loaded.known[id] = node.kind == "Door" or nil
  end
  return loaded, skipped, kept, removed
end

local Dice, ASSETS = {}, { icons = { {}, {}, {} } }

local function itself(object)
  return object
end

local function make_extras(about, icon)
  local dice, seen = setmetatable({}, Dice), setmetatable({ [about] = true }, { __mode = "k" })
  return { dice = { dice, dice }, seen = seen, call = savepoint.bind(itself, about), icon = ASSETS.icons[icon] }
end

--- The game leaves its weak mentions of what it removes, until a load drops them.
local function observe_extras(extras, objects)
  local called, seen = extras.call(), next(extras.seen)
  assert(rawequal(extras.dice[1], extras.dice[2]) and getmetatable(extras.dice[1]) == Dice, "the dice is not one")
  assert(getmetatable(extras.seen).__mode == "k" and called == seen, "the bind and the weak table differ")
  for icon, constant in ipairs(ASSETS.icons) do
    if extras.icon == constant then
      return { icon = icon, about = seen and objects[seen.save_id] == seen and seen.save_id or nil }
    end
  end
end

--- worlds.game, and the kind Blob, which has no hooks. With `has_entities`, its roots are in a set of its own.
local function start(has_entities)
  local entities, options = {}, {}
  if has_entities then
    options.entities, options.on_add, options.on_remove = function()
      return entities
    end, function(object)
      entities[object] = true
    end, function(object)
      entities[object] = nil
    end
  end
  local game, Blob = worlds.game(options), {}
  game.classes.Blob, game.on_add, game.on_remove = Blob, options.on_add, options.on_remove
  function game.Blob(id)
    return setmetatable({ save_id = id, children = {}, draw = print }, Blob)
  end
  game.world:kind("Blob", { class = Blob, all_fields = true, skip = { "draw" }, new = game.Blob })
  game.world:type("Dice", { class = Dice, identity = true, encode = type, decode = function()
    return setmetatable({}, Dice)
  end })
  game.world:constant_tree("assets", ASSETS)
  game.world:constant("itself", itself)
  return game
end

--- The live world in the model's terms, and its objects by ID.
local function observe(game)
  local nodes, objects, waiting = {}, {}, game.world:roots()
  while waiting[1] do
    local object = table.remove(waiting)
    local id = object.save_id
    assert(objects[id] == nil or objects[id] == object, "two objects have one ID")
    objects[id], nodes[id] = object, { hp = object.hp, children = worlds.ids(object.children) }
    for kind, class in pairs(game.classes) do
      nodes[id].kind = getmetatable(object) == class and kind or nodes[id].kind
    end
    for _, child in ipairs(object.children) do
      waiting[#waiting + 1] = child
    end
  end
  for id, object in pairs(objects) do
    nodes[id].link = object.link and (objects[object.link.save_id] == object.link and object.link.save_id or "stale")
    nodes[id].extras = object.extras and observe_extras(object.extras, objects)
    assert(nodes[id].kind ~= "Blob" or object.draw == print, "a skipped key has changed")
  end
  return nodes, objects
end

local moves = {}

local function remove_root(play, object)
  if play.game.on_remove then
    play.game.on_remove(object)
  else
    play.world:remove(object)
  end
end

local function detach(play, id)
  local owner = owner_in(play.model.nodes, id)
  if owner then
    take_out(play.model.nodes[owner].children, id)
    take_out(play.objects[owner].children, play.objects[id])
  end
  remove_root(play, play.objects[id])
end

local function attach(play, id, owner)
  if owner then
    table.insert(play.model.nodes[owner].children, id)
    table.insert(play.objects[owner].children, play.objects[id])
  elseif play.game.on_add then
    play.game.on_add(play.objects[id])
  else
    play.world:add(play.objects[id])
  end
end

function moves.add(play, owner)
  play.count = play.count + 1
  local id = play.random(2) == 1 and play.count or "n" .. play.count
  local kind = ({ "Box", "Toy", "Blob", "Door" })[play.random(4)]
  play.model.nodes[id], play.objects[id] = { kind = kind, children = {} }, play.game[kind](id, { children = {} })
  play.model.known[id] = kind == "Door" or nil
  attach(play, id, play.random(3) > 1 and owner)
  assert(play.world:refresh())
end

moves.add_more = moves.add

function moves.remove(play, id)
  if id then
    local doomed = subtree(play.model.nodes, id, {})
    detach(play, id)
    for other, object in pairs(play.objects) do
      object.link = not doomed[play.model.nodes[other].link] and object.link or nil
    end
    for other in pairs(doomed) do
      remove_root(play, play.objects[other])
    end
    erase(play.model.nodes, doomed)
  end
end

function moves.move(play, id, owner)
  if id and not subtree(play.model.nodes, id, {})[owner] then
    detach(play, id)
    attach(play, id, play.random(4) > 1 and owner)
  end
end

function moves.link(play, id, target)
  if id then
    local hp = play.random(100)
    play.model.nodes[id].link, play.objects[id].link = target, play.objects[target]
    play.model.nodes[id].hp, play.objects[id].hp, play.model.score, play.score.value = hp, hp, hp, hp
  end
end

function moves.decorate(play, id, about)
  if id then
    local icon = play.random(4)
    play.model.nodes[id].extras = ASSETS.icons[icon] and { about = about, icon = icon }
    play.objects[id].extras = ASSETS.icons[icon] and make_extras(play.objects[about], icon)
  end
end

function moves.save(play, id)
  if id and play.model.nodes[id].kind ~= "Blob" and play.random(4) == 1 then
    play.game.fail_once("get " .. id)
    helpers.assert_fails("hook", { "it broke" }, play.world:encode())
  end
  local bytes = assert(play.world:encode({ format = helpers.FORMATS[play.random(2)] }))
  play.saves[math.min(#play.saves + 1, play.random(3))] = { bytes = bytes, model = copy(play.model) }
end

function moves.load(play)
  local save = play.saves[1] and play.saves[play.random(#play.saves)]
  if not save then
    return
  end
  local options = { absent = ({ "keep", "remove" })[play.random(5)], fresh = play.random(4) == 1 }
  local expected, skipped, kept, removed = model_load(play.model, save.model, options.absent)
  local applied, spawned = {}, {}
  for _, id in ipairs(ids_of(save.model.nodes)) do
    if not skipped[id] then
      applied[#applied + 1] = id
      spawned[id] = (not play.objects[id] or options.fresh and expected.nodes[id].kind ~= "Door") or nil
      removed[id] = play.objects[id] and spawned[id]
    end
  end
  local victim, fault = applied[1] and applied[play.random(#applied)], play.random(5)
  victim = victim and expected.nodes[victim].kind ~= "Blob" and victim
  local checked = assert(play.world:check(save.bytes, options))
  assert.are.same({ ids_of(spawned), ids_of(skipped), ids_of(kept), ids_of(removed) }, {
    worlds.sorted(checked.spawned), worlds.sorted(checked.skipped), worlds.sorted(checked.kept),
    worlds.sorted(checked.removed),
  })
  if victim and fault == 1 then
    play.game.fail_once("apply " .. victim)
    helpers.assert_fails("hook", { "it broke" }, play.world:restore(save.bytes, options))
    expected, spawned = play.model, {}
  elseif victim and fault == 2 then
    play.game.fail_once("after " .. victim)
    helpers.assert_fails("after_load", { "it broke" }, play.world:restore(save.bytes, options))
  else
    assert.are.same(checked, (assert(play.world:restore(save.bytes, options))))
  end
  for id, object in pairs(select(2, observe(play.game))) do
    assert.are.equal(not spawned[id], object == play.objects[id], "reuse of " .. id)
    assert.is_true(expected == play.model or object == play.world:get(id), "look-up of " .. id)
  end
  play.model = expected
  assert(play.world:encode())
end

local NAMES, SCORE_FIELDS = ids_of(moves), { value = { type = "integer", optional = true } }

describe("a world that is played at random", function()
  for seed = 1, math.ceil(STEPS / STEPS_PER_SEED) do
    it("stays equal to its model, with seed " .. seed, function()
      local game = start(seed % 3 == 0)
      local play = { game = game, world = game.world, random = helpers.random_source(seed), count = 0, saves = {} }
      play.model, play.objects, play.score = { nodes = {}, known = {} }, {}, { draw = print }
      game.world:resource("score", play.score, { fields = SCORE_FIELDS, skip = { "draw" } })
      for step = 1, STEPS_PER_SEED do
        local name, ids = helpers.pick(play, NAMES), ids_of(play.model.nodes)
        moves[name](play, helpers.pick(play, ids), helpers.pick(play, ids))
        local nodes, objects = observe(game)
        play.objects = objects
        assert.are.same(play.model.nodes, nodes, ("step %d, %s"):format(step, name))
        assert.are.same({ value = play.model.score, draw = print }, play.score)
      end
    end)
  end
end)
