#include "value/sightings.h"
#include "base/prefetch.h"

static void outgrow_few(lua_State *L, SpSightings *known) {
  for (uint32_t i = 0; i < known->count; i++) {
    sp_address_set_add(L, &known->met, known->few[i].address);
    sp_log_sighting(L, known, known->few[i]);
  }
  known->count = SP_FEW_SIGHTINGS + 1;
}

uint32_t sp_sight_among_few(lua_State *L, SpSightings *known, SpSighting sighting) {
  for (uint32_t i = 0; i < known->count; i++) {
    if (known->few[i].address == sighting.address) {
      return known->few[i].number + 1;
    }
  }
  if (known->count < SP_FEW_SIGHTINGS) {
    known->few[known->count++] = sighting;
  } else {
    outgrow_few(L, known);
    sp_address_set_add(L, &known->met, sighting.address);
    sp_log_sighting(L, known, sighting);
  }
  return 0;
}

// The log is our own, so a number never runs past its end.
SP_INLINE uint64_t take_step(const uint8_t **at) {
  uint64_t step = 0;
  for (unsigned shift = 0;; shift += 7) {
    uint8_t byte = *(*at)++;
    step |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) {
      return step;
    }
  }
}

const SpMap *sp_index_sightings(lua_State *L, SpSightings *known) {
  if (known->count <= SP_FEW_SIGHTINGS) {
    outgrow_few(L, known);
  }
  if (known->logged > SP_PREFETCH_BATCH) {
    sp_map_reserve(L, &known->numbers, known->numbers.count + known->logged);
  }
  const uint8_t *at = known->log.data;
  for (SpSighting sighting = {0}; known->logged > 0;) {
    SpSighting batch[SP_PREFETCH_BATCH];
    uint32_t count = known->logged < SP_PREFETCH_BATCH ? known->logged : SP_PREFETCH_BATCH;
    for (uint32_t i = 0; i < count; i++) {
      sighting.address += (uint64_t)sp_unzigzag(take_step(&at));
      sighting.number += (uint32_t)take_step(&at);
      batch[i] = sighting;
      if (count == SP_PREFETCH_BATCH && known->numbers.slots) {
        sp_prefetch(sp_map_home(&known->numbers, sighting.address));
      }
    }
    for (uint32_t i = 0; i < count; i++) {
      sp_map_set(L, &known->numbers, batch[i].address, batch[i].number + 1);
    }
    known->logged -= count;
  }
  known->log.size = 0;
  known->last = (SpSighting){0};
  return &known->numbers;
}

void sp_sightings_free(SpSightings *known) {
  sp_address_set_free(&known->met);
  sp_buffer_free(&known->log);
  sp_map_free(&known->numbers);
}
