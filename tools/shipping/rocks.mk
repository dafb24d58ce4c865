# LuaRocks.

VERSION = 1.0.0
RELEASE = savepoint-$(VERSION)
LIBRARY_ROCKSPEC = rockspec/$(RELEASE)-1.rockspec
COMMAND_ROCKSPEC = $(wildcard rockspec/cli/*.rockspec)

.PHONY: install rocks rockspec

ROCKS_FLAGS ?= $(if $(filter 0,$(shell id -u)),,--local)
ROCKS = luarocks --lua-version 5.4 $(ROCKS_FLAGS)

# LuaRocks compiles beside the sources, and what it leaves there would be root's after sudo.
# It does not count an argparse that the system's packages installed.
install:
	$(call need,luarocks lua-argparse)
	trap 'find csrc -name "*.o" -delete; rm -f savepoint/core.so; ! test -d savepoint || rmdir savepoint' EXIT && \
	  $(ROCKS) make $(LIBRARY_ROCKSPEC) CFLAGS='$(OPTIMISATION) $(CFLAGS_FOR_$(SYSTEM))'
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

# A rockspec cannot find its C files by pattern. Run this after adding or removing one; a spec fails until then.
rockspec:
	@start=$$(sed '/`make rockspec` writes/q' $(LIBRARY_ROCKSPEC)) && { \
	  printf '%s\n' "$$start"; \
	  printf '        "%s",\n' $(PORTABLE_SOURCES); \
	  printf '%s\n' '      },' '    },' '  },' '}'; \
	} >$(LIBRARY_ROCKSPEC)
