local examples = require("spec.support.examples")
local helpers = require("spec.support.helpers")

describe("the Lua blocks of", function()
  for _, page in ipairs(examples.pages()) do
    it(page .. " run as one program", function()
      assert(examples.check_page(page))
    end)
  end
end)

describe("the check of a page", function()
  it("joins its blocks, leaves out fragments, and names the line that failed", function()
    local folder = helpers.make_folder()
    local lines = { "```lua", "local cause = 'aground'", "```", "```lua fragment", "not Lua", "```", "Prose." }
    helpers.write_file(folder .. "/page.md", table.concat(lines, "\n") .. "\n```lua\nerror(cause)\n```\n")
    local _, problem = examples.check_page(folder .. "/page.md")
    helpers.remove_folder(folder)
    assert.matches("page.md:9: aground", problem, 1, true)
  end)
end)
