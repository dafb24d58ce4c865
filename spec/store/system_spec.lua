local helpers = require("spec.support.helpers")
local store = require("spec.support.store")
local tally = require("spec.support.tally")

local ERRORS = { ENOENT = 2, EIO = 5, ENOTTY = 25, ENOTSUP = 95 }
local IS_ROOT = helpers.shell("id -u") == "0\n"

describe("on an unusual system", function()
  local here = store.shimmed_sandbox()

  it("no file takes the place of a closed standard stream", function()
    for _, fork in ipairs({ "false", "true" }) do
      local source = [[shim("hold")
        local job = slots:save_async("quick", tally.world(1), { fork = %s })
        repeat
          print("frame") io.stderr:write("warning")
        until job:done() or io.popen("ls -A " .. folder):read("*a"):find("tmp")
        print("frame") io.stdout:flush() io.stderr:write("warning")
        shim("hold", 0)
        assert(job:wait() and not io.stderr:write("still closed"))]]
      here.run(source:format(fork), { prefix = [[sh -c 'exec "$@" <&- >&- 2>&-' sh]] })
      assert.are.equal(1, tally.in_file(here.path("quick.sav")))
    end
  end)

  it("a good save is not called corrupt when an engine's allocator refuses cJSON", function()
    assert(tally.world(1):save(here.path("quick.json")))
    local codes = here.run([[shim("json_hooks", 1)
      local codes = { select(3, slots:save("quick", (tally.world(2)))), (tally.in_slot(slots, "quick")) }
      shim("json_hooks", 2)
      return codes]])
    assert.are.same({ "limit", "limit" }, codes)
    assert.are.same({ ["quick.json"] = 1 }, here.values())
  end)

  it("no thread calls cJSON, however deep the earlier saves are", function()
    here.run([[shim("json_hooks", 2)
      local deep = {}
      for _ = 1, 900 do deep = { deep } end
      assert(tally.world(deep):save(folder .. "/quick.json"))
      for _ = 1, 4 do
        assert(slots:save_async("quick", tally.world(deep), { format = "json", pretty = false }):wait())
      end]])
    assert.are.same({ "quick.bak1", "quick.bak2", "quick.json" }, tally.files(here.folder))
  end)

  it("another container's temporary file is left until it is old", function()
    here.run("shim('crash', 3) savepoint.write(folder .. '/a.sav', 2)", { status = 99 })
    local own = tally.files(here.folder)[1]
    local other = own:gsub("%x%x%x%x%-", "zzzz-", 1)
    here.shell(("mv %s %s; touch .savepoint-%s-0.tmp"):format(own, other, own:match("%-(%d+)%-")))
    assert(here.slots:list())
    assert.are.equal(2, #tally.files(here.folder))
    here.run("shim('clock', 4000) slots:list()")
    assert.are.same({}, tally.files(here.folder))
  end)

  it("a folder that cannot be synced is saved to, and one that fails to sync is not", function()
    for name, number in pairs(ERRORS) do
      local source = "shim('folder_sync', %d) return select(3, slots:save('%s/a', (tally.world(1)))) or 'saved'"
      assert.are.equal(name == "EIO" and "io" or "saved", (here.run(source:format(number, name))))
    end
  end)

  it("a folder that cannot be read is saved to", function()
    here.write("a.sav", "gold = 1")
    here.shell("chmod 333 .")
    local without = "-dac_override,-dac_read_search"
    local prefix = IS_ROOT and ("setpriv --bounding-set=%s --inh-caps=%s"):format(without, without) or nil
    here.run("tally.save(slots, 'a', 1) tally.save(slots, 'ana/b', 2)", { prefix = prefix })
    here.shell("chmod 755 .")
    assert.are.same({ ["a.sav"] = 1, ["a.foreign-1"] = "corrupt", ["ana/b.sav"] = 2 }, here.values())
  end)

  it("a save needs no random bytes", function()
    here.run("shim('no_entropy') tally.save(slots, 'a', 1, 2)")
    assert.are.same({ ["a.sav"] = 2, ["a.bak1"] = 1 }, here.values())
  end)

  it("the folders that are made in the user's data folder are private, and no others", function()
    local source = "tally.save(savepoint.slots(savepoint.user_dir('Harbor')), 'a', 1) tally.save(slots, 'b/c', 1)"
    here.run(source, { prefix = ([[env XDG_DATA_HOME=%s sh -c 'umask 022; "$@"' sh]]):format(here.path("x/data/")) })
    assert.are.equal("700\n700\n700\n755\n", here.shell("stat -c %a x x/data x/data/Harbor b"))
  end)

  if IS_ROOT then
    it("a save by root leaves the files with their owner", function()
      tally.save(here.slots, "a", 1)
      here.shell("chown 1234:5678 a.sav")
      tally.save(here.slots, "a", 2)
      assert(here.slots:save("a", tally.world(3), { format = "json" }))
      assert.are.equal(("1234:5678\n"):rep(3), here.shell("stat -c %u:%g a.json a.bak1 a.bak2"))
    end)
  end

  --- What spec/support/system_host.c prints, when it and the POSIX file are built with these flags.
  local function in_host(flags, argument)
    local sources = "spec/support/system_host.c csrc/system/posix.c "
      .. "csrc/base/buffer.c csrc/base/error.c csrc/base/hash.c"
    local build = "LD_PRELOAD= cc -std=c11 -pthread -Icsrc %s %s -o %s $(pkg-config --cflags --libs lua5.4) && "
    local run = "LD_PRELOAD=%s %s %d"
    local host = here.path("host")
    return (helpers.shell(build:format(flags, sources, host) .. run:format(here.shim, host, argument)))
  end

  it("a build with _GNU_SOURCE gives reasons, and macOS's full sync falls back only where it is lacking", function()
    local flags = "-D_GNU_SOURCE -DF_FULLFSYNC=5151"
    assert.are.equal("cannot sync: Input/output error", in_host(flags, ERRORS.EIO))
    assert.are.equal("synced", in_host(flags, ERRORS.ENOTSUP))
  end)
end)

describe("a forked save's signals", function()
  local here = store.shimmed_sandbox()

  it("include none that the game handles", function()
    local source = [[shim("handle", %d)
      local world = tally.hooked(function()
        os.execute(("kill -%d " .. tally.process()))
        return 1
      end)
      assert(slots:save_async("quick", world, { fork = true }):wait())]]
    for _, signal in ipairs({ 1, 15 }) do
      assert.are.equal("", select(2, here.run(source:format(signal, signal))))
    end
  end)

  it("include the alarm that ends a hung child, though the game blocks it", function()
    local source = [[shim("block", 14)
      local world = tally.hooked(function() os.execute("kill -ALRM " .. tally.process()) end)
      return (select(2, slots:save_async("quick", world, { fork = true }):wait()))]]
    assert.matches("died of signal 14", (here.run(source)))
  end)

  it("go to no child that the system has reaped", function()
    local _, printed = here.run([[shim("hold")
      slots:save_async("quick", (tally.world(1)))
      shim("ignore", 17)
      local job = slots:save_async("quick", tally.hooked(function()
        local file = assert(io.open(folder .. "/child", "w"))
        assert(file:write(tally.process()) and file:close())
        os.exit()
      end), { fork = true })
      repeat
        local file = io.open(folder .. "/child")
        local child = file and file:read("*n")
        collectgarbage() -- which closes the files
      until child and not io.open("/proc/" .. child)
      shim("log") shim("hold", 0)
      assert(not job:wait())]])
    assert.not_matches("call kill", printed)
  end)
end)

describe("the core", function()
  it("makes no light userdata but null: LuaJIT 2.1.0-beta3 refuses an address on arm64's stack", function()
    local found = helpers.shell("grep -r lua_pushlightuserdata csrc")
    assert.matches("NULL", found)
    for line in found:gmatch("[^\n]+") do
      assert.matches("NULL%);", line)
    end
  end)
end)
