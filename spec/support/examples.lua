-- Runs the programs in examples/ and the Lua blocks of the manual, each in an empty folder. It needs no busted.

local helpers = require("spec.support.helpers")

local quote = helpers.shell_quote
local TOP = helpers.shell("pwd"):gsub("\n$", "")

local examples = {}

local function matching(pattern)
  local paths = {}
  for path in helpers.shell("ls -d " .. pattern .. " 2>/dev/null"):gmatch("[^\n]+") do
    paths[#paths + 1] = path
  end
  return paths
end

function examples.exists(path)
  return select(2, helpers.shell("test -e " .. quote(path))) == 0
end

--- The folder is the program's home too, so that nothing reaches the real `user_dir`.
---@return string output
---@return integer status
---@return string left the names that are in the folder afterwards
local function run_in_empty_folder(script, input)
  local folder = helpers.make_folder()
  local command = "cd %s && unset XDG_DATA_HOME && HOME=$PWD APP_DATA=Z:$PWD %s %s < %s"
  local output, status = helpers.shell(command:format(quote(folder), helpers.lua(), quote(script), quote(input)))
  local left = helpers.shell("ls -A " .. quote(folder))
  helpers.remove_folder(folder)
  return output, status, left
end

--- The folders of the examples that a plain interpreter runs: LÖVE games have a conf.lua.
function examples.folders()
  local folders = {}
  for _, main in ipairs(matching("examples/*/main.lua")) do
    local folder = main:gsub("/main%.lua$", "")
    folders[#folders + 1] = not examples.exists(folder .. "/conf.lua") and TOP .. "/" .. folder or nil
  end
  return folders
end

--- Runs main.lua, with input.txt as its input if there is one. Returns true, or nil and what went wrong.
function examples.check_folder(folder)
  local input = examples.exists(folder .. "/input.txt") and folder .. "/input.txt" or "/dev/null"
  local output, status, left = run_in_empty_folder(folder .. "/main.lua", input)
  local expected = helpers.read_file(folder .. "/expected.txt")
  if status ~= 0 then
    return nil, ("it exited with %d:\n%s"):format(status, output)
  elseif output ~= expected then
    return nil, ("it printed:\n%s\nbut expected.txt holds:\n%s"):format(output, expected)
  elseif left ~= "" then
    return nil, "it left files behind:\n" .. left
  end
  return true
end

function examples.pages()
  return matching("README.md docs/*.md")
end

--- Every other line becomes blank, so that an error's line number is the page's.
local function program_of(page)
  local lines, language = {}, nil
  for line in (page .. "\n"):gmatch("(.-)\r?\n") do
    local fence = line:match("^%s*```%s*(.-)%s*$")
    if fence then
      language = not language and fence or nil
    end
    lines[#lines + 1] = language == "lua" and not fence and line or ""
  end
  return table.concat(lines, "\n")
end

--- Runs a page's `lua` blocks in order, as one program. Returns true, or nil and what went wrong.
function examples.check_page(path)
  local folder = helpers.make_folder()
  local script = folder .. "/" .. path:match("[^/]*$")
  helpers.write_file(script, program_of(helpers.read_file(path)))
  local output, status = run_in_empty_folder(script, "/dev/null")
  helpers.remove_folder(folder)
  if status ~= 0 then
    return nil, ("it exited with %d:\n%s"):format(status, output)
  end
  return true
end

return examples
