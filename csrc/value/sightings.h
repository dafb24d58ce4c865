// Remembers a number for each address, such as where a table was written. Most are met once, so they are only
// logged, and the log is indexed when one seems to come again. All zeros is an empty set.
#ifndef SP_SIGHTINGS_H
#define SP_SIGHTINGS_H

#include "base/address_set.h"

enum { SP_FEW_SIGHTINGS = 4 };

typedef struct {
  uint64_t address;
  uint32_t number;
} SpSighting;

typedef struct {
  uint32_t count;
  SpSighting few[SP_FEW_SIGHTINGS]; // all of them, while they fit: a small value then allocates nothing
  SpAddressSet met;
  SpBuffer log;    // of those that are not yet in `numbers`: two varints each, the steps from the one before
  uint32_t logged; // how many
  SpSighting last; // in the log
  SpMap numbers;   // address -> number + 1
} SpSightings;

// Brings `numbers` up to date, and returns it.
const SpMap *sp_index_sightings(lua_State *L, SpSightings *known);
uint32_t sp_sight_among_few(lua_State *L, SpSightings *known, SpSighting sighting);
void sp_sightings_free(SpSightings *known);

SP_INLINE void sp_log_sighting(lua_State *L, SpSightings *known, SpSighting sighting) {
  uint64_t step = sp_zigzag((int64_t)(sighting.address - known->last.address));
  uint32_t count = sighting.number - known->last.number;
  known->last = sighting;
  known->logged++;
  uint8_t *at = sp_buffer_reserve(L, &known->log, 2 * (size_t)SP_VARINT_MAX);
  sp_buffer_commit(&known->log, sp_put_varint(sp_put_varint(at, step), count));
}

// Returns the address's earlier number plus one; or 0, having given it `number`.
SP_INLINE uint32_t sp_sight(lua_State *L, SpSightings *known, const void *address, uint32_t number) {
  SpSighting sighting = {sp_address_key(address), number};
  if (known->count <= SP_FEW_SIGHTINGS) {
    return sp_sight_among_few(L, known, sighting);
  }
  if (sp_address_set_add(L, &known->met, sighting.address)) {
    uint32_t earlier = sp_map_get(sp_index_sightings(L, known), sighting.address);
    if (earlier > 0) {
      return earlier;
    }
  }
  sp_log_sighting(L, known, sighting);
  return 0;
}

#endif
