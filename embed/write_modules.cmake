# cmake -DOUTPUT=FILE -P write_modules.cmake: writes the C file that defines modules.h's SP_MODULES.
# It embeds source, since bytecode belongs to one build of Lua.

get_filename_component(top "${CMAKE_CURRENT_LIST_DIR}/../lua" ABSOLUTE)
file(GLOB_RECURSE paths RELATIVE "${top}" "${top}/*.lua")
list(FILTER paths EXCLUDE REGEX "^savepoint/cli/")

file(WRITE "${OUTPUT}" "#include \"modules.h\"\n")
foreach(path IN LISTS paths)
  string(MAKE_C_IDENTIFIER "${path}" array)
  file(READ "${top}/${path}" bytes HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
  string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
  file(APPEND "${OUTPUT}" "static const unsigned char ${array}[] = {\n${bytes}};\n")

  # As on Lua's path, a/init.lua is both a.init and a.
  string(REGEX REPLACE "\\.lua$" "" full_name "${path}")
  string(REGEX REPLACE "/init$" "" short_name "${full_name}")
  string(REPLACE "/" "." names "${full_name};${short_name}")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    string(APPEND entries "{\"${name}\", \"@${path}\", ${array}, sizeof ${array}},\n")
  endforeach()
endforeach()
file(APPEND "${OUTPUT}" "const SpModule SP_MODULES[] = {\n${entries}{0}};\n")
