-- Works out the roots, the index and the shelf that the world will have once a load is committed.

local absent = require("savepoint.load.absent")
local core = require("savepoint.core")
local find_newcomers = require("savepoint.load.newcomers")
local hooks = require("savepoint.load.hooks")
local identity = require("savepoint.world.identity")
local root_hooks = require("savepoint.load.root_hooks")
local roots = require("savepoint.world.roots")
local scopes = require("savepoint.base.scopes")
local shelves = require("savepoint.world.shelves")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

--- All that is worked out beforehand, so that the switch has nothing left that can fail.
---@class savepoint.Outcome
---@field newcomers? savepoint.View
---@field unwanted integer[] Entries of that.
---@field new_roots any[]
---@field entering? any[] Those, where `roots` has them already.
---@field removed table<any, true> What hooks took out of the world meanwhile.
---@field changes savepoint.AddOrRemove[] All the adds and removes that waited for the load,
---@field judged integer and how many it has dealt with. A game may make more between the last steps of a job.
---@field roots? savepoint.Roots An import only adds to the present ones.
---@field root_change savepoint.RootChange
---@field known? savepoint.View The next index.
---@field shelf savepoint.Shelf|false
---@field wakes savepoint.Calls[]

---@class savepoint.Load
---@field outcome savepoint.Outcome
---@field revived integer[] Saved entries whose objects had left the world, and come back as they are.

---@class savepoint.Part
---@field woken? integer[] Those that get after_load, if not just `entries`.

--- What constructors and hooks have added follows `absent`, like what was in the world before.
---@param load savepoint.Load
---@return savepoint.Outcome
local function judge_newcomers(load)
  local view, entries, removed = find_newcomers(load)
  local outcome = { newcomers = view, unwanted = {}, new_roots = {}, removed = removed, wakes = {} }
  if not view then
    return outcome
  end
  local is_taken, stays = tables.set_of(load.live and load.live.image:ids(load.staying) or {}), {}
  for _, entry in ipairs(entries) do
    local id, owner_stays = view.image:id(entry), stays[view.image:parent(entry)]
    local clashes = is_taken[id] or views.find(load.saved, id) and not views.kind(view, entry).transient
    stays[entry] = load.imports or not clashes and absent.stays(load, view, entry, owner_stays)
    if not stays[entry] then
      table.insert(outcome.unwanted, entry)
    elseif not owner_stays then
      table.insert(outcome.new_roots, view.objects[entry])
    end
    absent.report(load, view, entry, id, stays[entry])
  end
  return outcome
end

--- The children of these come and go with them, and never become roots.
---@param load savepoint.Load
---@return table<integer, true> entries live ones
local function find_staying_by_links(load)
  local entries = load.live.image:held_by_links()
  local stays = entries[1] and tables.set_of(load.staying) or {}
  return tables.set_of(tables.filter(entries, function(entry)
    return stays[entry]
  end))
end

