local examples = require("spec.support.examples")
local helpers = require("spec.support.helpers")

describe("the Lua blocks of", function()
  for _, page in ipairs(examples.pages()) do
    it(page .. " run as one program", function()
      assert(examples.check_page(page))
    end)
  end
end)

describe("the links of", function()
  -- An anchor is its heading in lower case, which `lower` gives only for ASCII.
  local function has_heading(path, anchor)
    for heading in ("\n" .. helpers.read_file(path)):gmatch("\n#+ ([^\n]*)") do
      if heading:gsub("Ö", "ö"):lower():gsub("[^%w _\128-\255-]", ""):gsub(" ", "-") == anchor then
        return true
      end
    end
  end

  for _, page in ipairs(examples.pages()) do
    it(page .. " lead to files and headings that exist", function()
      local prose, broken = helpers.read_file(page):gsub("```.-```", ""):gsub("`[^`\n]*`", ""), {}
      for target, anchor in prose:gmatch("%]%(([^)#:]*)#?([^):]*)%)") do
        local path = target == "" and page or page:gsub("[^/]*$", "") .. target
        if not examples.exists(path) or anchor ~= "" and not has_heading(path, anchor) then
          broken[#broken + 1] = target .. "#" .. anchor
        end
      end
      assert.are.same({}, broken)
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
