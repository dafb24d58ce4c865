# Compiles copies of cJSON and zstd into the library, with sp_ before each of their names. An engine's own, of whatever
# version, then neither clash with them nor stand in for them. Hiding the names would not do: within one link, hidden
# names still meet.

set(prefixes "(cJSON|ZSTD|FSE|HUF|HIST|ERR)_")
set(sealed "${CMAKE_CURRENT_BINARY_DIR}/sealed")

# A file that comes out the same keeps its date, and so is not compiled again.
function(write_sealed name text)
  file(WRITE "${sealed}/next" "${text}")
  configure_file("${sealed}/next" "${sealed}/${name}" COPYONLY)
  target_sources(savepoint PRIVATE "${sealed}/${name}")
endfunction()

function(seal folder)
  list(TRANSFORM ARGN PREPEND "${folder}/")
  file(GLOB names RELATIVE "${folder}" ${ARGN})
  if(NOT names)
    message(FATAL_ERROR "There is no source in ${folder}")
  endif()
  list(FILTER names EXCLUDE REGEX "/(debug|pool|threading|zstdmt_compress)\\.c$") # for zstd's threads and debugging
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${name}")
    file(READ "${folder}/${name}" text)
    string(REGEX REPLACE "${prefixes}" "sp_\\0" text "${text}")
    write_sealed("${name}" "${text}")
  endforeach()
endfunction()

seal("${SAVEPOINT_CJSON_SOURCE}" cJSON.[ch])
seal("${SAVEPOINT_ZSTD_SOURCE}/lib" zstd*.h common/*.[ch] compress/*.[ch] decompress/*.[ch])

# savepoint's own files go on using the usual names.
foreach(header cJSON.h zstd.h zstd_errors.h)
  file(READ "${sealed}/${header}" text)
  string(REGEX MATCHALL "${prefixes}[A-Za-z0-9_]+" found "${text}")
  list(APPEND words ${found})
endforeach()
list(REMOVE_DUPLICATES words)
list(TRANSFORM words REPLACE ".+" "#define \\0 sp_\\0\n")
list(JOIN words "" renames)
write_sealed(names.h "${renames}")

target_include_directories(savepoint BEFORE PRIVATE "${sealed}" "${SAVEPOINT_XXHASH_SOURCE}")
target_compile_options(savepoint PRIVATE "$<IF:$<BOOL:${MSVC}>,/FI,-include>${sealed}/names.h")
target_compile_definitions(savepoint PRIVATE
  CJSON_HIDE_SYMBOLS ZSTDLIB_VISIBLE= ZSTDERRORLIB_VISIBLE= sp_ZSTD_DISABLE_ASM sp_ZSTD_TRACE=0)
