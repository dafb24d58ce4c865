local helpers = require("spec.support.helpers")
local outside = require("spec.shipping.bundles.outside")

local run = outside.run

local function each_line(text, pattern)
  local found = {}
  for line in text:gmatch("[^\n]+") do
    found[#found + 1] = line:match(pattern)
  end
  table.sort(found)
  return found
end

local function assert_all_match(words, pattern)
  assert.is_true(#words > 0)
  for _, word in ipairs(words) do
    assert.matches(pattern, word)
  end
end

for _, lua in ipairs({ "luajit", "lua5.4" }) do
  describe("for " .. lua .. ", the bundle", function()
    outside.use_folders()

    local function core(platform)
      return ('"$bundles"/%s-%s/savepoint/cores/*'):format(platform, lua)
    end

    --- The folder alone is enough where ?/init.lua is on the path.
    local function copy(platform)
      run(("cp -R $bundles/%s-%s/%s ."):format(platform, lua, lua == "luajit" and "*" or "savepoint"))
      run('cp -R "$checkout/examples/harbor" .')
    end

    local function assert_plays_harbor(command)
      assert.are.equal(helpers.read_file("examples/harbor/expected.txt"), run(command .. " harbor/main.lua"))
    end

    for _, platform in ipairs({ "windows-x64", "macos-arm64", "macos-x64", "linux-x64" }) do
      it(platform .. " holds the licences", function()
        local holders = { cJSON = "Dave Gamble", zstd = "Meta", xxHash = "Yann Collet", savepoint = "MIT" }
        holders.MinGW = platform == "windows-x64" and "mingw%-w64 project" or nil
        for name, holder in pairs(holders) do
          local path = ("%s/%s-%s/savepoint/licences/%s.txt"):format(outside.BUNDLES, platform, lua, name)
          assert.matches(holder, helpers.read_file(path))
        end
      end)
    end

    it("for Linux plays the harbor, among the cores of the other systems", function()
      for _, platform in ipairs({ "windows-x64", "macos-arm64", "linux-x64" }) do
        copy(platform)
      end
      assert_plays_harbor(lua)
    end)

    it("for Linux exports one function, and needs only Lua and glibc 2.25", function()
      local symbols = "nm --dynamic --format=posix " .. core("linux-x64")
      assert.are.same({ "luaopen_savepoint_core" }, each_line(run(symbols .. " --defined-only"), "^%S+"))
      for _, needed in ipairs(each_line(run(symbols), "^(%S+) U")) do
        assert.is_true(needed:find("^lua") ~= nil or (tonumber(needed:match("@GLIBC_2%.(%d+)")) or 99) <= 25, needed)
      end
      local of_glibc = { libc = true, libm = true, libdl = true, libpthread = true }
      for _, library in ipairs(each_line(run("objdump -p " .. core("linux-x64")), "NEEDED%s+([^.]+)")) do
        assert.is_true(of_glibc[library], library)
      end
    end)

    it("for Linux keeps to its own cJSON and zstd, in a program that exports others", function()
      copy("linux-x64")
      run('cc -shared -fPIC -o own.so "$checkout/spec/shipping/own_libraries.c"')
      assert.matches("come back", run("LD_PRELOAD=./own.so " .. lua .. ' "$checkout/spec/shipping/uses_libraries.lua"'))
    end)

    it("for Windows plays the harbor", function()
      copy("windows-x64")
      run(('cp "$checkout"/build/windows/%s/lua*.* .'):format(lua))
      assert_plays_harbor("wine lua.exe")
    end)

    it("for Windows exports one function, and needs only Lua's DLL and the system's", function()
      local tables = run("llvm-readobj --coff-exports --coff-imports " .. core("windows-x64"))
      local expected = { "KERNEL32.dll", "SHELL32.dll", "bcrypt.dll", lua == "luajit" and "lua51.dll" or "lua54.dll" }
      expected[5], expected[6] = "luaopen_savepoint_core", "msvcrt.dll"
      assert.are.same(expected, each_line(tables, "^%s*Name: (%S+)"))
    end)

    for platform, machine in pairs({ ["macos-arm64"] = "ARM64", ["macos-x64"] = "X86_64" }) do
      it(platform .. " is for its machine, exports one function, and needs only Lua and the system", function()
        local function inspect(options)
          return run("llvm-objdump --macho " .. options .. " " .. core(platform))
        end
        assert.matches(machine .. ".*DYLIB", inspect("--private-header"))
        -- The first two only mark the file's header, and zig's linker always adds them.
        local expected = { "___dso_handle", "__mh_dylib_header", "_luaopen_savepoint_core" }
        assert.are.same(expected, each_line(inspect("--exports-trie"), "^0x%x+%s+(%S+)"))
        local libraries = each_line(inspect("--dylibs-used"), "^%s+(/%S+)")
        assert.are.same({ "/usr/lib/libSystem.B.dylib" }, libraries)
        assert_all_match(each_line(inspect("--bind --lazy-bind"), "flat%-namespace%s+(%S+)"), "^_lua")
        assert.is_true(machine ~= "ARM64" or inspect("--private-headers"):find("LC_CODE_SIGNATURE") ~= nil)
      end)
    end

    it("of another system says which core is missing, and where it looked", function()
      copy("macos-x64")
      local said = run(lua .. ' -e "require [[savepoint]]"', 1)
      assert.matches("needs linux-x64-" .. lua .. ".so", said, 1, true)
      assert.matches("./savepoint/cores/linux-x64-" .. lua .. ".so: ", said, 1, true)
    end)
  end)
end

describe("on a Mac, plain make", function()
  outside.use_folders()

  it("leaves Lua's functions to the program, and gives no flag of Linux's linker", function()
    local commands = run([[
      printf '#!/bin/sh\necho Darwin\n' >uname; chmod +x uname
      PATH="$PWD:$PATH" make -C "$checkout" --dry-run BUILD="$PWD/build" | grep core.so]])
    assert.matches("-undefined dynamic_lookup", commands, 1, true)
    assert.is_nil(commands:find("-Wl,-z", 1, true))
  end)
end)
