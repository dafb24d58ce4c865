// The strings and shapes that a document's values share, as a writer collects them.
#ifndef SP_DICTIONARY_H
#define SP_DICTIONARY_H

#include "base/address_set.h"
#include "base/lazy_list.h"
#include "base/sort.h"
#include "value/format.h"

// A table with more entries than this is no record: its keys are written with its values.
enum { SP_MAX_GATHERED = 32 };

// String keys in the order that one table gave them. Several layouts may sort into one shape.
typedef struct {
  uint32_t shape, count;
  uint32_t first; // in `layout_keys` and `layout_order`
  bool is_marked; // it has one of the `marking_keys`
} SpLayout;

typedef struct {
  SpLazyList *anchors;         // keeps alive what is known by address; NULL if the value being written does
  bool sorted;                 // shapes have their keys in order
  int by_content;              // for bytes that depend on the value alone: a table of strings, then one of shapes
  const void *marking_keys[2]; // if set: a plain table may be an object only if it has one of these strings
  SpBuffer strings, shapes;
  uint32_t string_count, shape_count;
  SpMap pooled; // address -> number + 1
  SpAddressSet met;
  SpMap layout_numbers;
  SpBuffer layouts, layout_keys, layout_order;
} SpDictionary;

// Returns the pool number of the string at `index`, adding it if need be.
uint32_t sp_pool_string(lua_State *L, SpDictionary *dictionary, int index);
// Whether a string of equal content has been written before.
bool sp_met_content(lua_State *L, SpDictionary *dictionary, int index);
// Adds a shape that no other table will share, and returns its number.
uint32_t sp_add_lone_shape(lua_State *L, SpDictionary *dictionary, const SpSortItem *keys, uint32_t count);
const SpLayout *sp_add_layout(lua_State *L, SpDictionary *dictionary, const void *const *keys, uint32_t count,
                              uint64_t hash, int first_key);
// Ends the document whose values are in `out`.
void sp_dictionary_finish(lua_State *L, const SpDictionary *dictionary, SpBuffer *out);
void sp_dictionary_free(SpDictionary *dictionary);

SP_INLINE bool sp_met_before(lua_State *L, SpDictionary *dictionary, int index, const char *text, size_t offset) {
  enum { WORTH_TRACKING = 256 }; // a document that ends before this could save next to nothing
  if (dictionary->by_content) {
    return sp_map_get(&dictionary->pooled, sp_address_key(text)) > 0 || sp_met_content(L, dictionary, index);
  }
  return offset >= WORTH_TRACKING && sp_address_set_add(L, &dictionary->met, text);
}

// A string is written in place the first time, since most never come again, and goes into the pool the second.
SP_INLINE void sp_write_string(lua_State *L, SpDictionary *dictionary, SpBuffer *out, int index) {
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  if (!sp_met_before(L, dictionary, index, text, out->size)) {
    sp_put_string(L, out, text, length);
    return;
  }
  uint32_t number = sp_map_get(&dictionary->pooled, sp_address_key(text));
  number = number > 0 ? number - 1 : sp_pool_string(L, dictionary, index);
  if (number < SP_SHORT_POOLED) {
    sp_put_tag(L, out, (SpTag)(SP_TAG_SHORT_POOLED + number));
  } else {
    sp_put_numbered(L, out, SP_TAG_POOLED, number);
  }
}

// The layout of `count` keys that stand in every other slot from `first_key`; NULL unless all are strings.
SP_INLINE const SpLayout *sp_find_layout(lua_State *L, SpDictionary *dictionary, uint32_t count, int first_key) {
  const void *keys[SP_MAX_GATHERED];
  uint64_t hash = count;
  for (uint32_t i = 0; i < count; i++) {
    keys[i] = sp_key_address(L, first_key + 2 * (int)i);
    if (!keys[i]) {
      return NULL;
    }
    hash = (hash + sp_address_key(keys[i])) * SP_GOLDEN_RATIO;
  }
  hash |= 1;
  uint32_t number = sp_map_get(&dictionary->layout_numbers, hash);
  if (number > 0) {
    const SpLayout *layout = &SP_ITEMS(SpLayout, dictionary->layouts)[number - 1];
    const void *const *known = SP_ITEMS(const void *, dictionary->layout_keys) + layout->first;
    bool same = layout->count == count;
    for (uint32_t i = 0; same && i < count; i++) {
      same = known[i] == keys[i];
    }
    if (same) {
      return layout;
    }
  }
  return sp_add_layout(L, dictionary, keys, count, hash, first_key);
}

#endif
