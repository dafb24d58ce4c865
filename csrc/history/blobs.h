// Numbered runs of bytes in one block. All zeros is an empty set, and a number that was never set has no bytes.
#ifndef SP_BLOBS_H
#define SP_BLOBS_H

#include "base/buffer.h"

typedef struct {
  const uint8_t *data;
  uint32_t size;
} SpBytes;

typedef struct {
  uint32_t offset, size;
} SpSpan;

typedef struct {
  SpBuffer block;
  SpBuffer spans;
  size_t used; // the rest of the block's size is left over from blobs that have changed
} SpBlobs;

SP_INLINE SpBytes sp_bytes_of(const SpBuffer *buffer) {
  return (SpBytes){buffer->data, (uint32_t)buffer->size};
}

SP_INLINE bool sp_same_bytes(SpBytes a, SpBytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// Takes a varint from bytes that the history wrote itself, and so need no checks.
SP_INLINE uint32_t sp_next_number(const uint8_t **at) {
  uint32_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    uint8_t byte = *(*at)++;
    number |= (uint32_t)(byte & 0x7F) << shift;
    if (byte < 0x80) {
      return number;
    }
  }
}

// Good until the next sp_reserve_blobs or sp_trim_blobs.
SP_INLINE SpBytes sp_blob(const SpBlobs *blobs, uint32_t number) {
  SpSpan span = number < SP_COUNT(SpSpan, blobs->spans) ? SP_ITEMS(SpSpan, blobs->spans)[number] : (SpSpan){0};
  return (SpBytes){span.size > 0 ? blobs->block.data + span.offset : (const uint8_t *)"", span.size};
}

// Makes room for numbers below `count`, and for `extra` more bytes.
void sp_reserve_blobs(lua_State *L, SpBlobs *blobs, uint32_t count, size_t extra);
// Gives a blob a new place in that room, and returns it. Its old bytes stay readable until the next reservation.
uint8_t *sp_replace_blob(SpBlobs *blobs, uint32_t number, uint32_t size);
// Forgets the numbers from `count` on, which have no bytes, and gives back memory. It cannot fail.
void sp_trim_blobs(SpBlobs *blobs, uint32_t count);
// Gives back a buffer's spare room, if it is all but `1 / times` of it. It cannot fail.
void sp_trim_buffer(SpBuffer *buffer, size_t times);
size_t sp_blobs_memory(const SpBlobs *blobs);
void sp_blobs_free(SpBlobs *blobs);

#endif
