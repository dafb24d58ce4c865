#include "snapshot/order.h"
#include "base/hash.h"
#include "value/key_order.h"

typedef struct {
  lua_State *L;
  const SpTree *tree;
  SpBuffer *entries;
  SpDigests *digests;
} Sorter;

static SpTreeEntry entry_at(const Sorter *sorter, uint32_t position) {
  return SP_ITEMS(SpTreeEntry, *sorter->entries)[position];
}

// These digests must equal those that value/key_order.c makes of the same values in Lua.
// NOLINTBEGIN(misc-no-recursion): it stops at SP_DIGEST_DEPTH
static uint64_t digest(const Sorter *sorter, SpTreeNode node, int depth);

static uint64_t sum_entries(const Sorter *sorter, SpTreeNode table, int depth) {
  SpToken token;
  SpCursor cursor = sp_node_token(sorter->L, sorter->tree, table, &token);
  uint64_t sum = 0;
  for (uint32_t i = 0; sp_is_packed(token.tag) && i < token.count; i++) {
    SpScalar key = sp_integer_scalar(i + 1);
    SpScalar number = sp_take_packed(&cursor, token.tag);
    sum += sp_digest_entry(sp_hash_scalar(&key), sp_hash_scalar(&number));
  }
  uint32_t first = SP_COUNT(SpTreeEntry, *sorter->entries);
  uint32_t count = sp_list_entries(sorter->L, sorter->tree, table, sorter->entries);
  for (uint32_t i = 0; i < count; i++) {
    SpTreeEntry entry = entry_at(sorter, first + i);
    uint64_t key = entry.key.type == SP_OTHER ? digest(sorter, entry.key_node, depth - 1) : sp_hash_scalar(&entry.key);
    sum += sp_digest_entry(key, digest(sorter, entry.value, depth - 1));
  }
  sorter->entries->size = first * sizeof(SpTreeEntry);
  return sum >> SP_DIGEST_SHIFT;
}

static uint64_t sum_shared(const Sorter *sorter, SpTreeNode table, int depth) {
  SpDigests *known = sorter->digests;
  uint64_t key = (uint64_t)depth << 32 | table.offset;
  if (sp_map_get(&known->numbers, key) == 0) {
    uint64_t sum = sum_entries(sorter, table, depth);
    *SP_PUSH(sorter->L, uint64_t, known->sums) = sum;
    sp_map_set(sorter->L, &known->numbers, key, SP_COUNT(uint64_t, known->sums));
  }
  return SP_ITEMS(uint64_t, known->sums)[sp_map_get(&known->numbers, key) - 1];
}

static uint64_t digest(const Sorter *sorter, SpTreeNode node, int depth) {
  SpToken token;
  sp_node_token(sorter->L, sorter->tree, node, &token);
  if (sp_is_scalar(token.tag) || depth == 0) {
    return sp_hash_scalar(sp_is_scalar(token.tag) ? &token.scalar : &(SpScalar){.type = SP_OTHER});
  }
  if (sp_is_table(token.tag)) {
    return token.shared ? sum_shared(sorter, node, depth) : sum_entries(sorter, node, depth);
  }
  uint64_t name = sp_hash_scalar(&token.scalar);
  if (token.tag == SP_TAG_TYPED) {
    return sp_mix(digest(sorter, sp_tree_node(sorter->tree, node.first), depth - 1) + name);
  }
  return name + (token.tag == SP_TAG_REF ? SP_IS_REF : token.tag == SP_TAG_CONSTANT ? SP_IS_CONSTANT : SP_IS_RESOURCE);
}
// NOLINTEND(misc-no-recursion)

static SpToken key_token(const Sorter *sorter, const SpSortItem *item) {
  SpTreeEntry entry = entry_at(sorter, item->position);
  SpToken token = {.tag = SP_TAG_POOLED, .scalar = entry.key};
  if (entry.key.type == SP_OTHER) {
    sp_node_token(sorter->L, sorter->tree, entry.key_node, &token);
  }
  return token;
}

