-- A plain model of open_world.lua, which uses nothing of savepoint and never unloads anything. A node's `stash` only
-- says that play cannot reach it now. Nodes mention each other by their tags. A `dead` one has left play, and stays
-- for as long as a strong link leads to it.

local model = {}

function model.new()
  return { nodes = {}, stashes = {}, quest = {}, version = 1 }
end

function model.copy(value)
  if type(value) ~= "table" then
    return value
  end
  local twin = {}
  for key, item in pairs(value) do
    twin[key] = model.copy(item)
  end
  return twin
end

--- The keys of a table, sorted; with `wanted`, those whose values it accepts.
function model.keys(entries, wanted)
  local list = {}
  for key, value in pairs(entries) do
    list[#list + 1] = (not wanted or wanted(value)) and key or nil
  end
  table.sort(list)
  return list
end

function model.take_out(list, unwanted)
  for position = #list, 1, -1 do
    if rawequal(list[position], unwanted) then
      table.remove(list, position)
    end
  end
end

--- Each node's owner.
function model.owners(world)
  local owners = {}
  for tag, node in pairs(world.nodes) do
    for _, child in ipairs(node.children) do
      owners[child] = tag
    end
  end
  return owners
end

--- Adds a node and what it owns to a set, as far as they are in play.
function model.family(world, tag, set)
  if not world.nodes[tag].stash then
    set[tag] = true
    for _, child in ipairs(world.nodes[tag].children) do
      model.family(world, child, set)
    end
  end
  return set
end

function model.erase(world, doomed)
  for tag in pairs(doomed) do
    world.nodes[tag] = nil
  end
  world.quest.link = not doomed[world.quest.link] and world.quest.link or nil
  for _, node in pairs(next(doomed) and world.nodes or {}) do
    for _, key in ipairs({ "link", "rival", "call" }) do
      node[key] = not doomed[node[key]] and node[key] or nil
    end
    for tag in pairs(doomed) do
      node.marks[tag], node.seen[tag] = nil, nil
      model.take_out(node.children, tag)
    end
  end
end

--- The nodes that strong mentions lead to from the quest and from those that `is_start` accepts. With `owners`, a
--- child leads to its owner too.
local function reach(world, is_start, barred, owners)
  local reached = {}
  local function visit(tag)
    if tag and not reached[tag] and not barred[tag] then
      local node = world.nodes[tag]
      reached[tag] = true
      visit(node.link)
      visit(node.dead and owners[tag])
      for _, child in ipairs(node.children) do
        visit(child)
      end
      for target in pairs(node.marks) do
        visit(target)
      end
    end
  end
  visit(world.quest.link)
  for tag, node in pairs(world.nodes) do
    visit(is_start(node) and tag)
  end
  return reached
end

local function is_kept(node)
  return node.stash or not node.dead
end

--- Forgets the dead that nothing links to.
function model.collect(world)
  local reached, doomed = reach(world, is_kept, {}, {}), {}
  for tag in pairs(world.nodes) do
    doomed[tag] = not reached[tag] or nil
  end
  model.erase(world, doomed)
end

--- The set of nodes that a stash of these takes: their families, and the dead that only they reach.
function model.going(world, tags)
  local going = {}
  for _, tag in ipairs(tags) do
    model.family(world, tag, going)
  end
  local reached = reach(world, is_kept, going, model.owners(world))
  for tag in pairs(world.nodes) do
    going[tag] = not reached[tag] or nil
  end
  return going
end

--- Whether a node that stays in play has a bind of one that goes, or shares its team.
function model.cannot_split(world, going)
  local teams = {}
  for tag in pairs(going) do
    teams[world.nodes[tag].team or tag] = true
  end
  for tag, node in pairs(world.nodes) do
    if not (going[tag] or node.stash) and (going[node.call] or teams[node.team]) then
      return true
    end
  end
  return false
end

--- The nodes in play that the game sees no owner of.
function model.roots(world)
  local owners, roots = model.owners(world), {}
  for tag, node in pairs(world.nodes) do
    roots[tag] = not (node.stash or node.dead) and (not owners[tag] or world.nodes[owners[tag]].stash) or nil
  end
  return model.keys(roots)
end

return model
