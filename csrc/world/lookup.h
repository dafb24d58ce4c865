// Reads a field of a game's object, inherited ones too. Some classes raise for a field that they lack; here
// that is nil.
#ifndef SP_LOOKUP_H
#define SP_LOOKUP_H

#include "base/compat.h"

// Whether reading a field of the value at `index` can run no code, and so cannot raise.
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

// look_up(object, key)
int sp_look_up_one(lua_State *L);
// look_up_all(objects, first, last, key): what each has under the key, by its place in the list; nil if none has any.
// It also returns how many have one.
int sp_look_up_all(lua_State *L);

#endif
