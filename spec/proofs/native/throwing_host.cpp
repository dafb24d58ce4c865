// throwing-host SCRIPT: a C++ engine, with a function `throw_exception` for the script's hooks to call.
#include <cstdio>
#include <lua.hpp>
#include <stdexcept>

static int throw_exception(lua_State *) {
  throw std::runtime_error("the engine failed");
}

int main(int, char **arguments) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_register(L, "throw_exception", throw_exception);
  bool failed = luaL_dofile(L, arguments[1]);
  if (failed) {
    std::puts(lua_tostring(L, -1));
  }
  lua_close(L);
  return failed;
}
