#include "base/sort.h"
#include "base/error.h"
#include <stdlib.h>

SpSortItem *sp_push_sort_items(lua_State *L, uint32_t count) {
  if ((uint64_t)count * sizeof(SpSortItem) > PTRDIFF_MAX) {
    sp_fail_memory(L);
  }
  return sp_new_userdata(L, count * sizeof(SpSortItem));
}

static int compare_items(const void *a, const void *b) {
  return sp_compare_scalars(&((const SpSortItem *)a)->key, &((const SpSortItem *)b)->key);
}

void sp_sort(SpSortItem *items, uint32_t count) {
  qsort(items, count, sizeof *items, compare_items);
}