--- The roots for certain, and the objects that are roots if nothing owns them any longer.
---@param load savepoint.Load
---@return any[] certain
---@return any[] doubtful
local function list_roots(load)
  local saved, live, certain, doubtful = load.saved, load.live --[[@as savepoint.View]], {}, {}
  if load.partial and live then
    local leaves = tables.set_of(load.leaving)
    for _, entry in ipairs(live.image:roots()) do
      certain[#certain + 1] = not leaves[entry] and live.objects[entry] or nil
    end
  end
  for _, entry in ipairs(saved.image:roots()) do
    certain[#certain + 1] = saved.objects[entry]
  end
  local was_root = load.staying[1] and tables.set_of(live.image:roots())
  local stays_by_links = load.staying[1] and find_staying_by_links(load)
  for _, entry in ipairs(load.staying) do
    local parent = live.image:parent(entry)
    if was_root[entry] then
      certain[#certain + 1] = live.objects[entry]
    elseif parent and not (stays_by_links[parent] or views.kind(live, entry).transient) then
      doubtful[#doubtful + 1] = live.objects[entry]
    end
  end
  for _, entry in ipairs(saved.loose) do
    doubtful[#doubtful + 1] = saved.objects[entry]
  end
  return certain, doubtful
end

--- Walks what has been loaded, and adds to `certain` each doubtful object that nothing owns.
---@param load savepoint.Load
---@param certain any[]
---@param doubtful any[]
---@return savepoint.View
local function walk_loaded(load, certain, doubtful)
  local is_whole = not load.imports
  local request = { roots = tables.append(tables.merge(certain), doubtful), is_whole = is_whole, generates = is_whole }
  local view = walks.walk(load.scope, load.state, request, load.identity)
  for _, entry in ipairs(view.image:roots()) do
    certain[#certain + 1] = not view.image:parent(entry) and view.objects[entry] or nil
  end
  return view
end

--- Notes what the game must be told, and returns those of the roots that the world itself holds.
---@param load savepoint.Load
---@param outcome savepoint.Outcome
---@param after any[] the roots that the load has decided on
---@return any[]
local function change_roots(load, outcome, after)
  local state = load.state
  if not root_hooks.are_wanted(state) then
    return after
  end
  local is_added_by_game = tables.set_of(outcome.new_roots)
  local before = load.live and root_hooks.roots_of(load.live) or {}
  local decided = not outcome.new_roots[1] and after or tables.filter(after, function(object)
    return not is_added_by_game[object]
  end)
  outcome.root_change = root_hooks.compare(load.scope, state, before, decided)
  if not state.defaults.entities then
    return after
  end
  scopes.rest(load.scope)
  return tables.filter(after, function(object)
    return state.roots.places[object] or is_added_by_game[object]
  end)
end

---@param load savepoint.Load
---@param outcome savepoint.Outcome
local function prepare_import(load, outcome)
  local saved, certain, doubtful = load.saved, {}, {}
  local is_included, _, record_count = saved.image:included(), saved.image:counts()
  for _, entry in ipairs(load.spawns) do
    local parent = saved.holders[entry] or saved.image:parent(entry)
    local is_root = parent and parent > record_count or not (parent or is_included[entry])
    certain[#certain + 1] = is_root and saved.objects[entry] or nil
    core.give_id(load.identity, saved.objects[entry], load.copy_ids[entry])
  end
  for _, entry in ipairs(saved.loose) do
    doubtful[#doubtful + 1] = saved.image:parent(entry) <= record_count and saved.objects[entry] or nil
  end
  if doubtful[1] then
    walk_loaded(load, certain, doubtful)
  end
  outcome.new_roots = change_roots(load, outcome, tables.append(certain, outcome.new_roots))
end

---@param load savepoint.Load
---@param outcome savepoint.Outcome
local function prepare_world(load, outcome)
  local saved, live, who = load.saved, load.live --[[@as savepoint.View]], load.identity
  identity.restart_fixed(who, live.fixed, not load.partial and saved.gone or nil)
  for _, new in ipairs(load.new_ids) do
    core.give_id(who, new.object, new.id, new.owner)
  end
  scopes.rest(load.scope)
  local certain, doubtful = list_roots(load)
  tables.append(certain, outcome.new_roots)
  if load.partial or load.staying[1] or doubtful[1] or outcome.new_roots[1] then
    outcome.known = walk_loaded(load, certain, doubtful)
  else -- the world is just the save
    saved.fixed = saved.image:ids(load.revived)
    for position, id in ipairs(live.fixed) do
      scopes.pace(load.scope, position)
      local is_reused = rawequal(saved.objects[saved.image:find(id)], live.objects[live.image:find(id)])
      saved.fixed[#saved.fixed + 1] = is_reused and id or nil
    end
    outcome.known = saved
  end
  scopes.rest(load.scope)
  outcome.roots, outcome.new_roots = roots.new(change_roots(load, outcome, certain), load.scope), {}
end

--- For a stash or an unstash, which say what changes, and need no second walk.
---@param load savepoint.Load
---@param outcome savepoint.Outcome
local function prepare_moves(load, outcome)
  local moves = load.moves --[[@as savepoint.Moves]]
  local after = tables.filter(root_hooks.roots_of(load.live), function(object)
    return not moves.from_roots[object]
  end)
  for _, record in ipairs(moves.root_records) do
    after[#after + 1] = load.saved.objects[record]
  end
  tables.append(tables.append(after, moves.to_roots), outcome.new_roots)
  outcome.roots = roots.new(change_roots(load, outcome, after))
  outcome.entering, outcome.new_roots = tables.append(outcome.new_roots, moves.to_roots), {}
end

--- Notes the objects and the refs that the world must hold for its stashes' sake.
---@param load savepoint.Load
local function hold_for_stashes(load)
  local who = load.identity
  if not load.shelf then
    who.shelf, who.held, who.refs = false, false, false
    return
  end
  local held, refs = {}, {}
  who.shelf = load.shelf.box
  if load.live then
    shelves.add_held(held, load.shelf, load.live, tables.set_of(load.leaving))
    shelves.add_held(held, load.shelf, load.saved, {})
    for _, entry in ipairs(shelves.find_stashed(load.shelf, load.live)) do
      refs[#refs + 1] = core.ref(load.live.image:id(entry))
    end
  end
  for _, ref in pairs(views.refs(load.saved)) do
    refs[#refs + 1] = ref
  end
  if load.live then
    who.held, who.refs = held[1] and held or false, refs
  else
    who.refs = tables.append(refs, who.refs or {})
  end
end

--- The objects that only links may keep in the world: the save's, and those that the load leaves as they are.
---@param load savepoint.Load
---@return any[]
local function list_included(load)
  local saved, live, objects = load.saved, load.live, {}
  for _, entry in ipairs(saved.image:held_by_links()) do
    objects[#objects + 1] = saved.objects[entry]
  end
  if live and (load.partial or load.staying[1]) then
    local leaves = tables.set_of(load.leaving)
    for _, entry in ipairs(live.image:held_by_links()) do
      objects[#objects + 1] = not leaves[entry] and live.objects[entry] or nil
    end
  end
  return objects
end

--- A save_kind that a load wrote gives way to `kind_of` from now on, unless the two disagree already.
---@param who savepoint.Identity
---@param stamped any[]
local function note_stamps(who, stamped)
  for _, object in ipairs(stamped) do
    local stamp, answered, name = rawget(object, "save_kind"), core.call(who.kind_of, object)
    local kind = answered and who.kind_by_name[name]
    who.stamped_kinds[object] = (not kind or kind.name == stamp) and stamp or nil
  end
end

--- It changes nothing that a rollback needs.
---@param load savepoint.Load
return function(load)
  note_stamps(load.identity, load.stamped)
  identity.note_included(load.identity, list_included(load), not load.partial)
  hold_for_stashes(load)
  local outcome = judge_newcomers(load)
  outcome.changes, outcome.judged = load.scope.deferred, #load.scope.deferred
  outcome.root_change = root_hooks.NO_CHANGE;
  (load.imports and prepare_import or load.moves and prepare_moves or prepare_world)(load, outcome)
  for position = #load.parts, 1, -1 do
    local part = load.parts[position]
    table.insert(outcome.wakes, hooks.find(load.scope, part.view, part.woken or part.entries, "after_load"))
  end
  outcome.shelf, load.outcome = shelves.keep(load.shelf), outcome
end
