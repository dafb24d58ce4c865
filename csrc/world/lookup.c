#include "world/lookup.h"
#include "base/error.h"
#include "base/map.h"

// A longer chain of classes is most likely a loop, which Lua itself will refuse.
enum { LONGEST_CHAIN = 100, CACHED_METATABLES = 16 };

bool sp_is_inert(lua_State *L, int index) {
  int top = lua_gettop(L);
  int type = lua_type(L, index);
  lua_pushvalue(L, index);
  int links = 0;
  for (; links < LONGEST_CHAIN && type == LUA_TTABLE && lua_getmetatable(L, top + 1); links++) {
    lua_pushliteral(L, "__index");
    type = sp_rawget(L, -2);
    lua_replace(L, top + 1);
    lua_settop(L, top + 1);
  }
  lua_settop(L, top);
  return links < LONGEST_CHAIN && (type == LUA_TTABLE || type == LUA_TNIL);
}

static int index_object(lua_State *L) {
  lua_gettable(L, 1);
  return 1;
}

int sp_look_up_guarded(lua_State *L, int object, int key) {
  lua_pushcfunction(L, index_object);
  lua_pushvalue(L, object);
  lua_pushvalue(L, key);
  int status = lua_pcall(L, 2, 1, 0);
  if (status == LUA_ERRMEM) {
    sp_fail_memory(L);
  }
  if (status != 0) {
    lua_pop(L, 1);
    lua_pushnil(L);
  }
  return lua_type(L, -1);
}

int sp_look_up_one(lua_State *L) {
  sp_look_up(L, 1, 2, sp_is_inert(L, 1));
  return 1;
}

int sp_look_up_all(lua_State *L) {
  enum { OBJECTS = 1, FIRST, LAST, KEY, FOUND, OBJECT };
  const void *inert_metatables[CACHED_METATABLES] = {0};
  int last = (int)lua_tointeger(L, LAST);
  int count = 0;
  lua_settop(L, FOUND);
  for (int i = (int)lua_tointeger(L, FIRST); i <= last; i++) {
    int type = sp_rawgeti(L, OBJECTS, i);
    bool inert = type == LUA_TTABLE;
    if (inert && lua_getmetatable(L, OBJECT)) {
      const void *metatable = lua_topointer(L, -1);
      const void **cached = &inert_metatables[(sp_address_key(metatable) * SP_GOLDEN_RATIO >> 32) % CACHED_METATABLES];
      inert = *cached == metatable || sp_is_inert(L, OBJECT);
      *cached = inert ? metatable : NULL;
    }
    if (type > LUA_TBOOLEAN && sp_look_up(L, OBJECT, KEY, inert) != LUA_TNIL) {
      if (count++ == 0) {
        lua_createtable(L, last, 0);
        lua_replace(L, FOUND);
      }
      lua_rawseti(L, FOUND, i);
    }
    lua_settop(L, FOUND);
  }
  lua_pushinteger(L, count);
  return 2;
}
