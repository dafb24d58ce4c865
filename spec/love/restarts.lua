-- What `make love-test` gives to busted, under Xvfb: the LÖVE game, played by script over several runs.

local helpers = require("spec.support.helpers")

describe("the LÖVE game", function()
  local home, runs

  before_each(function()
    home, runs = helpers.make_folder(), 0
  end)

  after_each(function()
    helpers.remove_folder(home)
  end)

  --- Starts the game, with a new seed each time, and plays the words of spec/love/main.lua.
  ---@return table<string, string[]> printed the lines, by their first word
  local function play(words)
    runs = runs + 1
    local command = "unset XDG_DATA_HOME; HOME=%s SEED=%d timeout 300 love spec/love %s"
    local output, status = helpers.shell(command:format(helpers.shell_quote(home), runs, words))
    assert.are.equal(0, status, output:sub(-3000))
    local printed = { state = {}, outline = {}, saved = {}, files = {}, menu = {}, rewind = {}, bar = {} }
    for what, text in ("\n" .. output):gmatch("\n(%l+): ([^\n]*)") do
      table.insert(printed[what] or {}, text)
    end
    return printed
  end

  --- The same entities, timers and random numbers, and each entity within a few pixels.
  local function assert_alike(expected, actual)
    assert.are.equal(expected:gsub("@%S+", ""), (actual:gsub("@%S+", "")))
    local places = actual:gmatch("@(%S+),(%S+)")
    for x, y in expected:gmatch("@(%S+),(%S+)") do
      local actual_x, actual_y = places()
      assert.near(0, math.abs(actual_x - x) + math.abs(actual_y - y), 4, expected .. "\n" .. actual)
    end
  end

  it("saves at 100 moments of play, and a new process loads them and goes on as the first did", function()
    local words = {}
    for moment = 1, 100 do
      words[moment] = ("play=17 save=moment%d state outline play=6 outline"):format(moment)
    end
    local first = play(table.concat(words, " "))
    assert.are.equal(100, #first.saved)

    local chosen, orphans = {}, 0
    for moment = 1, 100 do
      local has_orphan = first.outline[2 * moment - 1]:find("OrphanedGrenade")
      orphans = orphans + (has_orphan and 1 or 0)
      chosen[#chosen + 1] = (moment % 9 == 1 or has_orphan and orphans <= 4) and moment or nil
    end
    assert.is_true(orphans >= 4, "too few grenades outlived their throwers")

    words = {}
    for position, moment in ipairs(chosen) do
      words[position] = ("load=moment%d state play=6 outline play=600 outline save=later"):format(moment)
    end
    local second = play(table.concat(words, " "))
    for position, moment in ipairs(chosen) do
      assert.are.equal(first.state[moment], second.state[position])
      assert_alike(first.outline[2 * moment], second.outline[2 * position - 1])
      assert.are_not.equal(second.outline[2 * position - 1]:match("0x%x+"), second.outline[2 * position]:match("0x%x+"))
    end
  end)

  it("plays on from one save in the same way, in the same process or another", function()
    local first = play("play=400 f2 await_save play=100 f3 await_load play=600 state")
    local second = play("f3 await_load play=600 state")
    assert.are.equal(first.state[1], second.state[1])
  end)

  it("lists each slot's screenshot and time, one saved as it quit too, and loads the one that is clicked", function()
    local before = play("f3 await_load menu play=90 f2 state await_save menu files play=30 3 f2")
    local menus = { "empty empty empty; slot 1; That slot is empty.", "240x156 empty empty; slot 1; Saved." }
    assert.are.same(menus, before.menu)
    assert.matches("slot1.sav", before.files[1], 1, true) -- love.filesystem sees it, though this is the first run

    local after = play("menu click_first_slot await_load state")
    assert.are.same({ "240x156 empty 240x156; slot 3; " }, after.menu)
    assert.are.same(before.state, after.state)
  end)

  it("rewinds to each moment while R is held, as far as its history goes, and plays on from there", function()
    local printed = play("play=102 state play=398 state play=200 hold_r=100 state hold_r=500 state play=50 outline")
    assert.are.same({ "0.666", "0.000" }, printed.rewind)
    assert.are.same({ printed.state[2], printed.state[1] }, { printed.state[3], printed.state[4] })
    assert.near(152 / 60, tonumber(printed.outline[1]:match("%S+")), 1e-6)
  end)

  it("shows a bar that grows as a slot loads, takes no other key meanwhile, and can cancel that", function()
    local printed = play("play=200 f2 state await_save play=100 state "
      .. "load_until=0.2 space load_until=0.7 escape await_load state menu load_until=0.9 await_load state")
    for position, least in ipairs({ 0.2, 0.7, 0.9 }) do
      local fraction, drawn = printed.bar[position]:match("(%S+) (%S+)")
      assert.near(least, tonumber(fraction), 0.1)
      assert.near(tonumber(fraction), tonumber(drawn), 0.01)
    end
    assert.matches("Cancelled.", printed.menu[1], 1, true)
    assert.are.same({ printed.state[2], printed.state[1] }, { printed.state[3], printed.state[4] })
  end)

  it("falls back on the backup of a damaged save in LÖVE's save folder", function()
    local before = play("play=90 f2 state play=30 f2")
    local path = require("savepoint").slots(home .. "/.local/share/love/savepoint-harbor"):path("slot1")
    helpers.write_file(path, helpers.read_file(path):sub(1, -10))

    local after = play("f3 await_load state menu")
    assert.are.same(before.state, after.state)
    assert.matches("Loaded its backup", after.menu[1])
  end)
end)
