// What the savepoint command needs of its terminal. On Windows, Lua's own library changes line ends and loses letters.
#include "base/error.h"
#include "module/functions.h"
#include "system/system.h"
#include <errno.h>

// print(text, as_error): false if nobody reads any more.
static int print(lua_State *L) {
  size_t size;
  const char *text = lua_tolstring(L, 1, &size);
  SpStatus status;
  int error = sp_print(lua_toboolean(L, 2), text, size);
  if (error && error != EPIPE) {
    sp_system_refuse(&status, "write the output", error);
    sp_fail_status(L, &status);
  }
  lua_pushboolean(L, !error);
  return 1;
}

// use_terminal(): whether standard output is one.
static int use_terminal(lua_State *L) {
  lua_pushboolean(L, sp_use_terminal());
  return 1;
}

// argument_as_utf8(given, from_end)
static int argument_as_utf8(lua_State *L) {
  SpPath argument;
  const char *given = lua_tostring(L, 1);
  lua_pushstring(L, sp_argument_as_utf8(given, (int)lua_tonumber(L, 2), argument) ? argument : given);
  return 1;
}

void sp_add_terminal_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"print", print}, {"use_terminal", use_terminal}, {"argument_as_utf8", argument_as_utf8}, {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
