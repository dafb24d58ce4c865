#ifndef SP_UTF8_H
#define SP_UTF8_H

#include "base/compat.h"

// The length of the character at `at`, or 0 where that is not UTF-8: overlong, a surrogate, too high or cut short.
SP_INLINE size_t sp_utf8_length(const uint8_t *at, const uint8_t *end) {
  uint8_t lead = at[0];
  if (lead < 0x80) {
    return 1;
  }
  size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || (size_t)(end - at) < length) {
    return 0;
  }
  uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  bool whole = at[1] >= low && at[1] <= high;
  for (size_t i = 2; i < length; i++) {
    whole = whole && (at[i] & 0xC0) == 0x80;
  }
  return whole ? length : 0;
}

static inline bool sp_is_utf8(const char *text, size_t size) {
  const uint8_t *at = (const uint8_t *)text;
  for (const uint8_t *end = at + size; at < end;) {
    size_t length = sp_utf8_length(at, end);
    if (length == 0) {
      return false;
    }
    at += length;
  }
  return true;
}

#endif
