#include "value/key_order.h"
#include "base/hash.h"

enum { DIGEST_SLOTS = 12 };

// NOLINTBEGIN(misc-no-recursion): it stops at SP_DIGEST_DEPTH
static uint64_t digest(lua_State *L, const SpKeyOrder *order, int index, int depth);

// Sums its entries' digests, since they come in no fixed order. Each table is summed once for each depth.
static uint64_t digest_table(lua_State *L, const SpKeyOrder *order, int table, int depth) {
  if (sp_rawgeti(L, order->digests, depth) == LUA_TNIL) {
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawseti(L, order->digests, depth);
  }
  int known = lua_gettop(L);
  lua_pushvalue(L, table);
  if (sp_rawget(L, known) == LUA_TNUMBER) {
    return (uint64_t)lua_tonumber(L, -1);
  }
  uint64_t sum = 0;
  while (lua_next(L, table)) {
    sum += sp_digest_entry(digest(L, order, known + 1, depth - 1), digest(L, order, known + 2, depth - 1));
    lua_pop(L, 1);
  }
  sum >>= SP_DIGEST_SHIFT;
  lua_pushvalue(L, table);
  lua_pushnumber(L, (double)sum);
  lua_rawset(L, known);
  return sum;
}

static uint64_t digest(lua_State *L, const SpKeyOrder *order, int index, int depth) {
  SpScalar scalar = sp_to_scalar(L, index);
  if (scalar.type != SP_OTHER || depth == 0) {
    return sp_hash_scalar(&scalar);
  }
  luaL_checkstack(L, DIGEST_SLOTS, NULL);
  int top = lua_gettop(L);
  SpCategory category = sp_category(order->categories, L, index, lua_type(L, index), sp_metatable_address(L, index));
  uint64_t sum = 0;
  if (category == SP_IS_PLAIN) {
    sum = digest_table(L, order, index, depth);
  } else if (category < SP_IS_TAGGED) {
    sum = digest(L, order, top + 1, 0) + category;
  } else if (category != SP_IS_FOREIGN) {
    if (category >= SP_IS_ENCODED) {
      lua_pushvalue(L, index);
      (void)lua_pcall(L, 1, 1, 0); // if it raises, it will again when the key is written
    }
    sum = category == SP_IS_CLASSED && depth > 1 ? digest_table(L, order, index, depth - 1)
                                                 : digest(L, order, top + 2, depth - 1);
    sum = sp_mix(sum + digest(L, order, top + 1, 0));
  }
  lua_settop(L, top);
  return sum;
}
// NOLINTEND(misc-no-recursion)

// Gives an item whose key is no scalar something to sort by, and says whether that key is a ref.
static bool find_sort_key(lua_State *L, const SpKeyOrder *order, int entries, SpSortItem *item) {
  int key = lua_gettop(L) + 1;
  int type = sp_rawgeti(L, entries, 2 * (int)item->position + 1);
  bool is_ref = sp_category(order->categories, L, key, type, sp_metatable_address(L, key)) == SP_IS_REF;
  item->key = is_ref ? sp_to_scalar(L, -1) : sp_integer_scalar((int64_t)digest(L, order, key, SP_DIGEST_DEPTH));
  lua_settop(L, key - 1);
  return is_ref;
}

// Values only order the entries whose keys are alike, so that changing a value does not move its entry.
static void break_ties(lua_State *L, const SpKeyOrder *order, int entries, SpSortItem *items, uint32_t count) {
  uint32_t end = 0;
  for (uint32_t first = 0; first < count; first = end) {
    while (end < count && items[end].key.integer == items[first].key.integer) {
      end++;
    }
    if (end - first == 1) {
      continue;
    }
    for (uint32_t i = first; i < end; i++) {
      lua_rawgeti(L, entries, 2 * (int)items[i].position + 2);
      items[i].key = sp_integer_scalar((int64_t)digest(L, order, lua_gettop(L), SP_DIGEST_DEPTH));
      lua_pop(L, 1);
    }
    sp_sort(items + first, end - first);
  }
}

void sp_order_keys(lua_State *L, const SpKeyOrder *order, int entries, SpSortItem *items, uint32_t count) {
  sp_sort(items, count);
  uint32_t scalars = count;
  while (scalars > 0 && items[scalars - 1].key.type == SP_OTHER) {
    scalars--;
  }
  if (count - scalars < 2) {
    return;
  }
  if (lua_isnil(L, order->digests)) {
    lua_newtable(L);
    lua_replace(L, order->digests);
  }
  uint32_t refs_end = scalars;
  for (uint32_t i = scalars; i < count; i++) {
    if (find_sort_key(L, order, entries, &items[i])) {
      SpSortItem ref = items[i];
      items[i] = items[refs_end];
      items[refs_end++] = ref;
    }
  }
  sp_sort(items + scalars, refs_end - scalars);
  sp_sort(items + refs_end, count - refs_end);
  break_ties(L, order, entries, items + refs_end, count - refs_end);
}
