#include "json/base64.h"

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void sp_base64_encode(lua_State *L, SpBuffer *out, const uint8_t *bytes, size_t size) {
  uint8_t *at = sp_buffer_extend(L, out, (size + 2) / 3 * 4);
  for (size_t i = 0; i < size; i += 3) {
    size_t present = size - i < 3 ? size - i : 3;
    uint32_t group = 0;
    for (size_t k = 0; k < 3; k++) {
      group = group << 8 | (k < present ? bytes[i + k] : 0);
    }
    for (size_t k = 0; k < 4; k++) {
      *at++ = (uint8_t)(k <= present ? ALPHABET[group >> (18 - 6 * k) & 63] : '=');
    }
  }
}

bool sp_base64_decode(char *text, size_t *size) {
  size_t digits = *size;
  if (digits % 4 != 0) {
    return false;
  }
  while (digits > 0 && *size - digits < 2 && text[digits - 1] == '=') {
    digits--;
  }
  uint32_t group = 0;
  unsigned bits = 0;
  *size = 0;
  for (size_t i = 0; i < digits; i++) {
    const char *digit = text[i] ? strchr(ALPHABET, text[i]) : NULL;
    if (!digit) {
      return false;
    }
    group = group << 6 | (uint32_t)(digit - ALPHABET);
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      ((uint8_t *)text)[(*size)++] = (uint8_t)(group >> bits);
    }
  }
  return true;
}
