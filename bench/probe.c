// What the benchmarks need and Lua lacks: a wall clock, a fork, and a mark for Callgrind.
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <lauxlib.h>
#include <lua.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int wall_time(lua_State *L) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec / 1e9);
  return 1;
}

// fork(): makes a child that ends at once. It is reaped by the next call, so that this one does not wait.
static int bare_fork(lua_State *L) {
  static pid_t child;
  if (child > 0) {
    waitpid(child, NULL, 0);
  }
  child = fork();
  if (child == 0) {
    _exit(0);
  }
  lua_pushboolean(L, child > 0);
  return 1;
}

// counted(work): calls it. Callgrind counts only what runs inside this function.
static int counted(lua_State *L) {
  lua_settop(L, 1);
  lua_call(L, 0, 0);
  return 0;
}

__attribute__((visibility("default"))) int luaopen_probe(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"wall_time", wall_time}, {"counted", counted}, {"fork", bare_fork}, {NULL, NULL}};
  lua_newtable(L);
  luaL_setfuncs(L, FUNCTIONS, 0);
  return 1;
}
