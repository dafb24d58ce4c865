local helpers = require("spec.support.helpers")
local large = require("spec.support.large_worlds")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

worlds.in_both_formats(describe, "a large world", function(save, format)
  --- Saves the world, and returns what `source` prints in a new process, where `path` is the file.
  local function in_new_process(world, source)
    local folder = helpers.make_folder()
    local path = folder .. "/slot"
    assert(world:save(path, { format = format, pretty = false }))
    local start = ("local large, path = dofile('spec/support/large_worlds.lua'), %q "):format(path)
    local output = helpers.run_lua(start .. source)
    helpers.remove_folder(folder)
    return output
  end

  local function node_world()
    local world, Node = savepoint.world(), helpers.class()
    function Node:get_save_data()
      return { children = self.children, fields = self.fields }
    end
    function Node:apply_save_data(data)
      self.children, self.fields = data.children, data.fields
    end
    world:kind("Node", { class = Node })
    return world, Node
  end

  local count = format == "binary" and 100000 or 10000

  it(("of %d objects loads in a new process to the same digest"):format(count), function()
    local world, game = large.level()
    local level = world:add(game.build(count))
    assert.are.equal(tostring(game.digest(level)), in_new_process(world, [[
      local world, game = large.level()
      assert(world:load(path))
      io.write(game.digest(world:get("level")))]]))
  end)

  it("of Penlight objects brings the ISO 3166-2 table to a new process", function()
    local world, build = large.atlas()
    assert.is_true(#world:add(build()).rows > 4000)
    assert.are.equal("true true true", in_new_process(world, [[
      local world, build = large.atlas()
      assert(world:load(path))
      local loaded, built = world:get("atlas"), build()
      io.write(("%s %s %s"):format(
        require("pl.tablex").deepcompare(loaded, built),
        loaded.children.AD:is_a(getmetatable(built.children.AD)),
        loaded.children.AD.rows[1] == loaded.rows[1]))]]))
  end)

  it("may be one long chain of owners", function()
    local world, Node = node_world()
    local node
    for _ = 1, count / 2 do
      node = setmetatable({ children = node }, Node)
    end
    world:add(node)
    local other, bytes, length = node_world(), save(world), 0
    assert(other:restore(bytes))
    assert.are.same({}, assert(other:restore(bytes)).spawned)
    node = other:roots()[1]
    while node do
      node, length = node.children, length + 1
    end
    assert.are.equal(count / 2, length)
    assert(other:clear())
  end)

  it("may be one object with very many children and keys", function()
    local world, Node = node_world()
    local wide = world:add(setmetatable({ children = {}, fields = {} }, Node))
    for i = 1, count / 2 do
      wide.children[i] = setmetatable({}, Node)
      wide.fields["key" .. i] = wide.children[i]
    end
    local other, matches = node_world(), 0
    assert(other:restore(save(world)))
    wide = other:roots()[1]
    for i, child in ipairs(wide.children) do
      matches = matches + (wide.fields["key" .. i] == child and 1 or 0)
    end
    assert.are.equal(count / 2, matches)
  end)
end)
