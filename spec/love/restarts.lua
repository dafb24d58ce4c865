-- What `make love-test` gives to busted, under Xvfb: the LÖVE game, played by script over several runs.

local helpers = require("spec.support.helpers")

local BRIDGE_THE_GAP = "down right right right right right up right down down down "
local FLIP_THE_SWITCH = "down down down left right "
local ENTER_THE_WAREHOUSE = "up up up up up up right right right "

describe("the LÖVE game", function()
  local data, folder

  before_each(function()
    data = helpers.make_folder()
    folder = data .. "/love/savepoint-harbor"
  end)

  after_each(function()
    helpers.remove_folder(data)
  end)

  --- Starts the game, plays the words of spec/love/main.lua, and returns the states and menus that it printed.
  local function play(words)
    local command = "XDG_DATA_HOME=%s timeout 120 love spec/love %s"
    local output, status = helpers.shell(command:format(helpers.shell_quote(data), words))
    assert.are.equal(0, status, output)
    local printed = { state = {}, menu = {} }
    for what, text in ("\n" .. output):gmatch("\n(%l+): ([^\n]*)") do
      table.insert(printed[what] or {}, text)
    end
    return printed.state, printed.menu
  end

  it("loads after a restart what it saved, and goes on as it did before", function()
    local before = play(BRIDGE_THE_GAP .. FLIP_THE_SWITCH .. "f2 state " .. ENTER_THE_WAREHOUSE .. "state")
    assert.matches("afloat=true save_kind=Crate x=10 y=10", before[1])
    assert.matches("open=true save_kind=Door", before[1])
    assert.matches("coins=1 save_kind=Player steps=%d+ x=13 y=5", before[2])

    local after = play("state f3 state " .. ENTER_THE_WAREHOUSE .. "state")
    assert.matches("open=false save_kind=Door", after[1])
    assert.are.equal(before[1], after[2])
    assert.are.equal(before[2], after[3])
  end)

  it("lists each slot's screenshot and time, one saved as it quit too, and loads the one that is clicked", function()
    local before, menus = play("f3 menu right f2 state await_save menu down 3 f2")
    assert.are.same({ "empty empty empty; slot 1; That slot is empty.", "240x156 empty empty; slot 1; Saved." }, menus)

    local after, later_menus = play("menu click_first_slot state")
    assert.are.same({ "240x156 empty 240x156; slot 3; " }, later_menus)
    assert.are.same(before, after)
  end)

  it("falls back on the backup of a damaged save in LÖVE's save folder", function()
    local before = play("right f2 state down f2")
    local path = require("savepoint").slots(folder):path("slot1")
    helpers.write_file(path, helpers.read_file(path):sub(1, -10))

    local after, menus = play("f3 state menu")
    assert.are.same(before, after)
    assert.matches("Loaded its backup", menus[1])
  end)
end)
