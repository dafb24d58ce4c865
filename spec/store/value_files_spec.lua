local exact = require("spec.support.exact")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local values = require("spec.support.values")

describe("write and read", function()
  local SETTINGS = { volume = 0.5, keys = { "w", "a" }, notes = ("harbor "):rep(1000) }
  local folder

  before_each(function()
    folder = helpers.make_folder()
  end)

  after_each(function()
    helpers.remove_folder(folder)
  end)

  --- The bytes of a file that has been written, and read back.
  local function written(name, options)
    local path = folder .. "/" .. name
    assert.is_true(savepoint.write(path, SETTINGS, options))
    exact.assert_same(SETTINGS, (savepoint.read(path)))
    return helpers.read_file(path)
  end

  it("compress a binary file unless told not to", function()
    assert.is_true(#written("settings.sav") < 500)
    assert.is_true(#written("settings.sav", { compress = false }) > 7000)
  end)

  it("write indented JSON to a path that ends in .json, in any letter case", function()
    for _, name in ipairs({ "a.json", "b.JSON", "c.Json" }) do
      assert.are.equal(values.json(SETTINGS, { pretty = true }), written(name))
    end
    assert.are.equal("\137SAV", written("a.json.sav"):sub(1, 4))
  end)

  it("let options outrank the path, and recognise a file by its content", function()
    assert.are.equal("\137SAV", written("a.json", { format = "binary" }):sub(1, 4))
    assert.are.equal(values.json(SETTINGS), written("a.sav", { format = "json", pretty = false }))
  end)

  it("take types, constants and limits", function()
    local Vector, path = helpers.class(), folder .. "/named.sav"
    local value = { setmetatable({ x = 1 }, Vector), print }
    local options = { types = { Vector = { class = Vector } }, constants = { greet = print } }
    assert(savepoint.write(path, value, options))
    exact.assert_same(value, (savepoint.read(path, options)))
    helpers.assert_fails("limit", { path .. ": " }, savepoint.read(path, { limits = { depth = 1 } }))
  end)

  it("read a file whose content is exactly as large as the limit", function()
    local path, limit = folder .. "/tight.sav", 0
    for _, compress in ipairs({ false, true }) do
      while not savepoint.write(path, "tight", { compress = compress, limits = { bytes = limit } }) do
        limit = limit + 1
      end
      assert.are.equal("tight", savepoint.read(path, { limits = { bytes = limit } }))
    end
  end)

  it("leave the old file alone when the new value cannot be saved", function()
    for _, name in ipairs({ "kept.sav", "kept.json" }) do
      local before, path = written(name), folder .. "/" .. name
      helpers.assert_fails("invalid", { path .. ": on_quit: " }, savepoint.write(path, { on_quit = print }))
      assert.are.equal(before, helpers.read_file(path))
    end
  end)

  it("name the file in each failure", function()
    helpers.assert_fails("not_found", { "none.sav" }, savepoint.read(folder .. "/none.sav"))
    helpers.assert_fails("not_found", { "none/a.sav" }, savepoint.write(folder .. "/none/a.sav", 1))
    helpers.assert_fails("io", { folder }, savepoint.read(folder))
    helpers.write_file(folder .. "/empty.sav", "")
    helpers.assert_fails("corrupt", { "empty.sav: ", "is empty" }, savepoint.read(folder .. "/empty.sav"))
    helpers.write_file(folder .. "/broken.json", "{\n  oops")
    helpers.assert_fails("corrupt", { "broken.json: line 2, column 3" }, savepoint.read(folder .. "/broken.json"))
  end)
end)
