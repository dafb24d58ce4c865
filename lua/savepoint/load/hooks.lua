-- Finds and calls objects' hooks. One that a kind's spec gives comes before the object's own.

local core = require("savepoint.core")
local scopes = require("savepoint.base.scopes")
local views = require("savepoint.image.views")

--- An entry, its object and its hook, in turn, for each that has the hook.
---@class savepoint.Calls
---@field view savepoint.View
---@field name string
---@field reached integer Where the latest call is in the list.
---@field made integer How many there have been.
---@field [integer] any

-- Past this many, a message only counts the problems.
local MOST_LISTED = 5
-- A load that can no longer be cancelled does not pause before its first on_unload.
local UNPAUSED = {}

local hooks = { LACKS = "it has no %s, and its kind declares no fields: give it all_fields = true" }

---@param view savepoint.View
---@param entry integer
---@param name string
---@return function?
function hooks.of(view, entry, name)
  return views.kind(view, entry)[name] or core.own_hook(view.objects[entry], name)
end

--- Whether the object can take data, by a hook or by declared fields.
---@param view savepoint.View
---@param entry integer
function hooks.can_apply(view, entry)
  return views.kind(view, entry).set_fields or hooks.of(view, entry, "apply_save_data")
end

---@param scope savepoint.Scope
---@param view savepoint.View
---@param entries integer[]
---@param name string
---@param calls savepoint.Calls?
local function search(scope, view, entries, name, calls)
  local first = 1
  while first <= #entries do
    local last = scopes.next_batch(scope, #entries, first)
    local lacking = core.find_hooks(view, entries, first, last, name, calls)
    if lacking then
      views.refuse(view, lacking, "invalid", hooks.LACKS, name)
    end
    first = last + 1
  end
end

--- Refuses the load if one of the objects cannot take data.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param entries integer[]
function hooks.require_applier(scope, view, entries)
  search(scope, view, entries, "apply_save_data")
end

---@param scope savepoint.Scope
---@param view savepoint.View
---@param entries integer[]
---@param name string
---@return savepoint.Calls
function hooks.find(scope, view, entries, name)
  local calls = { view = view, name = name, reached = 0, made = 0 }
  search(scope, view, entries, name, calls)
  return calls
end

--- Makes one of the calls. If the hook raises, that is a failure; or, with `problems`, a line there.
---@param scope savepoint.Scope
---@param calls savepoint.Calls
---@param position integer
---@param problems string[]?
function hooks.call(scope, calls, position, problems)
  calls.reached, calls.made = position, calls.made + 1
  local succeeded, traceback = core.call(calls[position + 2], calls[position + 1])
  if not (succeeded or problems) then
    views.refuse(calls.view, calls[position], "hook", "%s raised: %s", calls.name, traceback)
  elseif problems and not succeeded then
    local subject = calls.view.image:describe(calls[position])
    problems[#problems + 1] = ("%s: %s raised: %s"):format(subject, calls.name, traceback)
  end
  scopes.pace(scope, calls.made)
end

--- Calls on_unload, children first, and forgets the IDs that were generated for the objects.
---@param scope savepoint.Scope
---@param who savepoint.Identity
---@param view savepoint.View
---@param entries integer[] parents first
---@param problems string[]
function hooks.unload(scope, who, view, entries, problems)
  local calls = hooks.find(UNPAUSED, view, entries, "on_unload")
  for position = #calls - 2, 1, -3 do
    hooks.call(scope, calls, position, problems)
  end
  for position = 1, next(who.generated) and #entries or 0 do
    who.generated[view.objects[entries[position]] or false] = nil
  end
end

--- Calls after_load on the objects, and then on the resources.
---@param scope savepoint.Scope
---@param lists savepoint.Calls[]
---@param problems string[]
function hooks.wake(scope, lists, problems)
  for round = 1, 2 do
    for list = 1, #lists do
      local calls = lists[list]
      local resource_count = calls[1] and calls.view.image:counts()
      for position = 1, #calls, 3 do
        if (calls[position] <= resource_count) == (round == 2) then
          hooks.call(scope, calls, position, problems)
        end
      end
    end
  end
end

---@param problems string[]
---@return string
function hooks.summarise(problems)
  local listed = table.concat(problems, "\n", 1, math.min(#problems, MOST_LISTED))
  return #problems > MOST_LISTED and ("%s\n(and %d more)"):format(listed, #problems - MOST_LISTED) or listed
end

return hooks
