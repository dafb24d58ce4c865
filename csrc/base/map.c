#include "base/map.h"
#include "base/error.h"
#include <stdlib.h>
#include <string.h>

void sp_map_reserve(lua_State *L, SpMap *map, uint32_t count) {
  uint64_t capacity = 16;
  while (capacity < (uint64_t)count * 2) {
    capacity *= 2;
  }
  if (map->slots && capacity <= (uint64_t)map->mask + 1) {
    return;
  }
  SpMap larger = {.mask = (uint32_t)(capacity - 1), .count = map->count};
  if (capacity > SIZE_MAX / sizeof(SpMapSlot) || !(larger.slots = malloc((size_t)capacity * sizeof(SpMapSlot)))) {
    sp_fail_memory(L);
  }
  memset(larger.slots, 0, (size_t)capacity * sizeof(SpMapSlot));
  for (size_t i = 0; map->slots && i <= map->mask; i++) {
    if (map->slots[i].key != 0) {
      *sp_map_probe(&larger, map->slots[i].key) = map->slots[i];
    }
  }
  free(map->slots);
  *map = larger;
}

void sp_map_set(lua_State *L, SpMap *map, uint64_t key, uint32_t value) {
  if (!map->slots || map->count > map->mask / 2) {
    sp_map_reserve(L, map, map->count + 1);
  }
  SpMapSlot *slot = sp_map_probe(map, key);
  map->count += slot->key == 0;
  *slot = (SpMapSlot){key, value};
}

void sp_map_free(SpMap *map) {
  if (map->slots) {
    free(map->slots);
    *map = (SpMap){0};
  }
}
