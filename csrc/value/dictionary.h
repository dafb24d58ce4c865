// The strings and shapes that a document's values share, as a writer collects them.
#ifndef SP_DICTIONARY_H
#define SP_DICTIONARY_H

#include "base/address_set.h"
#include "base/lazy_list.h"
#include "base/sort.h"
#include "value/format.h"

// A table with more entries than this is no record: its keys are written with its values.
enum { SP_MAX_GATHERED = 32 };
// An object's fields are a record up to this many, since other objects are likely to have the same.
enum { SP_MAX_FIELDS = 255 };

typedef struct {
  const void *address;
  uint32_t pooled;  // its number in the pool
  uint32_t in_turn; // which of the layout's keys is written in this one's turn: itself, unless they are sorted
} SpLayoutKey;

// String keys in the order that one table gave them. Several layouts may sort into one shape.
typedef struct {
  uint32_t shape, count;
  uint32_t first; // in `layout_keys`
  bool is_marked; // it has one of the `marking_keys`
} SpLayout;

typedef struct {
  SpLazyList *anchors;         // keeps alive what is known by address; NULL if the value being written does
  int pool;                    // with `anchors` or `by_content`: a table of the pooled strings, by number
  bool sorted;                 // shapes have their keys in order
  int by_content;              // for bytes that depend on the value alone: a table of strings, then one of shapes
  const void *marking_keys[2]; // if set: a plain table may be an object only if it has one of these strings
  SpBuffer strings, shapes;
  uint32_t string_count, shape_count;
  SpMap pooled; // address -> number + 1
  SpAddressSet met;
  SpMap layout_numbers;
  SpBuffer layouts, layout_keys;
} SpDictionary;

// Returns the pool number of the string at `index`, adding it if need be.
uint32_t sp_pool_string(lua_State *L, SpDictionary *dictionary, int index);
// Adds a string that is not there yet, to a dictionary that has no `pool`.
uint32_t sp_pool_text(lua_State *L, SpDictionary *dictionary, const char *text, size_t length);
// Writes the string at `index`, which sp_write_text would not.
void sp_write_unpooled(lua_State *L, SpDictionary *dictionary, SpBuffer *out, int index);
// Adds a shape that no other table will share, and returns its number.
uint32_t sp_add_lone_shape(lua_State *L, SpDictionary *dictionary, const SpSortItem *keys, uint32_t count);
const SpLayout *sp_add_layout(lua_State *L, SpDictionary *dictionary, const void *const *keys, uint32_t count,
                              uint64_t hash, int first_key);
// Ends the document whose values are in `out`.
void sp_dictionary_finish(lua_State *L, const SpDictionary *dictionary, SpBuffer *out);
void sp_dictionary_free(SpDictionary *dictionary);

// A string is written in place the first time, since most never come again, and goes into the pool the second. To wait
// longer would be quicker here, but a reader pays more for each copy. This writes nothing, and fails, where pooling
// takes the string itself on the stack.
SP_INLINE bool sp_write_text(lua_State *L, SpDictionary *dictionary, SpBuffer *out, const char *text, size_t length) {
  enum { WORTH_TRACKING = 256 }; // a document that ends before this could save next to nothing
  uint64_t address = sp_address_key(text);
  if (!dictionary->by_content && (out->size < WORTH_TRACKING || !sp_address_set_add(L, &dictionary->met, address))) {
    sp_put_string(L, out, text, length);
    return true;
  }
  uint32_t known = sp_map_get(&dictionary->pooled, address);
  if (known == 0 && dictionary->pool) {
    return false;
  }
  sp_put_pooled(L, out, known > 0 ? known - 1 : sp_pool_text(L, dictionary, text, length));
  return true;
}

SP_INLINE void sp_write_string(lua_State *L, SpDictionary *dictionary, SpBuffer *out, int index) {
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  if (!sp_write_text(L, dictionary, out, text, length)) {
    sp_write_unpooled(L, dictionary, out, index);
  }
}

SP_INLINE const SpLayoutKey *sp_layout_keys(const SpDictionary *dictionary, const SpLayout *layout) {
  return SP_ITEMS(const SpLayoutKey, dictionary->layout_keys) + layout->first;
}

// A layout's hash starts at 0, and takes in each key.
SP_INLINE uint64_t sp_hash_layout_key(uint64_t hash, const void *key) {
  return (hash + sp_address_key(key)) * SP_GOLDEN_RATIO;
}

SP_INLINE uint64_t sp_layout_map_key(uint64_t hash) {
  return hash << 1 | 1;
}

// NULL if there is none yet.
SP_INLINE const SpLayout *sp_known_layout(const SpDictionary *dictionary, const void *const *keys, uint32_t count,
                                          uint64_t hash) {
  uint32_t number = sp_map_get(&dictionary->layout_numbers, sp_layout_map_key(hash));
  const SpLayout *layout = number > 0 ? &SP_ITEMS(SpLayout, dictionary->layouts)[number - 1] : NULL;
  if (!layout || layout->count != count) {
    return NULL;
  }
  const SpLayoutKey *known = sp_layout_keys(dictionary, layout);
  for (uint32_t i = 0; i < count; i++) {
    if (known[i].address != keys[i]) {
      return NULL;
    }
  }
  return layout;
}

// The layout of `count` keys that stand in every other slot from `first_key`; NULL unless all are strings.
SP_INLINE const SpLayout *sp_find_layout(lua_State *L, SpDictionary *dictionary, uint32_t count, int first_key) {
  const void *keys[SP_MAX_FIELDS];
  uint64_t hash = 0;
  for (uint32_t i = 0; i < count; i++) {
    keys[i] = sp_key_address(L, first_key + 2 * (int)i);
    if (!keys[i]) {
      return NULL;
    }
    hash = sp_hash_layout_key(hash, keys[i]);
  }
  const SpLayout *layout = sp_known_layout(dictionary, keys, count, hash);
  return layout ? layout : sp_add_layout(L, dictionary, keys, count, hash, first_key);
}

#endif
