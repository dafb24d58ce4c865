# The specs on Windows, as far as wine can stand for it: with a Windows Lua 5.4 and a Windows LuaJIT, both built here,
# and with the cores that the bundles hold. WINDOWS_LUAS and SPECS narrow them.

WINDOWS = build/windows
WINDOWS_LUAS = lua5.4 luajit
# The preloader reserves the addresses that Windows fixes. Without it, Linux now and then puts a new process's heap
# there, and that process ends at once with status 1 and no message.
WINE_PACKAGES = $(MINGW_PACKAGE) wine wine64 wine64-preloader
WINDOWS_SOURCES = $(LIBRARY_SOURCES) $(LUA54_SOURCE) $(LUAJIT_SOURCE) $(FETCHED)/lua-filesystem
WINDOWS_NATIVE = $(wildcard spec/windows/native/*.c)

.PHONY: test-windows windows-luas
test-windows: windows-luas
	$(call ready,$(SPEC_PACKAGES))
	@$(MAKE) --silent $(WINDOWS_LUAS:%=$(CORES)/windows-x64-%/savepoint)
	@$(WITH_SAVEPOINT) tools/with-wine spec/windows/run '$(abspath $(CORES))' '$(WINDOWS_LUAS)' $(SPECS)

windows-luas: $(WINDOWS_SOURCES)
	$(call need,$(WINE_PACKAGES))
	@$(MAKE) --silent $(foreach file,lfs.dll $(WINDOWS_NATIVE:spec/windows/native/%.c=%.dll), \
	  $(WINDOWS_LUAS:%=$(WINDOWS)/%/$(file)))

$(WINDOWS)/lua5.4/lua.exe:
	mkdir -p $(@D)
	$(MINGW)gcc -O2 -DLUA_BUILD_AS_DLL -shared -o $(@D)/lua54.dll \
	  $(filter-out %/lua.c %/luac.c,$(wildcard $(LUA54_SOURCE)/src/*.c))
	$(MINGW)gcc -O2 -DLUA_BUILD_AS_DLL -o $@ $(LUA54_SOURCE)/src/lua.c $(@D)/lua54.dll

$(WINDOWS)/luajit/lua.exe:
	mkdir -p $(@D)
	cp -R $(LUAJIT_SOURCE)/. $(@D)/source
	$(MAKE) -C $(@D)/source/src HOST_CC=gcc CROSS=$(MINGW) TARGET_SYS=Windows CCDEBUG= >/dev/null
	cp $(@D)/source/src/lua51.dll $(@D)
	cp $(@D)/source/src/luajit.exe $@

# $(call windows_modules,LUA)
define windows_modules
$(WINDOWS)/$(1)/lfs.dll: $(FETCHED)/lua-filesystem/src/lfs.c $(WINDOWS)/$(1)/lua.exe
	$(MINGW)gcc -O2 -w -shared -I$(HEADERS_OF_$(1)) -o $$@ $$< $$(@D)/$(DLL_OF_$(1))

$(WINDOWS)/$(1)/%.dll: spec/windows/native/%.c $(WINDOWS)/$(1)/lua.exe
	$(MINGW)gcc -std=c11 -O2 -Wall -Wextra -shared -I$(HEADERS_OF_$(1)) -o $$@ $$< $$(@D)/$(DLL_OF_$(1)) -lbcrypt
endef
$(foreach lua,$(WINDOWS_LUAS),$(eval $(call windows_modules,$(lua))))
