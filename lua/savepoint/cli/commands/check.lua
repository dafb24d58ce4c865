local failure = require("savepoint.base.failure")
local games = require("savepoint.cli.games")
local make_graph = require("savepoint.cli.graph")
local notation = require("savepoint.inspect.notation")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local saves = require("savepoint.cli.saves")

---@class savepoint.Finding
---@field file string
---@field ok? boolean
---@field code? savepoint.Code
---@field objects? integer
---@field errors string[]
---@field warnings string[]
---@field migrations integer[]

local MOST_LINES = 20

local check = {
  summary = "Look for damage and broken structure.",
  details = "With --game, make every check that the game's load would, in each stash too. "
    .. "Exits with 1 if any file fails.",
}

function check.declare(parser)
  parser:argument("file", "Saves, binary or JSON."):args("+")
  parser:option("--game", "A Lua file that returns the game's world."):argname("<game.lua>")
  parser:flag("--strict", "Fail on warnings too: what a load or unstash would skip or drop, or has no type for.")
  options.json(parser)
end

---@param finding savepoint.Finding
---@param save savepoint.OpenedSave
local function check_structure(finding, save)
  local graph = make_graph(save.snapshot)
  if graph.is_unreadable and save.header then
    finding.errors = {} -- the flaws say the same, and more
  end
  for _, node in ipairs(graph.nodes) do
    for _, flaw in ipairs(node.flaws) do
      table.insert(flaw.is_warning and finding.warnings or finding.errors, node.full_name .. ": " .. flaw.text)
    end
  end
  finding.code = finding.code or finding.errors[1] and "invalid"
end

---@param finding savepoint.Finding
---@param save savepoint.OpenedSave
---@param world savepoint.World
---@param is_strict boolean?
local function check_with_game(finding, save, world, is_strict)
  local how = { stashes = true, unknown_types = is_strict and "error" or nil }
  local report, message, code = world:check(save.bytes, how)
  if not report then
    finding.errors[1], finding.code = output.one_line(message), code
    return
  end
  finding.migrations = report.migrations
  for _, list in ipairs({ "unknown_kinds", "unknown_types", "unknown_fields", "skipped" }) do
    if report[list][1] then
      local names = notation.items(report[list])
      table.insert(finding.warnings, ("%s (%d): %s"):format(list:gsub("_", " "), #report[list], names))
    end
  end
  for _, line in ipairs(report.dropped_links) do
    table.insert(finding.warnings, "dropped: " .. line)
  end
end

---@param finding savepoint.Finding
local function print_finding(finding)
  local verdict = output.paint("red", finding.code or "failed")
  if finding.ok then
    local contents = finding.objects and notation.count(finding.objects, "object") or "a plain value"
    local migrated = finding.migrations[1] and ", after migrations " .. notation.items(finding.migrations) or ""
    verdict = ("%s (%s%s)"):format(output.paint("green", "ok"), contents, migrated)
  end
  output.line(failure.label(finding.file) .. ": " .. verdict)
  for _, sort in ipairs({ { "error", "red", finding.errors }, { "warning", "yellow", finding.warnings } }) do
    local title, colour, lines = sort[1], sort[2], sort[3]
    for position = 1, math.min(#lines, MOST_LINES) do
      output.line(("  %s %s"):format(output.paint(colour, title .. ":"), output.one_line(lines[position])))
    end
    if #lines > MOST_LINES then
      output.line(("  ... %s, which --json lists"):format(notation.count(#lines - MOST_LINES, "more " .. title)))
    end
  end
end

function check.run(given)
  local findings, worlds, is_fine = {}, {}, true
  for position, path in ipairs(given.file) do
    local save = saves.open(path)
    local finding = { file = path, code = save.code, errors = { save.problem }, warnings = {}, migrations = {} }
    if given.game and not save.problem then
      local level = save.header and save.header.level
      worlds[level or false] = worlds[level or false] or games.load(given.game, level)
      check_with_game(finding, save, worlds[level or false], given.strict)
    elseif save.snapshot then
      check_structure(finding, save)
    elseif type(save.value) == "table" and save.value.objects then
      finding.warnings[1] = 'it has "objects", but without "savepoint": 1 it is no world'
    end
    finding.objects = save.header and save.header.objects
    finding.ok = not (finding.errors[1] or given.strict and finding.warnings[1])
    findings[position], is_fine = finding, is_fine and finding.ok
    if given.json then
      output.mark_lists(finding, "errors", "warnings", "migrations")
    else
      print_finding(finding)
    end
  end
  if given.json then
    output.json(findings)
  end
  return is_fine
end

return check
