# The host as an engine builds it: with a Lua of its own, whose source is in the folder LUA_SOURCE.
cmake_minimum_required(VERSION 3.18)
project(host LANGUAGES C)

file(GLOB lua_sources "${LUA_SOURCE}/src/*.c")
list(FILTER lua_sources EXCLUDE REGEX "/luac?\\.c$")
add_library(lua STATIC ${lua_sources})
target_include_directories(lua PUBLIC "${LUA_SOURCE}/src")
target_compile_definitions(lua PRIVATE $<$<PLATFORM_ID:Linux,Darwin>:LUA_USE_POSIX>)

set(SAVEPOINT_LUA lua CACHE STRING "")
add_subdirectory(../.. savepoint)

add_executable(host host.c)
target_link_libraries(host PRIVATE savepoint::savepoint)

if(EMSCRIPTEN)
  configure_file(index.html . COPYONLY)
  set_target_properties(host PROPERTIES LINK_DEPENDS "${PROJECT_SOURCE_DIR}/web.js;${PROJECT_SOURCE_DIR}/game.lua")
  target_link_options(host PRIVATE
    -sALLOW_MEMORY_GROWTH -sTOTAL_STACK=1MB -lidbfs.js -lnodefs.js
    "SHELL:--pre-js ${PROJECT_SOURCE_DIR}/web.js" "SHELL:--embed-file ${PROJECT_SOURCE_DIR}/game.lua@game.lua")
endif()
