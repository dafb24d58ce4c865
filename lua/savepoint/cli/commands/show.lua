local choose_rows = require("savepoint.cli.selection")
local failure = require("savepoint.base.failure")
local make_graph = require("savepoint.cli.graph")
local notation = require("savepoint.inspect.notation")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local print_dot = require("savepoint.cli.dot")
local printing = require("savepoint.inspect.printing")
local saves = require("savepoint.cli.saves")
local tree = require("savepoint.cli.tree")

local show = {
  summary = "Show a save's objects as a tree, with their links.",
  details = "Broken links and owners are marked with '!'.",
}

function show.declare(parser)
  parser:argument("file", "A save, binary or JSON.")
  local about_id = "Only this object, what it owns, and the links to them. A UUID's start will do. May be repeated."
  parser:option("--id", about_id):count("*")
  parser:option("--kind", "Only objects of this kind. May be repeated."):count("*")
  options.whole(parser, "--depth", "Go at most this many owners down.", 0)
  options.ignore_checksum(parser)
  parser:mutex(
    parser:flag("--full", "Give each field a line, and list every link."),
    parser:flag("--dot", "Print a graph for Graphviz."),
    parser:flag("--json", "Print the snapshot as JSON.")
  )
end

--- Narrows the snapshot to the rows. It says that it is partial, so restoring it would remove nothing.
---@param snapshot savepoint.Snapshot
---@param rows savepoint.Row[]
local function narrow(snapshot, rows)
  local roots, records, tops, is_shown = {}, {}, {}, {}
  for _, row in ipairs(rows) do
    is_shown[row.node.record.id] = true
    tops[#tops + 1] = row.depth == 0 and row.node.record.id or nil
  end
  for _, record in ipairs(snapshot.objects) do
    records[#records + 1] = is_shown[record.id] and record or nil
  end
  for _, id in ipairs(snapshot.roots or {}) do
    roots[#roots + 1] = is_shown[id] and id or nil
  end
  snapshot.objects, snapshot.roots, snapshot.resources = records, roots, {}
  snapshot.partial = { roots = tops, traits = snapshot.partial and snapshot.partial.traits }
end

---@param save savepoint.OpenedSave
local function print_headline(save)
  local header = save.header or { objects = #save.snapshot.objects }
  output.line(printing.headline(failure.label(save.path), header, notation.count(header.objects, "object")))
  if header.meta ~= nil then
    output.line("meta " .. notation.value(header.meta))
  end
end

---@param save savepoint.OpenedSave
---@param given table
local function show_world(save, given)
  local snapshot, is_picked = saves.as_snapshot(save), given.id[1] or given.kind[1]
  if given.json and not (is_picked or given.depth) then
    return output.json(saves.contents(save))
  end
  local graph = make_graph(snapshot)
  local rows, resources = choose_rows(graph, given), is_picked and {} or graph.resources
  local is_partial = snapshot.partial ~= nil
  if given.json then
    narrow(snapshot, rows)
    output.json(snapshot)
  elseif given.dot then
    print_dot(rows, resources, is_partial)
  else
    local links_to = given.id[1] and tree.links_into(graph, rows) or {}
    print_headline(save)
    local how = { full = given.full, depth = given.depth, is_partial = is_partial, links_to = links_to }
    tree.print(rows, resources, how)
  end
end

function show.run(given)
  notation.remember_keys()
  local save = saves.open(given.file, given.ignore_checksum)
  if save.is_plain and not (given.json or given.dot or given.id[1] or given.kind[1]) then
    tree.print_value(save.value)
  elseif not save.problem or save.snapshot and not given.json then
    show_world(save, given)
  elseif save.header and not (given.json or given.dot) then
    print_headline(save)
  end
  saves.expect_whole(save)
  return true
end

return show
