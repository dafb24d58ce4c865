local limits = require("savepoint.base.limits")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local savepoint = require("savepoint")
local saves = require("savepoint.cli.saves")

local convert = {
  summary = "Convert a save between binary and JSON.",
  details = "Nothing is lost, the game's types and constants included. An existing output file is replaced.",
}

function convert.declare(parser)
  parser:argument("in", "A save, binary or JSON.")
  parser:argument("out", "The file to write: JSON if its name ends in .json, else binary.")
  parser:option("--format", "The format to write, whatever the name."):choices({ "binary", "json" })
  options.ignore_checksum(parser)
end

function convert.run(given)
  if given.out == "-" then
    error("convert writes only files; `savepoint show --json` prints a save", 0)
  end
  local save = saves.expect_whole(saves.open(given["in"], given.ignore_checksum))
  local how = { format = given.format, limits = limits.NONE }
  return output.expect(savepoint.write(given.out, saves.contents(save), how))
end

return convert
