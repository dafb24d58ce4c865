rockspec_format = "3.0"
package = "savepoint"
version = "1.0.0-1"

-- `luarocks make` builds the checkout and ignores this. `make rocks` and `luarocks new_version` replace it.
source = { url = "file://savepoint-1.0.0.tar.gz" }

description = {
  summary = "The save system for Lua games",
  detailed = "Saves and loads live game worlds, with their links, in binary or JSON, across the game's patches.",
  license = "MIT",
}

supported_platforms = { "unix" }

-- 5.1 stands for LuaJIT.
dependencies = { "lua >= 5.1, ~= 5.2, ~= 5.3, < 5.6" }

external_dependencies = {
  CJSON = { header = "cjson/cJSON.h", library = "cjson" },
  ZSTD = { header = "zstd.h", library = "zstd" },
  XXHASH = { header = "xxhash.h" },
}

build = {
  type = "make",
  build_pass = false,
  install_target = "rock-library",
  variables = {
    CFLAGS = "$(CFLAGS)",
    LIBFLAG = "$(LIBFLAG)",
    DEPENDENCY_CFLAGS = "-I'$(LUA_INCDIR)' -I'$(CJSON_INCDIR)/cjson' -I'$(ZSTD_INCDIR)' -I'$(XXHASH_INCDIR)'",
    DEPENDENCY_LIBS = "-L'$(CJSON_LIBDIR)' -Wl,-rpath,'$(CJSON_LIBDIR)' -lcjson"
      .. " -L'$(ZSTD_LIBDIR)' -Wl,-rpath,'$(ZSTD_LIBDIR)' -lzstd",
    LIBDIR = "$(LIBDIR)",
    LUADIR = "$(LUADIR)",
  },
  copy_directories = { "docs" },
}
