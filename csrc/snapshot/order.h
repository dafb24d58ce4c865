// Puts a tree's entries in the order that value/key_order.h gives the same table in Lua. The two must agree, or a
// save's JSON would differ from that of its snapshot.
#ifndef SP_ORDER_H
#define SP_ORDER_H

#include "base/sort.h"
#include "snapshot/tree.h"

// Both are stacks: whoever adds to them takes that off again.
typedef struct {
  SpBuffer entries; // SpTreeEntry
  SpBuffer items;   // SpSortItem, whose positions number the entries
} SpListing;

// The digests of one tree's shared tables, which would otherwise be summed at every mention.
typedef struct {
  SpMap numbers; // offset and depth -> its place in `sums` + 1
  SpBuffer sums; // uint64_t
} SpDigests;

// Lists a table's entries, adds an item for each in order, and returns how many items that is. The keys from 1 up come
// first, then other scalars, then refs by ID, then the rest by a digest of what they hold.
uint32_t sp_order_entries(lua_State *L, const SpTree *tree, SpTreeNode table, SpListing *listing, SpDigests *digests);

#endif
