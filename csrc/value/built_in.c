#include "value/built_in.h"
#include <string.h>

#define BUILT_IN "savepoint.built_in"

enum { WEAK_SORTS = 3 };

static const struct {
  const char *type, *mode;
} WEAK[WEAK_SORTS] = {{"savepoint.weak_keys", "k"}, {"savepoint.weak_values", "v"}, {"savepoint.weak", "kv"}};

SpPlace sp_place_of_type(const SpScalar *name) {
  for (int i = 0; i < WEAK_SORTS; i++) {
    if (sp_is_text(*name, WEAK[i].type)) {
      return SP_IN_WEAK_TABLE;
    }
  }
  return sp_is_text(*name, SP_BIND_TYPE) ? SP_IN_BIND : SP_IN_DATA;
}

const char *sp_weak_type(lua_State *L) {
  int metatable = lua_gettop(L);
  int sort = 0;
  lua_pushnil(L);
  if (lua_next(L, metatable)) {
    SpScalar key = sp_to_scalar(L, -2);
    const char *mode = sp_is_text(key, "__mode") && lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
    sort = (strchr(mode, 'k') ? 1 : 0) + (strchr(mode, 'v') ? 2 : 0);
    lua_pop(L, 1);
    sort = lua_next(L, metatable) ? 0 : sort;
  }
  lua_settop(L, metatable);
  return sort > 0 ? WEAK[sort - 1].type : NULL;
}

void sp_push_weak_metatable(lua_State *L, const char *type) {
  lua_createtable(L, 0, 1);
  for (int i = 0; i < WEAK_SORTS; i++) {
    if (strcmp(type, WEAK[i].type) == 0) {
      lua_pushstring(L, WEAK[i].mode);
      lua_setfield(L, -2, "__mode");
    }
  }
}

void sp_push_built_in(lua_State *L) {
  if (sp_getfield(L, LUA_REGISTRYINDEX, BUILT_IN) != LUA_TNIL) {
    return;
  }
  lua_pop(L, 1);
  lua_newtable(L);
  // Each bind holds its own data. Weak keys alone would not do: LuaJIT keeps a key that its value leads back to.
  lua_newtable(L);
  sp_push_weak_metatable(L, "savepoint.weak");
  lua_setmetatable(L, -2);
  lua_setfield(L, -2, "binds");
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, BUILT_IN);
}

bool sp_push_bind_data(lua_State *L, int index) {
  int top = lua_gettop(L);
  sp_push_built_in(L);
  lua_getfield(L, -1, "binds");
  lua_pushvalue(L, index);
  bool is_bind = sp_rawget(L, -2) != LUA_TNIL;
  lua_replace(L, top + 1);
  lua_settop(L, top + is_bind);
  return is_bind;
}

bool sp_say_advice(SpMessage *message, lua_State *L, const char *function, int index, int classes) {
  int top = lua_gettop(L);
  sp_push_built_in(L);
  sp_push_field(L, sp_push_field(L, top + 1, "advice"), function);
  lua_pushvalue(L, index);
  lua_pushvalue(L, classes);
  lua_call(L, 2, 1);
  bool has_any = lua_isstring(L, -1);
  sp_say(message, "%s", has_any ? lua_tostring(L, -1) : "");
  lua_settop(L, top);
  return has_any;
}
