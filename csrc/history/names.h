// An image numbers its objects, strings and shapes in the order that one walk met them. A history gives each a name
// instead: a number that stays the same for as long as any mark uses it.
#ifndef SP_NAMES_H
#define SP_NAMES_H

#include "history/blobs.h"

#define SP_NO_NAME UINT32_MAX

typedef enum {
  SP_NAME_FREE,
  SP_NAME_STRING,
  SP_NAME_SHAPE, // its bytes are the names of its keys
  SP_NAME_REF,   // an ID that no live object has
  // These have records:
  SP_NAME_OBJECT, // an ID; `detail` is the name of its kind, or SP_NO_NAME
  SP_NAME_RESOURCE,
  SP_NAME_TABLE, // a shared one: `detail` is the first record to mention it, and its bytes say which of that one's it
                 // is
  SP_NAME_LIST   // `detail` is an SpList
} SpNameSort;

typedef enum { SP_LIST_RESOURCES, SP_LIST_ROOTS, SP_LIST_GONE, SP_LIST_COUNT } SpList;

typedef struct {
  uint32_t first, last; // the numbers of the first and the last mark to use it
  uint32_t detail;
  uint32_t hash;
  uint32_t next; // in its bucket, or among the free; plus one
  SpNameSort sort;
} SpName;

// All zeros is an empty set.
typedef struct {
  SpBuffer items; // SpName
  SpBlobs bytes;
  SpBuffer buckets; // uint32_t: a name plus one
  uint32_t free;    // the same
  uint32_t mark;    // the number of the mark that names are being used for
} SpNames;

SP_INLINE uint32_t sp_name_count(const SpNames *names) {
  return SP_COUNT(SpName, names->items);
}

SP_INLINE SpName *sp_name(const SpNames *names, uint32_t name) {
  return &SP_ITEMS(SpName, names->items)[name];
}

// Returns SP_NO_NAME if there is none.
uint32_t sp_find_name(const SpNames *names, SpNameSort sort, uint32_t detail, SpBytes bytes);
// Finds or makes a name, and notes that it is in use. It tries `guess` first, which may be any number.
uint32_t sp_use_name(lua_State *L, SpNames *names, SpNameSort sort, uint32_t detail, SpBytes bytes, uint32_t guess);
// Frees a name; after sp_trim_names, which also gives back memory, it may stand for something else. Neither can fail.
void sp_drop_name(SpNames *names, uint32_t name);
void sp_trim_names(SpNames *names);
size_t sp_names_memory(const SpNames *names);
void sp_names_free(SpNames *names);

#endif
