// Lua's stack is too small for the deepest data (8,000 slots under LuaJIT), so deep walks spill slots into a table.
#ifndef SP_LAZY_LIST_H
#define SP_LAZY_LIST_H

#include "base/compat.h"

// A list in a stack slot that stays nil until something is added, so that small jobs make no table.
typedef struct {
  int slot, count;
} SpLazyList;

static inline SpLazyList sp_lazy_list(lua_State *L) {
  lua_pushnil(L);
  return (SpLazyList){.slot = lua_gettop(L)};
}

// Pops a value into the list, and returns its position there.
SP_INLINE int sp_lazy_list_add(lua_State *L, SpLazyList *list) {
  if (list->count == 0 && lua_isnil(L, list->slot)) {
    lua_createtable(L, 32, 0);
    lua_replace(L, list->slot);
  }
  lua_rawseti(L, list->slot, ++list->count);
  return list->count;
}

// Pops `count` slots into `list`.
static inline void sp_spill(lua_State *L, SpLazyList *list, int count) {
  while (count-- > 0) {
    sp_lazy_list_add(L, list);
  }
}

// Pushes the `count` slots spilled last, in the order that they had.
static inline void sp_unspill(lua_State *L, SpLazyList *list, int count) {
  while (count-- > 0) {
    lua_rawgeti(L, list->slot, list->count--);
  }
}

#endif
