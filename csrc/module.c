// savepoint.core: what Lua sees of the C core. It is no public API; lua/savepoint.lua is.
#include "base/error.h"
#include "module/functions.h"
#include "system/system.h"
#include "value/packed.h"
#include "value/tagged.h"

// call(fn, ...): pcall for game code. An error gets its traceback, and a yield is an error.
static int call_game_code(lua_State *L) {
  int arguments = lua_gettop(L) - 1;
  sp_push_traceback_handler(L);
  lua_insert(L, 1);
  lua_pushboolean(L, sp_try_game_code(L, arguments, 2, 1));
  lua_replace(L, 1);
  return lua_gettop(L);
}

SP_EXPORT int luaopen_savepoint_core(lua_State *L) {
  // Threads may outlive a Lua state, and LuaJIT runs some finalisers after it has unloaded its modules.
  sp_stay_loaded();
  lua_newtable(L);
  sp_open_packed(L);
  sp_push_metatables(L);
  luaL_newmetatable(L, SP_FAILURE);
  lua_setfield(L, -2, "failure");
  lua_setfield(L, -2, "metatables");
  lua_pushcfunction(L, call_game_code);
  lua_setfield(L, -2, "call");
  sp_add_value_functions(L);
  sp_add_file_functions(L);
  sp_add_terminal_functions(L);
  sp_add_world_functions(L);
  return 1;
}
