# The ways to ship savepoint, which docs/shipping.md describes.

VERSION = 1.0.0
RELEASE = savepoint-$(VERSION)
LIBRARY_ROCKSPEC = rockspec/$(RELEASE)-1.rockspec
COMMAND_ROCKSPEC = $(wildcard rockspec/cli/*.rockspec)
LIBRARY_LUA = $(sort $(shell find lua -name '*.lua' -not -path 'lua/savepoint/cli/*'))

# $(call copy_lua,FILES,FOLDER): copies files of lua/, keeping the folders below it.
copy_lua = mkdir -p '$(2)' && tar -cf - -C lua $(1:lua/%=%) | tar -xof - -C '$(2)'

.PHONY: install rocks rock-library rock-command bundle static

# LuaRocks

ROCKS_FLAGS ?= $(if $(filter 0,$(shell id -u)),,--local)
ROCKS = luarocks --lua-version 5.4 $(ROCKS_FLAGS)

# LuaRocks does not count an argparse that the system's packages installed.
install:
	$(call need,luarocks lua-argparse)
	$(ROCKS) make $(LIBRARY_ROCKSPEC)
	$(ROCKS) make $$($(LUA) -l argparse -e '' 2>/dev/null && echo --deps-mode=none) $(COMMAND_ROCKSPEC)
	@$(if $(ROCKS_FLAGS),echo 'To put that on your paths: eval "$$($(ROCKS) path)"')

rocks:
	$(call need,luarocks git zip)
	mkdir -p $(BUILD)/rocks
	git archive --prefix=$(RELEASE)/ --output=$(BUILD)/rocks/$(RELEASE).tar.gz HEAD
	cd $(BUILD)/rocks && for rockspec in $(LIBRARY_ROCKSPEC) $(COMMAND_ROCKSPEC); do \
	  luarocks new_version "$(CURDIR)/$$rockspec" $(VERSION)-1 "file://$$PWD/$(RELEASE).tar.gz" && \
	  luarocks pack "$${rockspec##*/}" || exit; \
	done

# The rockspecs call these. With no objects kept, sudo leaves no file of root's here, and no Lua gets another's core.
rock-library:
	mkdir -p '$(LIBDIR)/savepoint'
	$(CC) $(CORE_CFLAGS) $(DEPENDENCY_CFLAGS) $(CFLAGS) $(OPTIMISATION) -o '$(LIBDIR)/savepoint/core.so' $(SOURCES) \
	  $(CORE_LDFLAGS)
	$(call copy_lua,$(LIBRARY_LUA),$(LUADIR))

rock-command:
	$(call copy_lua,lua/savepoint/cli,$(LUADIR))

# Files to put beside a game, with the two libraries that its players may lack.

BUNDLE = $(BUILD)/bundle

bundle:
	$(call ready)
	rm -rf $(BUNDLE)
	$(call copy_lua,$(LIBRARY_LUA),$(BUNDLE))
	$(CC) $(CFLAGS) -s -Wl,-rpath,'$$ORIGIN' -o $(BUNDLE)/savepoint/core.so $(OBJECTS) $(CORE_LDFLAGS)
	cp LICENSE $$(ldd $(CORE) | awk '/libcjson|libzstd/ { print $$3 }') $(BUNDLE)/savepoint

# A static library for an engine.

STATIC = $(BUILD)/static
STATIC_OBJECTS = $(patsubst %.c,$(STATIC)/objects/%.o,$(SOURCES) embed/preload.c $(STATIC)/modules.c)

static:
	+$(call need) && $(MAKE) --silent $(STATIC)/libsavepoint.a
	cp embed/savepoint.h $(STATIC)

$(STATIC)/libsavepoint.a: $(STATIC_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(STATIC)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -Iembed

$(STATIC)/modules.c: embed/write_modules.lua $(LIBRARY_LUA)
	@mkdir -p $(@D)
	$(LUA) $^ > $@

-include $(STATIC_OBJECTS:.o=.d)
