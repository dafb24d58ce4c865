// Reads a field of a game's object, inherited ones too, and leaves the object as it was. Some classes raise for a
// field that they lack, and some make one up; here both are nil.
#ifndef SP_LOOKUP_H
#define SP_LOOKUP_H

#include "base/compat.h"

// Whether reading a field of the value at `index` can run no code.
bool sp_is_inert(lua_State *L, int index);
int sp_look_up_guarded(lua_State *L, int object, int key);

// Pushes object[key] and returns its type. Both are absolute indexes.
SP_INLINE int sp_look_up(lua_State *L, int object, int key, bool inert) {
  if (!inert) {
    return sp_look_up_guarded(L, object, key);
  }
  lua_pushvalue(L, key);
  return sp_gettable(L, object);
}

// The same, and it returns whether that can be called.
SP_INLINE bool sp_look_up_hook(lua_State *L, int object, int key, bool inert) {
  int type = sp_look_up(L, object, key, inert);
  if (type == LUA_TFUNCTION || type == LUA_TNIL) {
    return type == LUA_TFUNCTION;
  }
  bool is_callable = luaL_getmetafield(L, -1, "__call");
  lua_pop(L, is_callable);
  return is_callable;
}

// own_hook(object, name): nil if it has none.
int sp_own_hook(lua_State *L);
// read_field(object, key): for save data, so what an __index function gives is taken as it is.
int sp_read_field(lua_State *L);

#endif
