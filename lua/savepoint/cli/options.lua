-- Options, and readers of their values, that several subcommands share.

local options = {}

---@param parser any
function options.json(parser)
  parser:flag("--json", "Print JSON.")
end

---@param parser any
function options.ignore_checksum(parser)
  parser:flag("--ignore-checksum", "Try to read a damaged body. Some of its values will be wrong.")
end

--- Adds the options that places.lua reads.
---@param parser any
function options.places(parser)
  parser:option("--stash", "Only this stash. May be repeated."):argname("<name>"):count("*")
  parser:flag("--live", "Only what is in no stash; with --stash, that too.")
end

--- Adds an option that takes a whole number.
---@param parser any
---@param name string
---@param description string
---@param least integer
---@param most integer?
---@return any option
function options.whole(parser, name, description, least, most)
  return parser:option(name, description):argname("<n>"):convert(function(text)
    local number = #text <= 15 and text:find("^%d+$") and tonumber(text)
    if number and number >= least and number <= (most or number) then
      return number
    end
    local range = most and ("from %d to %d"):format(least, most) or ("of at least %d"):format(least)
    return nil, ("%s takes a whole number %s, not '%s'"):format(name, range, text)
  end)
end

--- Adds an option that takes names with commas between them, and may be repeated.
---@param parser any
---@param name string
---@param description string
function options.names(parser, name, description)
  parser:option(name, description):argname("<names>"):count("*"):init(false):action(function(given, key, text)
    given[key] = given[key] or {}
    for word in text:gmatch("[^,%s][^,]*") do
      table.insert(given[key], word:match("^.*%S"))
    end
  end)
end

return options
