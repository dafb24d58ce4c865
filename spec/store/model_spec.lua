-- Random play in one folder, beside a model of which slot holds what, and of which files must survive.

local core = require("savepoint.core")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

local SEEDS, STEPS, DAMAGED_KEPT = 12, 120, 5
local RING = { "autosave_1", "autosave_2", "autosave_3" }
local NAMES = { "quick", "why?", "ana/quick", RING[1], RING[2], RING[3] }

--- Each makes the bytes of a file that savepoint does not understand, which differ for each number.
local ODD_FILES = {
  damaged = function(number, format)
    return assert(tally.world(number):encode({ format = format })):sub(1, -2)
  end,
  foreign = function(number)
    return "return { gold = " .. number .. " }"
  end,
  plain = function(number, format)
    return assert(savepoint.encode({ volume = number }, { format = format }))
  end,
  later_version = function(number, format)
    return assert(tally.world(number, { version = 2 }):encode({ format = format }))
  end,
  later_format = function(number, format)
    return store.later_format(format, number)
  end,
}
local ODD_SORTS = { "damaged", "damaged", "damaged", "foreign", "plain", "later_version", "later_format" }

local Play = helpers.class({ pick = helpers.pick })

function Play:stem(name)
  return (self.slots:path(name):gsub("%.%a+$", ""))
end

--- The model knows a slot from a save to it until an odd file is put in its place.
function Play:saved(name, report, code)
  if report then
    self.known[name], self.later[name] = { value = self.step, at = self.step }, nil
  else
    assert.are.equal("protected", code)
  end
end

function Play:options()
  return { format = self:pick(helpers.FORMATS), force = self.random(2) == 1 }
end

function Play:save()
  local name, world, options = self:pick(NAMES), tally.world(self.step), self:options()
  local report, _, code
  if self.random(3) == 1 then
    report, _, code = self.slots:save_async(name, world, options):wait()
  else
    report, _, code = self.slots:save(name, world, options)
  end
  assert.is_truthy(report or not options.force)
  self:saved(name, report, code)
end

function Play:autosave()
  local oldest
  for _, name in ipairs(RING) do
    oldest = math.min(oldest or math.huge, self.known[name] and self.known[name].at or -1)
  end
  local report, _, code = self.slots:autosave(tally.world(self.step), self:options())
  local name = report and report.name
  assert.is_nil(self.later[name], "a later build's slot was taken")
  if oldest > 0 and self.known[name] and not next(self.has_plain) then
    assert.are.equal(oldest, self.known[name].at, "the ring did not replace its oldest save")
    self.seen.turns = self.seen.turns + 1
  end
  self:saved(name, report, code)
end

function Play:move(call)
  local from, to = self:pick(NAMES), self:pick(NAMES)
  local done, _, code = self.slots[call](self.slots, from, to, { force = self.random(2) == 1 })
  if done then
    self.known[to], self.later[to] = self.known[from], nil
    if call == "rename" then
      self.known[from], self.later[from] = nil, nil
    end
    self.seen.moves = self.seen.moves + 1
  else
    assert.is_true(code == "protected" or from == to or not self.known[from], code)
    assert.are.same(self.before, self.here.contents(), "a failed call changed a file")
  end
end

function Play:copy()
  self:move("copy")
end

function Play:rename()
  self:move("rename")
end

function Play:delete()
  local name = self:pick(NAMES)
  self.deleted = self:stem(name)
  assert.is_truthy(self.slots:delete(name) or not self.known[name])
  self.known[name], self.later[name] = nil, nil
end

function Play:load()
  local name = self:pick(NAMES)
  local value = tally.in_slot(self.slots, name)
  assert.are.equal(self.known[name] and self.known[name].value or value, value)
end

function Play:restart()
  self.slots = nil
  collectgarbage()
  self.slots = savepoint.slots(self.here.folder, { backups = self.random(4) - 1, format = self:pick(helpers.FORMATS) })
end

function Play:set_clock()
  self.clock.ahead = (self.random(2001) - 1001) * 86400
end

