#include "value/contents.h"

static int push_metamethod(lua_State *L, int table, const char *name) {
  if (!luaL_getmetafield(L, table, name)) {
    lua_pushnil(L);
  }
  return lua_type(L, -1);
}

// Whether the table on top of the stack has more in it than a class does: methods, and names that start with "__".
static bool holds_data(lua_State *L) {
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
    if (!lua_isfunction(L, -1) && (name[0] != '_' || name[1] != '_')) {
      return true;
    }
  }
  return false;
}

bool sp_is_proxy(lua_State *L, int table) {
  int top = lua_gettop(L);
  bool is_proxy = false;
  lua_pushnil(L);
  if (!lua_next(L, table)) {
    int writes = push_metamethod(L, table, "__newindex");
    bool intercepts = writes != LUA_TNIL || push_metamethod(L, table, "__pairs") != LUA_TNIL;
    int reads = push_metamethod(L, table, "__index");
    is_proxy = writes == LUA_TTABLE || (intercepts && (reads == LUA_TTABLE ? holds_data(L) : reads != LUA_TNIL));
  }
  lua_settop(L, top);
  return is_proxy;
}

void sp_copy_if_weak(lua_State *L, int table) {
  if (!luaL_getmetafield(L, table, "__mode")) {
    return;
  }
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, table);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, -4);
  }
  lua_replace(L, table);
  lua_pop(L, 1);
}
