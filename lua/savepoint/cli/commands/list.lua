local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local notation = require("savepoint.inspect.notation")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local savepoint = require("savepoint")

local META_ROOM = 40

local list = {
  summary = "List the slots in and below a folder, newest first.",
  details = "Only their headers are read. Exits with 1 if a slot is seen to be damaged.",
}

function list.declare(parser)
  parser:argument("dir", "A folder of save slots.")
  options.json(parser)
end

local function make_row(slot)
  local name = output.paint("bold", failure.label(slot.name))
  if slot.error then
    local backup = slot.backup and " (it has a backup)" or ""
    return { name, output.paint("red", output.one_line(slot.error)) .. backup }
  end
  return {
    name,
    slot.saved_at and output.time(slot.saved_at) or "",
    slot.version and core.quote(slot.version) or "",
    slot.level and notation.name(slot.level) or "",
    core.quote(slot.objects),
    slot.meta ~= nil and notation.value(slot.meta, META_ROOM) or "",
  }
end

function list.run(given)
  -- To a game, a folder that is not there yet has no slots. Here it is a mistake.
  output.expect(failure.catch(given.dir, core.list_folder, given.dir))
  local slots = output.expect(savepoint.slots(given.dir):list(nil, { limits = limits.NONE }))
  local rows, is_fine = { { "slot", "saved", "version", "level", "objects", "meta" } }, true
  for column, title in ipairs(rows[1]) do
    rows[1][column] = output.paint("dim", title)
  end
  for position, slot in ipairs(slots) do
    rows[position + 1], is_fine = make_row(slot), is_fine and not slot.error
  end
  if given.json then
    output.json(output.list(slots))
  elseif slots[1] then
    output.columns(rows, { [3] = true, [5] = true })
  else
    output.line(failure.label(given.dir) .. ": no slots")
  end
  return is_fine
end

return list
