-- Gives the objects their data. A load stops at the first failure. A rollback goes on, and lists them in `problems`.

local binds = require("savepoint.value.binds")
local core = require("savepoint.core")
local hooks = require("savepoint.load.hooks")
local scopes = require("savepoint.base.scopes")
local views = require("savepoint.image.views")

local apply = {}

--- Calls before_load on all that is reused.
---@param load savepoint.Load
---@param problems string[]?
function apply.reset(load, problems)
  for number = 1, #load.parts do
    local part = load.parts[number]
    part.resets = hooks.find(load.scope, part.view, part.reused, "before_load")
    for position = 1, #part.resets, 3 do
      hooks.call(load.scope, part.resets, position, problems)
    end
  end
end

---@param load savepoint.Load
---@param part savepoint.Part
---@param problems string[]?
local function apply_part(load, part, problems)
  local view, entries, read, progress = part.view, part.entries, part.reader(), { 0 }
  local who = view == load.saved and load.identity or nil
  part.progress = progress
  while progress[1] < #entries do
    local first = progress[1] + 1
    local last = scopes.next_batch(load.scope, #entries, first)
    local applied, caught = pcall(core.apply, view, entries, first, last, read, progress, who, load.copy_ids)
    if not applied and progress[1] < first then
      error(caught, 0)
    elseif not applied and problems then
      problems[#problems + 1] = ("%s: %s"):format(view.image:describe(entries[progress[1]]), tostring(caught))
    elseif not applied then
      views.blame(view, entries[progress[1]], caught)
    end
  end
end

---@param load savepoint.Load
---@param problems string[]?
function apply.data(load, problems)
  local parts = load.parts
  for number = 1, #parts do
    apply_part(load, parts[number], problems)
  end
  for number = 1, #parts do
    if parts[number].applied then
      parts[number].applied()
    end
  end
end

--- Reports each bind that cannot make its call. A method may be part of its object's data, so this comes after that.
---@param load savepoint.Load
function apply.binds(load)
  local found = load.saved.binds or {}
  for position = 1, #found, 2 do
    scopes.pace(load.scope, (position + 1) / 2)
    local problem = binds.empty_if_useless(found[position + 1], load.state.registry)
    if problem then
      local holder = load.saved.image:describe(found[position])
      table.insert(load.report.dropped_links, ("%s: a bind does nothing: %s"):format(holder, problem))
    end
  end
end

return apply
