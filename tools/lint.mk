# Linters. FILES narrows lint-c and lint-lua: `make lint-c FILES="csrc/base/map.c csrc/base/map.h"`.

FILES ?= $(shell find $(wildcard bench bin bundle csrc embed examples lua rockspec spec tools types) -type f)
LINTED_C = $(filter %.c %.h %.cpp,$(FILES))
LINTED_LUA = $(filter %.lua %.rockspec bin/savepoint,$(FILES))

.PHONY: lint lint-c lint-lua lint-types
lint: lint-lua lint-types lint-c

WINDOWS_C = csrc/system/windows.c spec/windows/%
# $(call tidy,FILES,FLAGS)
tidy = echo $(filter %.c,$(1)) | xargs -r -n 1 -P "$$(nproc)" sh -c \
  'clang-tidy --quiet "$$0" -- $(2) -Iembed -fno-caret-diagnostics'

lint-c:
	$(call need,clang-format clang-tidy $(MINGW_PACKAGE))
	@$(MAKE) --silent $(LUA54_SOURCE)
	@clang-format --dry-run --Werror $(LINTED_C)
	@! grep -n '__attribute__\|__builtin_' /dev/null $(filter-out csrc/base/compat.h,$(filter csrc/% embed/%,$(LINTED_C))) || \
	  { echo "MSVC lacks these. They belong in csrc/base/compat.h."; exit 1; }
	@$(call tidy,$(filter-out $(WINDOWS_C),$(LINTED_C)),$(CORE_CFLAGS) $(patsubst -I%,-isystem%,$(DEPENDENCY_CFLAGS)))
	@$(call tidy,$(filter $(WINDOWS_C),$(LINTED_C)),--target=x86_64-w64-mingw32 -std=c11 $(WARNINGS) -Icsrc \
	  -isystem $(HEADERS_OF_lua5.4))

lint-lua:
	$(call need,lua-check)
	@luacheck --quiet --no-color $(LINTED_LUA)

# Debian has no lua-language-server; conda-forge does.
lint-types:
	@lua-language-server --check=. --checklevel=Warning --logpath=$(BUILD)/types/log --metapath=$(BUILD)/types/meta
