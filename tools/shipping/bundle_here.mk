# Files to put beside a game, for this machine's kind of Linux, with the two libraries that its players may lack.

BUNDLE = $(BUILD)/bundle

.PHONY: bundle
bundle:
	$(call ready)
	rm -rf $(BUNDLE)
	$(call copy_lua,$(LIBRARY_LUA),$(BUNDLE))
	$(CC) $(CFLAGS) -s -Wl,-rpath,'$$ORIGIN' -o $(BUNDLE)/savepoint/core.so $(OBJECTS) $(CORE_LDFLAGS)
	cp LICENSE $$(ldd $(CORE) | awk '/libcjson|libzstd/ { print $$3 }') $(BUNDLE)/savepoint
