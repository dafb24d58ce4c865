-- The savepoint command: it parses the arguments, runs a subcommand, and turns any error into one line.

local argparse = require("argparse")
local core = require("savepoint.core")
local output = require("savepoint.cli.output")

---@class savepoint.Command
---@field summary string
---@field details string
---@field declare fun(parser: any) Adds its arguments to an argparse command.
---@field run fun(given: table): boolean False for a broken save, or for differences.

local COMMANDS = { "info", "list", "show", "size", "diff", "convert", "check", "run" }
local HELP_WIDTH = 80
local FINE, FOUND_SOMETHING, TROUBLE = 0, 1, 2

---@param name string
---@return savepoint.Command
local function find_command(name)
  return (require("savepoint.cli.commands." .. name))
end

--- argparse's own --help would print past `output`.
local function with_help(parser)
  return parser:add_help({
    action = function()
      output.line(parser:get_help())
      output.flush()
      os.exit(FINE)
    end,
  })
end

---@param given string[] as Lua was given them
---@return string[]
local function as_utf8(given)
  local words = {}
  for position, word in ipairs(given) do
    words[position] = core.argument_as_utf8(word, #given - position + 1)
  end
  return words
end

---@param words string[]
local function run(words)
  local parser = argparse("savepoint", "Look into, check, compare and convert saves, with or without their game.")
  with_help(parser)
  parser:epilog("Each command has its own --help."):command_target("command"):help_max_width(HELP_WIDTH)
  parser:usage_max_width(HELP_WIDTH)
  local asked = "savepoint"
  for _, name in ipairs(COMMANDS) do
    local command = find_command(name)
    local description = command.summary .. " " .. command.details
    command.declare(with_help(parser:command(name)):summary(command.summary):description(description))
    asked = words[1] == name and "savepoint " .. name or asked
  end
  local parsed, given = parser:pparse(words[1] and words or { "--help" })
  if not parsed then
    error(("%s (see %s --help)"):format(given:gsub("\n", ". "), asked), 0)
  end
  local is_fine = find_command(given.command).run(given)
  output.flush()
  return is_fine
end

---@param words string[]
---@return integer status
return function(words)
  local finished, result = pcall(run, as_utf8(words))
  if finished then
    return result and FINE or FOUND_SOMETHING
  elseif result ~= output.CLOSED_PIPE then
    output.complain(result)
  end
  return TROUBLE
end
