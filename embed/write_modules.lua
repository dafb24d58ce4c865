-- write_modules.lua lua/FILE...: prints the C file that defines modules.h's SP_MODULES.
-- It embeds source, since bytecode belongs to one build of Lua.

local entries = {}

print('#include "modules.h"')
for number, path in ipairs(arg) do
  local file = assert(io.open(path, "rb"))
  local bytes = file:read("*a"):gsub(".", function(character)
    return character:byte() .. (character == "\n" and ",\n" or ",")
  end)
  file:close()
  print(("static const unsigned char SOURCE_%d[] = {\n%s};"):format(number, bytes))

  local inside = assert(path:match("^lua/(.*)%.lua$"))
  local name = inside:gsub("/", ".")
  entries[number] = ('{"%s", "@%s.lua", SOURCE_%d, sizeof SOURCE_%d},\n'):format(name, inside, number, number)
end
print(("const SpModule SP_MODULES[] = {\n%s{0}};"):format(table.concat(entries)))
