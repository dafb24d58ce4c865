# make bench           prints savepoint beside its baselines; BENCHMARKS="worlds values" chooses among them
# make bench-scaling   counts instructions and memory at 100,000 and 1,000,000 objects
# make bench-chart     draws docs/speed.svg too
# make bench-quick     shows that every benchmark runs

PROBE = $(BUILD)/probe.so
RUN_BENCHMARKS = $(WITH_SAVEPOINT) $(LUA) bench/run.lua

.PHONY: bench bench-scaling bench-chart bench-quick
bench:
	$(call ready,lua-cjson) $(PROBE)
	@$(RUN_BENCHMARKS) $(BENCH_FLAGS) $(BENCHMARKS)

bench-scaling:
	$(call ready,lua-cjson valgrind) $(PROBE)
	@$(RUN_BENCHMARKS) $(BENCH_FLAGS) scaling

bench-chart: BENCH_FLAGS = --chart docs/speed.svg
bench-chart: bench

bench-quick: BENCH_FLAGS = --quick
bench-quick: bench

$(PROBE): bench/probe.c
	@mkdir -p $(@D)
	$(CC) $(CORE_CFLAGS) $(DEPENDENCY_CFLAGS) $(CFLAGS) -shared $< -o $@
