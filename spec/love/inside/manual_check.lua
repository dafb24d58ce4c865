local helpers = require("spec.support.helpers")

describe("the blocks of docs/love.md", function()
  it("run as one program", function()
    local blocks = {}
    for block in helpers.read_file("docs/love.md"):gmatch("```lua love\n(.-)```") do
      blocks[#blocks + 1] = block
    end
    assert.is_true(#blocks > 0)
    assert(load(table.concat(blocks), "=docs/love.md"))()
  end)
end)