static bool is_same_key(const Sorter *sorter, const SpSortItem *a, const SpSortItem *b) {
  if (sp_compare_scalars(&a->key, &b->key) != 0) {
    return false;
  }
  SpToken first = key_token(sorter, a);
  SpToken second = key_token(sorter, b);
  return first.tag == second.tag && first.tag < SP_TAG_TYPED && sp_compare_scalars(&first.scalar, &second.scalar) == 0;
}

// Returns where the items then end. Two keys may be saved alike, such as a stashed object and a ref to it. As in a
// load, the later entry wins.
static SpSortItem *sort_distinct(const Sorter *sorter, SpSortItem *items, uint32_t count) {
  SpSortItem *to = items;
  sp_sort(items, count);
  for (uint32_t i = 0; i < count; i++) {
    if (i == 0 || !is_same_key(sorter, &to[-1], &items[i])) {
      *to++ = items[i];
    } else if (items[i].position > to[-1].position) {
      to[-1] = items[i];
    }
  }
  return to;
}

static void reverse(SpSortItem *start, SpSortItem *end) {
  for (; end - start > 1; start++) {
    SpSortItem held = *--end;
    *end = *start;
    *start = held;
  }
}

static bool has_key(const SpSortItem *item, int64_t integer) {
  return item->key.type == SP_INTEGER && item->key.integer == integer;
}

static void move_sequence_first(SpSortItem *start, SpSortItem *end) {
  SpSortItem *sequence = start;
  while (sequence < end && !has_key(sequence, 1)) {
    sequence++;
  }
  SpSortItem *rest = sequence;
  while (rest < end && has_key(rest, rest - sequence + 1)) {
    rest++;
  }
  reverse(start, sequence);
  reverse(sequence, rest);
  reverse(start, rest);
}

// Values only order the entries whose keys are alike.
static void break_ties(const Sorter *sorter, SpSortItem *start, const SpSortItem *end) {
  for (uint32_t count = 0; start < end; start += count) {
    for (count = 1; start + count < end && has_key(start + count, start->key.integer);) {
      count++;
    }
    for (uint32_t i = 0; count > 1 && i < count; i++) {
      SpTreeNode value = entry_at(sorter, start[i].position).value;
      start[i].key = sp_integer_scalar((int64_t)digest(sorter, value, SP_DIGEST_DEPTH));
    }
    sp_sort(start, count);
  }
}

typedef enum { SCALARS, REFS, OTHERS } KeySort;

// Makes an item for each entry that has that sort of key, and returns how many.
static uint32_t pick_keys(const Sorter *sorter, uint32_t first, uint32_t count, KeySort sort, SpSortItem *items) {
  uint32_t picked = 0;
  for (uint32_t position = first; position < first + count; position++) {
    SpSortItem item = {.position = position};
    SpToken key = key_token(sorter, &item);
    if (sort == (sp_is_scalar(key.tag) ? SCALARS : key.tag == SP_TAG_REF ? REFS : OTHERS)) {
      SpTreeNode node = entry_at(sorter, position).key_node;
      item.key = sort == OTHERS ? sp_integer_scalar((int64_t)digest(sorter, node, SP_DIGEST_DEPTH)) : key.scalar;
      items[picked++] = item;
    }
  }
  return picked;
}

uint32_t sp_order_entries(lua_State *L, const SpTree *tree, SpTreeNode table, SpListing *listing, SpDigests *digests) {
  Sorter sorter = {L, tree, &listing->entries, digests};
  uint32_t first = SP_COUNT(SpTreeEntry, listing->entries);
  uint32_t count = sp_list_entries(L, tree, table, &listing->entries);
  SpSortItem *items = sp_buffer_extend_zeroed(L, &listing->items, count, sizeof *items);
  SpSortItem *end = sort_distinct(&sorter, items, pick_keys(&sorter, first, count, SCALARS, items));
  move_sequence_first(items, end);
  if (end < items + count) {
    SpSortItem *others = sort_distinct(&sorter, end, pick_keys(&sorter, first, count, REFS, end));
    end = sort_distinct(&sorter, others, pick_keys(&sorter, first, count, OTHERS, others));
    break_ties(&sorter, others, end);
  }
  sp_buffer_commit(&listing->items, (const uint8_t *)end);
  return (uint32_t)(end - items);
}
