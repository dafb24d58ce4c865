#include "base/error.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool sp_refuse(SpStatus *status, const char *code, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(status->message, sizeof status->message, pattern, arguments);
  va_end(arguments);
  status->code = code;
  return false;
}

bool sp_refuse_memory(SpStatus *status) {
  return sp_refuse(status, "limit", SP_NO_MEMORY);
}

// Raises the message on top of the stack.
static _Noreturn void raise_failure(lua_State *L, const char *code) {
  lua_createtable(L, 0, 2);
  lua_insert(L, -2);
  lua_setfield(L, -2, "message");
  lua_pushstring(L, code);
  lua_setfield(L, -2, "code");
  luaL_setmetatable(L, SP_FAILURE);
  lua_error(L);
  abort(); // lua_error is not declared as never returning
}

void sp_fail(lua_State *L, const char *code, const char *pattern, ...) {
  char message[8192];
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(message, sizeof message, pattern, arguments);
  va_end(arguments);
  lua_pushstring(L, message);
  raise_failure(L, code);
}

void sp_fail_status(lua_State *L, const SpStatus *status) {
  sp_fail(L, status->code, "%s", status->message);
}

void sp_fail_memory(lua_State *L) {
  sp_fail(L, "limit", SP_NO_MEMORY);
}

static bool is_failure(lua_State *L, int index) {
  if (!lua_istable(L, index) || !lua_getmetatable(L, index)) {
    return false;
  }
  luaL_getmetatable(L, SP_FAILURE);
  bool is_one = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return is_one;
}

void sp_fail_hook(lua_State *L, const char *subject, const char *hook) {
  if (is_failure(L, -1)) {
    int code = sp_push_field(L, lua_gettop(L), "code");
    lua_pushstring(L, subject);
    lua_getfield(L, code - 1, "message");
    lua_concat(L, 2);
    raise_failure(L, lua_tostring(L, code));
  }
  lua_pushfstring(L, "%s%s raised: ", subject, hook);
  lua_insert(L, -2);
  lua_concat(L, 2);
  raise_failure(L, "hook");
}

static int add_traceback(lua_State *L) {
  if (is_failure(L, 1)) {
    return 1;
  }
  const char *message = lua_tostring(L, 1);
  if (!message && luaL_callmeta(L, 1, "__tostring")) {
    message = lua_tostring(L, -1);
  }
  if (!message) {
    message = lua_pushfstring(L, "a %s value", luaL_typename(L, 1));
  }
  luaL_traceback(L, L, message, 1);
  return 1;
}

int sp_push_traceback_handler(lua_State *L) {
  lua_pushcfunction(L, add_traceback);
  return lua_gettop(L);
}

static int call_game_code(lua_State *L, int arguments, int results, int handler, bool keeps_failure) {
  int status = lua_pcall(L, arguments, results, handler);
  if (status > 0 && is_failure(L, -1)) {
    if (!keeps_failure) {
      lua_getfield(L, -1, "message");
      lua_remove(L, -2);
    }
    return status;
  }
  // A Lua that is built as C++ catches exceptions too. It runs no handler for one, and leaves a stray value.
  if (status < 0 || (status != 0 && lua_type(L, -1) != LUA_TSTRING)) {
    lua_pop(L, 1);
    lua_pushliteral(L, "a C++ exception");
  }
  return status;
}

bool sp_try_game_code(lua_State *L, int arguments, int results, int handler) {
  return call_game_code(L, arguments, results, handler, false) == 0;
}

static bool has_succeeded(lua_State *L, int status) {
  if (status == LUA_ERRMEM) {
    sp_fail_memory(L);
  }
  return status == 0;
}

bool sp_call_game_code(lua_State *L, int arguments, int results, int handler) {
  return has_succeeded(L, call_game_code(L, arguments, results, handler, false));
}

bool sp_call_type_code(lua_State *L, int arguments, int handler) {
  return has_succeeded(L, call_game_code(L, arguments, 1, handler, true));
}

// The address goes as two numbers: on arm64, some LuaJITs refuse one on the C stack as a light userdata.
int sp_run_and_release(lua_State *L, lua_CFunction body, void *state, void (*release)(void *)) {
  int arguments = lua_gettop(L);
  uint64_t address = (uintptr_t)state;
  lua_pushcfunction(L, body);
  lua_insert(L, 1);
  sp_push_integer(L, (int64_t)(address >> 31));
  sp_push_integer(L, (int64_t)(address & INT32_MAX));
  int status = lua_pcall(L, arguments + 2, LUA_MULTRET, 0);
  release(state);
  return status == 0 ? lua_gettop(L) : lua_error(L);
}

void *sp_take_state(lua_State *L) {
  uint64_t address = (uint64_t)lua_tointeger(L, -2) << 31 | (uint64_t)lua_tointeger(L, -1);
  lua_pop(L, 2);
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
