# make test-released: holds today's library to the two promises in docs/promises.md. It needs git's history.

RELEASED_COMMIT = 5014cbd
RELEASED = $(abspath $(BUILD))/released-$(RELEASED_COMMIT)

.PHONY: test-released has-released
has-released:
	@git cat-file -e $(RELEASED_COMMIT)

test-released: $(RELEASED)/Makefile
	$(call ready,lua-argparse)
	@$(MAKE) --silent -C $(RELEASED) all LUA=$(LUA) BUILD=build
	@$(WITH_SAVEPOINT) $(LUA) spec/released/promises.lua $(RELEASED)

$(RELEASED)/Makefile:
	$(call need,git)
	@mkdir -p $(@D) && git archive --output=$(@D).tar $(RELEASED_COMMIT) && tar -xf $(@D).tar -C $(@D)
