-- Installs the last commit in each way that docs/shipping.md gives, and uses it from outside the checkout.
-- `make test-install` runs this. It compiles the core for each, so `make test` does not.

local helpers = require("spec.support.helpers")

local CHECKOUT = helpers.shell("pwd"):gsub("\n$", "")
local LUA55 = assert(os.getenv("LUA55"))

describe("an install", function()
  local folder, clone, tree

  --- Runs a command in the empty folder `outside`, with none of the checkout on Lua's paths.
  local function run(command)
    local variables = ("clone=%s tree=%s lua55=%s"):format(
      helpers.shell_quote(clone),
      helpers.shell_quote(tree),
      helpers.shell_quote(LUA55)
    )
    local output, status = helpers.shell(
      ("unset LUA_PATH LUA_CPATH SAVEPOINT_LUA MAKEFLAGS MAKELEVEL; %s; set -e; cd %s/outside\n%s"):format(
        variables,
        helpers.shell_quote(folder),
        command
      )
    )
    assert.are.equal(0, status, output)
    return output
  end

  local function from_tree(version)
    local paths = 'LUA_PATH="$tree/share/lua/V/?.lua;$tree/share/lua/V/?/init.lua;;" LUA_CPATH="$tree/lib/lua/V/?.so;;"'
    return ("export %s\n"):format((paths:gsub("/V/", "/" .. version .. "/")))
  end

  local function assert_plays_harbor(version, lua)
    local output = run(from_tree(version) .. lua .. ' "$clone/examples/harbor/main.lua"')
    assert.are.equal(helpers.read_file("examples/harbor/expected.txt"), output)
  end

  local function assert_command_works()
    helpers.write_file(folder .. "/outside/hand.json", '{"savepoint":1,"level":"harbor","objects":[]}')
    local output = run([[
      eval "$(luarocks --lua-version 5.4 --tree "$tree" path)"
      "$tree/bin/savepoint" convert hand.json hand.sav
      "$tree/bin/savepoint" info hand.sav]])
    assert.matches("harbor", output)
  end

  before_each(function()
    folder = helpers.make_folder()
    clone, tree = folder .. "/my clone", folder .. "/tree"
    helpers.shell("mkdir " .. helpers.shell_quote(folder .. "/outside"))
    run(('git clone --quiet %s "$clone"'):format(helpers.shell_quote(CHECKOUT)))
  end)

  after_each(function()
    helpers.remove_folder(folder)
  end)

  it("by a bare luarocks make needs no make, and leaves only files that git ignores", function()
    run([[
      mkdir refusing; ln -s /bin/false refusing/make; export PATH="$PWD/refusing:$PATH"
      cd "$clone"; luarocks --lua-version 5.4 --tree "$tree" make]])
    assert.are.equal("", run('git -C "$clone" status --porcelain'))
    assert_plays_harbor("5.4", "lua5.4")
  end)

  it("by make install runs the harbor, the command, and the large worlds", function()
    run('make -C "$clone" install ROCKS_FLAGS="--tree ../tree"')
    assert.are.equal("", run('git -C "$clone" status --porcelain --ignored'))
    assert_plays_harbor("5.4", "lua5.4")
    assert_command_works()
    run(from_tree("5.4") .. 'cd "$clone"; rm -r lua; lua5.4 /usr/bin/busted spec/world/large_worlds_spec.lua')
  end)

  it("from source rocks works", function()
    run([[
      make -C "$clone" rocks
      mv "$clone"/build/rocks/*.src.rock .
      luarocks --lua-version 5.4 --tree "$tree" install savepoint-[0-9]*.src.rock
      luarocks --lua-version 5.4 --tree "$tree" install --deps-mode=none savepoint-cli-*.src.rock]])
    assert_plays_harbor("5.4", "lua5.4")
    assert_command_works()
  end)

  it("from a git URL works", function()
    run([[
      git clone --quiet --bare "$clone" ../savepoint.git
      luarocks new_version "$clone"/rockspec/*.rockspec 1.0.0-1 "git+file://$(dirname "$PWD")/savepoint.git"
      luarocks --lua-version 5.4 --tree "$tree" build ./*.rockspec]])
    assert_plays_harbor("5.4", "lua5.4")
  end)

  it("for LuaJIT works", function()
    run([[
      cd "$clone"
      luarocks --lua-version 5.1 --tree "$tree" make LUA_INCDIR="$(pkg-config --variable=includedir luajit)"]])
    assert_plays_harbor("5.1", "luajit")
  end)

  it("for Lua 5.3 works", function()
    run('cd "$clone"; luarocks --lua-version 5.3 --tree "$tree" make')
    assert_plays_harbor("5.3", "lua5.3")
  end)

  it("for Lua 5.5 works", function()
    run('cd "$clone"; "$lua55/bin/luarocks" --lua-version 5.5 --tree "$tree" make')
    assert_plays_harbor("5.5", '"$lua55/bin/lua"')
  end)

  it("beside a LÖVE game works, in a folder and packed, with the bundle's own cJSON and zstd", function()
    run([[
      make -C "$clone" bundle LUA=luajit
      cp -R "$clone/spec/shipping/love" game
      cp -R "$clone"/build/luajit/bundle/* game
      mkdir -p shipped/savepoint
      (cd game && zip -qr ../shipped/game.love . -x '*.so*')
      cp game/savepoint/*.so* shipped/savepoint
      rm -rf "$clone"]])
    for _, game in ipairs({ "game", "shipped/game.love" }) do
      assert.matches("gold: 12\n", run('XDG_DATA_HOME="$PWD/data" love ' .. game))
    end
    local libraries = run("ldd shipped/savepoint/core.so")
    assert.matches("shipped/savepoint/libcjson", libraries)
    assert.matches("shipped/savepoint/libzstd", libraries)
  end)
end)
