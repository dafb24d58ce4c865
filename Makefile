LUA ?= lua5.4
LUA_PACKAGE ?= $(LUA)
BUILD ?= build

CFLAGS ?= -O2 -g
DEPENDENCY_CFLAGS ?= $(shell pkg-config --cflags $(LUA_PACKAGE) libcjson libzstd)
DEPENDENCY_LIBS ?= $(shell pkg-config --libs libcjson libzstd)
CORE_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -fno-plt -pthread -Wall -Wextra -Wpedantic -Wshadow -Icsrc

SOURCES = $(wildcard csrc/*.c csrc/*/*.c)
OBJECTS = $(SOURCES:csrc/%.c=$(BUILD)/objects/%.o)
CORE = $(BUILD)/savepoint/core.so
WITH_SAVEPOINT = LUA_PATH='$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;;' LUA_CPATH='$(abspath $(BUILD))/?.so;;'

.PHONY: all test clean
all: $(CORE)

$(CORE): $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(DEPENDENCY_LIBS) -lm

$(BUILD)/objects/%.o: csrc/%.c
	@mkdir -p $(@D)
	$(CC) $(CORE_CFLAGS) $(DEPENDENCY_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

test: all
	$(WITH_SAVEPOINT) $(LUA) /usr/bin/busted $(SPECS)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
-include bench/bench.mk examples/examples.mk spec/proofs/proofs.mk
