# The static library for an engine, as the target savepoint::savepoint. See docs/shipping.md.
cmake_minimum_required(VERSION 3.18)
project(savepoint VERSION 1.0.0 LANGUAGES C)

set(SAVEPOINT_LUA "" CACHE STRING "The engine's target for Lua, or the folder of lua.h. Default: find_package(Lua).")
set(SAVEPOINT_CJSON_SOURCE "" CACHE PATH "cJSON's source. Give all three sources to have them sealed in the library.")
set(SAVEPOINT_ZSTD_SOURCE "" CACHE PATH "zstd's source")
set(SAVEPOINT_XXHASH_SOURCE "" CACHE PATH "xxHash's source")
option(SAVEPOINT_NO_FAST_PATH "Read tables only through Lua's API" OFF)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS csrc/*.c)
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "/system/posix\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/system/windows\\.c$")
endif()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS lua/*.lua)
add_custom_command(OUTPUT modules.c
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=modules.c -P "${PROJECT_SOURCE_DIR}/embed/write_modules.cmake"
  DEPENDS embed/write_modules.cmake ${modules}
  VERBATIM)

add_library(savepoint STATIC ${sources} embed/preload.c "${CMAKE_CURRENT_BINARY_DIR}/modules.c")
add_library(savepoint::savepoint ALIAS savepoint)
set_target_properties(savepoint PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(savepoint PRIVATE csrc PUBLIC embed)

if(SAVEPOINT_NO_FAST_PATH)
  target_compile_definitions(savepoint PRIVATE SAVEPOINT_NO_FAST_PATH)
endif()

# Saves keep NaN, infinities and -0.0, whatever the engine's own flags say.
target_compile_options(savepoint PRIVATE "$<IF:$<BOOL:${MSVC}>,/fp:precise,-fno-fast-math>")

if(EXISTS "${SAVEPOINT_LUA}/lua.h")
  target_include_directories(savepoint PUBLIC "${SAVEPOINT_LUA}")
elseif(SAVEPOINT_LUA)
  target_link_libraries(savepoint PUBLIC ${SAVEPOINT_LUA})
else()
  find_package(Lua REQUIRED)
  target_include_directories(savepoint PUBLIC ${LUA_INCLUDE_DIR})
  target_link_libraries(savepoint PUBLIC ${LUA_LIBRARIES})
endif()

if(SAVEPOINT_CJSON_SOURCE AND SAVEPOINT_ZSTD_SOURCE AND SAVEPOINT_XXHASH_SOURCE)
  include(embed/seal.cmake)
elseif(SAVEPOINT_CJSON_SOURCE OR SAVEPOINT_ZSTD_SOURCE OR SAVEPOINT_XXHASH_SOURCE)
  message(FATAL_ERROR "Give all of SAVEPOINT_CJSON_SOURCE, SAVEPOINT_ZSTD_SOURCE and SAVEPOINT_XXHASH_SOURCE, or none.")
else()
  find_path(CJSON_INCLUDE_DIR cJSON.h PATH_SUFFIXES cjson REQUIRED)
  find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
  find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
  find_library(CJSON_LIBRARY cjson REQUIRED)
  find_library(ZSTD_LIBRARY zstd REQUIRED)
  target_include_directories(savepoint PRIVATE ${CJSON_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
  target_link_libraries(savepoint PRIVATE ${CJSON_LIBRARY} ${ZSTD_LIBRARY})
endif()

if(WIN32)
  target_compile_definitions(savepoint PRIVATE _CRT_SECURE_NO_WARNINGS)
  target_link_libraries(savepoint PRIVATE bcrypt shell32)
elseif(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  target_link_libraries(savepoint PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endif()
