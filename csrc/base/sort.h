// Sorts things by a scalar, in the order of sp_compare_scalars.
#ifndef SP_SORT_H
#define SP_SORT_H

#include "base/scalar.h"

typedef struct {
  SpScalar key;
  uint32_t position; // whatever the caller needs to find the thing again
  uint8_t bytes[4];  // the sort's own
} SpSortItem;

// Pushes a userdata with room for `count` items, so that an error cannot leak them.
SpSortItem *sp_push_sort_items(lua_State *L, uint32_t count);
void sp_sort(SpSortItem *items, uint32_t count);

#endif
