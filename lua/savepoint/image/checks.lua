-- Checks a view's records: first the core's check of fields, links and owners, then the kinds' own `validate`.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local scopes = require("savepoint.base.scopes")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

---@class savepoint.CheckRequest
---@field purpose "save"|"load"|"trial"|"replay" As csrc/check/checker.h explains.
---@field entries? integer[] The records to check, if not all.
---@field registry? savepoint.Registry To check names against.
---@field strict? boolean
---@field partial? boolean Parents and links may lead out of the image.
---@field drops_dangling? boolean
---@field refuses_unknown? boolean
---@field refuses_unknown_types? boolean
---@field complaints? savepoint.Complaint[] It adds to these what it would have refused, and goes on.
---@field lists_links? boolean
---@field taken? table<integer, integer> In a replay: entries that their owners lose. Each has 0, or that owner.

--- What a check adds to a view. A holder is a record's entry, or a negative number for a table that is shared.
---@class savepoint.View
---@field edits? userdata What its reader will change.
---@field dropped_links string[]
---@field unknown_fields table<string, true>
---@field unknown_types table<string, true> With a registry.
---@field holders table<integer, integer> Of a load: who owns an entry, where the image does not say or is partial.
---@field loose integer[] Of a load: the objects that their parents do not have under an owning key.
---@field faults table<integer, string> Of a trial, by holder.
---@field needs integer[] Of a trial: pairs of a holder and an entry that it cannot do without.
---@field changed table<integer, true> Of a replay: the holders of mentions that are dropped or redirected.
---@field links integer[] With `lists_links`: pairs of a holder and an outside, included or "found" entry that it
--- links to, and not weakly.
---@field owns integer[] The same: pairs of a record and an outside entry under one of its owning keys.
---@field holds integer[] Of a trial or a replay: pairs of a holder and a shared table in it.

local checks = {}

---@param scope savepoint.Scope
---@param view savepoint.View
---@param request savepoint.CheckRequest
function checks.run(scope, view, request)
  scopes.finish(scope, core.check, view, request)
end

---@param kinds table<integer, savepoint.Kind|false>
local function any_validates(kinds)
  for _, kind in next, kinds do
    if kind and kind.validate then
      return true
    end
  end
  return false
end

---@param view savepoint.View
---@return boolean
function checks.has_validate(view)
  return any_validates(view.kinds) or any_validates(view.own_kinds)
end

--- Why the entry's kind refuses its data, if it does.
---@param view savepoint.View
---@param read fun(entry: integer): table
---@param entry integer
---@return string?
function checks.objection(view, read, entry)
  local validate = views.kind(view, entry).validate
  if not validate then
    return nil
  end
  local called, valid, why = core.call(validate, views.read(view, read, entry))
  if not called then
    views.refuse(view, entry, "hook", "validate raised: %s", valid)
  end
  return not valid and (type(why) == "string" and failure.label(why) or "validate refused it") or nil
end

---@param scope savepoint.Scope
---@param view savepoint.View
---@param read fun(entry: integer): table
---@param entries integer[]
function checks.validate(scope, view, read, entries)
  for position, entry in ipairs(entries) do
    scopes.pace(scope, position)
    local objection = checks.objection(view, read, entry)
    if objection then
      views.refuse(view, entry, "invalid", "%s", objection)
    end
  end
end

--- The same for each of the view's objects, if any kind has a `validate`.
---@param scope savepoint.Scope
---@param view savepoint.View
---@param names savepoint.Registry
---@param left_out table<integer, any>|false|nil the entries to pass over
function checks.validate_objects(scope, view, names, left_out)
  if checks.has_validate(view) then
    local entries = left_out and tables.filter(views.order(view), function(entry)
      return not left_out[entry]
    end) or views.order(view)
    checks.validate(scope, view, views.reader(scope, view, names, view.image:ids(), true), entries)
  end
end

--- Adds to `reached` all that its members lead to.
---@param reached table<integer, any>
---@param edges table<integer, integer[]>
function checks.spread(reached, edges)
  local waiting = {}
  for node in pairs(reached) do
    waiting[#waiting + 1] = node
  end
  while waiting[1] do
    for _, next_node in ipairs(edges[table.remove(waiting)] or {}) do
      waiting[#waiting + 1] = not reached[next_node] and next_node or nil
      reached[next_node] = reached[next_node] or true
    end
  end
end

--- Adds a check's list of pairs to `edges`, each from its second member to its first, or with `forward` the other way.
---@param edges table<integer, integer[]>
---@param list integer[]
---@param forward boolean?
---@return table<integer, integer[]>
function checks.add_edges(edges, list, forward)
  for position = 1, #list, 2 do
    local from, to = list[position + (forward and 0 or 1)], list[position + (forward and 1 or 0)]
    edges[from] = edges[from] or {}
    table.insert(edges[from], to)
  end
  return edges
end

return checks
