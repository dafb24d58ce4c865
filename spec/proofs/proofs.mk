# The evidence that docs/promises.md describes. Each target ends with "N passed, N failed".
#
# make proofs        all of them in full, but for coverage
# make proofs-quick  a seeded share of each
# make fuzz          FUZZ_SECONDS of CPU time on each of FUZZERS; an input that fails goes to build/proofs/findings
# make allocations   fails every allocation in turn
# make kills         kills a saving process KILLS times in each mode
# make bombs         small files that claim or inflate to much
# make portability   saves to and from a big-endian and a 32-bit build
# make checked-specs the specs of values and worlds, in a Lua that checks every use of its API
# make exceptions    hooks that throw in a C++ engine
# make coverage      the lines of csrc/ that the specs and the quick proofs reach

PROOFS = $(BUILD)/proofs
FUZZERS ?= value frame world json
FUZZ_SECONDS ?= 600
KILLS ?= 1000
ALLOCATION_STRIDE ?= 1
BOMB_STRIDE ?= 1
SEED ?= 1
QUICK = FUZZ_RUNS=2000 KILLS=40 ALLOCATION_STRIDE=37 BOMB_STRIDE=4

SANITIZE = -O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# Where the two hosts, and the plain interpreter, find savepoint.core.
SANITIZED_CORE ?= $(PROOFS)/sanitized
PLAIN_CORE ?= $(BUILD)
proving = LUA_PATH='lua/?.lua;lua/?/init.lua;/usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua;;' \
  LUA_CPATH='$(1)/?.so;$(PROOFS)/?.so;;'

in_turn = +@status=0; for proof in $(1); do echo "-- $$proof"; $(MAKE) $$proof $(2) || status=1; done; exit $$status

.PHONY: proofs proofs-quick fuzz fuzz-one allocations kills bombs portability checked-specs exceptions coverage
.PHONY: sanitizers sanitized-core cross-compilers
proofs:
	$(call in_turn,checked-specs exceptions bombs kills allocations portability fuzz)

proofs-quick:
	@$(MAKE) proofs $(QUICK)

fuzz: sanitized-core $(PROOFS)/fuzzer
	@$(call proving,$(SANITIZED_CORE)) FUZZ_SECONDS=$(FUZZ_SECONDS) FUZZ_RUNS=$(FUZZ_RUNS) SEED=$(SEED) \
	  spec/proofs/fuzz/run $(PROOFS) $(FUZZERS)

fuzz-one: sanitized-core $(PROOFS)/fuzzer
	@$(call proving,$(SANITIZED_CORE)) FUZZ_TARGET=spec/proofs/fuzz/$(FUZZERS).lua $(PROOFS)/fuzzer $(INPUT)

allocations: sanitized-core $(PROOFS)/failing-lua
	@$(call proving,$(SANITIZED_CORE)) $(PROOFS)/failing-lua spec/proofs/allocations.lua $(ALLOCATION_STRIDE) $(SEED)

kills: $(PROOFS)/processes.so
	$(call ready,lua-busted)
	@$(call proving,$(PLAIN_CORE)) $(LUA) spec/proofs/kills.lua $(KILLS) $(SEED)

bombs: $(PROOFS)/processes.so
	$(call ready,lua-busted)
	@$(call proving,$(PLAIN_CORE)) $(LUA) spec/proofs/bombs.lua $(BOMB_STRIDE) $(SEED)

$(PROOFS)/processes.so: spec/proofs/native/processes.c
	$(call need)
	@mkdir -p $(@D)
	@$(CC) $(CORE_CFLAGS) $$(pkg-config --cflags $(LUA_PACKAGE)) $(CFLAGS) -shared $< -o $@

