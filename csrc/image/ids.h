// A numbered list of IDs or names, and an index from each to its number. It holds its own text, so it needs
// nothing of Lua's heap. All zeros is an empty list.
#ifndef SP_IDS_H
#define SP_IDS_H

#include "base/buffer.h"
#include "base/scalar.h"

#define SP_NO_ENTRY UINT32_MAX

typedef struct {
  int64_t value;   // the integer, or where the string starts in `text`
  uint32_t length; // of the string; 0 for an integer
  uint32_t hash;   // 0 where there is no ID
} SpStoredId;

typedef struct {
  SpBuffer items; // SpStoredId
  SpBuffer text;
  SpBuffer slots; // uint64_t: an ID's hash, then its number plus one
  uint32_t indexed;
  uint32_t sharers; // how many others hold it, for one on the heap
} SpIds;

SP_INLINE uint32_t sp_id_count(const SpIds *ids) {
  return SP_COUNT(SpStoredId, ids->items);
}

SP_INLINE bool sp_same_id(SpScalar a, SpScalar b) {
  return a.type == SP_INTEGER ? b.type == SP_INTEGER && a.integer == b.integer : sp_same_string(&a, &b);
}

// Good until the next ID is set.
SP_INLINE SpScalar sp_id_at(const SpIds *ids, uint32_t number) {
  const SpStoredId *id = &SP_ITEMS(const SpStoredId, ids->items)[number];
  if (id->length > 0) {
    return sp_string_scalar((const char *)ids->text.data + id->value, id->length);
  }
  return (SpScalar){.type = id->hash ? SP_INTEGER : SP_NONE, .integer = id->value};
}

void sp_set_id(lua_State *L, SpIds *ids, uint32_t number, SpScalar id);

// Returns its number. The ID may be SP_NONE.
SP_INLINE uint32_t sp_add_id(lua_State *L, SpIds *ids, SpScalar id) {
  *SP_PUSH(L, SpStoredId, ids->items) = (SpStoredId){0};
  if (id.type != SP_NONE) {
    sp_set_id(L, ids, sp_id_count(ids) - 1, id);
  }
  return sp_id_count(ids) - 1;
}

void sp_push_id_at(lua_State *L, const SpIds *ids, uint32_t number);

// Makes room to index `count` IDs in all.
void sp_reserve_index(lua_State *L, SpIds *ids, uint32_t count);
// Indexes an ID; but if another number has it, returns that instead of SP_NO_ENTRY.
uint32_t sp_index_id(lua_State *L, SpIds *ids, uint32_t number);
uint32_t sp_find_id(const SpIds *ids, SpScalar id);
// The number of the ID, which is added and indexed if need be.
uint32_t sp_intern_id(lua_State *L, SpIds *ids, SpScalar id);
void sp_ids_free(SpIds *ids);

// An image and its world's index share one list, until the index changes it. That saves a copy in every save.
// This leaves in `*ids`, which may be NULL, a list on the heap that nothing else holds.
SpIds *sp_unshare_ids(lua_State *L, SpIds **ids);
void sp_release_ids(SpIds **ids);

#endif
