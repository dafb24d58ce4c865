// A hash map from non-zero 64-bit keys, such as addresses, to non-zero numbers. All zeros is an empty map.
#ifndef SP_MAP_H
#define SP_MAP_H

#include "base/compat.h"

#define SP_GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

typedef struct {
  uint64_t key;
  uint32_t value;
} SpMapSlot;

typedef struct {
  SpMapSlot *slots;
  uint32_t mask, count;
} SpMap;

SP_INLINE uint64_t sp_address_key(const void *address) {
  return (uintptr_t)address;
}

// Where the search for `key` starts, in a map that has slots.
SP_INLINE SpMapSlot *sp_map_home(const SpMap *map, uint64_t key) {
  return &map->slots[(uint32_t)(((key ^ key >> 29) * SP_GOLDEN_RATIO) >> 32) & map->mask];
}

// The slot that holds `key`, or the empty one where it would go.
SP_INLINE SpMapSlot *sp_map_probe(const SpMap *map, uint64_t key) {
  size_t at = (size_t)(sp_map_home(map, key) - map->slots);
  while (map->slots[at].key != key && map->slots[at].key != 0) {
    at = (at + 1) & map->mask;
  }
  return &map->slots[at];
}

// Returns 0 for a key that is not there.
SP_INLINE uint32_t sp_map_get(const SpMap *map, uint64_t key) {
  return map->slots ? sp_map_probe(map, key)->value : 0;
}

// Makes room for `count` keys in all.
void sp_map_reserve(lua_State *L, SpMap *map, uint32_t count);
void sp_map_set(lua_State *L, SpMap *map, uint64_t key, uint32_t value);
void sp_map_free(SpMap *map);

#endif
