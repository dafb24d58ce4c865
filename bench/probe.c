// What the benchmarks need and Lua lacks: a wall clock, and walks that show what Lua's own API costs.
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

// Reads the value on top of the stack, and all that is in it. Tables with a metatable are objects: links to them
// are not followed.
static double visit(lua_State *L) { // NOLINT(misc-no-recursion): the workloads are shallow
  size_t length = 0;
  double sum = 0;
  switch (lua_type(L, -1)) {
  case LUA_TNUMBER:
    return lua_tonumber(L, -1);
  case LUA_TSTRING:
    lua_tolstring(L, -1, &length);
    return (double)length;
  case LUA_TTABLE:
    if (lua_getmetatable(L, -1)) {
      lua_pop(L, 1);
      return 0;
    }
    luaL_checkstack(L, 4, NULL);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      sum += visit(L);
    }
    return sum;
  default:
    return 0;
  }
}

// visit(value): the least that any encoder must do.
static int visit_value(lua_State *L) {
  lua_settop(L, 1);
  lua_pushnumber(L, visit(L));
  return 1;
}

// Reads the object on top of the stack, and those that it owns.
static double visit_object(lua_State *L, int with_hooks) { // NOLINT(misc-no-recursion)
  int top = lua_gettop(L);
  double sum = 0;
  luaL_checkstack(L, 8, NULL);
  if (with_hooks) {
    lua_getfield(L, top, "get_save_data");
    lua_pushvalue(L, top);
    lua_call(L, 1, 1);
  }
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    sum += visit(L);
  }
  lua_getfield(L, -1, "children");
  for (int i = 1; lua_istable(L, -1) && (lua_rawgeti(L, -1, i), !lua_isnil(L, -1)); i++) {
    sum += visit_object(L, with_hooks);
    lua_pop(L, 1);
  }
  lua_settop(L, top);
  return sum;
}

// visit_level(level, with_hooks): the least that any save of game.lua must do.
static int visit_level(lua_State *L) {
  int with_hooks = lua_toboolean(L, 2);
  lua_settop(L, 1);
  lua_pushnumber(L, visit_object(L, with_hooks));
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
  static const luaL_Reg FUNCTIONS[] = {{"wall_time", wall_time}, {"visit", visit_value}, {"visit_level", visit_level},
                                       {"counted", counted},     {"fork", bare_fork},    {NULL, NULL}};
  lua_newtable(L);
  luaL_setfuncs(L, FUNCTIONS, 0);
  return 1;
}
