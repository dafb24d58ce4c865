local core = require("savepoint.core")
local notation = require("savepoint.inspect.notation")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local printing = require("savepoint.inspect.printing")
local savepoint = require("savepoint")
local saves = require("savepoint.cli.saves")

local COLOURS = { ["+"] = "green", ["-"] = "red", ["~"] = "yellow" }

local diff = {
  summary = "Compare two saves, of either format.",
  details = "Objects, resources, stashes, the version and the level count; meta and the time of saving do not. "
    .. "Exits with 0 if they are the same, 1 if they differ, and 2 on trouble.",
}

function diff.declare(parser)
  parser:argument("a", "The earlier save.")
  parser:argument("b", "The later save.")
  parser:option("--epsilon", "Numbers this close count as equal."):argname("<x>"):convert(function(text)
    local number = tonumber(text)
    return number and number >= 0 and number or nil, ("--epsilon takes a number of at least 0, not '%s'"):format(text)
  end)
  options.json(parser)
end

---@param result table
---@param earlier savepoint.Snapshot
---@param is_plain boolean?
local function print_result(result, earlier, is_plain)
  local names = {}
  for _, record in ipairs(earlier.objects) do
    names[record.id] = notation.record(record) .. notation.in_stash(record)
  end
  local function print_change(name, change)
    output.line(output.paint("yellow", "~ " .. name) .. printing.change(change))
  end
  for _, change in ipairs(result.header) do
    print_change("header: ", change)
  end
  for _, id in ipairs(result.removed) do
    output.line(output.paint("red", "- " .. names[id]))
  end
  for _, record in ipairs(result.added) do
    output.line(output.paint("green", "+ " .. printing.record(record)))
  end
  for _, change in ipairs(result.changed) do
    print_change(names[change.id] .. ": ", change)
  end
  for _, change in ipairs(result.resources) do
    print_change(is_plain and "" or ("resource %s: "):format(core.quote(change.id)), change)
  end
  for _, change in ipairs(result.stashes or {}) do
    local line = printing.stash_change(change)
    output.line(output.paint(COLOURS[line:sub(1, 1)], line))
  end
end

function diff.run(given)
  notation.remember_keys()
  local first, second = saves.expect_whole(saves.open(given.a)), saves.expect_whole(saves.open(given.b))
  if first.is_plain ~= second.is_plain then
    local plain, world = first.is_plain and first or second, first.is_plain and second or first
    error(("%s holds a world, but %s holds a plain value"):format(world.path, plain.path), 0)
  end
  local a, b = saves.as_snapshot(first), saves.as_snapshot(second)
  local result = setmetatable(savepoint.diff(a, b, given.epsilon), nil) --[[@as table]]
  result.header = {}
  for _, key in ipairs({ "version", "level" }) do
    if a[key] ~= b[key] then
      result.same, result.header[#result.header + 1] = false, { trait = key, from = a[key], to = b[key] }
    end
  end
  if given.json then
    output.mark_lists(result, "header", "added", "removed", "changed", "resources", "stashes")
    output.json(result)
  else
    print_result(result, a, first.is_plain)
  end
  return result.same
end

return diff
