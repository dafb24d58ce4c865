#ifndef SP_HASH_H
#define SP_HASH_H

#include "base/compat.h"

// XXH64 with seed 0. Files hold its results, so it can never change.
uint64_t sp_hash(const void *bytes, size_t size);
// The same, of the pieces that `next` gives until one is empty.
uint64_t sp_hash_pieces(const void *(*next)(void *source, size_t *size), void *source);

// A quicker hash for short text, which no file holds.
uint64_t sp_quick_hash(const void *bytes, size_t size, uint64_t seed);

// Spreads every bit of `value` over the result.
uint64_t sp_mix(uint64_t value);

#endif
