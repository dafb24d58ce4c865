-- Holds format_reader.lua to what savepoint reads. It needs Lua 5.3 or later, and the zstd program.

local assert = require("luassert")
local helpers = require("spec.support.helpers")
local read = require("spec.support.format_reader")
local savepoint = require("savepoint")
local values = require("spec.support.values")

local function tagged(pattern)
  return function(name)
    return savepoint.decode(pattern:format(name))
  end
end

local function typed(name, value)
  local made = savepoint.decode('{"$type": "any", "value": null}')
  made["$type"], made.value = name, value
  return made
end

local function decompress(stored)
  local folder = helpers.make_folder()
  helpers.write_file(folder .. "/body.zst", stored)
  local complaint, status = helpers.shell("zstd --decompress --quiet " .. helpers.shell_quote(folder .. "/body.zst"))
  local body = status == 0 and helpers.read_file(folder .. "/body")
  helpers.remove_folder(folder)
  return assert(body, complaint)
end

local MAKE = {
  ref = savepoint.ref,
  constant = tagged('{"$const": %q}'),
  resource = tagged('{"$resource": %q}'),
  typed = typed,
  decompress = decompress,
}

--- Asserts that both read the same from a binary save, and returns the set of its tag bytes.
return function(bytes)
  local value, tags = read(bytes, MAKE)
  assert.are.equal(values.json(values.decode(bytes)), values.json(value))
  return tags
end
