// Reads of Lua's own memory. They go by bytes, so they are right whatever types Lua declares there.
#ifndef SP_PEEK_H
#define SP_PEEK_H

#include "base/bytes.h"
#include "base/compat.h"
#include <string.h>

// A table's address, as lua_topointer gives it, and a string's, as sp_key_address does.
typedef const uint8_t *SpRawTable;
typedef const uint8_t *SpRawString;

typedef struct {
  uintptr_t start;
  size_t size;
} SpRawBlock;

SP_INLINE uint32_t sp_peek_32(const uint8_t *at) {
  uint32_t bits;
  memcpy(&bits, at, sizeof bits);
  return bits;
}

SP_INLINE uint64_t sp_peek_64(const uint8_t *at) {
  uint64_t bits;
  memcpy(&bits, at, sizeof bits);
  return bits;
}

SP_INLINE const uint8_t *sp_to_address(uint64_t bits) {
  return (const uint8_t *)(uintptr_t)bits; // NOLINT(performance-no-int-to-ptr)
}

SP_INLINE const uint8_t *sp_peek_address(const uint8_t *at) {
  return sp_to_address(sp_peek_64(at));
}

#endif
