local outside = require("spec.shipping.bundles.outside")

local run = outside.run

describe("a LÖVE game with the cores of all systems", function()
  outside.use_folders()

  before_each(function()
    run([[
      cp -R "$checkout/spec/shipping/bundles/game" "$bundles/love/savepoint" .
      cp "$checkout/spec/shipping/love/conf.lua" game
      mv savepoint game]])
  end)

  local PACK = "mkdir -p ゲーム; rm -f ゲーム/game.love; (cd game && zip -qr ../ゲーム/game.love .)\n"

  local function play(command, threads, status)
    return run(('XDG_DATA_HOME="$PWD/データ" SAVES="$PWD" THREADS=%d %s'):format(threads or 0, command), status)
  end

  local function copies()
    return run("find . -path '*/savepoint-cores/*' -printf '%f\\n'")
  end

  for name, threads in pairs({ ["the game"] = 0, ["four threads at once"] = 4 }) do
    local gold = ("gold: %d\n"):format(threads * (threads + 1) // 2)

    it("gives savepoint to " .. name .. ", from a folder, and copies nothing", function()
      assert.matches(gold, play("love game", threads))
      assert.are.equal("", copies())
    end)

    it("gives savepoint to " .. name .. ", from a .love file", function()
      run(PACK)
      assert.matches(gold, play("love ゲーム/game.love", threads))
      assert.matches("^%x+%-linux%-x64%-luajit%.so\n$", copies())
    end)

    it("gives savepoint to " .. name .. ", from a fused game", function()
      run(PACK .. 'cat "$(command -v love)" ゲーム/game.love >ゲーム/fused; chmod +x ゲーム/fused; rm ゲーム/game.love')
      assert.matches(gold, play("ゲーム/fused", threads))
    end)
  end

  it("finds a bundle that is in a folder of libraries", function()
    run("mkdir game/lib; mv game/savepoint game/lib\n" .. PACK)
    assert.matches("gold: 0", play("love game"))
    assert.matches("gold: 0", play("love ゲーム/game.love"))
  end)

  it("takes a core that lies beside the packed game, and copies nothing", function()
    run(PACK .. "mkdir ゲーム/savepoint; mv game/savepoint/cores ゲーム/savepoint")
    assert.matches("gold: 0", play("love ゲーム/game.love"))
    assert.are.equal("", copies())
  end)

  it("replaces a copy that is damaged, or is of an earlier version", function()
    run(PACK)
    play("love ゲーム/game.love")
    local first = copies()
    run("truncate --size=5000 $(find データ -name '*.so')")
    assert.matches("gold: 0", play("love ゲーム/game.love"))
    run("echo patched >>game/savepoint/cores/linux-x64-luajit.so\n" .. PACK)
    assert.matches("gold: 0", play("love ゲーム/game.love"))
    assert.matches("^[^\n]+\n$", copies())
    assert.are_not.equal(first, copies())
  end)

  it("says which core is missing, and where it looked", function()
    run("rm game/savepoint/cores/linux*\n" .. PACK)
    local said = play("love ゲーム/game.love", 0, 1)
    assert.matches("needs linux-x64-luajit.so", said, 1, true)
    assert.matches("ゲーム/savepoint/cores/linux-x64-luajit.so: ", said, 1, true)
    assert.matches("\tsavepoint/cores/linux-x64-luajit.so, in the game: ", said, 1, true)
  end)

  it("says so if the core cannot be copied out", function()
    run(PACK .. "touch データ")
    assert.matches("cannot be copied to the save folder", play("love ゲーム/game.love", 0, 1))
  end)

  it("loads the Windows core from a save folder whose name is not in the local code page", function()
    local said = run([[
      cd game
      export LUA_PATH="./?.lua;./?/init.lua;$checkout/?.lua" LUA_CPATH="$checkout/build/windows/luajit/?.dll"
      wine "$checkout/build/windows/luajit/lua.exe" "$checkout/spec/shipping/bundles/windows_love.lua"]])
    assert.are.equal("gold: 12\n", said)
    assert.matches("^%d+%-windows%-x64%-luajit%.dll\n$", copies())
  end)
end)
