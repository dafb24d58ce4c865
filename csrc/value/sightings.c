#include "value/sightings.h"
#include "base/prefetch.h"

SP_INLINE uint64_t address_of(SpSighting sighting) {
  return (uint64_t)sighting.high << 32 | sighting.low;
}

static void outgrow_few(lua_State *L, SpSightings *known) {
  for (uint32_t i = 0; i < known->count; i++) {
    sp_address_set_add(L, &known->met, address_of(known->few[i]));
    *SP_PUSH(L, SpSighting, known->log) = known->few[i];
  }
  known->count = SP_FEW_SIGHTINGS + 1;
}

uint32_t sp_sight_among_few(lua_State *L, SpSightings *known, SpSighting sighting) {
  for (uint32_t i = 0; i < known->count; i++) {
    if (address_of(known->few[i]) == address_of(sighting)) {
      return known->few[i].number + 1;
    }
  }
  if (known->count < SP_FEW_SIGHTINGS) {
    known->few[known->count++] = sighting;
  } else {
    outgrow_few(L, known);
    sp_address_set_add(L, &known->met, address_of(sighting));
    *SP_PUSH(L, SpSighting, known->log) = sighting;
  }
  return 0;
}

const SpMap *sp_index_sightings(lua_State *L, SpSightings *known) {
  if (known->count <= SP_FEW_SIGHTINGS) {
    outgrow_few(L, known);
  }
  const SpSighting *log = SP_ITEMS(SpSighting, known->log);
  uint32_t count = SP_COUNT(SpSighting, known->log);
  if (count > SP_PREFETCH_BATCH) {
    sp_map_reserve(L, &known->numbers, known->numbers.count + count);
  }
  for (uint32_t i = 0; i < count; i++) {
    if (count - i > SP_PREFETCH_BATCH) {
      sp_prefetch(sp_map_home(&known->numbers, address_of(log[i + SP_PREFETCH_BATCH])));
    }
    sp_map_set(L, &known->numbers, address_of(log[i]), log[i].number + 1);
  }
  known->log.size = 0;
  return &known->numbers;
}

void sp_sightings_free(SpSightings *known) {
  sp_address_set_free(&known->met);
  sp_buffer_free(&known->log);
  sp_map_free(&known->numbers);
}
