local helpers = require("spec.support.helpers")
local store = require("spec.support.store")
local tally = require("spec.support.tally")
local windows = require("windows")

--- Starts another Windows process, which has `savepoint`, `tally`, `windows`, `folder` and `slots`.
--- Returns its output, and a function that kills it.
local function start(here, source)
  local script = here.folder .. ".lua"
  helpers.write_file(script, ([[
    package.path = "./?.lua;" .. package.path
    local savepoint, tally, windows = require("savepoint"), require("spec.support.tally"), require("windows")
    local folder = %q
    local slots = savepoint.slots(folder)
    io.stdout:setvbuf("no")
    print(windows.process())
    %s]]):format(here.folder, source))
  local output = assert(io.popen(('""%s" "%s""'):format(("Z:" .. os.getenv("WINDOWS_LUA")):gsub("/", "\\"), script)))
  local process = assert(tonumber(output:read("*l")))
  assert(os.remove(script))
  return output, function()
    assert.is_true(windows.kill(process))
  end
end

describe("while another program holds a file open", function()
  local here = store.sandbox()

  before_each(function()
    tally.save(here.slots, "quick", 1, 2, 3)
  end)

  for file, sharing in pairs({ ["quick.sav"] = "rw", ["quick.bak1"] = "r", ["quick.bak2"] = "" }) do
    it("a save waits for " .. file .. " to be let go", function()
      local release = windows.hold(here.path(file), sharing)
      local job = here.slots:save_async("quick", (tally.world(4)))
      windows.sleep(200)
      assert.is_false(job:done())
      release()
      assert(job:wait())
      local values = { tally.in_file(here.path("quick.sav")), tally.in_file(here.path("quick.bak1")) }
      assert.are.same({ 4, 3 }, values)
    end)
  end

  it("a save gives up in the end, and the earlier one is whole", function()
    local before, release = helpers.read_file(here.path("quick.sav")), windows.hold(here.path("quick.sav"), "rw")
    helpers.assert_fails("io", { "quick.sav", "another program" }, here.slots:save("quick", (tally.world(4))))
    release()
    assert.are.equal(before, helpers.read_file(here.path("quick.sav")))
    assert.are.same({ "quick.bak1", "quick.bak2", "quick.sav" }, tally.files(here.folder))
    tally.save(here.slots, "quick", 5)
  end)

  it("a load waits for it, and takes no backup in its place", function()
    local output = start(here, [[
      local release = windows.hold(folder .. "/quick.sav", "")
      print("held")
      windows.sleep(200)
      release()]])
    assert.matches("held", output:read("*l"))
    assert.are.equal(3, (tally.in_slot(here.slots, "quick")))
    output:close()
  end)

  it("a load that gives up is io, and takes no backup in its place", function()
    local release = windows.hold(here.path("quick.sav"), "")
    finally(release)
    helpers.assert_fails("io", { "another program" }, here.slots:load("quick", (tally.world())))
  end)
end)

describe("savepoint's own readers", function()
  local here = store.sandbox()

  it("neither make a save fail nor miss the file, however busy they are", function()
    local padding = ("x"):rep(300000)
    assert(here.slots:save("quick", tally.world(padding), { compress = false }))
    local readers = {}
    for i = 1, 3 do
      readers[i] = start(here, [[
        local value
        repeat
          value = tally.in_file(folder .. "/quick.sav")
        until #value < 100
        io.write(value)]])
    end
    local failures = {}
    for i = 1, 41 do
      local world = tally.world(i <= 40 and padding .. i or "the last")
      failures[#failures + 1] = select(2, here.slots:save("quick", world, { compress = false }))
    end
    assert.are.same({}, failures)
    for _, reader in ipairs(readers) do
      assert.are.equal("the last", reader:read("*a"))
      reader:close()
    end
  end)
end)

describe("a process that is killed while it saves", function()
  local here = store.sandbox()
  local KILLS = tonumber(os.getenv("KILLS")) or 15

  for name, save in pairs({
    ["in its own thread"] = "slots:save('quick', world, options)",
    ["in the background"] = "slots:save_async('quick', world, options):wait()",
  }) do
    it(name .. " leaves the last save that it finished, or the next", function()
      local random, litter = helpers.random_source(1), 0
      -- Few kills come while a file is half written, so it goes on until one has.
      for round = 1, 20 * KILLS do
        local output, kill = start(here, ([[
          for number = %d, math.huge do
            local world = tally.world({ number, ("x"):rep(200000) })
            local options = { compress = false, format = number %% 3 == 0 and "json" or "binary" }
            assert(%s)
            io.write(("%%d\n"):format(number))
          end]]):format(round * 100000, save))
        local finished = tonumber(output:read("*l"))
        windows.sleep(random(40))
        kill()
        finished = tonumber(output:read("*a"):match("(%d+)%s+$")) or finished
        output:close()
        litter = litter + #here.shell("ls -A"):gsub("[^\n]*\n", function(file)
          return file:find("^%.savepoint%-") and "1" or ""
        end)
        local value, report = tally.in_slot(here.slots, "quick")
        assert.is_true(value[1] == finished or value[1] == finished + 1)
        assert.is_nil(report.recovered_from)
        if round >= KILLS and litter > 0 then
          break
        end
      end
      assert.is_true(litter > 0, "no kill came in the middle of a save")
      tally.save(here.slots, "quick", 0)
      assert.are.same({ "quick.bak1", "quick.bak2", "quick.sav" }, tally.files(here.folder))
    end)
  end
end)
