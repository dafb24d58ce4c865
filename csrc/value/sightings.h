// Remembers a number for each address, such as where a table was written. Most are met once, so they are only
// logged, and the log is indexed when one seems to come again. All zeros is an empty set.
#ifndef SP_SIGHTINGS_H
#define SP_SIGHTINGS_H

#include "base/address_set.h"

enum { SP_FEW_SIGHTINGS = 4 };

// The address is in halves, so that the log has no padding.
typedef struct {
  uint32_t low, high, number;
} SpSighting;

SP_INLINE SpSighting sp_sighting(const void *address, uint32_t number) {
  return (SpSighting){(uint32_t)sp_address_key(address), (uint32_t)(sp_address_key(address) >> 32), number};
}

typedef struct {
  uint32_t count;
  SpSighting few[SP_FEW_SIGHTINGS]; // all of them, while they fit: a small value then allocates nothing
  SpAddressSet met;
  SpBuffer log;  // SpSighting, not yet in `numbers`
  SpMap numbers; // address -> number + 1
} SpSightings;

// Brings `numbers` up to date, and returns it.
const SpMap *sp_index_sightings(lua_State *L, SpSightings *known);
uint32_t sp_sight_among_few(lua_State *L, SpSightings *known, SpSighting sighting);
void sp_sightings_free(SpSightings *known);

// Returns the address's earlier number plus one; or 0, having given it `number`.
SP_INLINE uint32_t sp_sight(lua_State *L, SpSightings *known, const void *address, uint32_t number) {
  if (known->count <= SP_FEW_SIGHTINGS) {
    return sp_sight_among_few(L, known, sp_sighting(address, number));
  }
  if (sp_address_set_add(L, &known->met, sp_address_key(address))) {
    uint32_t earlier = sp_map_get(sp_index_sightings(L, known), sp_address_key(address));
    if (earlier > 0) {
      return earlier;
    }
  }
  *SP_PUSH(L, SpSighting, known->log) = sp_sighting(address, number);
  return 0;
}

#endif
