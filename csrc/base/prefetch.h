// A large game's tables lie all over the heap, so a walk of them spends most of its time waiting for memory.
// These ask for what will be needed a few steps later. They are hints: nothing is read through the address.
#ifndef SP_PREFETCH_H
#define SP_PREFETCH_H

#include "base/compat.h"

// How many values are asked for at a time: about as many as a processor can have on their way.
enum { SP_PREFETCH_BATCH = 16, SP_CACHE_LINE = 64 };

// A string's text follows its start, and a table's entries were often allocated just after it.
SP_INLINE void sp_prefetch_value(lua_State *L, int index) {
  uintptr_t address = (uintptr_t)lua_topointer(L, index);
  if (address) {
    sp_prefetch((const void *)address);                   // NOLINT(performance-no-int-to-ptr): only a hint
    sp_prefetch((const void *)(address + SP_CACHE_LINE)); // NOLINT(performance-no-int-to-ptr)
  }
}

// Asks for the values from `first` on in the list, which ends at `last`.
SP_INLINE void sp_prefetch_items(lua_State *L, int list, uint32_t first, uint32_t last) {
  int top = lua_gettop(L);
  for (uint32_t i = first; i <= last && i < first + SP_PREFETCH_BATCH; i++) {
    lua_rawgeti(L, list, (int)i);
    sp_prefetch_value(L, -1);
  }
  lua_settop(L, top);
}

#endif
