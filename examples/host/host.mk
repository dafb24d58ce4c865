# Each of these builds the host in one way, and plays three sessions of one game, with no module on Lua's paths.
#
# make host          with the static library, as C and as C++
# make host-cmake    with CMake, and the system's cJSON and zstd
# make host-sealed   with the sealed library, beside a cJSON and a zstd of the engine's own
# make host-windows  with CMake and MinGW, and runs it under wine
# make host-web      with CMake and emscripten, and runs it under node

HOST_FLAGS = -Wall -Wextra -I$(STATIC) $(shell pkg-config --cflags $(LUA_PACKAGE)) \
  -L$(STATIC) -lsavepoint $(shell pkg-config --libs $(LUA_PACKAGE) libcjson libzstd) -pthread -lm -ldl
HOSTS = $(abspath $(BUILD))/hosts
HOST_GAME = '$(CURDIR)/examples/host/game.lua' ship.sav

# $(call play_host,FIRST,SECOND): the commands of the first and last session, and of the one between.
play_host = mkdir -p '$(HOSTS)/$@' && cd '$(HOSTS)/$@' && rm -f ship.sav && export LUA_PATH= LUA_CPATH= && \
  { $(1) && $(2) && $(1); } >played.txt && diff --strip-trailing-cr '$(CURDIR)/examples/host/expected.txt' played.txt
# In the session between, this plays what another build has saved.
PLAIN_HOST = '$(abspath $(BUILD))/host' $(HOST_GAME)

# $(call cmake_host,CMAKE,OPTIONS)
cmake_host = +$(1) -S examples/host -B '$(HOSTS)/$@' --log-level=warning -DLUA_SOURCE='$(abspath $(LUA54_SOURCE))' $(2) && \
  cmake --build '$(HOSTS)/$@' >/dev/null

.PHONY: host host-cmake host-sealed host-windows host-web
host: static
	$(call need,g++)
	$(CC) -std=c11 examples/host/host.c -o $(BUILD)/host $(HOST_FLAGS)
	$(CXX) -x c++ examples/host/host.c -o $(BUILD)/host++ $(HOST_FLAGS)
	$(call play_host,$(PLAIN_HOST),'$(abspath $(BUILD))/host++' $(HOST_GAME))

host-cmake: host $(LUA54_SOURCE)
	$(call cmake_host,cmake,-DCMAKE_C_FLAGS='-O1 -ffast-math')
	$(call play_host,./host $(HOST_GAME),$(PLAIN_HOST))

host-sealed: host static-sealed
	! nm --extern-only --defined-only --format=just-symbols $(SEALED)/libsavepoint.a | \
	  grep -Ev '^(sp_|SP_|savepoint_preload$$|luaopen_savepoint_core$$)'
	$(CC) examples/host/host.c spec/shipping/own_libraries.c -o $(SEALED)/host -I$(SEALED) -L$(SEALED) -lsavepoint \
	  $(shell pkg-config --cflags --libs $(LUA_PACKAGE)) -pthread -lm -ldl
	$(call play_host,'$(abspath $(SEALED))/host' $(HOST_GAME),$(PLAIN_HOST))
	LUA_PATH= LUA_CPATH= $(SEALED)/host spec/shipping/uses_libraries.lua

host-windows: host $(LUA54_SOURCE) $(LIBRARY_SOURCES)
	$(call need,$(WINE_PACKAGES))
	$(call cmake_host,cmake,$(CMAKE_SEALED) -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$(MINGW)gcc)
	tools/with-wine sh -c "$(call play_host,wine host.exe $(HOST_GAME),$(PLAIN_HOST))"
	tools/with-wine wine '$(HOSTS)/$@/host.exe' spec/shipping/uses_libraries.lua

# Debian's emscripten is older than node's `fetch`, and takes it for a browser's.
NODE = node --no-experimental-fetch

# It also looks for Debian's own modules, which a node from elsewhere does not find.
host-web: export NODE_PATH = /usr/share/nodejs
host-web: host $(LUA54_SOURCE) $(LIBRARY_SOURCES)
	$(call need,emscripten)
	$(call cmake_host,emcmake cmake,$(CMAKE_SEALED))
	$(call play_host,$(NODE) host.js,$(PLAIN_HOST))
	cd spec/shipping && $(NODE) '$(HOSTS)/$@/host.js' /saves/uses_libraries.lua
