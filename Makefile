# make           builds the C core into build/, and does nothing else
# make demo      plays the harbor example
# make test      runs the specs, or those in SPECS
# make repl      opens Lua with savepoint and a sample world
# make install   installs the library and the command with LuaRocks
# make bundles   builds folders to copy into a game, for Windows, macOS and Linux
# make lint      runs the linters and the type checker
#
# Each but the first installs the Debian or Ubuntu packages that it lacks, and says so.

LUA ?= lua5.4
LUA_PACKAGE ?= $(LUA)
# A core works only in the Lua that it was built for.
BUILD ?= build$(addprefix /,$(filter-out lua5.4,$(notdir $(LUA))))

# What the core is built for: linux, which stands for the other Unix systems too, macos or windows.
SYSTEM = $(if $(filter Darwin,$(shell uname)),macos,linux)

# -flto saves no instructions on top of this.
OPTIMISATION = -O3
CFLAGS ?= $(OPTIMISATION) -g
LIBFLAG ?= $(LIBFLAG_FOR_$(SYSTEM))
DEPENDENCY_CFLAGS ?= $(shell pkg-config --cflags $(LUA_PACKAGE) libcjson libzstd libxxhash)
DEPENDENCY_LIBS ?= $(shell pkg-config --libs libcjson libzstd)
# MSVC has no arrays of variable length.
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wvla
CORE_CFLAGS = -std=c11 $(CFLAGS_FOR_$(SYSTEM)) $(WARNINGS) -Icsrc
CORE_LDFLAGS = $(LIBFLAG) $(LDFLAGS) $(DEPENDENCY_LIBS) $(LIBS_FOR_$(SYSTEM))
COMPILE = $(CC) $(CORE_CFLAGS) $(DEPENDENCY_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

CFLAGS_FOR_linux = -fPIC -fvisibility=hidden -fno-plt -pthread
LIBFLAG_FOR_linux = -shared
LIBS_FOR_linux = -pthread -lm -ldl

CFLAGS_FOR_macos = -fPIC -fvisibility=hidden
# Lua's functions come from the program that loads the core.
LIBFLAG_FOR_macos = -shared -undefined dynamic_lookup

CFLAGS_FOR_windows = -DLUA_BUILD_AS_DLL
LIBFLAG_FOR_windows = -shared -static-libgcc
LIBS_FOR_windows = -lbcrypt -lshell32

PORTABLE_SOURCES := $(sort $(filter-out csrc/system/posix.c csrc/system/windows.c,$(shell find csrc -name '*.c')))
SOURCES = $(PORTABLE_SOURCES) csrc/system/$(if $(filter windows,$(SYSTEM)),windows,posix).c
OBJECTS = $(SOURCES:csrc/%.c=$(BUILD)/objects/%.o)
CORE = $(BUILD)/savepoint/core.$(if $(filter windows,$(SYSTEM)),dll,so)
WITH_SAVEPOINT = LUA_PATH='$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;;' LUA_CPATH='$(abspath $(BUILD))/?.so;;' \
  SAVEPOINT_LUA='$(LUA)'

PACKAGES_FOR_lua5.3 = lua5.3 liblua5.3-dev
PACKAGES_FOR_lua5.4 = lua5.4 liblua5.4-dev
PACKAGES_FOR_luajit = luajit libluajit-5.1-dev
BUILD_PACKAGES = gcc libc6-dev pkg-config libcjson-dev libzstd-dev libxxhash-dev $(PACKAGES_FOR_$(LUA))

# Recipe lines. `$(call need,PACKAGES)` installs those that are missing, and the build's own.
# `$(call ready,PACKAGES)` then builds the core too: use it instead of depending on `all`.
need = @tools/need-packages $(BUILD_PACKAGES) $(1)
ready = +$(call need,$(1)) && $(MAKE) --silent all
MAKEFLAGS += --no-print-directory

# Only compiling is parallel. Two tasks that each got ready would write the same objects.
ifneq ($(filter-out all $(BUILD)/%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.DELETE_ON_ERROR:
.PHONY: all demo repl clean
all: $(CORE)

$(CORE): $(OBJECTS) Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(OBJECTS) $(CORE_LDFLAGS)

$(BUILD)/objects/%.o: csrc/%.c
	@mkdir -p $(@D)
	$(COMPILE)

demo:
	$(call ready)
	@$(WITH_SAVEPOINT) $(LUA) examples/harbor/main.lua

repl:
	$(call ready)
	@$(WITH_SAVEPOINT) $(LUA) -i bin/repl.lua

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard tools/*.mk)) examples/host/host.mk
-include $(OBJECTS:.o=.d)
-include bench/bench.mk examples/examples.mk spec/proofs/proofs.mk
