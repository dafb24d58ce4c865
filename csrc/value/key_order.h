// Puts a table's entries in an order that depends on their content alone.
#ifndef SP_KEY_ORDER_H
#define SP_KEY_ORDER_H

#include "base/hash.h"
#include "base/sort.h"
#include "value/category.h"

// Telling any two graphs apart is not feasible, so keys that differ only deeper than this may come in any order.
enum { SP_DIGEST_DEPTH = 12 };

// A table's digest is the sum of its entries', cut to what a float holds exactly.
enum { SP_DIGEST_SHIFT = 11 };

SP_INLINE uint64_t sp_digest_entry(uint64_t key, uint64_t value) {
  return sp_mix(key * 3 + value);
}

typedef struct {
  SpCategories *categories;
  int digests; // a stack slot, nil at first, for the digests of tables that are keys
} SpKeyOrder;

// Sorts `count` items whose positions number the entries of `entries`, a list of keys and values in turn.
// Scalar keys come first, then refs by ID, then the rest by a digest of what they hold.
void sp_order_keys(lua_State *L, const SpKeyOrder *order, int entries, SpSortItem *items, uint32_t count);

#endif
