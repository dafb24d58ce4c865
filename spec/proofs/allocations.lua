-- Fails each allocation of a call in turn: Lua's, the core's, zstd's and cJSON's. AddressSanitizer finds the crashes,
-- and at the end the leaks. ONLY=pattern narrows it to some calls.

local difference = require("spec.support.exact").difference
local helpers = require("spec.support.helpers")
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")
local tally = require("spec.proofs.support.tally")

local starved, stride, seed = ...
local expect = tally.expect

-- Lua tries again after an emergency collection, so it takes two failures in a row for it to give up.
local SHORTAGES = { { "once", 1 }, { "twice", 2 }, { "for good", math.maxinteger // 2 } }
local HAS_STEPS = true
local LAST_TURNS = 5

local folder = helpers.make_folder()
local SLOTS = savepoint.slots(folder)
local OWN, FOREIGN = folder .. "/own/", "return { gold = 7 }"
local EMPTY, OLD, NEW = sample.new(), sample.at_round(1), sample.at_round(2)

local function expect_game(expected, game, what)
  local found = sample.difference(expected, game)
  expect(not found, "%s: %s", what, found)
end

local function expect_file(expected, path)
  local game = sample.new()
  assert(game.world:load(path))
  expect_game(expected, game, "the file")
end

-- A scenario sets one attempt up. It returns the call to starve, and a function that judges the result and code.

local function saving(path, save)
  local old_save = assert(OLD.world:encode({ format = path:match("json$") }))
  return function()
    local game = sample.at_round(2)
    helpers.write_file(path, old_save)
    return function()
      return save(game.world, path)
    end, function(result)
      expect_game(NEW, game, "the world")
      expect_file(result and NEW or OLD, path)
      assert(save(game.world, path))
      expect_file(NEW, path)
    end
  end
end

local function loading(path, before, make_game, load)
  assert(NEW.world:save(path))
  return function()
    local game = make_game()
    return function()
      return load(game.world, path)
    end, function(result, code)
      if code == "after_load" then -- the code says that these hooks may not have run
        game.world:get("hall"):after_load()
        game.world:get("cellar"):after_load()
      end
      if code ~= "rollback" then
        expect_game((result or code == "after_load") and NEW or before, game, "the world")
      end
      assert(load(game.world, path))
      expect_game(NEW, game, "after another load")
    end
  end
end

local function contents(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a")
end

--- Empties a folder of its own, puts these files there, and returns new slots on it.
local function slots_with(files, options)
  helpers.shell("rm -rf " .. helpers.shell_quote(OWN) .. "; mkdir " .. helpers.shell_quote(OWN))
  for name, bytes in pairs(files) do
    helpers.write_file(OWN .. name, bytes)
  end
  return savepoint.slots(OWN, options)
end

local function expect_files(files)
  local count = 0
  for name, bytes in pairs(files) do
    expect(contents(OWN .. name) == bytes, "%s is not as it should be", name)
    count = count + 1
  end
  local listed = helpers.shell("ls -A " .. helpers.shell_quote(OWN))
  expect(select(2, listed:gsub("\n", "")) == count, "the folder holds %s", listed)
end

--- The smallest world, since what is starved here is the handling of files.
local function small_world(gold)
  local world = savepoint.world()
  return world, world:resource("run", { gold = gold })
end

local function moving(call, format, extension)
  local function encoded(gold)
    return assert(small_world(gold):encode({ format = format }))
  end
  local before = { ["a" .. extension] = encoded(2), ["a.bak1"] = encoded(1), ["b" .. extension] = FOREIGN }
  local after = { ["b" .. extension] = encoded(2), ["b.foreign-1"] = FOREIGN }
  after["a" .. extension] = call == "copy" and encoded(2) or nil
  after[call == "copy" and "a.bak1" or "b.bak1"] = encoded(1)
  return function()
    local slots = slots_with(before)
    return function()
      return slots[call](slots, "a", "b", { force = true })
    end, function(result)
      os.rename(OWN .. "b.unreadable-1", OWN .. "b.foreign-1") -- force moves aside what there is no memory to read
      expect_files(result and after or before)
    end
  end
end

local function setting_aside(format, extension, save)
  return function()
    local slots, world = slots_with({ ["a" .. extension] = FOREIGN }, { format = format }), small_world(1)
    return function()
      return save(slots, world)
    end, function(result)
      if result then
        expect(savepoint.read(OWN .. "a" .. extension).resources.run.gold == 1, "the save is not there")
        expect(not result.set_aside or result.set_aside == OWN .. "a.foreign-1", "it names %s", result.set_aside)
        assert(os.rename(OWN .. "a.foreign-1", OWN .. "a" .. extension))
      end
      expect_files({ ["a" .. extension] = FOREIGN })
    end
  end
end

local function from_legacy(use)
  local function legacy(bytes)
    return { savepoint = 1, version = 0, objects = {}, resources = { run = { gold = tonumber(bytes:match("%d+")) } } }
  end
  return function()
    local slots = slots_with({ ["a.lua"] = FOREIGN }, { legacy = legacy, legacy_extension = ".lua" })
    local world, run = small_world(1)
    return function()
      return use(slots, world)
    end, function(result, code)
      if result and result[1] then
        expect(result[1].version == 0 or result[1].error:find("memory"), "the list has %s", result[1].error)
      elseif code ~= "rollback" then
        expect(run.gold == ((result or code == "after_load") and 7 or 1), "the gold is %s", run.gold)
      end
      expect_files({ ["a.lua"] = FOREIGN })
    end
  end
end

local function value_backups(format, extension)
  local name, options = "settings" .. extension, { backups = 1, format = format }
  local old = assert(savepoint.encode({ volume = 1 }, options))
  local damaged = old:sub(1, -2)
  return function()
    slots_with({ [name] = damaged, [name .. ".bak1"] = old })
    return function()
      local value, message, code = savepoint.read(OWN .. name, options)
      if not value then
        return nil, message, code
      end
      return savepoint.write(OWN .. name, value, options)
    end, function(result)
      if result then
        expect(savepoint.read(OWN .. name).volume == 1, "the backup was not read")
        assert(os.rename(OWN .. name .. ".damaged-1", OWN .. name))
      end
      expect_files({ [name] = damaged, [name .. ".bak1"] = old })
    end
  end
end

local function round_trip(options)
  local value = { sample.values(), sample.newer_values() }
  options.types, options.constants = sample.NAMES.types, sample.NAMES.constants
  return function()
    return function()
      local bytes, message, code = savepoint.encode(value, options)
      if not bytes then
        return nil, message, code
      end
      return savepoint.decode(bytes, options)
    end, function(result)
      local found = result and difference(value, result)
      expect(not found, "%s", found)
    end
  end
end

local function judge_attempt(judge, may_raise, returned, result, message, code)
  if not returned then
    expect(may_raise and result == "not enough memory", "it raised: %s", result)
    return judge()
  end
  local has_reason = type(message) == "string" and message:find("memory") and type(code) == "string"
  expect(result or has_reason, "it returned nil, %s, %s", message, code)
  judge(result, code)
end

--- An emergency collection calls no finalisers, so without this what has one piles up and slows every later attempt.
local function set_up(scenario)
  collectgarbage()
  return scenario()
end

--- Which allocations to fail: every `stride`th, and all of the last, where the most has been changed.
local function turns(scenario)
  local call = set_up(scenario)
  local count, turn = starved(0, 0, call), 0
  return function()
    repeat
      turn = turn + 1
    until (turn + seed) % stride == 0 or turn > count - LAST_TURNS
    return turn
  end
end

local function exhaust(name, scenario, length, has_steps)
  local outcomes, has_begun = {}, false
  for first in turns(scenario) do
    local call, judge = set_up(scenario)
    local attempts, returned, result, message, code = starved(first, first + length - 1, call)
    local outcome = not returned and "raised" or result and "done" or tostring(code)
    outcomes[outcome] = (outcomes[outcome] or 0) + 1
    -- Like any Lua function, a call raises if there is no memory to read its arguments with. One that has
    -- several steps may raise between them too. Either way it must have changed nothing.
    has_begun = has_begun or returned and not result and not has_steps
    tally.check(name, function()
      local succeeded, problem = pcall(judge_attempt, judge, not has_begun, returned, result, message, code)
      expect(succeeded, "at allocation %d (%s: %s): %s", first, outcome, message, problem)
    end)
    if attempts < first then
      break
    end
  end
  local parts = {}
  for outcome, count in pairs(outcomes) do
    parts[#parts + 1] = ("%s %d"):format(outcome, count)
  end
  table.sort(parts)
  print(("%-48s %s"):format(name, table.concat(parts, ", ")))
end

local function prove(name, scenario, has_steps)
  if not name:find(os.getenv("ONLY") or "") then
    return
  end
  for _, shortage in ipairs(SHORTAGES) do
    exhaust(name .. ", " .. shortage[1], scenario, shortage[2], has_steps)
  end
  tally.check(name, function()
    local litter = helpers.shell("find " .. helpers.shell_quote(folder) .. " -type f -name '.*'")
    expect(litter == "", "it left %s", litter)
  end)
end

local function save_now(world, path)
  return world:save(path)
end

local function save_on_a_thread(world, path)
  return world:save_async(path):wait()
end

local function save_to_slot(world, path)
  return SLOTS:save("save", world, { format = path:match("json$") })
end

local function load_file(world, path)
  return world:load(path)
end

local function load_slot(world)
  return SLOTS:load("save", world)
end

local function save_over(slots, world)
  return slots:save("a", world)
end

local function save_over_on_a_thread(slots, world)
  return slots:save_async("a", world):wait()
end

local function load_legacy(slots, world)
  return slots:load("a", world)
end

local function list_legacy(slots)
  return slots:list()
end

local function live_game()
  return sample.at_round(1)
end

--- A snapshot of the world as it is, so the world must end the same whether or not the call gets through.
local function restoring_part(narrowing)
  local snapshot = assert(OLD.world:snapshot(narrowing))
  return function()
    local game = live_game()
    assert(game.world:refresh())
    return function()
      return game.world:restore(snapshot)
    end, function(_, code)
      if code ~= "rollback" and code ~= "after_load" then
        expect_game(OLD, game, "the world")
      end
    end
  end
end

local function importing()
  local game, prefab = live_game(), assert(OLD.world:snapshot({ roots = { "cellar" } }))
  return function()
    return game.world:import(prefab)
  end, function(result, code)
    if not result and code ~= "rollback" and code ~= "after_load" then
      expect_game(OLD, game, "the world")
    end
    expect(code == "rollback" or game.world:encode(), "the world cannot be saved")
  end
end

local function saving_kept_records()
  local game, snapshot = sample.new(), assert(OLD.world:snapshot())
  table.insert(snapshot.objects, { id = "turret", kind = "Turret", data = { sees = savepoint.ref("hall") } })
  assert(game.world:restore(snapshot, { unknown = "keep" }))
  return function()
    return game.world:encode()
  end, function(result)
    expect(savepoint.decode(result or game.world:encode()).unclaimed[1] == "turret", "the kept record is lost")
  end
end

prove("restore of some traits", restoring_part({ traits = { "health", "name" } }))
prove("restore of some kinds", restoring_part({ kinds = { "Room", "Chest" } }))
prove("import", importing)
prove("save with kept records", saving_kept_records)
for _, format in ipairs(helpers.FORMATS) do
  local options = { format = format, compress = format == "binary" or nil, sorted = true }
  local path = folder .. (format == "json" and "/save.json" or "/save.sav")
  prove(format .. " value", round_trip(options), HAS_STEPS)
  prove(format .. " save", saving(path, save_now))
  prove(format .. " save on a thread", saving(path, save_on_a_thread), HAS_STEPS)
  prove(format .. " save to a slot", saving(path, save_to_slot), HAS_STEPS)
  prove(format .. " load into an empty world", loading(path, EMPTY, sample.new, load_file))
  prove(format .. " load over a live world", loading(path, OLD, live_game, load_file))
  prove(format .. " load from a slot", loading(path, OLD, live_game, load_slot), HAS_STEPS)
  local extension = path:match("%.%a+$")
  prove(format .. " copy of a slot", moving("copy", format, extension), HAS_STEPS)
  prove(format .. " rename of a slot", moving("rename", format, extension), HAS_STEPS)
  prove(format .. " file set aside", setting_aside(format, extension, save_over), HAS_STEPS)
  prove(format .. " file set aside on a thread", setting_aside(format, extension, save_over_on_a_thread), HAS_STEPS)
  prove(format .. " backups of a value", value_backups(format, extension), HAS_STEPS)
end
prove("legacy load", from_legacy(load_legacy), HAS_STEPS)
prove("legacy list", from_legacy(list_legacy), HAS_STEPS)
require("spec.proofs.allocations.stashes")(prove)
require("spec.proofs.allocations.history")(prove, function(load)
  return loading(folder .. "/save.sav", OLD, live_game, load)
end)

helpers.remove_folder(folder)
tally.finish()
