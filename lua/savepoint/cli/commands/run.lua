local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local events = require("savepoint.cli.events")
local failure = require("savepoint.base.failure")
local games = require("savepoint.cli.games")
local limits = require("savepoint.base.limits")
local options = require("savepoint.cli.options")
local output = require("savepoint.cli.output")
local savepoint = require("savepoint")

local TICK = arguments.whole(1)

local run = {
  summary = "Play a game without a window, and print snapshots as JSON lines.",
  details = "The game's file returns its world and a function step(tick, input, emit).",
}

function run.declare(parser)
  parser:argument("game", "The game's Lua file.")
  options.whole(parser, "--steps", "Ticks to play.", 0):default("60")
  options.whole(parser, "--every", "Print at every nth tick, and not only at the last.", 1)
  options.names(parser, "--snapshot", "Only these keys of save data, and the objects that have one.")
  options.names(parser, "--resources", "Only these resources; '' for none.")
  parser:option("--script", 'Input by tick: {"3": "jump"}.'):argname("<input.json>")
  options.names(parser, "--events", "List these events in meta; 'all' for all.")
  options.whole(parser, "--precision", "Decimals to round floats to.", 0, 17):default("4")
  parser:flag("--full", "Keep the fields that are at their defaults, and the declarations.")
  parser:option("--load", "Load this save first, and go on from its tick."):argname("<file>")
  parser:option("--save", "Save here after the last tick."):argname("<file>")
end

--- A JSON object's keys are strings, and a list's are numbers already.
---@param path string
---@return table<integer, any>
local function read_script(path)
  local script, inputs = output.expect(savepoint.read(path)), {}
  if type(script) ~= "table" then
    error(("%s: expected input by tick, got %s"):format(path, core.quote(script)), 0)
  end
  for key, input in pairs(script) do
    local tick = type(key) == "string" and key:find("^[1-9]%d*$") and tonumber(key) or key
    if not TICK.accepts(tick) then
      error(("%s: expected a tick, counted from 1, got the key %s"):format(path, core.quote(key)), 0)
    end
    inputs[tick] = input
  end
  return inputs
end

---@param log savepoint.EventLog
---@param given table
---@param tick integer
---@param level string?
local function print_snapshot(log, given, tick, level)
  local snapshot, message = log.world:snapshot({
    meta = { tick = tick, events = given.events and output.list(log.pending) or nil },
    level = level,
    traits = given.snapshot or nil,
    resources = given.resources or nil,
    precision = given.precision,
    omit_defaults = not given.full,
  })
  snapshot = output.expect(snapshot, message and ("tick %d: %s"):format(tick, message))
  snapshot.schema, log.pending = given.full and snapshot.schema or nil, {}
  output.json(snapshot, true)
  output.flush()
end

function run.run(given)
  local inputs = given.script and read_script(given.script) or {}
  local header = given.load and output.expect(savepoint.peek(given.load, { limits = limits.NONE })) or {}
  local world, step = games.load(given.game, header.level)
  if not arguments.callable.accepts(step) then
    error(("%s: expected it to return a step function after its world, got %s"):format(given.game, type(step)), 0)
  end
  if given.load then
    output.expect(world:load(given.load))
  end
  local first = type(header.meta) == "table" and TICK.accepts(header.meta.tick) and core.to_id(header.meta.tick) or 0
  local last, log = first + given.steps, events.new(world, given.events or {})
  for tick = first + 1, last do
    failure.call_hook(("tick %d: step"):format(tick), step, tick, inputs[tick], events.emitter(log, tick))
    if given.every and tick % given.every == 0 and tick < last then
      print_snapshot(log, given, tick, header.level)
    end
  end
  if given.save then
    output.expect(world:save(given.save, { meta = { tick = last }, level = header.level }))
  end
  print_snapshot(log, given, last, header.level)
  return true
end

return run
