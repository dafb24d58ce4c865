#include "base/hash.h"

// Compiled in, so that a game has no library to ship for it.
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t sp_hash(const void *bytes, size_t size) {
  // An empty buffer has no address. xxHash allows that, but the analyser does not follow its reasoning.
  return bytes ? XXH64(bytes, size, 0) : XXH64("", 0, 0);
}

uint64_t sp_hash_pieces(const void *(*next)(void *source, size_t *size), void *source) {
  XXH64_state_t state;
  XXH64_reset(&state, 0);
  size_t size;
  for (const void *piece = next(source, &size); size > 0; piece = next(source, &size)) {
    XXH64_update(&state, piece, size);
  }
  return XXH64_digest(&state);
}

uint64_t sp_quick_hash(const void *bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t sp_mix(uint64_t value) {
  value = (value ^ value >> 33) * UINT64_C(0xC2B2AE3D27D4EB4F);
  value = (value ^ value >> 29) * UINT64_C(0x165667B19E3779F9);
  return value ^ value >> 32;
}
