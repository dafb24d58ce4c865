// Numbers as bytes, the same on every byte order. Callers have checked or reserved the room.
#ifndef SP_BYTES_H
#define SP_BYTES_H

#include "base/compat.h"
#include <string.h>

enum { SP_VARINT_MAX = 10 };

SP_INLINE uint32_t sp_get_u32(const uint8_t *at) {
  return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

SP_INLINE uint64_t sp_get_u64(const uint8_t *at) {
  return sp_get_u32(at) | (uint64_t)sp_get_u32(at + 4) << 32;
}

SP_INLINE uint8_t *sp_put_u32(uint8_t *at, uint32_t value) {
  const uint8_t bytes[4] = {(uint8_t)value, (uint8_t)(value >> 8), (uint8_t)(value >> 16), (uint8_t)(value >> 24)};
  memcpy(at, bytes, 4);
  return at + 4;
}

SP_INLINE uint64_t sp_float_bits(double number) {
  uint64_t bits;
  memcpy(&bits, &number, 8);
  return bits;
}

SP_INLINE double sp_to_float(uint64_t bits) {
  double number;
  memcpy(&number, &bits, 8);
  return number;
}

SP_INLINE double sp_get_float(const uint8_t *at) {
  return sp_to_float(sp_get_u64(at));
}

SP_INLINE uint8_t *sp_put_float(uint8_t *at, double number) {
  uint64_t bits = sp_little_endian(sp_float_bits(number));
  memcpy(at, &bits, 8);
  return at + 8;
}

SP_INLINE uint8_t *sp_put_varint(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    *at++ = (uint8_t)(value | 0x80);
  }
  *at++ = (uint8_t)value;
  return at;
}

// Returns the byte after the varint, or NULL if it is too long or runs past `end`.
SP_INLINE const uint8_t *sp_get_varint(const uint8_t *at, const uint8_t *end, uint64_t *value) {
  uint64_t sum = 0;
  for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
    uint8_t byte = *at++;
    sum |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) {
      *value = sum;
      return at;
    }
  }
  return NULL;
}

SP_INLINE uint64_t sp_zigzag(int64_t value) {
  return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

SP_INLINE int64_t sp_unzigzag(uint64_t value) {
  return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

#endif
