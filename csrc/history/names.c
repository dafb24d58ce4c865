#include "history/names.h"
#include "base/hash.h"

// Its address, which differs between runs, salts the hash, so that a file cannot be made to crowd one bucket.
static const char SALT;

static uint32_t hash_name(SpNameSort sort, uint32_t detail, SpBytes bytes) {
  uint64_t seed = (uintptr_t)&SALT + ((uint64_t)sort << 32 | detail);
  return (uint32_t)sp_quick_hash(bytes.size > 0 ? (const void *)bytes.data : "", bytes.size, seed);
}

SP_INLINE uint32_t *bucket_of(const SpNames *names, uint32_t hash) {
  return &SP_ITEMS(uint32_t, names->buckets)[hash & (SP_COUNT(uint32_t, names->buckets) - 1)];
}

SP_INLINE bool is_named(const SpNames *names, uint32_t name, SpNameSort sort, uint32_t detail, SpBytes bytes) {
  const SpName *item = sp_name(names, name);
  return item->sort == sort && item->detail == detail && sp_same_bytes(sp_blob(&names->bytes, name), bytes);
}

uint32_t sp_find_name(const SpNames *names, SpNameSort sort, uint32_t detail, SpBytes bytes) {
  uint32_t hash = hash_name(sort, detail, bytes);
  uint32_t next = names->buckets.size > 0 ? *bucket_of(names, hash) : 0;
  while (next > 0 && !(sp_name(names, next - 1)->hash == hash && is_named(names, next - 1, sort, detail, bytes))) {
    next = sp_name(names, next - 1)->next;
  }
  return next - 1;
}

static void enter(const SpNames *names, uint32_t name) {
  uint32_t *bucket = bucket_of(names, sp_name(names, name)->hash);
  sp_name(names, name)->next = *bucket;
  *bucket = name + 1;
}

// Makes more buckets than there are names.
static bool try_rehash(SpNames *names) {
  size_t count = 64;
  while (count <= sp_name_count(names)) {
    count *= 2;
  }
  uint32_t *data = calloc(count, sizeof(uint32_t));
  if (!data) {
    return false;
  }
  sp_buffer_free(&names->buckets);
  names->buckets = (SpBuffer){(uint8_t *)data, count * sizeof(uint32_t), count * sizeof(uint32_t)};
  for (uint32_t name = 0; name < sp_name_count(names); name++) {
    if (sp_name(names, name)->sort != SP_NAME_FREE) {
      enter(names, name);
    }
  }
  return true;
}

static uint32_t add_name(lua_State *L, SpNames *names, SpNameSort sort, uint32_t detail, SpBytes bytes) {
  if (names->free == 0) {
    if (sp_name_count(names) >= SP_COUNT(uint32_t, names->buckets) && !try_rehash(names)) {
      sp_fail_memory(L);
    }
    *SP_PUSH(L, SpName, names->items) = (SpName){0};
    names->free = sp_name_count(names);
  }
  uint32_t name = names->free - 1;
  sp_reserve_blobs(L, &names->bytes, sp_name_count(names), bytes.size);
  if (bytes.size > 0) {
    memcpy(sp_replace_blob(&names->bytes, name, bytes.size), bytes.data, bytes.size);
  }
  SpName *item = sp_name(names, name);
  names->free = item->next;
  *item = (SpName){.first = names->mark, .detail = detail, .hash = hash_name(sort, detail, bytes), .sort = sort};
  enter(names, name);
  return name;
}

uint32_t sp_use_name(lua_State *L, SpNames *names, SpNameSort sort, uint32_t detail, SpBytes bytes, uint32_t guess) {
  bool is_guessed = guess < sp_name_count(names) && is_named(names, guess, sort, detail, bytes);
  uint32_t name = is_guessed ? guess : sp_find_name(names, sort, detail, bytes);
  name = name != SP_NO_NAME ? name : add_name(L, names, sort, detail, bytes);
  sp_name(names, name)->last = names->mark;
  return name;
}

void sp_drop_name(SpNames *names, uint32_t name) {
  SpName *item = sp_name(names, name);
  uint32_t *link = bucket_of(names, item->hash);
  while (*link != name + 1) {
    link = &sp_name(names, *link - 1)->next;
  }
  *link = item->next;
  *item = (SpName){0};
  sp_replace_blob(&names->bytes, name, 0);
}

// The lowest names are used first, so that the highest fall free when a world shrinks.
void sp_trim_names(SpNames *names) {
  while (names->items.size > 0 && sp_name(names, sp_name_count(names) - 1)->sort == SP_NAME_FREE) {
    names->items.size -= sizeof(SpName);
  }
  names->free = 0;
  for (uint32_t name = sp_name_count(names); name-- > 0;) {
    if (sp_name(names, name)->sort == SP_NAME_FREE) {
      sp_name(names, name)->next = names->free;
      names->free = name + 1;
    }
  }
  sp_trim_buffer(&names->items, 4);
  sp_trim_blobs(&names->bytes, sp_name_count(names));
  if (SP_COUNT(uint32_t, names->buckets) / 8 > sp_name_count(names)) {
    try_rehash(names);
  }
}

size_t sp_names_memory(const SpNames *names) {
  return names->items.capacity + sp_blobs_memory(&names->bytes) + names->buckets.capacity;
}

void sp_names_free(SpNames *names) {
  sp_buffer_free(&names->items);
  sp_blobs_free(&names->bytes);
  sp_buffer_free(&names->buckets);
  names->free = 0;
}
