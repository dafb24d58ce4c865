-- Runs the real savepoint command in a folder of its own.

local assert = require("luassert")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local quote = helpers.shell_quote
local TOP = helpers.shell("pwd"):gsub("\n$", "")

local cli = {}

cli.COMMAND = helpers.lua() .. " " .. quote(TOP .. "/bin/savepoint")
cli.GAME = quote(TOP .. "/spec/support/quay_game.lua")

--- Gives each spec of the calling block an empty folder.
function cli.use_folders(before_each, after_each)
  before_each(function()
    cli.folder = helpers.make_folder()
  end)
  after_each(function()
    helpers.remove_folder(cli.folder)
  end)
end

function cli.path(name)
  return cli.folder .. "/" .. name
end

function cli.write(name, bytes)
  helpers.write_file(cli.path(name), bytes)
end

function cli.read(name)
  return helpers.read_file(cli.path(name))
end

--- Writes a world of these records, with any other keys of a snapshot.
function cli.save(name, objects, rest)
  local snapshot = { savepoint = 1, objects = objects }
  for key, value in pairs(rest or {}) do
    snapshot[key] = value
  end
  assert(savepoint.write(cli.path(name), snapshot))
end

function cli.harbor()
  local ref = savepoint.ref
  return {
    { id = "house", kind = "House", data = { name = "Seaview", children = { ref("fridge"), ref("outlet") } } },
    { id = "fridge", kind = "Fridge", parent = "house", data = { children = { ref(7) } } },
    { id = 7, kind = "Apple", parent = "fridge", data = { ripe = 0.5 } },
    { id = "outlet", kind = "Outlet", parent = "house", data = {} },
    { id = "cable", kind = "Cable", data = { ends = { ref("outlet"), ref("fridge") } } },
  }, { version = 3, level = "harbor", resources = { score = { points = 2 } } }
end

--- Runs a shell line in the folder, with `savepoint` as the command. Returns standard output, status, standard error.
function cli.shell(line)
  local pattern = 'cd %s && unset NO_COLOR && savepoint() { %s "$@"; } && { %s; } 2>.stderr'
  local printed, status = helpers.shell(pattern:format(quote(cli.folder), cli.COMMAND, line))
  return printed, status, cli.read(".stderr")
end

function cli.run(words)
  return cli.shell("savepoint " .. words)
end

--- What the command prints, given that it exits with `status` (default 0) and complains of nothing.
function cli.output(words, status)
  local printed, actual, complaint = cli.run(words)
  assert.are.same({ status or 0, "" }, { actual, complaint })
  return printed
end

function cli.json(words, status)
  return assert(require("dkjson").decode(cli.output(words .. " --json", status)))
end

function cli.assert_holds(text, ...)
  for _, part in ipairs({ ... }) do
    assert.is_truthy(text:find(part, 1, true), ("%q is not in: %s"):format(part, text))
  end
end

--- Asserts exit status 2, and one line on standard error that holds each part. Returns standard output.
function cli.assert_trouble(words, ...)
  local printed, status, complaint = cli.run(words)
  assert.are.equal(2, status, complaint)
  assert.is_truthy(complaint:find("^savepoint: [^\n]+\n$"), complaint)
  assert.is_nil(complaint:find("traceback"))
  cli.assert_holds(complaint, ...)
  return printed
end

return cli
