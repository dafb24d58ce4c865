#include "base/hash.h"
#include "base/bytes.h"

static const uint64_t P1 = 0x9E3779B185EBCA87U, P2 = 0xC2B2AE3D27D4EB4FU, P3 = 0x165667B19E3779F9U,
                      P4 = 0x85EBCA77C2B2AE63U, P5 = 0x27D4EB2F165667C5U;

SP_INLINE uint64_t rotate(uint64_t value, unsigned bits) {
  return value << bits | value >> (64 - bits);
}

SP_INLINE uint64_t absorb(uint64_t lane, uint64_t word) {
  return rotate(lane + word * P2, 31) * P1;
}

static uint64_t hash_stripes(const uint8_t *at, size_t stripes) {
  uint64_t lanes[4] = {P1 + P2, P2, 0, 0 - P1};
  for (; stripes > 0; stripes--, at += 32) {
    lanes[0] = absorb(lanes[0], sp_get_u64(at));
    lanes[1] = absorb(lanes[1], sp_get_u64(at + 8));
    lanes[2] = absorb(lanes[2], sp_get_u64(at + 16));
    lanes[3] = absorb(lanes[3], sp_get_u64(at + 24));
  }
  uint64_t sum = rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
  for (int i = 0; i < 4; i++) {
    sum = (sum ^ absorb(0, lanes[i])) * P1 + P4;
  }
  return sum;
}

uint64_t sp_mix(uint64_t value) {
  value = (value ^ value >> 33) * P2;
  value = (value ^ value >> 29) * P3;
  return value ^ value >> 32;
}

uint64_t sp_hash(const void *bytes, size_t size) {
  const uint8_t *data = bytes;
  uint64_t sum = (size >= 32 ? hash_stripes(data, size / 32) : P5) + size;
  size_t at = size - size % 32;
  for (; size - at >= 8; at += 8) {
    sum = rotate(sum ^ absorb(0, sp_get_u64(data + at)), 27) * P1 + P4;
  }
  if (size - at >= 4) {
    sum = rotate(sum ^ sp_get_u32(data + at) * P1, 23) * P2 + P3;
    at += 4;
  }
  for (; at < size; at++) {
    sum = rotate(sum ^ data[at] * P5, 11) * P1;
  }
  return sp_mix(sum);
}
