# make examples    runs each example and the manual's Lua blocks with LUA, and checks what they print
# make love        plays the LÖVE game
# make love-test   runs the checks of savepoint.love in LÖVE, and plays the game by script, with no display

.PHONY: examples love love-test

examples:
	$(call ready)
	@$(WITH_SAVEPOINT) $(LUA) spec/support/run_examples.lua

ifeq ($(LUA),luajit)
HEADLESS = $(WITH_SAVEPOINT) ALSOFT_DRIVERS=null xvfb-run --auto-servernum

love:
	$(call ready,love)
	@$(WITH_SAVEPOINT) love examples/love

love-test:
	$(call ready,love xvfb xauth libgl1-mesa-dri lua-busted)
	@rm -rf $(BUILD)/love-data
	@XDG_DATA_HOME='$(abspath $(BUILD))/love-data' $(HEADLESS) love spec/love/inside
	@$(HEADLESS) $(LUA) /usr/bin/busted spec/love/restarts.lua
else
# LÖVE runs LuaJIT, so it needs a core of its own.
love love-test:
	@$(MAKE) $@ LUA=luajit
endif