function Play:touch_files()
  local command = "find . -type f -name '*%s*' -exec touch -d @%d {} +"
  self.here.shell(command:format(self:pick({ "", "1", "q" }), self.random(2000) * 1000000))
end

--- Something else overwrites a slot's file or its first backup.
function Play:plant()
  local name, sort = self:pick(NAMES), self:pick(ODD_SORTS)
  local is_backup = self.random(4) == 1
  local path = is_backup and self:stem(name) .. ".bak1" or self.slots:path(name)
  local bytes = ODD_FILES[sort](self.step, self:pick(helpers.FORMATS))
  helpers.write_file(path, bytes)
  self.odd[bytes], self.before = sort, self.here.contents()
  self.has_plain[name] = self.has_plain[name] or sort == "plain" or nil
  if not is_backup then
    self.known[name], self.later[name] = nil, sort:find("later") and not self.has_plain[name] or nil
  end
end

local ACTIONS = "save save save autosave autosave autosave autosave copy rename delete load restart restart "
  .. "set_clock touch_files plant plant"

function Play:may_lose(file, bytes, after)
  local stem, ending = self.here.path(file):match("^(.*)%.([^.]*)$")
  local number = tonumber(ending:match("^damaged%-(%d+)$"))
  if number then
    return after[file:gsub("%d+$", number + DAMAGED_KEPT)]
  end
  return stem == self.deleted and self.odd[bytes] ~= "plain" and not ending:find("-", 1, true)
end

function Play:check_survivors()
  local after, held = self.here.contents(), {}
  for file, bytes in pairs(after) do
    held[bytes] = true
    self.seen.aside = self.seen.aside + (not self.before[file] and file:find("%-%d+$") and 1 or 0)
  end
  for file, bytes in pairs(self.before) do
    assert.is_truthy(held[bytes] or not self.odd[bytes] or self:may_lose(file, bytes, after), file .. " is destroyed")
  end
  self.before, self.deleted = after, nil
end

--- Listing tells the slots of every save, which would hide a fault in how a save finds its order. So it uses others.
function Play:check_list()
  local latest, count = math.huge, 0
  for _, slot in ipairs(assert(savepoint.slots(self.here.path(".")):list())) do
    local known = self.known[slot.name]
    if known then
      assert.is_nil(slot.error)
      assert.is_true(known.at <= latest, slot.name .. " is listed too late")
      latest, count = known.at, count + 1
    end
  end
  for _ in pairs(self.known) do
    count = count - 1
  end
  assert.are.equal(0, count, "a slot is not listed")
end

describe("random play among odd files, clocks and file times", function()
  local here = store.sandbox()
  local real_now, real_time, clock = core.now, os.time, { ahead = 0 }
  local actions, seen = {}, { turns = 0, moves = 0, aside = 0 }
  for action in ACTIONS:gmatch("%S+") do
    actions[#actions + 1] = action
  end

  before_each(function()
    rawset(core, "now", function()
      return real_now() + clock.ahead
    end)
    rawset(os, "time", function()
      return real_time() + clock.ahead
    end)
  end)

  after_each(function()
    rawset(core, "now", real_now)
    rawset(os, "time", real_time)
  end)

  for seed = 1, tonumber(os.getenv("MODEL_SEEDS")) or SEEDS do
    it("destroys none of them, and keeps the saves in order, with seed " .. seed, function()
      local play = { here = here, clock = clock, seen = seen, random = helpers.random_source(seed), before = {} }
      play.known, play.later, play.odd, play.has_plain = {}, {}, {}, {}
      here.shell("mkdir ana")
      setmetatable(play, Play):restart()
      for step = 1, STEPS do
        local action = play:pick(actions)
        play.step = step
        local succeeded, problem = pcall(function()
          play[action](play)
          play:check_survivors()
          play:check_list()
        end)
        assert(succeeded, ("step %d, %s: %s"):format(step, action, tostring(problem)))
      end
    end)
  end

  it("has reached full rings, moves, and files that are set aside", function()
    assert.is_true(seen.turns > 10 and seen.moves > 10 and seen.aside > 10, savepoint.encode(seen, { format = "json" }))
  end)
end)
