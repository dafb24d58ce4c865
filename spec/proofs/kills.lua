-- kills.lua KILLS SEED: kills a process that keeps saving to a slot, at random moments, in each mode. Then one that
-- keeps copying, renaming and setting aside. Then lets two processes save to one slot.

local helpers = require("spec.support.helpers")
local processes = require("processes")
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")
local tally = require("spec.proofs.support.tally")

local kill_count, random = tonumber(arg[1]), helpers.random_source(tonumber(arg[2]))
local expect = tally.expect

local ACTORS, SLOT, SAVES_IN_A_RACE = 40, "ana/quick", 10
local MODES = { "save", "threaded", "forked" }

local root = helpers.make_folder()
local journal_path = root .. "/journal"

local function save(folder, mode, round)
  local slots, world = savepoint.slots(folder), sample.at_round(round, ACTORS).world
  if mode == "save" then
    return assert(slots:save(SLOT, world))
  end
  return assert(slots:save_async(SLOT, world, { fork = mode == "forked" }):wait())
end

--- The round that the slot holds, whole, in its own file and not in a backup.
local function load_round(folder, name)
  local game = sample.new()
  local report = assert(savepoint.slots(folder):load(name or SLOT, game.world))
  expect(not report.recovered_from, "it fell back on %s", report.recovered_from)
  local found = sample.difference(sample.at_round(game.score.round, ACTORS), game)
  expect(not found, "round %d is not whole: %s", game.score.round, found)
  return game.score.round
end

local function files_in(folder)
  return select(2, helpers.shell("find " .. helpers.shell_quote(folder) .. " -type f"):gsub("\n", ""))
end

--- Starts a process that plays one round after another, and adds a byte to the journal at its start and after each.
local function start_saver(play, folder, mode, first_round)
  helpers.write_file(journal_path, "")
  local saver = processes.start(function()
    local journal = assert(io.open(journal_path, "ab"))
    for round = first_round, math.maxinteger do
      assert(journal:write("."):flush())
      play(folder, mode, round)
    end
  end)
  while helpers.read_file(journal_path) == "" do
    processes.sleep(100)
  end
  return saver
end

local function kill_savers(mode)
  local folder, durations = root .. "/" .. mode, {}
  for i = 1, 5 do
    local started = processes.now()
    save(folder, mode, 1)
    durations[i] = processes.now() - started
  end
  table.sort(durations)
  local round, tidy_count, seen = 1, files_in(folder), { old = 0, new = 0, unfinished = 0 }
  for _ = 1, kill_count do
    local files_before, saver = files_in(folder), start_saver(save, folder, mode, round + 1)
    processes.sleep(random(4 * durations[3]))
    -- A forked child dies with its game, as in a power cut, or outlives it, as in a crash.
    processes.kill(saver, random(3) > 1)
    local status = processes.wait(saver)
    tally.check(mode, function()
      expect(status == -9, "the saver ended by itself, with status %d", status)
      local confirmed = round + #helpers.read_file(journal_path) - 1
      round = load_round(folder)
      expect(round == confirmed or round == confirmed + 1, "round %d was saved, and %d loads", confirmed, round)
      local age = round == confirmed and "old" or "new"
      seen[age], seen.unfinished = seen[age] + 1, seen.unfinished + (files_in(folder) > files_before and 1 or 0)
    end)
  end
  local pattern = "%-9s %d kills: %d left the old save, %d the new; %d caught a temporary file"
  print(pattern:format(mode, kill_count, seen.old, seen.new, seen.unfinished))
  tally.check(mode .. ", afterwards", function()
    expect(seen.new + seen.unfinished > 0, "no kill came during a write")
    save(folder, mode, 1)
    expect(#savepoint.slots(folder):list("ana") == 1, "more than the slot is listed")
    expect(files_in(folder) == tidy_count, "the next save left %d files, not %d", files_in(folder), tidy_count)
  end)
end

local function foreign_text(round)
  return ("return { round = %d }"):format(round)
end

--- Saves over another program's file, and passes the save on through two more slots.
local function pass_on(folder, mode, round)
  local slots = savepoint.slots(folder)
  helpers.write_file(root .. "/foreign", foreign_text(round))
  assert(os.rename(root .. "/foreign", slots:path("old")))
  assert(slots:save("old", savepoint.world()))
  save(folder, mode, round)
  assert(slots:copy(SLOT, "copied", { force = true }))
  assert(slots:copy(SLOT, "copied", { force = true })) -- so that it has a backup
  assert(slots:rename("copied", "bo/renamed", { force = true }))
end

local function check_passed_on(folder, confirmed)
  local saved, renamed = load_round(folder), load_round(folder, "bo/renamed")
  expect(saved == confirmed or saved == confirmed + 1, "round %d was saved, and %d loads", confirmed, saved)
  expect(renamed == confirmed or renamed == saved, "round %d was renamed, and %d loads", confirmed, renamed)
  local copy, _, code = savepoint.read(folder .. "/copied.sav")
  expect(code == "not_found" or copy and load_round(folder, "copied") == saved, "the copy is not the save: %s", code)
  local kept = helpers.shell(("cat %s/old.*"):format(helpers.shell_quote(folder)))
  for round = 1, saved do
    expect(kept:find(foreign_text(round), 1, true), "the foreign file of round %d is gone", round)
  end
  return copy ~= nil
end

local function kill_movers()
  local folder, midway = root .. "/moves", 0
  save(folder, "save", 1)
  for _ = 1, kill_count do
    helpers.shell(("rm -f %s/old.*"):format(helpers.shell_quote(folder)))
    local started = processes.now()
    pass_on(folder, "save", 1)
    local duration, mover = processes.now() - started, start_saver(pass_on, folder, "save", 2)
    processes.sleep(random(3 * duration))
    processes.kill(mover, true)
    local status = processes.wait(mover)
    tally.check("moves", function()
      expect(status == -9, "the mover ended by itself, with status %d", status)
      midway = midway + (check_passed_on(folder, #helpers.read_file(journal_path)) and 1 or 0)
    end)
  end
  print(("%-9s %d kills: %d between a copy and the end of its rename"):format("moves", kill_count, midway))
  tally.check("moves, afterwards", expect, midway > 0, "no kill came during a rename")
end

local function race(folder, modes)
  local racers, statuses = {}, {}
  save(folder, "save", 1)
  for i, mode in ipairs(modes) do
    racers[i] = processes.start(function()
      for round = 1, SAVES_IN_A_RACE do
        save(folder, mode, 100 * i + round)
      end
    end)
  end
  local was_whole, problem = pcall(function()
    for _ = 1, SAVES_IN_A_RACE do
      load_round(folder)
    end
  end)
  for i, racer in ipairs(racers) do
    statuses[i] = processes.wait(racer)
  end
  expect(was_whole, "during the race: %s", problem)
  expect(statuses[1] == 0 and statuses[2] == 0, "a save failed")
  expect(load_round(folder) % 100 == SAVES_IN_A_RACE, "the slot holds neither process's last save")
end

for _, mode in ipairs(MODES) do
  kill_savers(mode)
end
kill_movers()
for _ = 1, math.ceil(kill_count / 10) do
  tally.check("two processes", race, root .. "/race", { MODES[random(3)], MODES[random(3)] })
end

helpers.remove_folder(root)
tally.finish()
