// Finds an image's entries by ID.
#include "base/hash.h"
#include "base/prefetch.h"
#include "world/image.h"

// The image's address salts the hash, so that a file cannot be made to crowd one part of the index.
static uint32_t hash_id(const SpImage *image, const SpScalar *id) {
  return (uint32_t)(((sp_hash_scalar(id) ^ (uintptr_t)image) * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
}

// The slot that holds `id`, or the empty one where it would go.
SP_INLINE uint64_t *probe(const SpImage *image, const SpScalar *id, uint32_t hash) {
  uint64_t *slots = SP_ITEMS(uint64_t, image->index);
  uint32_t mask = SP_COUNT(uint64_t, image->index) - 1;
  for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
    uint64_t slot = slots[at];
    if (slot == 0 || (slot >> 32 == hash && sp_compare_scalars(&sp_entry(image, (uint32_t)slot - 1)->id, id) == 0)) {
      return &slots[at];
    }
  }
}

static void reserve(lua_State *L, SpImage *image, uint32_t count) {
  uint32_t old_capacity = SP_COUNT(uint64_t, image->index);
  uint64_t capacity = 16;
  while (capacity < (uint64_t)count * 2) {
    capacity *= 2;
  }
  if (capacity <= old_capacity) {
    return;
  }
  SpBuffer larger = {0};
  uint64_t *slots = sp_buffer_extend_zeroed(L, &larger, (size_t)capacity, sizeof *slots);
  for (uint32_t i = 0; i < old_capacity; i++) {
    uint64_t slot = SP_ITEMS(uint64_t, image->index)[i];
    uint64_t at = slot >> 32;
    while (slot != 0 && slots[at & (capacity - 1)] != 0) {
      at++;
    }
    slots[at & (capacity - 1)] |= slot;
  }
  sp_buffer_free(&image->index);
  image->index = larger;
}

// The index has room for it.
SP_INLINE uint32_t add_hashed(SpImage *image, uint32_t number, uint32_t hash) {
  const SpScalar *id = &sp_entry(image, number)->id;
  uint64_t *slot = probe(image, id, hash);
  if (*slot != 0) {
    return (uint32_t)*slot - 1;
  }
  *slot = (uint64_t)hash << 32 | (number + 1);
  image->indexed++;
  return SP_NO_ENTRY;
}

uint32_t sp_index_add(lua_State *L, SpImage *image, uint32_t number) {
  if (image->indexed >= SP_COUNT(uint64_t, image->index) / 2) {
    reserve(L, image, image->indexed + 1);
  }
  return add_hashed(image, number, hash_id(image, &sp_entry(image, number)->id));
}

uint32_t sp_index_find(const SpImage *image, const SpScalar *id) {
  return image->indexed > 0 ? (uint32_t)*probe(image, id, hash_id(image, id)) - 1 : SP_NO_ENTRY;
}

void sp_index_add_unique(lua_State *L, SpImage *image, uint32_t number, uint32_t max_bytes) {
  const SpScalar *id = &sp_entry(image, number)->id;
  SpMessage message;
  if (id->type == SP_STRING && id->length > max_bytes) {
    sp_message_start(&message);
    sp_say(&message, "its ID is longer than the limit of %u bytes", (unsigned)max_bytes);
    sp_fail_entry(L, image, number, "limit", message.text);
  }
  uint32_t other = sp_index_add(L, image, number);
  if (other != SP_NO_ENTRY) {
    sp_message_start(&message);
    sp_say(&message, "duplicate ID: it is also that of ");
    sp_say_entry(&message, image, other);
    sp_fail_entry(L, image, number, "invalid", message.text);
  }
}

void sp_index_add_all(lua_State *L, SpImage *image, uint32_t end, uint32_t max_bytes, bool forgives) {
  reserve(L, image, image->indexed + end);
  uint32_t mask = SP_COUNT(uint64_t, image->index) - 1;
  for (uint32_t first = image->resource_count; first < end; first += SP_PREFETCH_BATCH) {
    uint32_t batch = end - first < SP_PREFETCH_BATCH ? end - first : SP_PREFETCH_BATCH;
    uint32_t hashes[SP_PREFETCH_BATCH];
    for (uint32_t i = 0; i < batch; i++) {
      sp_prefetch_id(image, first + i + SP_PREFETCH_BATCH);
      hashes[i] = hash_id(image, &sp_entry(image, first + i)->id);
      sp_prefetch(&SP_ITEMS(uint64_t, image->index)[hashes[i] & mask]);
    }
    for (uint32_t i = 0; i < batch; i++) {
      const SpEntry *entry = sp_entry(image, first + i);
      uint32_t most = entry->role == SP_ROLE_OBJECT ? max_bytes : UINT32_MAX;
      if (!(entry->flags & SP_ENTRY_GENERATED) &&
          (entry->id.length > most || add_hashed(image, first + i, hashes[i]) != SP_NO_ENTRY) && !forgives) {
        sp_index_add_unique(L, image, first + i, most); // which says what is wrong
      }
    }
  }
}
