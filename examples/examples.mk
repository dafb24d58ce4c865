# make examples    runs each example and the manual's Lua blocks with LUA, and checks what they print

.PHONY: examples

examples:
	$(call ready)
	@$(WITH_SAVEPOINT) $(LUA) spec/support/run_examples.lua
