local cli = require("spec.support.cli")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local HOSTILE = 'a\27[2J\r\n\0\127\194\155\226\128\174"]; x -> y [label="\\N&lt;<b>\239\191\191\255\\'

describe("the command", function()
  cli.use_folders(before_each, after_each)

  local function on_terminal(settings, words)
    local line = helpers.shell_quote(("%s %s %s"):format(settings, cli.COMMAND, words))
    local shown = cli.shell("script -qec " .. line .. " /dev/null </dev/null")
    return (shown:gsub("\27%[%?25[lh]", "")) -- wine's console hides the cursor while it draws
  end

  local function save_hostile(name)
    local link = savepoint.ref(HOSTILE .. "lost")
    local objects = { { id = HOSTILE, kind = HOSTILE, data = { [HOSTILE] = link, text = HOSTILE:sub(1, 12) } } }
    cli.save(name, objects, { level = HOSTILE, meta = HOSTILE, resources = { [HOSTILE] = {} } })
  end

  it("has help for itself and for each subcommand", function()
    local help = cli.output("--help")
    assert.are.equal(help, cli.output(""))
    for _, name in ipairs({ "info", "list", "show", "size", "diff", "convert", "check", "run" }) do
      cli.assert_holds(help, "\n   " .. name .. " ")
      cli.assert_holds(cli.output(name .. " --help"), "Usage: savepoint " .. name)
    end
  end)

  it("answers a mistake or an unreadable file with one line, and exits with 2", function()
    cli.assert_trouble("shw", "Did you mean 'show'?")
    cli.assert_trouble("show", "missing argument 'file'", "savepoint show --help")
    cli.assert_trouble("show a --depth deep", "--depth takes a whole number")
    cli.assert_trouble("show a --dot --json", "--dot")
    cli.write("text.sav", "hello")
    for _, name in ipairs({ "info", "show", "size" }) do
      assert.are.equal("", cli.assert_trouble(name .. " none.sav", "none.sav", "No such file"))
      cli.assert_trouble(name .. " text.sav --json", "text.sav", "line 1")
    end
  end)

  it("uses colour only on a terminal, and not with NO_COLOR", function()
    cli.save("a.sav", cli.harbor())
    local coloured, plain = on_terminal("TERM=xterm", "show a.sav"), on_terminal("TERM=xterm NO_COLOR=1", "show a.sav")
    cli.assert_holds(coloured, "\27[1mHouse")
    assert.are.equal(plain, (coloured:gsub("\27%[%d+m", "")))
    assert.are.equal(cli.output("show a.sav"), (plain:gsub("\r", "")))
    assert.is_nil(on_terminal("TERM=xterm", "show a.sav --json"):find("\27"))
  end)

  it("never prints a control character of a save or of a file's name raw", function()
    local name = helpers.ON_WINDOWS and "\194\155\226\128\174.sav" or "\27[2J\n.sav"
    save_hostile(name)
    cli.save("empty.sav", {})
    local calls = { "info %s", "show %s", "show --full %s", "size %s", "check %s", "diff empty.sav %s", "list ." }
    for _, words in ipairs(calls) do
      for _, format in ipairs({ "", " --json" }) do
        local printed, _, complaint = cli.run(words:format(helpers.shell_quote(name)) .. format)
        assert.is_true(#printed + #complaint > 0)
        for _, raw in ipairs({ "[%z\1-\9\11-\31\127\255]", "\194\155", "\226\128\174" }) do
          assert.is_nil((printed .. complaint):find(raw), words .. format)
        end
      end
    end
    local shown = savepoint.decode(cli.output("show --json " .. helpers.shell_quote(name)))
    assert.is_true(savepoint.diff(shown, savepoint.read(cli.path(name))).same)
  end)

  it("keeps a save's text as text in Graphviz", function()
    save_hostile("a.sav")
    local drawn, status, complaint = cli.shell("savepoint show a.sav --dot | dot -Tsvg")
    assert.are.same({ 0, "" }, { status, (complaint:gsub("Fontconfig[^\n]*\n", "")) })
    assert.are.equal(3, select(2, drawn:gsub('class="node"', "")))
    assert.are.equal(1, select(2, drawn:gsub('class="edge"', "")))
    cli.assert_holds(drawn, "\\\\N&amp;lt;&lt;b&gt;")
  end)

  it("ends quietly when its pipe is closed, whether or not SIGPIPE is ignored", function()
    for _, setting in ipairs({ "", "trap '' PIPE; " }) do
      local line = "%ssavepoint run %s --steps 999999999 --every 1 | head -c 1"
      local printed, _, complaint = cli.shell(line:format(setting, cli.GAME))
      assert.are.same({ "{", "" }, { printed, complaint })
    end
  end)

  it("does not hide a full disk", function()
    cli.save("a.sav", cli.harbor())
    cli.assert_trouble("show a.sav >/dev/full", "cannot write the output", "No space left")
  end)

  it("is no part of the library", function()
    local source = 'require("savepoint") for name in pairs(package.loaded) do print(name) end'
    local loaded = helpers.run_lua(source)
    cli.assert_holds(loaded, "savepoint.core")
    assert.is_nil(loaded:find("argparse") or loaded:find("savepoint.cli"))
  end)
end)

describe("the REPL", function()
  it("greets with lines that work when typed", function()
    local greeting = helpers.shell(helpers.lua() .. " bin/repl.lua")
    local typed = assert(greeting:match("Try:\n\n(.-)\n\n"))
    local printed, status = helpers.run_lua('dofile("bin/repl.lua")\n' .. typed .. '\nprint("apples", fridge.apples)')
    assert.are.equal(0, status, printed)
    cli.assert_holds(printed, '~ "fridge": apples: 3 -> 2', "load report", "apples\t3")
  end)
end)
