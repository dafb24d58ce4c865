# The ways to ship savepoint, which docs/shipping.md describes.

LIBRARY_LUA = $(sort $(shell find lua -name '*.lua' -not -path 'lua/savepoint/cli/*'))

# $(call copy_lua,FILES,FOLDER): copies files of lua/, keeping the folders below it.
copy_lua = mkdir -p '$(2)' && tar -cf - -C lua $(1:lua/%=%) | tar -xof - -C '$(2)'

include $(addprefix tools/shipping/,sources.mk rocks.mk bundles.mk bundle_here.mk static.mk)
