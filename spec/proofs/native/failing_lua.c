// failing-lua SCRIPT ARGUMENT...: a Lua whose allocations fail on demand. It stands in front of AddressSanitizer's
// malloc, so Lua, the core, zstd, cJSON and the C library are all counted, on any thread.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_realloc(void *block, size_t size);

static atomic_llong attempts, first_failure, last_failure;
static _Thread_local bool spared;

// This runs before the sanitizer is ready, too.
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

UNCHECKED static bool fails(void) {
  if (spared) {
    return false;
  }
  long long attempt = ++attempts;
  if (attempt < first_failure || attempt > last_failure) {
    return false;
  }
  errno = ENOMEM;
  return true;
}

UNCHECKED void *malloc(size_t size) {
  return fails() ? NULL : __interceptor_malloc(size);
}

UNCHECKED void *calloc(size_t count, size_t size) {
  return fails() ? NULL : __interceptor_calloc(count, size);
}

UNCHECKED void *realloc(void *block, size_t size) {
  return fails() ? NULL : __interceptor_realloc(block, size);
}

// The sanitizer calls this as a thread starts, and dies if it fails.
UNCHECKED int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
  int (*real)(pthread_t, pthread_attr_t *);
  spared = true;
  *(void **)&real = dlsym(RTLD_NEXT, "pthread_getattr_np");
  int error = real(thread, attributes);
  spared = false;
  return error;
}

// starved(first, last, fn, ...): calls it with those allocations failing, counted from 1. Returns how many it
// attempted, whether it returned rather than raised, and three results.
static int starved(lua_State *L) {
  lua_Integer first = luaL_checkinteger(L, 1);
  lua_Integer last = luaL_checkinteger(L, 2);
  attempts = 0;
  first_failure = first;
  last_failure = last;
  int status = lua_pcall(L, lua_gettop(L) - 3, 3, 0);
  last_failure = 0;
  lua_pushinteger(L, attempts);
  lua_replace(L, 1);
  lua_pushboolean(L, status == LUA_OK);
  lua_replace(L, 2);
  return lua_gettop(L);
}

int main(int argc, char **argv) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  int status = luaL_loadfile(L, argv[1]);
  if (status == LUA_OK) {
    lua_pushcfunction(L, starved);
    for (int i = 2; i < argc; i++) {
      lua_pushstring(L, argv[i]);
    }
    status = lua_pcall(L, argc - 1, 0, 0);
  }
  if (status != LUA_OK) {
    (void)fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  }
  lua_close(L);
  return status;
}
