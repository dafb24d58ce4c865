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

-- 5.1 stands for LuaJIT.
dependencies = { "lua >= 5.1, ~= 5.2, < 5.6" }

external_dependencies = {
  CJSON = { header = "cjson/cJSON.h", library = "cjson" },
  ZSTD = { header = "zstd.h", library = "zstd" },
  XXHASH = { header = "xxhash.h" },
}

-- LuaRocks installs all of lua/ unasked. A platform's lists replace the others item by item, from the first.
build = {
  type = "builtin",
  copy_directories = { "docs" },
  platforms = {
    linux = { modules = { ["savepoint.core"] = { libraries = { "cjson", "zstd", "m", "pthread", "dl" } } } },
    bsd = { modules = { ["savepoint.core"] = { libraries = { "cjson", "zstd", "m", "pthread" } } } },
    windows = {
      modules = {
        ["savepoint.core"] = {
          defines = { "LUA_BUILD_AS_DLL", "_CRT_SECURE_NO_WARNINGS" },
          libraries = { "cjson", "zstd", "bcrypt", "shell32" },
          sources = { "csrc/system/windows.c" },
        },
      },
    },
  },
  modules = {
    ["savepoint.core"] = {
      incdirs = { "csrc", "$(CJSON_INCDIR)/cjson", "$(ZSTD_INCDIR)", "$(XXHASH_INCDIR)" },
      libdirs = { "$(CJSON_LIBDIR)", "$(ZSTD_LIBDIR)" },
      libraries = { "cjson", "zstd" },
      sources = {
        "csrc/system/posix.c",
        -- `make rockspec` writes the rest of this file.
        "csrc/base/box.c",
        "csrc/base/buffer.c",
        "csrc/base/class_name.c",
        "csrc/base/decimal.c",
        "csrc/base/error.c",
        "csrc/base/hash.c",
        "csrc/base/map.c",
        "csrc/base/message.c",
        "csrc/base/scalar.c",
        "csrc/base/sort.c",
        "csrc/check/check.c",
        "csrc/check/fields.c",
        "csrc/check/mentions.c",
        "csrc/check/records.c",
        "csrc/history/blobs.c",
        "csrc/history/compare.c",
        "csrc/history/delta.c",
        "csrc/history/marks.c",
        "csrc/history/names.c",
        "csrc/history/rebuild.c",
        "csrc/history/stable.c",
        "csrc/identity/ids.c",
        "csrc/identity/index.c",
        "csrc/identity/kinds.c",
        "csrc/identity/lookup.c",
        "csrc/identity/match.c",
        "csrc/identity/walk_ids.c",
        "csrc/image/builder.c",
        "csrc/image/directory.c",
        "csrc/image/ids.c",
        "csrc/image/image.c",
        "csrc/image/join.c",
        "csrc/image/messages.c",
        "csrc/image/methods.c",
        "csrc/image/records.c",
        "csrc/image/seal.c",
        "csrc/json/base64.c",
        "csrc/json/parse.c",
        "csrc/json/reader.c",
        "csrc/json/writer.c",
        "csrc/module.c",
        "csrc/module/files.c",
        "csrc/module/folders.c",
        "csrc/module/jobs.c",
        "csrc/module/terminal.c",
        "csrc/module/values.c",
        "csrc/module/verdicts.c",
        "csrc/module/worlds.c",
        "csrc/schema/kind.c",
        "csrc/stash/catalog.c",
        "csrc/stash/id_table.c",
        "csrc/stash/queries.c",
        "csrc/stash/shelf.c",
        "csrc/stash/stash.c",
        "csrc/store/aside.c",
        "csrc/store/backups.c",
        "csrc/store/files.c",
        "csrc/store/frame.c",
        "csrc/store/jobs.c",
        "csrc/store/reading.c",
        "csrc/store/stamp.c",
        "csrc/store/stashes.c",
        "csrc/store/temporary.c",
        "csrc/store/verdict.c",
        "csrc/value/built_in.c",
        "csrc/value/category.c",
        "csrc/value/contents.c",
        "csrc/value/dictionary.c",
        "csrc/value/document.c",
        "csrc/value/key_order.c",
        "csrc/value/large_table.c",
        "csrc/value/packed.c",
        "csrc/value/reader.c",
        "csrc/value/reader_typed.c",
        "csrc/value/sightings.c",
        "csrc/value/tagged.c",
        "csrc/value/unique.c",
        "csrc/value/writer.c",
        "csrc/value/writer_frame.c",
        "csrc/value/writer_refusals.c",
        "csrc/value/writer_typed.c",
        "csrc/world/all_fields.c",
        "csrc/world/apply.c",
        "csrc/world/capture.c",
        "csrc/world/data.c",
        "csrc/world/links.c",
        "csrc/world/record_reader.c",
      },
    },
  },
}
