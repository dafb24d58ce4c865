// The bytes that stand for themselves in a JSON string: printable ASCII, but for the quote and the backslash.
#ifndef SP_JSON_TEXT_H
#define SP_JSON_TEXT_H

#include "base/bytes.h"

// The first byte from `at` that is not one of them, or `end`.
SP_INLINE const uint8_t *sp_skip_plain(const uint8_t *at, const uint8_t *end) {
  const uint64_t ones = UINT64_C(0x0101010101010101);
  for (; end - at >= 8; at += 8) {
    uint64_t word = sp_get_u64(at);
    // Each term sets the top bit of a byte that is not plain. Carries only reach the bytes after such a one.
    uint64_t tops = (word + ones) | (word - 0x20 * ones) | ((word ^ '"' * ones) - ones) | ((word ^ '\\' * ones) - ones);
    tops &= 0x80 * ones;
    if (tops) {
      return at + sp_trailing_zeros(tops) / 8;
    }
  }
  while (at < end && *at >= 0x20 && *at < 0x7F && *at != '"' && *at != '\\') {
    at++;
  }
  return at;
}

#endif
