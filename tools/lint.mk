# Linters. FILES narrows lint-c and lint-lua: `make lint-c FILES="csrc/base/map.c csrc/base/map.h"`.

FILES ?= $(shell find $(wildcard bench bin csrc embed examples lua rockspec spec tools types) -type f)
LINTED_C = $(filter %.c %.h %.cpp,$(FILES))
LINTED_LUA = $(filter %.lua %.rockspec bin/savepoint,$(FILES))

.PHONY: lint lint-c lint-lua lint-types
lint: lint-lua lint-types lint-c

lint-c:
	$(call need,clang-format clang-tidy)
	@clang-format --dry-run --Werror $(LINTED_C)
	@echo $(filter %.c,$(LINTED_C)) | xargs -r -n 1 -P "$$(nproc)" sh -c \
	  'clang-tidy --quiet "$$0" -- $(CORE_CFLAGS) -Iembed -fno-caret-diagnostics $(patsubst -I%,-isystem%,$(DEPENDENCY_CFLAGS))'

lint-lua:
	$(call need,lua-check)
	@luacheck --quiet --no-color $(LINTED_LUA)

# Debian has no lua-language-server; conda-forge does.
lint-types:
	@lua-language-server --check=. --checklevel=Warning --logpath=$(BUILD)/types/log --metapath=$(BUILD)/types/meta
