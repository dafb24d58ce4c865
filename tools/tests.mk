# The specs, in each of the ways that they run. SPECS narrows them: `make test SPECS=spec/store/slots_spec.lua`.

SPEC_PACKAGES = lua-busted lua-argparse lua-penlight lua-dkjson iso-codes locales graphviz git bsdutils zstd
THREAD_SPECS = $(shell grep -l save_async spec/*/*_spec.lua)

# Holds Lua 5.5 and a LuaRocks that knows it, laid out as conda-forge's are. .ci/run installs them there.
LUA55_PREFIX ?= build/tools
LUA55 = $(abspath $(LUA55_PREFIX))
FOR_LUA55 = LUA='$(LUA55)/bin/lua' LUA_PACKAGE='$(LUA55)/lib/pkgconfig/lua.pc' BUILD=build/lua5.5

.PHONY: test test-sanitized test-threads test-luajit test-lua53 test-lua55 test-property test-crossing \
  test-api test-api-sanitized test-both-paths test-patched-luas test-install test-bundles crossing-write crossing-read

test:
	$(call ready,$(SPEC_PACKAGES))
	$(WITH_SAVEPOINT) $(LUA) /usr/bin/busted $(SPECS)

# $(call sanitized,NAME,SANITIZERS,SPECS)
define sanitized
$(call need,$(SPEC_PACKAGES) patchelf)
+@$(MAKE) --silent BUILD=$(BUILD)/$(1) \
  CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=$(2) -fno-sanitize-recover=all'
$(WITH_SAVEPOINT) tools/run-sanitized '$(abspath $(BUILD))/$(1)' $(LUA) /usr/bin/busted $(3)
endef

MEMORY_SANITIZERS = address,undefined,float-cast-overflow

test-sanitized:
	$(call sanitized,asan,$(MEMORY_SANITIZERS),$(SPECS))

# ThreadSanitizer slows with each thread that a process has had, and the model of slots starts many.
test-threads: export MODEL_SEEDS ?= 3
test-threads:
	$(call sanitized,tsan,thread,$(or $(SPECS),$(THREAD_SPECS)))

# The same specs with tables read through Lua's API, as they are in a Lua whose layout savepoint does not know.
WRITER_SPECS = spec/value spec/world spec/schema

test-api:
	@SAVEPOINT_NO_FAST_PATH=1 $(MAKE) test

test-api-sanitized:
	@SAVEPOINT_NO_FAST_PATH=1 $(MAKE) test-sanitized SPECS='$(or $(SPECS),$(WRITER_SPECS))'

test-both-paths:
	$(call ready)
	$(WITH_SAVEPOINT) $(LUA) spec/support/run_both_paths.lua fast

# It ends with a core that was built to take the API.
test-patched-luas:
	$(call ready) $(LUA54_SOURCE)
	$(WITH_SAVEPOINT) tools/test-patched-luas $(LUA54_SOURCE) $(BUILD)/patched
	+@$(MAKE) --silent BUILD=$(BUILD)/api CFLAGS='-O0 -DSAVEPOINT_NO_FAST_PATH'
	$(WITH_SAVEPOINT) LUA_CPATH='$(BUILD)/api/?.so;;' $(LUA) spec/support/run_both_paths.lua api 3

test-luajit:
	@$(MAKE) test LUA=luajit

test-lua53:
	@$(MAKE) test LUA=lua5.3

# Debian's busted does not run under Lua 5.5.
test-lua55:
	@$(MAKE) test-property test-both-paths examples $(FOR_LUA55)

test-property:
	$(call ready)
	$(WITH_SAVEPOINT) $(LUA) spec/support/run_property.lua

CROSSING = build/crossing

test-crossing:
	rm -rf $(CROSSING) && mkdir -p $(CROSSING)
	@for step in crossing-write crossing-read; do \
	  for lua in lua5.3 lua5.4 luajit; do $(MAKE) $$step LUA=$$lua || exit; done; \
	  $(MAKE) $$step $(FOR_LUA55) || exit; \
	done

crossing-write:
	$(call ready)
	@$(WITH_SAVEPOINT) $(LUA) spec/support/crossing.lua write $(CROSSING)

crossing-read:
	@$(WITH_SAVEPOINT) $(LUA) spec/support/crossing.lua read $(CROSSING) 5.3 5.4 5.5 luajit

test-install:
	$(call need,$(SPEC_PACKAGES) $(PACKAGES_FOR_luajit) $(PACKAGES_FOR_lua5.3) luarocks git zip unzip love)
	@LUA55='$(LUA55)' lua5.4 /usr/bin/busted spec/shipping/install_check.lua

test-bundles: bundles windows-luas
	$(call need,$(SPEC_PACKAGES) $(PACKAGES_FOR_luajit) llvm zip love)
	@BUNDLES='$(abspath $(BUNDLES))' tools/with-wine lua5.4 /usr/bin/busted --pattern=_check spec/shipping/bundles
