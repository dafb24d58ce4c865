#include "image/ids.h"
#include "base/hash.h"
#include "base/prefetch.h"

// Its address, which differs between runs, salts the hash, so that a file cannot be made to crowd the index.
static const char SALT;

SP_INLINE uint32_t hash_id(const SpScalar *id) {
  uint64_t salt = (uintptr_t)&SALT;
  uint64_t hash =
      id->type == SP_STRING ? sp_quick_hash(id->text, id->length, salt) : sp_mix((uint64_t)id->integer ^ salt);
  return (uint32_t)hash | 1U << 31;
}

void sp_set_id(lua_State *L, SpIds *ids, uint32_t number, SpScalar id) {
  SpStoredId stored = {0};
  if (id.type == SP_STRING) {
    stored = (SpStoredId){(int64_t)ids->text.size, id.length, hash_id(&id)};
    sp_buffer_add(L, &ids->text, id.text, id.length);
  } else if (id.type == SP_INTEGER) {
    stored = (SpStoredId){id.integer, 0, hash_id(&id)};
  }
  SP_ITEMS(SpStoredId, ids->items)[number] = stored;
}

void sp_push_id_at(lua_State *L, const SpIds *ids, uint32_t number) {
  SpScalar id = sp_id_at(ids, number);
  sp_push_id(L, &id);
}

SP_INLINE uint64_t *home_slot(const SpIds *ids, uint32_t hash) {
  return &SP_ITEMS(uint64_t, ids->slots)[hash & (SP_COUNT(uint64_t, ids->slots) - 1)];
}

// The slot that holds `id`, or the empty one where it would go.
SP_INLINE uint64_t *probe(const SpIds *ids, SpScalar id, uint32_t hash) {
  for (uint32_t step = 0;; step++) {
    uint64_t *slot = home_slot(ids, hash + step);
    if (*slot == 0 || (*slot >> 32 == hash && sp_same_id(sp_id_at(ids, (uint32_t)*slot - 1), id))) {
      return slot;
    }
  }
}

void sp_reserve_index(lua_State *L, SpIds *ids, uint32_t count) {
  size_t capacity = 16;
  while (capacity / 2 < count) {
    capacity *= 2;
  }
  if (capacity <= SP_COUNT(uint64_t, ids->slots)) {
    return;
  }
  SpBuffer larger = {0};
  uint64_t *slots = sp_buffer_extend_zeroed(L, &larger, capacity, sizeof *slots);
  for (uint32_t i = 0; i < SP_COUNT(uint64_t, ids->slots); i++) {
    uint64_t slot = SP_ITEMS(uint64_t, ids->slots)[i];
    uint64_t at = slot >> 32;
    while (slot != 0 && slots[at & (capacity - 1)] != 0) {
      at++;
    }
    slots[at & (capacity - 1)] |= slot;
  }
  sp_buffer_free(&ids->slots);
  ids->slots = larger;
}

uint32_t sp_index_id(lua_State *L, SpIds *ids, uint32_t number) {
  if (ids->indexed >= SP_COUNT(uint64_t, ids->slots) / 2) {
    sp_reserve_index(L, ids, ids->indexed + 1);
  }
  const SpStoredId *stored = &SP_ITEMS(const SpStoredId, ids->items)[number];
  if (sp_id_count(ids) - number > SP_PREFETCH_BATCH) { // they are mostly indexed in order
    sp_prefetch(home_slot(ids, stored[SP_PREFETCH_BATCH].hash));
  }
  uint64_t *slot = home_slot(ids, stored->hash);
  slot = *slot == 0 ? slot : probe(ids, sp_id_at(ids, number), stored->hash);
  if (*slot != 0) {
    return (uint32_t)*slot - 1;
  }
  *slot = (uint64_t)stored->hash << 32 | (number + 1);
  ids->indexed++;
  return SP_NO_ENTRY;
}

uint32_t sp_find_id(const SpIds *ids, SpScalar id) {
  return ids && ids->indexed > 0 && sp_is_id(&id) ? (uint32_t)*probe(ids, id, hash_id(&id)) - 1 : SP_NO_ENTRY;
}

uint32_t sp_intern_id(lua_State *L, SpIds *ids, SpScalar id) {
  uint32_t number = sp_find_id(ids, id);
  if (number == SP_NO_ENTRY) {
    sp_make_integer(&id);
    number = sp_add_id(L, ids, id);
    sp_index_id(L, ids, number);
  }
  return number;
}

void sp_ids_free(SpIds *ids) {
  sp_buffer_free(&ids->items);
  sp_buffer_free(&ids->text);
  sp_buffer_free(&ids->slots);
}

static bool try_copy(SpBuffer *copy, const SpBuffer *buffer) {
  if (buffer->size > 0 && sp_buffer_try_reserve(copy, buffer->size)) {
    memcpy(copy->data, buffer->data, buffer->size);
    copy->size = buffer->size;
  }
  return copy->size == buffer->size;
}

SpIds *sp_unshare_ids(lua_State *L, SpIds **ids) {
  const SpIds *shared = *ids ? *ids : &(SpIds){0};
  if (*ids && shared->sharers == 0) {
    return *ids;
  }
  SpIds *own = calloc(1, sizeof *own);
  if (!own || !try_copy(&own->items, &shared->items) || !try_copy(&own->text, &shared->text) ||
      !try_copy(&own->slots, &shared->slots)) {
    sp_release_ids(&own);
    sp_fail_memory(L);
  }
  own->indexed = shared->indexed;
  sp_release_ids(ids);
  return *ids = own;
}

void sp_release_ids(SpIds **ids) {
  if (*ids && (*ids)->sharers-- == 0) {
    sp_ids_free(*ids);
    free(*ids);
  }
  *ids = NULL;
}
