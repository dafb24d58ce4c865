// Where each table was written, so that a second mention can refer to the first. Most tables are met once, so
// they are only logged, and the log is indexed when one seems to come again.
#ifndef SP_IDENTITY_H
#define SP_IDENTITY_H

#include "base/address_set.h"

typedef struct {
  const void *address;
  uint32_t offset;
} SpSighting;

typedef struct {
  SpAddressSet met;
  SpBuffer log;  // SpSighting, not yet in `offsets`
  SpMap offsets; // address -> offset + 1
} SpIdentities;

// Returns the table's earlier offset plus one; or 0, having noted that it is at `offset`.
SP_INLINE uint32_t sp_identify(lua_State *L, SpIdentities *known, const void *address, uint32_t offset) {
  if (sp_address_set_add(L, &known->met, address)) {
    const SpSighting *log = SP_ITEMS(SpSighting, known->log);
    uint32_t count = SP_COUNT(SpSighting, known->log);
    for (uint32_t i = 0; i < count; i++) {
      sp_map_set(L, &known->offsets, sp_address_key(log[i].address), log[i].offset + 1);
    }
    known->log.size = 0;
    uint32_t earlier = sp_map_get(&known->offsets, sp_address_key(address));
    if (earlier > 0) {
      return earlier;
    }
  }
  *SP_PUSH(L, SpSighting, known->log) = (SpSighting){address, offset};
  return 0;
}

static inline void sp_identities_free(SpIdentities *known) {
  sp_address_set_free(&known->met);
  sp_buffer_free(&known->log);
  sp_map_free(&known->offsets);
}

#endif
