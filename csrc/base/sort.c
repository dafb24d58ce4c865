#include "base/sort.h"
#include "base/error.h"
#include "base/prefetch.h"
#include <stdlib.h>

enum { FEW = 24, DIGITS = 257 };

SpSortItem *sp_push_sort_items(lua_State *L, uint32_t count) {
  if ((uint64_t)count * sizeof(SpSortItem) > PTRDIFF_MAX) {
    sp_fail_memory(L);
  }
  return sp_new_userdata(L, count * sizeof(SpSortItem));
}

static int compare_items(const void *a, const void *b) {
  const SpSortItem *first = a;
  const SpSortItem *second = b;
  int order = sp_compare_scalars(&first->key, &second->key);
  // Each C library's qsort leaves equal items in an order of its own.
  return order ? order : (first->position > second->position) - (first->position < second->position);
}

SP_INLINE void swap(SpSortItem *a, SpSortItem *b) {
  SpSortItem held = *a;
  *a = *b;
  *b = held;
}

static void sort_few(SpSortItem *items, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    for (uint32_t at = i; at > 0 && compare_items(&items[at - 1], &items[at]) > 0; at--) {
      swap(&items[at - 1], &items[at]);
    }
  }
}

static void cache_bytes(SpSortItem *items, uint32_t count, uint32_t depth) {
  for (uint32_t i = 0; i < count; i++) {
    const SpScalar *key = &items[i].key;
    if (count - i > SP_PREFETCH_BATCH) {
      sp_prefetch(items[i + SP_PREFETCH_BATCH].key.text);
    }
    for (uint32_t at = 0; at < sizeof items->bytes && depth + at < key->length; at++) {
      items[i].bytes[at] = (uint8_t)key->text[depth + at];
    }
  }
}

// 0 for a string that has ended.
SP_INLINE unsigned digit(const SpSortItem *item, uint32_t depth) {
  return depth < item->key.length ? item->bytes[depth % sizeof item->bytes] + 1U : 0;
}

// Groups the items by their digit, fills in where each group ends, and returns the digit of the largest.
static unsigned distribute(SpSortItem *items, uint32_t count, uint32_t depth, uint32_t ends[DIGITS]) {
  uint32_t next[DIGITS] = {0};
  for (uint32_t i = 0; i < count; i++) {
    next[digit(&items[i], depth)]++;
  }
  unsigned largest = 0;
  uint32_t most = 0;
  for (uint32_t group = 0, start = 0; group < DIGITS; start = ends[group++]) {
    largest = next[group] > most ? group : largest;
    most = next[group] > most ? next[group] : most;
    ends[group] = start + next[group];
    next[group] = start;
  }
  for (unsigned group = 0; most < count && group < DIGITS; group++) {
    while (next[group] < ends[group]) {
      SpSortItem *item = &items[next[group]];
      swap(item, &items[next[digit(item, depth)]++]);
    }
  }
  return largest;
}

// A radix sort of strings that agree up to `depth`. Comparing would fetch each string from memory many times.
// It recurses only into groups of at most half the size.
static void sort_strings(SpSortItem *items, uint32_t count, uint32_t depth) { // NOLINT(misc-no-recursion)
  for (; count > FEW; depth++) {
    if (depth % sizeof items->bytes == 0) {
      cache_bytes(items, count, depth);
    }
    uint32_t ends[DIGITS];
    unsigned largest = distribute(items, count, depth, ends);
    for (unsigned group = 1; group < DIGITS; group++) {
      if (group != largest && ends[group] - ends[group - 1] > 1) {
        sort_strings(items + ends[group - 1], ends[group] - ends[group - 1], depth + 1);
      }
    }
    if (largest == 0) {
      return;
    }
    items += ends[largest - 1];
    count = ends[largest] - ends[largest - 1];
  }
  sort_few(items, count);
}

void sp_sort(SpSortItem *items, uint32_t count) {
  bool all_strings = true;
  for (uint32_t i = 0; all_strings && i < count; i++) {
    all_strings = items[i].key.type == SP_STRING;
  }
  if (all_strings) {
    sort_strings(items, count, 0);
  } else {
    qsort(items, count, sizeof *items, compare_items);
  }
}
