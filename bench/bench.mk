# `make bench BENCHMARKS="worlds values"` runs only those.
PROBE = $(BUILD)/probe.so

.PHONY: bench bench-quick
bench:
	$(call ready,lua-cjson) $(PROBE)
	@$(WITH_SAVEPOINT) $(LUA) bench/run.lua $(BENCH_FLAGS) $(BENCHMARKS)

bench-quick: BENCH_FLAGS = --quick
bench-quick: bench

$(PROBE): bench/probe.c
	@mkdir -p $(@D)
	$(CC) $(CORE_CFLAGS) $(DEPENDENCY_CFLAGS) $(CFLAGS) -shared $< -o $@
