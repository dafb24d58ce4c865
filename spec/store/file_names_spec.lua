local helpers = require("spec.support.helpers")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

describe("a slot's file name", function()
  local here = store.sandbox()

  local DEVICES = " CON PRN AUX NUL COM1 LPT9 COM¹ CONIN$ "
  local AWKWARD = {
    "What now?",
    "What now%3F",
    'a<b>:"c"\\d|e*',
    "tab\tand\nline",
    "CON",
    "nul.txt",
    "Com1 ",
    "COM¹",
    "conin$",
    "aux/x",
    "dot./x",
    "dot.",
    "space /x",
    "12:30/run: 2/100%?",
    "._quick",
    ".?",
    "\239\191\191",
    ("?"):rep(249),
    ("é?"):rep(83) .. "/" .. ("*"):rep(66) .. "xxCON",
  }

  local function assert_portable(path)
    for part in path:gmatch("[^/]+") do
      assert.is_nil(part:find('[%c<>:"\\|?*]') or part:find("[. ]$") or part:find("^%._"), path)
      assert.is_nil(DEVICES:find(" " .. part:match("^[^.]*"):gsub(" +$", ""):upper() .. " ", 1, true), path)
      assert.is_true(#part <= 255 and not part:find("\239\191\191"), path)
    end
  end

  local function assert_round_trip(names)
    for i, name in ipairs(names) do
      tally.save(here.slots, name, 0, i)
    end
    local listed = store.names(here.slots:list())
    for i, name in ipairs(names) do
      assert.are.equal(i, (tally.in_slot(here.slots, name)))
      assert.are.equal(name, listed[#names + 1 - i])
      assert_portable(here.slots:path(name):sub(#here.folder + 2))
    end
    assert.are.equal(#names, #listed)
  end

  it("is one that every system accepts, and is listed as it was typed", function()
    assert_round_trip(AWKWARD)
    assert.are.same({ "12:30/run: 2/100%?" }, store.names(here.slots:list("12:30")))
    assert.are.same({ "dot./x" }, store.names(here.slots:list("dot.")))
  end)

  it("is so for random names", function()
    local PIECES = { "?", "%", "3F", ".", " ", "/", "con", "bak0", "_", "é", ":", ("<"):rep(40), "x" }
    local random, names, seen = helpers.random_source(13), {}, {}
    while #names < 150 do
      local name = ""
      for _ = 1, random(8) do
        name = name .. PIECES[random(#PIECES)]
      end
      if not seen[name] and here.slots:path(name) then
        names[#names + 1], seen[name] = name, true
      end
    end
    assert_round_trip(names)
  end)

  it("is the name itself wherever that is accepted", function()
    for _, name in ipairs({ "100%3F", "保存/一", "console", "a.b", "end." }) do
      assert.are.equal(here.path(name .. ".sav"), here.slots:path(name))
    end
  end)

  it("stays as it is for a slot that was stored as typed", function()
    here.shell("mkdir 12:30")
    for value, name in ipairs({ "12:30/why?", "why%3F" }) do
      assert(tally.world(value):save(here.path(name .. ".sav")))
      assert.are.equal(value, (tally.in_slot(here.slots, name)))
    end
    tally.save(here.slots, "12:30/why?", 3)
    tally.save(here.slots, "12:30/new", 4)
    tally.save(here.slots, "why?", 5)
    assert.are.same({ "why?", "12:30/new", "12:30/why?", "why%3F" }, store.names(here.slots:list()))
    assert.are.same({ "12:30/new", "12:30/why?" }, store.names(here.slots:list("12:30")))
    assert.are.equal(1, tally.in_file(here.path("12:30/why?.bak1")))
    assert(here.slots:delete("12:30/why?"))
    assert.are.equal("not_found", (tally.in_slot(here.slots, "12:30/why?")))
  end)

  it("may lie hundreds of folders down", function()
    assert_round_trip({ ("d/"):rep(300) .. "x" })
  end)
end)
