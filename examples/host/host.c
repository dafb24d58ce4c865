// An engine with savepoint linked in: `host SCRIPT [ARGUMENT...]`. It compiles as C and as C++.
#ifdef __cplusplus
#include <lua.hpp>
#else
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#endif
#include <savepoint.h>
#include <stdio.h>

// The engine's own type. Lua sees it as a userdata, which the script registers with savepoint.
typedef struct {
  double x, y;
} Body;

// engine.new_body(x, y)
static int new_body(lua_State *L) {
  Body position = {luaL_checknumber(L, 1), luaL_checknumber(L, 2)};
  *(Body *)lua_newuserdata(L, sizeof(Body)) = position;
  luaL_setmetatable(L, "Body");
  return 1;
}

// engine.position(body): x, y
static int position(lua_State *L) {
  const Body *body = (const Body *)luaL_checkudata(L, 1, "Body");
  lua_pushnumber(L, body->x);
  lua_pushnumber(L, body->y);
  return 2;
}

static void open_engine(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"new_body", new_body}, {"position", position}, {NULL, NULL}};
  luaL_newlib(L, FUNCTIONS);
  luaL_newmetatable(L, "Body");
  lua_setfield(L, -2, "Body");
  lua_setglobal(L, "engine");
}

static int run_script(lua_State *L, const char *path, int count, char **arguments) {
  int status = luaL_loadfile(L, path);
  if (status != 0) {
    return status;
  }
  luaL_checkstack(L, count, "too many arguments");
  for (int i = 0; i < count; i++) {
    lua_pushstring(L, arguments[i]);
  }
  return lua_pcall(L, count, 0, 0);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    (void)fputs("usage: host SCRIPT [ARGUMENT...]\n", stderr);
    return 2;
  }
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  savepoint_preload(L);
  open_engine(L);

  int status = run_script(L, argv[1], argc - 2, argv + 2);
  if (status != 0) {
    (void)fprintf(stderr, "host: %s\n", lua_tostring(L, -1));
  }
  lua_close(L); // waits for background saves
  return status != 0;
}
