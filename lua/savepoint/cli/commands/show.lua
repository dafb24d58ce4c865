local choose_places = require("savepoint.cli.places")
local choose_rows = require("savepoint.cli.selection")
local failure = require("savepoint.base.failure")
local make_graph = require("savepoint.cli.graph")
local notation = require("savepoint.inspect.notation")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local print_dot = require("savepoint.cli.dot")
local printing = require("savepoint.inspect.printing")
local saves = require("savepoint.cli.saves")
local tables = require("savepoint.base.tables")
local tree = require("savepoint.cli.tree")

--- What is shown of the live world, or of one stash.
---@class savepoint.Section
---@field stash? savepoint.Node
---@field rows savepoint.Row[]
---@field resources savepoint.Node[]

-- No stash has a blank name.
local LIVE = ""

local show = {
  summary = "Show a save's objects as a tree, with their links.",
  details = "Broken links and owners are marked with '!'.",
}

function show.declare(parser)
  parser:argument("file", "A save, binary or JSON.")
  local about_id = "Only this object, what it owns, and the links to them. A UUID's start will do. May be repeated."
  parser:option("--id", about_id):count("*")
  parser:option("--kind", "Only objects of this kind. May be repeated."):count("*")
  options.places(parser)
  options.whole(parser, "--depth", "Go at most this many owners down.", 0)
  options.ignore_checksum(parser)
  parser:mutex(
    parser:flag("--full", "Give each field a line, and list every link."),
    parser:flag("--dot", "Print a graph for Graphviz."),
    parser:flag("--json", "Print the snapshot as JSON.")
  )
end

--- Narrows the snapshot to the sections. It says that it is partial, so restoring it would remove nothing.
---@param snapshot savepoint.Snapshot
---@param sections savepoint.Section[]
local function narrow(snapshot, sections)
  local tops, is_shown, stashes = {}, {}, {}
  local function shown_among(ids)
    return tables.filter(ids or {}, function(id)
      return is_shown[id]
    end)
  end
  for _, section in ipairs(sections) do
    for _, row in ipairs(section.rows) do
      is_shown[row.node.record.id] = true
      tops[#tops + 1] = row.depth == 0 and row.node.record.id or nil
    end
    local name = section.stash and section.stash.record.stash
    if name then
      stashes[name] = snapshot.stashes[name]
      stashes[name].roots = shown_among(stashes[name].roots)
    end
  end
  snapshot.objects = tables.filter(snapshot.objects, function(record)
    return is_shown[record.id]
  end)
  snapshot.roots, snapshot.stashes = shown_among(snapshot.roots), next(stashes) and stashes
  snapshot.partial = { roots = tops, traits = snapshot.partial and snapshot.partial.traits }
end

--- The live world comes first. A stash is left out if objects were picked, and none of them is in it.
---@param graph savepoint.Graph
---@param given table
---@param is_wanted fun(stash: string?): boolean
---@return savepoint.Section[]
---@return savepoint.Row[] rows those of them all
local function choose_sections(graph, given, is_wanted)
  local is_picked = given.id[1] or given.kind[1]
  local function is_in_wanted_place(node)
    return is_wanted(node.record.stash)
  end
  local rows = choose_rows(tables.filter(graph.objects, is_in_wanted_place), given)
  local rows_in = {} ---@type table<string, savepoint.Row[]>
  for _, row in ipairs(rows) do
    local place = row.node.record.stash or LIVE
    rows_in[place] = rows_in[place] or {}
    table.insert(rows_in[place], row)
  end
  local resources = is_wanted(nil) and not is_picked and graph.resources or {}
  local sections = { { rows = rows_in[LIVE] or {}, resources = resources } }
  for _, stash in ipairs(tables.filter(graph.stashes, is_in_wanted_place)) do
    local inside = rows_in[stash.record.stash]
    if inside or not is_picked then
      sections[#sections + 1] = { stash = stash, rows = inside or {}, resources = {} }
    end
  end
  return sections, rows
end

---@param save savepoint.OpenedSave
local function print_headline(save)
  local header = save.header or { objects = #save.snapshot.objects }
  output.line(printing.headline(failure.label(save.path), header, notation.count(header.objects, "object")))
  if header.meta ~= nil then
    output.line("meta " .. notation.value(header.meta))
  end
end

---@param given table
local function is_narrowed(given)
  return given.id[1] or given.kind[1] or given.stash[1]
end

---@param save savepoint.OpenedSave
---@param given table
local function show_world(save, given)
  local snapshot = saves.as_snapshot(save)
  if given.json and not (is_narrowed(given) or given.depth or given.live and snapshot.stashes) then
    return output.json(saves.contents(save))
  end
  local graph = make_graph(snapshot)
  local sections, rows = choose_sections(graph, given, choose_places(snapshot, given))
  local is_partial = snapshot.partial ~= nil
  if given.json then
    narrow(snapshot, sections)
    snapshot.resources = given.live and sections[1].resources[1] and snapshot.resources or {}
    output.json(snapshot)
  elseif given.dot then
    print_dot(sections, is_partial)
  else
    local links_to = (given.id[1] or given.stash[1]) and tree.links_into(graph, rows) or {}
    print_headline(save)
    local how = { full = given.full, depth = given.depth, is_partial = is_partial, links_to = links_to }
    for _, section in ipairs(sections) do
      tree.print(section, how)
    end
  end
end

function show.run(given)
  notation.remember_keys()
  local save = saves.open(given.file, given.ignore_checksum)
  if save.is_plain and not (given.json or given.dot or is_narrowed(given)) then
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
