local choose_places = require("savepoint.cli.places")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local notation = require("savepoint.inspect.notation")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local saves = require("savepoint.cli.saves")
local scopes = require("savepoint.base.scopes")
local snapshots = require("savepoint.image.snapshots")
local stash_list = require("savepoint.inspect.stash_list")
local tables = require("savepoint.base.tables")

---@class savepoint.Share
---@field name string
---@field bytes integer
---@field objects? integer
---@field fields? savepoint.Share[]

-- It takes about as many bytes as a link does.
local MENTION = 1000
-- The fields that are no string key of the data.
local ID, OTHER_KEYS = -math.huge, math.huge
local TITLES = { [ID] = "(IDs)", [OTHER_KEYS] = "(other keys)" }
local BAR_WIDTH = 24
local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

local size = {
  summary = "Show which kinds, fields and stashes take the bytes.",
  details = "Each field is encoded by itself, in binary and uncompressed, so the figures are estimates. "
    .. "Those of stashes are exact.",
}

function size.declare(parser)
  parser:argument("file", "A save, binary or JSON.")
  options.whole(parser, "--top", "Fields to show of each kind, and stashes to show.", 0):default("8")
  options.places(parser)
  options.json(parser)
end

--- Puts a number in place of each link, and of each later mention of a table, as a save does.
---@param values any[]
---@param seen table<table, true>
local function flatten(values, seen)
  local waiting = { values }
  while waiting[1] do
    local holder = table.remove(waiting)
    for key, value in next, holder do
      if seen[value] or getmetatable(value) == core.metatables.ref then
        holder[key] = MENTION
      elseif type(value) == "table" and not notation.is_name(value) then
        seen[value], waiting[#waiting + 1] = true, value
      end
    end
  end
end

---@param value any
local function packed_size(value)
  return #core.pack(value, nil, limits.NONE)
end

---@param shares savepoint.Share[]
---@return savepoint.Share[] largest_first
---@return integer total
local function rank(shares)
  local total, places = 0, {}
  for position, share in ipairs(shares) do
    total, places[share] = total + share.bytes, position
  end
  table.sort(shares, function(a, b)
    return a.bytes > b.bytes or a.bytes == b.bytes and places[a] < places[b]
  end)
  return shares, total
end

--- The share of some tables of one sort, field by field. Keys that are not strings count as one field.
---@param name string
---@param records table[]
---@param seen table<table, true>
---@return savepoint.Share
local function measure(name, records, seen)
  local columns, fields, overhead = {}, {}, packed_size({})
  for _, data in ipairs(records) do
    for key, value in next, data do
      local field = (type(key) == "string" or key == ID) and key or OTHER_KEYS
      columns[field] = columns[field] or {}
      table.insert(columns[field], value)
    end
  end
  for position, field in ipairs(tables.sorted_keys(columns)) do
    flatten(columns[field], seen)
    local bytes = math.max(packed_size(columns[field]) - overhead, #columns[field])
    fields[position] = { name = TITLES[field] or notation.name(field), bytes = bytes }
  end
  local ranked, bytes = rank(fields)
  return { name = name, bytes = bytes, fields = ranked }
end

--- What each stash takes of a binary file; for JSON, what it would take.
---@param scope savepoint.Scope
---@param save savepoint.OpenedSave
---@param stashes savepoint.StashSummary[]
---@return savepoint.Share[]
local function measure_stashes(scope, save, stashes)
  local shares = {}
  local view = save.format == "binary" and snapshots.open_binary(scope, save.bytes, limits.NONE)
    or snapshots.to_view(scope, save.snapshot, nil, limits.NONE)
  for position, stash in ipairs(stashes) do
    local frame = core.stash_frame(view.shelf --[[@as savepoint.ShelfBox]], stash.name)
    shares[position] = { name = stash.name, objects = stash.objects, bytes = #frame }
  end
  return shares
end

--- It spoils the save's snapshot.
---@param save savepoint.OpenedSave
---@param is_wanted fun(stash: string?): boolean
---@param stashes savepoint.StashSummary[]
---@return savepoint.Share[]
local function find_shares(save, is_wanted, stashes)
  local snapshot, shares, by_kind = saves.as_snapshot(save), {}, {}
  local seen, withs = {}, {}
  local records = tables.filter(snapshot.objects, function(record)
    return is_wanted(record.stash)
  end)
  for _, record in ipairs(records) do
    local kind = record.kind and notation.name(record.kind) or "(no kind)"
    by_kind[kind] = by_kind[kind] or {}
    record.data[ID] = record.id
    table.insert(by_kind[kind], record.data)
  end
  for position, kind in ipairs(tables.sorted_keys(by_kind)) do
    shares[position] = measure(kind, by_kind[kind], seen)
    shares[position].objects = #by_kind[kind]
  end
  for _, stash in ipairs(stashes) do
    withs[#withs + 1] = stash.with ~= nil and { with = stash.with } or nil
  end
  shares[#shares + 1] = withs[1] and measure("(stashes)", withs, seen) or nil
  for _, name in ipairs(tables.sorted_keys(is_wanted(nil) and snapshot.resources or {})) do
    local title = save.is_plain and "(value)" or "resource " .. core.quote(name)
    shares[#shares + 1] = measure(title, { snapshot.resources[name] }, seen)
  end
  if save.snapshot and is_wanted(nil) then
    shares[#shares + 1] = measure("(header)", { { meta = snapshot.meta, schema = snapshot.schema } }, seen)
  end
  return shares
end

---@param name string
---@param share savepoint.Share
---@param total integer
---@param colour "cyan"|"dim"
local function make_row(name, share, total, colour)
  local part = share.bytes / math.max(total, 1)
  local eighths = math.floor(part * BAR_WIDTH * 8 + 0.5)
  local bar = ("█"):rep(math.floor(eighths / 8)) .. EIGHTHS[eighths % 8]
  local objects = share.objects and notation.count(share.objects, "object") or ""
  return { name, objects, output.bytes(share.bytes), ("%.1f%%"):format(100 * part), output.paint(colour, bar) }
end

---@param shares savepoint.Share[]
---@param total integer
---@param top integer
local function print_shares(shares, total, top)
  local rows = {}
  for _, share in ipairs(shares) do
    rows[#rows + 1] = make_row(output.paint("bold", share.name), share, total, "cyan")
    local rest = { name = "", bytes = share.bytes }
    for position = 1, math.min(#share.fields, top) do
      local field = share.fields[position]
      rows[#rows + 1], rest.bytes = make_row("  " .. field.name, field, total, "dim"), rest.bytes - field.bytes
    end
    if top > 0 and #share.fields > top then
      rows[#rows + 1] = make_row(("  ... %d more"):format(#share.fields - top), rest, total, "dim")
    end
  end
  output.columns(rows, { [2] = true, [3] = true, [4] = true })
end

---@param save savepoint.OpenedSave
---@param stashes savepoint.Share[]
---@param total integer
---@param top integer
local function print_stashes(save, stashes, total, top)
  local all = { name = "stashes", objects = 0, bytes = total, fields = {} }
  for position, stash in ipairs(stashes) do
    all.objects = all.objects + stash.objects
    all.fields[position] = tables.merge(stash, { name = notation.value(stash.name) })
  end
  output.line("")
  output.line(save.format == "binary" and "As stored, and compressed:" or "As binary would store them, compressed:")
  print_shares({ all }, save.format == "binary" and #save.bytes or total, top)
end

function size.run(given)
  local save = saves.expect_whole(saves.open(given.file))
  local is_wanted = choose_places(saves.as_snapshot(save), given)
  local wanted = tables.filter(stash_list(saves.as_snapshot(save)), function(stash)
    return is_wanted(stash.name)
  end)
  local stashes, stashed = rank(wanted[1] and scopes.run(measure_stashes, save, wanted) or {})
  local shares, total = rank(find_shares(save, is_wanted, wanted))
  if given.json then
    for _, share in ipairs(shares) do
      output.mark_lists(share, "fields")
    end
    local report = { file = save.path, file_bytes = #save.bytes, bytes = total, parts = output.list(shares) }
    report.stashes = stashes[1] and stashes
    output.json(report)
  else
    local pattern = "%s: %s on disk, about %s as uncompressed binary"
    output.line(pattern:format(failure.label(save.path), output.bytes(#save.bytes), output.bytes(total)))
    print_shares(shares, total, given.top)
    if stashes[1] then
      print_stashes(save, stashes, stashed, given.top)
    end
  end
  return true
end

return size
