local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local notation = require("savepoint.inspect.notation")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local saves = require("savepoint.cli.saves")
local stash_list = require("savepoint.inspect.stash_list")
local tables = require("savepoint.base.tables")

local ROOM = 200

local info = {
  summary = "Print a save's header.",
  details = "Exits with 1 if the header can be read but the rest cannot.",
}

function info.declare(parser)
  parser:argument("file", "A save, binary or JSON.")
  options.json(parser)
end

---@param save savepoint.OpenedSave
local function make_report(save)
  local header = save.header or {}
  local report = { file = save.path, format = save.format, bytes = #save.bytes, error = save.problem, code = save.code }
  report.holds = save.is_plain and "value" or "world"
  for _, key in ipairs({ "version", "level", "meta", "saved_at", "objects", "fingerprint", "partial" }) do
    report[key] = header[key]
  end
  if save.snapshot then
    report.kinds, report.resources = {}, tables.sorted_keys(save.snapshot.resources)
    for _, record in ipairs(save.snapshot.objects) do
      report.included = record.included and (report.included or 0) + 1 or report.included
      if record.kind then
        report.kinds[record.kind] = (report.kinds[record.kind] or 0) + 1
      end
    end
    for _, stash in ipairs(stash_list(save.snapshot)) do
      report.stashes = report.stashes or {}
      report.stashes[stash.name], report.stashed = stash.objects, (report.stashed or 0) + stash.objects
    end
  end
  return report
end

local function print_report(report)
  local rows = {}
  local function add(name, value, describe)
    if value ~= nil and (type(value) ~= "table" or next(value) ~= nil) then
      rows[#rows + 1] = { output.paint("dim", name), describe(value, ROOM) }
    end
  end
  local format = report.format == "json" and "JSON" or report.format
  add("file", report.file, failure.label)
  add("format", ("%s %s, %s"):format(format, report.holds, output.bytes(report.bytes)), tostring)
  add("saved", report.saved_at, output.time)
  add("version", report.version, core.quote)
  add("level", report.level, core.quote)
  add("meta", report.meta, notation.value)
  add("fingerprint", report.fingerprint, failure.label)
  add("partial", report.partial, notation.items)
  add("objects", report.objects, core.quote)
  add("included", report.included, core.quote)
  add("stashed", report.stashed, core.quote)
  add("kinds", report.kinds, notation.items)
  add("resources", report.resources, notation.items)
  add("stashes", report.stashes, notation.items)
  add(report.code, report.error and output.paint("red", output.one_line(report.error)), tostring)
  output.columns(rows)
end

function info.run(given)
  local save = saves.open(given.file)
  local report = make_report(save.header and save or saves.expect_whole(save))
  if given.json then
    output.mark_lists(report, "resources")
    output.json(report)
  else
    print_report(report)
  end
  return not save.problem
end

return info
