# A static library for an engine.

STATIC = $(BUILD)/static
STATIC_OBJECTS = $(patsubst %.c,$(STATIC)/objects/%.o,$(SOURCES) embed/preload.c $(STATIC)/modules.c)

.PHONY: static static-sealed
static:
	+$(call need,cmake) && $(MAKE) --silent $(STATIC)/libsavepoint.a
	cp embed/savepoint.h $(STATIC)

$(STATIC)/libsavepoint.a: $(STATIC_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(STATIC)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -Iembed

$(STATIC)/modules.c: embed/write_modules.cmake $(LIBRARY_LUA)
	cmake -DOUTPUT=$@ -P $<

# The same, with cJSON and zstd inside under names of savepoint's own.

SEALED = $(BUILD)/static-sealed
LUA_INCDIR ?= $(patsubst -I%,%,$(firstword $(shell pkg-config --cflags-only-I $(LUA_PACKAGE))))
CMAKE_SEALED = -DCMAKE_BUILD_TYPE=Release \
  $(foreach library,CJSON ZSTD XXHASH,-DSAVEPOINT_$(library)_SOURCE='$(abspath $($(library)_SOURCE))')

static-sealed: $(LIBRARY_SOURCES)
	$(call need,cmake)
	cmake -S . -B $(SEALED) --log-level=warning $(CMAKE_SEALED) -DSAVEPOINT_LUA='$(abspath $(LUA_INCDIR))'
	+cmake --build $(SEALED) >/dev/null
	cp embed/savepoint.h $(SEALED)

-include $(STATIC_OBJECTS:.o=.d)
