# Builds host.c as C and as C++, and plays three sessions of one game with them, with no module on Lua's paths.

HOST_FLAGS = -Wall -Wextra -I$(STATIC) $(shell pkg-config --cflags $(LUA_PACKAGE)) \
  -L$(STATIC) -lsavepoint $(shell pkg-config --libs $(LUA_PACKAGE) libcjson libzstd) -pthread -lm

.PHONY: host
host: static
	$(call need,g++)
	$(CC) -std=c11 examples/host/host.c -o $(BUILD)/host $(HOST_FLAGS)
	$(CXX) -x c++ examples/host/host.c -o $(BUILD)/host++ $(HOST_FLAGS)
	rm -f $(BUILD)/host.sav
	for host in host host++ host; do \
	  LUA_PATH= LUA_CPATH= $(BUILD)/$$host examples/host/game.lua $(BUILD)/host.sav || exit; \
	done > $(BUILD)/host.txt
	diff examples/host/expected.txt $(BUILD)/host.txt
