// The values with identity that a writer has met. A reader decodes each only after those that lie directly in its
// data, so the writer must refuse a circle of such waits. All zeros is an empty set.
#ifndef SP_UNIQUE_H
#define SP_UNIQUE_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/scalar.h"

typedef struct {
  uint32_t offset;     // of its data
  uint32_t waits;      // for how many others
  uint32_t first_wait; // of those for it, counted from 1
  uint32_t next_ready; // for sp_find_circle
  SpScalar type;
} SpUniqueValue;

// Values are numbered from 1.
typedef struct {
  SpMap numbers; // by address
  SpBuffer values, waits;
} SpUniqueValues;

static inline SpUniqueValue *sp_unique_value(const SpUniqueValues *known, uint32_t number) {
  return &SP_ITEMS(SpUniqueValue, known->values)[number - 1];
}

uint32_t sp_add_unique(lua_State *L, SpUniqueValues *known, const void *address, SpScalar type, uint32_t offset);
// `waiter` may be 0, for none.
void sp_add_wait(lua_State *L, SpUniqueValues *known, uint32_t waiter, uint32_t awaited);
// A value that could never be decoded, or NULL. It can be asked once.
const SpUniqueValue *sp_find_circle(SpUniqueValues *known);
void sp_unique_values_free(SpUniqueValues *known);

#endif
