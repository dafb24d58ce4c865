#include "base/compat.h"
#include "modules.h"
#include "savepoint.h"

int luaopen_savepoint_core(lua_State *L);

// A loader for `require`. Its upvalue is the module's place in SP_MODULES.
static int load_module(lua_State *L) {
  const SpModule *module = &SP_MODULES[lua_tointeger(L, lua_upvalueindex(1))];
  if (luaL_loadbuffer(L, (const char *)module->source, module->size, module->chunk_name) != 0) {
    return lua_error(L);
  }
  lua_pushstring(L, module->name);
  lua_call(L, 1, 1);
  return 1;
}

int savepoint_preload(lua_State *L) {
  lua_getglobal(L, "package");
  lua_getfield(L, -1, "preload");
  lua_pushcfunction(L, luaopen_savepoint_core);
  lua_setfield(L, -2, "savepoint.core");
  for (int i = 0; SP_MODULES[i].name; i++) {
    lua_pushinteger(L, i);
    lua_pushcclosure(L, load_module, 1);
    lua_setfield(L, -2, SP_MODULES[i].name);
  }
  lua_pop(L, 2);
  return 0;
}
