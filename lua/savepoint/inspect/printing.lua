-- What `print` shows of snapshots, diffs, reports, headers, tagged values and worlds.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local notation = require("savepoint.inspect.notation")
local shelves = require("savepoint.world.shelves")
local stash_list = require("savepoint.inspect.stash_list")
local tables = require("savepoint.base.tables")

local MOST_LINES = 40
local MOST_DROPPED_LINKS = 10
local REPORT_VALUES =
  { "name", "saved_at", "fingerprint", "meta", "with", "ids", "recovered_from", "recovered_because", "set_aside" }
local REPORT_LISTS = {
  "spawned", "removed", "kept", "skipped", "unknown_kinds", "unknown_types", "unknown_fields", "migrations",
  "dropped_links",
}

local printing = {}

---@param lines string[]
---@param items any[]
---@param most number
---@param describe fun(item: any): string
local function add_lines(lines, items, most, describe)
  for position = 1, math.min(#items, most) do
    lines[#lines + 1] = "  " .. describe(items[position])
  end
  if #items > most then
    lines[#lines + 1] = ("  ... %d more"):format(#items - most)
  end
end

--- `title: version 3, level "harbor", 2 objects`.
---@param title string
---@param header table
---@param ... string
---@return string
function printing.headline(title, header, ...)
  local version = header.version and "version " .. core.quote(header.version) or ""
  local level = header.level and "level " .. core.quote(header.level) or ""
  local said = {}
  for _, part in ipairs({ version, level, ... }) do
    said[#said + 1] = part ~= "" and part or nil
  end
  return said[1] and title .. ": " .. table.concat(said, ", ") or title
end

--- `Apple 7 in "fridge" { ripe = true }`.
---@param record savepoint.Record
---@return string
function printing.record(record)
  if type(record) ~= "table" then
    return core.quote(record)
  end
  local owner = record.parent and " in " .. core.quote(record.parent) or ""
  local data = notation.value(record.data or {})
  return ("%s%s%s %s"):format(notation.record(record), owner, notation.in_stash(record), data)
end

---@param stash savepoint.StashSummary
local function describe_stash(stash)
  local with = rawequal(stash.with, nil) and "" or ", with " .. notation.value(stash.with)
  return ("stash %s: %s%s"):format(core.quote(stash.name), notation.count(stash.objects, "object"), with)
end

---@param snapshot savepoint.Snapshot
local function print_snapshot(snapshot)
  local records, resources = snapshot.objects or {}, snapshot.resources or {}
  local title = snapshot.partial and "partial snapshot" or "snapshot"
  local lines = { printing.headline(title, snapshot, notation.count(#records, "object")) }
  lines[2] = not rawequal(snapshot.meta, nil) and "  meta " .. notation.value(snapshot.meta) or nil
  add_lines(lines, records, MOST_LINES, printing.record)
  add_lines(lines, tables.sorted_keys(resources), MOST_LINES, function(name)
    return ("resource %s %s"):format(core.quote(name), notation.value(resources[name]))
  end)
  add_lines(lines, stash_list(snapshot), MOST_LINES, describe_stash)
  return table.concat(lines, "\n")
end

--- Two long strings are shown from shortly before the place where they part.
local function describe_sides(from, to)
  local alike = 0
  if type(from) == "string" and type(to) == "string" then
    while alike < #from and from:byte(alike + 1) == to:byte(alike + 1) do
      alike = alike + 1
    end
  end
  if alike < 48 then
    return notation.value(from) .. " -> " .. notation.value(to)
  end
  local start = from:find("[^\128-\191]", alike - 16) or alike
  return ("from byte %d, %s -> %s"):format(start, notation.value(from:sub(start)), notation.value(to:sub(start)))
end

--- `health: 100 -> 80`.
---@param change savepoint.Change
---@return string
function printing.change(change)
  local place = change.field and "(" .. change.field .. "): " or ""
  if not rawequal(change.trait, nil) then
    local below = change.field or ""
    place = notation.path({ change.trait }, 1, 1) .. (below:find("^[^[]") and "." or "") .. below .. ": "
  end
  return place .. describe_sides(change.from, change.to)
end

--- `+ stash "mine"`, `- stash "mine"` or `~ stash "mine": with[1]: 5 -> 4`.
---@param change savepoint.Change
---@return string
function printing.stash_change(change)
  local name = "stash " .. core.quote(change.id)
  if change.trait then
    return ("~ %s: %s"):format(name, printing.change(change))
  elseif not change.to then
    return "- " .. name
  end
  return "+ " .. name .. (rawequal(change.to.with, nil) and "" or " with " .. notation.value(change.to.with))
end

---@param diff savepoint.Audit or a plain diff, which lacks what an audit adds
local function print_diff(diff)
  local stashes = diff.stashes or {}
  local changes = notation.count(#diff.changed + #diff.resources + #stashes, "change")
  local summary = ("%d added, %d removed, %s"):format(#diff.added, #diff.removed, changes)
  local lines = { "diff: " .. (diff.same and "no differences" or summary) }
  add_lines(lines, diff.added, MOST_LINES, function(record)
    return "+ " .. printing.record(record)
  end)
  add_lines(lines, diff.removed, MOST_LINES, function(id)
    return "- " .. core.quote(id)
  end)
  add_lines(lines, diff.changed, MOST_LINES, function(change)
    return ("~ %s: %s"):format(core.quote(change.id), printing.change(change))
  end)
  add_lines(lines, diff.resources, MOST_LINES, function(change)
    return ("~ resource %s: %s"):format(core.quote(change.id), printing.change(change))
  end)
  add_lines(lines, stashes, MOST_LINES, printing.stash_change)
  add_lines(lines, diff.unsaved or {}, MOST_LINES, function(lost)
    local kind, key = lost.kind and failure.label(lost.kind) or "object", notation.path({ lost.key }, 1, 1)
    local place = kind .. (key:find("^%[") and "" or ".") .. key
    return ("not saved: %s, in %s"):format(place, notation.count(lost.count, "object"))
  end)
  add_lines(lines, diff.ignored or {}, MOST_LINES, function(ignored)
    return ("not saved: %s among the entities (%d): %s"):format(ignored.value, ignored.count, ignored.advice)
  end)
  if diff.skipped and diff.skipped[1] then
    lines[#lines + 1] = ("  not audited (%d): %s"):format(#diff.skipped, notation.items(diff.skipped))
  end
  return table.concat(lines, "\n")
end

--- What a save, a load or a stash returns; or a file's header, which has no lists.
---@param report table
local function print_report(report)
  local title = "header"
  if report.dropped_links then
    title = report.spawned and "load report" or report.removed and "stash report" or "save report"
  end
  local objects = report.objects and notation.count(report.objects, "object") or ""
  local bytes = report.bytes and notation.count(report.bytes, "byte") or ""
  local lines = { printing.headline(title, report, objects, bytes) }
  for _, name in ipairs(REPORT_LISTS) do
    local list = report[name] or {}
    if list[1] and name == "dropped_links" then
      lines[#lines + 1] = ("  %s (%d):"):format(name, #list)
      add_lines(lines, list, MOST_DROPPED_LINKS, function(line)
        return "  " .. failure.label(line)
      end)
    elseif list[1] then
      lines[#lines + 1] = ("  %s (%d): %s"):format(name, #list, notation.items(list))
    end
  end
  for _, name in ipairs(REPORT_VALUES) do
    if not rawequal(report[name], nil) then
      lines[#lines + 1] = ("  %s: %s"):format(name, notation.value(report[name]))
    end
  end
  return table.concat(lines, "\n")
end

--- It calls no game code and changes nothing, so it is safe in a hook.
---@param state savepoint.State
---@return string
function printing.world(state)
  local lines = { printing.headline("world", state, notation.count(state.roots.count, "root")) }
  for _, sort in ipairs({ "kinds", "resources" }) do
    local names = tables.sorted_keys(state[sort])
    lines[#lines + 1] = names[1] and ("  %s: %s"):format(sort, notation.items(names)) or nil
  end
  local stashes = shelves.names(state.shelf)
  lines[#lines + 1] = stashes[1] and ("  stashes (%d): %s"):format(#stashes, notation.items(stashes)) or nil
  return table.concat(lines, "\n")
end

core.metatables.snapshot.__tostring = print_snapshot
core.metatables.report.__tostring = print_report
core.metatables.diff.__tostring = print_diff

for _, sort in ipairs({ "ref", "constant", "resource", "typed" }) do
  core.metatables[sort].__tostring = notation.value
end

return printing
