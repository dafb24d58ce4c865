// libFuzzer's entry points. Each input goes to the function that the Lua file named in FUZZ_TARGET returns.
#include <lauxlib.h>
#include <lualib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Much of the validation is in Lua, so the steps from one of its lines to the next count as coverage too.
static uint8_t steps[1 << 16] __attribute__((section("__libfuzzer_extra_counters")));
static unsigned previous_line;
static lua_State *state;

static void count_step(lua_State *L, lua_Debug *event) {
  (void)L;
  unsigned line = (unsigned)event->currentline;
  steps[(previous_line * 401 + line) % sizeof steps]++;
  previous_line = line;
}

// traced(fn, ...): calls it, with its lines counted.
static int traced(lua_State *L) {
  previous_line = 0;
  lua_sethook(L, count_step, LUA_MASKLINE, 0);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  lua_sethook(L, NULL, 0, 0);
  return lua_gettop(L);
}

static int add_traceback(lua_State *L) {
  luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
  return 1;
}

static void abort_on_error(int status) {
  if (status != LUA_OK) {
    (void)fprintf(stderr, "finding: %s\n", lua_tostring(state, -1));
    abort();
  }
}

static void close_state(void) {
  lua_close(state);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  (void)argc;
  (void)argv;
  state = luaL_newstate();
  luaL_openlibs(state);
  lua_pushcfunction(state, add_traceback);
  abort_on_error(luaL_loadfile(state, getenv("FUZZ_TARGET"))); // NOLINT(concurrency-mt-unsafe): one thread
  lua_pushcfunction(state, traced);
  abort_on_error(lua_pcall(state, 1, 1, 1));
  return atexit(close_state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  lua_pushvalue(state, 2);
  lua_pushlstring(state, (const char *)data, size);
  abort_on_error(lua_pcall(state, 1, 0, 1));
  return 0;
}
