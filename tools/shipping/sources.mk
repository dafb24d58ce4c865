# The sources of what is built into a bundle, a sealed library, or a Lua for the tests. Each is fetched from Debian,
# unless its variable names a folder: `make bundles ZSTD_SOURCE=../zstd`.

FETCHED = build/sources
CJSON_SOURCE ?= $(FETCHED)/cjson
ZSTD_SOURCE ?= $(FETCHED)/libzstd
XXHASH_SOURCE ?= $(FETCHED)/xxhash
LUA54_SOURCE ?= $(FETCHED)/lua5.4
LUAJIT_SOURCE ?= $(FETCHED)/luajit
LIBRARY_SOURCES = $(CJSON_SOURCE) $(ZSTD_SOURCE) $(XXHASH_SOURCE)

# Debian's patches to Lua suit only Linux. The folder gets its name last, so that a broken fetch is tried again.
$(FETCHED)/%:
	@tools/need-packages dpkg-dev
	@echo "Fetching Debian's source of $*"
	@rm -rf $@.partial
	@tools/fetch-debian $(if $(filter lua5.4,$*),upstream,source) $@.partial $*
	@mv $@.partial $@
