# Folders to copy into a game, each with a core that has cJSON, zstd and xxHash inside. See docs/shipping.md.

PLATFORMS = windows-x64 macos-arm64 macos-x64 linux-x64
BUNDLE_LUAS = luajit lua5.4
BUNDLES = $(BUILD)/bundles
CORES = $(BUILD)/cores

MINGW = x86_64-w64-mingw32-
MINGW_PACKAGE = gcc-mingw-w64-x86-64-win32
# A Windows core has parts of MinGW's runtime inside.
MINGW_LICENCE = /usr/share/doc/mingw-w64-x86-64-dev/copyright
CC_FOR_windows-x64 = $(MINGW)gcc

ZIG ?= build/zig/bin/zig
CC_FOR_macos-arm64 = $(ZIG) cc -target aarch64-macos.11.0
CC_FOR_macos-x64 = $(ZIG) cc -target x86_64-macos.10.13
CC_FOR_linux-x64 = $(ZIG) cc -target x86_64-linux-gnu.2.25
ZIG_IF_USED = $(if $(filter-out windows-%,$(PLATFORMS)),$(filter build/%,$(ZIG)))

HEADERS_OF_luajit = $(LUAJIT_SOURCE)/src
HEADERS_OF_lua5.4 = $(LUA54_SOURCE)/src
# On Windows a module names the DLL that it takes Lua's functions from.
LUAJIT_DLL = lua51.dll
LUA54_DLL = lua54.dll
DLL_OF_luajit = $(LUAJIT_DLL)
DLL_OF_lua5.4 = $(LUA54_DLL)

# Of a bundle's name, such as linux-x64-luajit.
system_of = $(word 1,$(subst -, ,$(1)))
platform_of = $(call system_of,$(1))-$(word 2,$(subst -, ,$(1)))
lua_of = $(word 3,$(subst -, ,$(1)))
extension_of = $(if $(filter windows-%,$(1)),dll,so)
imports_of = $(if $(filter windows-%,$(1)),$(CORES)/$(call lua_of,$(1))-imports.a)

.PHONY: bundles always
bundles: $(LIBRARY_SOURCES) $(foreach lua,$(BUNDLE_LUAS),$(HEADERS_OF_$(lua):%/src=%)) $(ZIG_IF_USED)
	@$(if $(filter windows-%,$(PLATFORMS)),tools/need-packages $(MINGW_PACKAGE))
	@rm -rf $(BUNDLES)
	@$(MAKE) --silent $(foreach lua,$(BUNDLE_LUAS),$(PLATFORMS:%=$(BUNDLES)/%-$(lua)))
	@for bundle in $(if $(filter luajit,$(BUNDLE_LUAS)),$(PLATFORMS:%=$(BUNDLES)/%-luajit)); do \
	  cp -R $$bundle/. $(BUNDLES)/love || exit; \
	done
	@ls -d $(BUNDLES)/*

# Debian has no zig; conda-forge does.
build/zig/bin/zig:
	@command -v micromamba >/dev/null || { echo "Install zig 0.15 and give ZIG=zig, or install micromamba."; exit 1; }
	micromamba create --yes --quiet --prefix '$(CURDIR)/build/zig' -c conda-forge zig=0.15.2

$(BUNDLES)/%: $(CORES)/%/savepoint
	$(call copy_lua,$(LIBRARY_LUA),$@)
	mv $@/savepoint.lua $@/savepoint/init.lua
	cp bundle/savepoint.lua $@
	cp -R bundle/savepoint $@
	mkdir -p $@/savepoint/cores $@/savepoint/licences
	cp $</core.$(call extension_of,$*) $@/savepoint/cores/$*.$(call extension_of,$*)
	cp LICENSE $@/savepoint/licences/savepoint.txt
	cp $(CJSON_SOURCE)/LICENSE $@/savepoint/licences/cJSON.txt
	cp $(ZSTD_SOURCE)/LICENSE $@/savepoint/licences/zstd.txt
	cp $(XXHASH_SOURCE)/LICENSE $@/savepoint/licences/xxHash.txt
	$(if $(filter windows-%,$*),cp $(MINGW_LICENCE) $@/savepoint/licences/MinGW.txt)

HIDE_LIBRARIES = -fvisibility=hidden -DCJSON_HIDE_SYMBOLS -DZSTDLIB_VISIBLE= -DZSTDERRORLIB_VISIBLE=
LIBRARY_FILES = $(CJSON_SOURCE)/cJSON.c $(wildcard $(patsubst %,$(ZSTD_SOURCE)/lib/%/*.c,common compress decompress))

.PRECIOUS: $(CORES)/%/savepoint $(CORES)/%/libraries $(CORES)/%-imports.a
.SECONDEXPANSION:
$(CORES)/%/savepoint: $(CORES)/$$(call platform_of,$$*)/libraries $$(call imports_of,$$*) always
	rm -rf $@
	$(MAKE) all BUILD=$(CORES)/$* SYSTEM=$(call system_of,$*) CC='$(CC_FOR_$(call platform_of,$*))' \
	  CFLAGS='$(OPTIMISATION) -g0' LDFLAGS=-s DEPENDENCY_LIBS='$</*.o $(call imports_of,$*)' \
	  DEPENDENCY_CFLAGS='$(HIDE_LIBRARIES) \
	    $(addprefix -I,$(HEADERS_OF_$(call lua_of,$*)) $(CJSON_SOURCE) $(ZSTD_SOURCE)/lib $(XXHASH_SOURCE))'

# It changes when other folders are named, whose files may be older than what was built.
$(CORES)/sources.txt: always
	mkdir -p $(@D)
	echo $(LIBRARY_SOURCES) $(LUA54_SOURCE) $(LUAJIT_SOURCE) >$@.now
	cmp -s $@.now $@ || cp $@.now $@

# One platform's objects of cJSON and zstd, which serve each Lua.
$(CORES)/%/libraries: $(LIBRARY_FILES) $(CORES)/sources.txt
	rm -rf $@ $@.partial $(CORES)/$*-*
	mkdir -p $@.partial
	for file in $(LIBRARY_FILES); do \
	  $(CC_FOR_$*) -O2 -g0 -fPIC $(HIDE_LIBRARIES) -DZSTD_DISABLE_ASM -DZSTD_TRACE=0 -c $$file \
	    -o $@.partial/$$(basename $$file .c).o || exit; \
	done
	mv $@.partial $@

# Every name in Lua's headers is offered, and the linker takes those that the core calls. So no Lua need be built.
$(CORES)/%-imports.a: always
	mkdir -p $(@D)
	{ echo EXPORTS; cat $(HEADERS_OF_$*)/lua.h $(HEADERS_OF_$*)/lauxlib.h | grep -ow 'luaL*_[a-z0-9_]*' | sort -u; } >$@.def
	$(MINGW)dlltool --dllname $(DLL_OF_$*) --input-def $@.def --temp-prefix $@ --output-lib $@
