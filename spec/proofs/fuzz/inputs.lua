-- Where a fuzzer's inputs start, and how one holds several parts.

local helpers = require("spec.support.helpers")
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")

-- Sizes that a save states are worked out from the parts, so that a mutation may change their lengths.
local SEPARATOR = "\254|\253"

local inputs = {}

function inputs.of_parts(...)
  return table.concat({ ... }, SEPARATOR)
end

function inputs.parts(input)
  local parts = {}
  for part in (input .. SEPARATOR):gmatch("(.-)" .. SEPARATOR) do
    parts[#parts + 1] = part
  end
  return parts
end

function inputs.saved_values(format, compress)
  local options = { format = format, compress = compress, sorted = true }
  options.types, options.constants = sample.NAMES.types, sample.NAMES.constants
  local values = { sample.values(), savepoint.ref("door"), 1.5, "text" }
  for _, name in ipairs({ "integers", "floats", "texts", "keys", "shapes", "graph", "named" }) do
    values[#values + 1] = values[1][name]
  end
  local newer = sample.newer_values()
  for _, value in ipairs({ newer, newer.dice, newer.weak, newer.bind }) do
    values[#values + 1] = value
  end
  for i, value in ipairs(values) do
    values[i] = assert(savepoint.encode(value, options))
  end
  return values
end

--- Two stashes, one of which has the other's owner, and a fixed object.
local function with_nested_stashes()
  local game = sample.at_round(2)
  assert(game.world:refresh())
  assert(game.world:stash("hall", { "hall", "door" }, { with = game.world:get("grenade").dice }))
  return game.world
end

function inputs.saved_worlds(format, compress)
  local options, world = { format = format, compress = compress }, sample.at_round(2).world
  local old, modded = assert(world:snapshot({ level = "harbor", meta = { 1 } })), assert(world:snapshot())
  old.version, old.gone = 1, { "guard", 7 }
  for _, record in ipairs(modded.objects) do
    record.kind = ({ Actor = "Person", Chest = "Crate" })[record.kind] or record.kind
  end
  local saves = { assert(world:encode(options)), assert(sample.new().world:encode(options)) }
  saves[3] = assert(with_nested_stashes():encode(options))
  for _, snapshot in ipairs({
    old,
    modded,
    assert(world:snapshot({ traits = { "name", "open" } })),
    assert(world:snapshot({ kinds = { "Actor" }, omit_defaults = true })),
    assert(world:snapshot({ roots = { "cellar" }, resources = false })),
    assert(world:snapshot({ roots = { "grenade" } })),
    { savepoint = 1, objects = { { id = "a", kind = "Actor" }, { id = 2, kind = "Room", data = { notes = {} } } } },
  }) do
    saves[#saves + 1] = assert(savepoint.encode(snapshot, options))
  end
  return saves
end

--- Puts saves into the corpus, each as `to_input` gives it.
function inputs.seed(name, saves, to_input)
  local folder = os.getenv("FUZZ_SEEDS")
  for i, save in ipairs(folder and saves or {}) do
    helpers.write_file(("%s/seed-%s-%d"):format(folder, name, i), to_input and to_input(save) or save)
  end
end

return inputs