# The system's Lua does not check how its API is used. This one does.
LUA_SOURCE = $(PROOFS)/lua/src
$(PROOFS)/checked-lua.o: | sanitizers
	@tools/fetch-debian upstream $(PROOFS)/lua lua5.4
	@cd $(LUA_SOURCE) && rm luac.c && clang -O2 -g -DLUA_USE_LINUX -DLUA_USE_APICHECK -c *.c && mv lua.o ..
	@$(LD) -r $(LUA_SOURCE)/*.o -o $@

sanitizers:
	$(call need,clang libclang-rt-dev llvm lua-busted)

sanitized-core: sanitizers
	@$(MAKE) --silent all BUILD=$(PROOFS)/sanitized CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'

link_host = @clang $(CORE_CFLAGS) -fvisibility=default -I$(LUA_SOURCE) $(SANITIZE) -rdynamic $^ -o $@ -lm

$(PROOFS)/fuzzer: spec/proofs/native/fuzzer.c $(PROOFS)/checked-lua.o
	$(link_host) -fsanitize=fuzzer -fno-sanitize-coverage=inline-8bit-counters,pc-table,trace-cmp,indirect-calls

$(PROOFS)/failing-lua: spec/proofs/native/failing_lua.c $(PROOFS)/checked-lua.o
	$(link_host)

$(PROOFS)/checked-lua: $(PROOFS)/checked-lua.o
	@clang -rdynamic $< $(LUA_SOURCE)/../lua.o -o $@ -lm

checked-specs: $(PROOFS)/checked-lua
	$(call ready,$(SPEC_PACKAGES))
	@SAVEPOINT_MODEL_STEPS=250 SAVEPOINT_LUA=$(abspath $<) \
	  $(call proving,$(PLAIN_CORE)/?.so;$(shell pkg-config --variable=INSTALL_CMOD lua5.4)) \
	  $< /usr/bin/busted $(or $(SPECS),$(addprefix spec/,value schema image world load))

# LuaJIT catches exceptions, and so does a Lua that is built as C++.
exceptions:
	$(call ready,g++ $(PACKAGES_FOR_luajit))
	@$(MAKE) --silent all LUA=luajit BUILD=$(PROOFS)/luajit
	@$(call throwing,lua5.4-c++,$(PLAIN_CORE)) && $(call throwing,luajit,$(PROOFS)/luajit)

throwing = $(CXX) -Wall -Wextra spec/proofs/native/throwing_host.cpp $$(pkg-config --cflags --libs $(1)) \
  -o $(PROOFS)/throwing-host && $(call proving,$(2)) $(PROOFS)/throwing-host spec/proofs/exceptions.lua

# Debian's name for each machine, then its compiler's and qemu's.
MACHINES = s390x i386
TRIPLE_s390x = s390x-linux-gnu
TRIPLE_i386 = i686-linux-gnu

portability: $(MACHINES:%=core-for-%)
	$(call ready,lua-busted qemu-user)
	@$(call proving,$(PLAIN_CORE)) $(LUA) spec/proofs/portability.lua $(abspath $(PROOFS)) $(MACHINES)

cross-compilers:
	$(call need,$(foreach machine,$(MACHINES),gcc-$(TRIPLE_$(machine)) libc6-dev-$(machine)-cross))

core-for-%: $(PROOFS)/%/root/usr/bin/lua5.4 cross-compilers
	@$(MAKE) --silent all BUILD=$(PROOFS)/$* CC=$(TRIPLE_$*)-gcc CFLAGS='-O2 -Werror' \
	  DEPENDENCY_CFLAGS='$(addprefix -I$(PROOFS)/$*/root/usr/include,/ /cjson /lua5.4 /$*-linux-gnu)' \
	  DEPENDENCY_LIBS='-L$(PROOFS)/$*/root/usr/lib/$*-linux-gnu -lcjson -lzstd'

.PRECIOUS: $(PROOFS)/%/root/usr/bin/lua5.4
$(PROOFS)/%/root/usr/bin/lua5.4:
	@tools/fetch-debian $* $(PROOFS)/$*/root libc6 libgcc-s1 libreadline8 libtinfo6 lua5.4 liblua5.4-dev \
	  libcjson1 libcjson-dev libzstd1 libzstd-dev libxxhash-dev

COVERED = $(PROOFS)/coverage
coverage:
	$(call need,gcovr)
	@rm -rf $(COVERED)
	@$(MAKE) --silent test BUILD=$(COVERED) CFLAGS='-O0 -g --coverage -fprofile-update=atomic'
	$(call in_turn,bombs kills allocations fuzz,$(QUICK) PLAIN_CORE=$(COVERED) SANITIZED_CORE=$(COVERED))
	@gcovr --root . --filter csrc/ $(COVERED)
