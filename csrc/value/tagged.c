#include "value/tagged.h"

#define SORTS "savepoint.sorts"

const char *const SP_TAGGED_KEYS[SP_TAGGED_SORTS] = {"$ref", "$const", "$resource", "$type"};

static const char *const METATABLES[] = {"savepoint.ref",   "savepoint.constant", "savepoint.resource",
                                         "savepoint.typed", "savepoint.snapshot", "savepoint.report",
                                         "savepoint.diff"};
static const char *const INTERNED[SP_TYPED] = {"savepoint.refs", "savepoint.constants", "savepoint.resources"};

static void make_intern_table(lua_State *L, const char *name) {
  if (sp_getfield(L, LUA_REGISTRYINDEX, name) == LUA_TNIL) {
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, name);
  }
  lua_pop(L, 1);
}

void sp_push_metatables(lua_State *L) {
  lua_newtable(L);
  lua_newtable(L);
  for (int i = 0; i < (int)(sizeof METATABLES / sizeof *METATABLES); i++) {
    luaL_newmetatable(L, METATABLES[i]);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, METATABLES[i] + sizeof "savepoint");
    lua_pushinteger(L, i < SP_TAGGED_SORTS ? i : SP_TAGGED_SORTS);
    lua_rawset(L, -3);
  }
  lua_setfield(L, LUA_REGISTRYINDEX, SORTS);
  for (int sort = 0; sort < SP_TYPED; sort++) {
    make_intern_table(L, INTERNED[sort]);
  }
}

static void push_new(lua_State *L, SpTaggedSort sort, int name) {
  lua_createtable(L, 0, sort == SP_TYPED ? 2 : 1);
  lua_pushvalue(L, name);
  lua_setfield(L, -2, SP_TAGGED_KEYS[sort]);
  luaL_setmetatable(L, METATABLES[sort]);
}

void sp_make_tagged(lua_State *L, SpTaggedSort sort) {
  int name = lua_gettop(L);
  if (sort == SP_TYPED) {
    push_new(L, sort, name);
  } else {
    lua_getfield(L, LUA_REGISTRYINDEX, INTERNED[sort]);
    lua_pushvalue(L, name);
    if (sp_rawget(L, name + 1) == LUA_TNIL) {
      push_new(L, sort, name);
      lua_pushvalue(L, name);
      lua_pushvalue(L, -2);
      lua_rawset(L, name + 1);
    }
  }
  lua_replace(L, name);
  lua_settop(L, name);
}

int sp_tagged_sort(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, SORTS);
  lua_pushvalue(L, -2);
  int sort = sp_rawget(L, -2) == LUA_TNIL ? -1 : (int)lua_tointeger(L, -1);
  lua_pop(L, 2);
  return sort;
}
