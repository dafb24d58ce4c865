#include "history/blobs.h"

enum { SPARE_BYTES = 256 };

// Moves the blobs, without the gaps between them, to a block that has `extra` bytes free and half as much again.
static bool try_repack(SpBlobs *blobs, size_t extra) {
  uint64_t needed = (uint64_t)blobs->used + extra;
  uint64_t capacity = needed + needed / 2 + SPARE_BYTES;
  uint8_t *data = capacity < UINT32_MAX ? malloc((size_t)capacity) : NULL;
  if (!data) {
    return false;
  }
  uint32_t size = 0;
  for (uint32_t i = 0; i < SP_COUNT(SpSpan, blobs->spans); i++) {
    SpSpan *span = &SP_ITEMS(SpSpan, blobs->spans)[i];
    if (span->size > 0) {
      memcpy(data + size, blobs->block.data + span->offset, span->size);
      span->offset = size;
      size += span->size;
    }
  }
  sp_buffer_free(&blobs->block);
  blobs->block = (SpBuffer){data, size, (size_t)capacity};
  return true;
}

void sp_reserve_blobs(lua_State *L, SpBlobs *blobs, uint32_t count, size_t extra) {
  if (count > SP_COUNT(SpSpan, blobs->spans)) {
    sp_buffer_extend_zeroed(L, &blobs->spans, count - SP_COUNT(SpSpan, blobs->spans), sizeof(SpSpan));
  }
  if (blobs->block.capacity - blobs->block.size <= extra && !try_repack(blobs, extra)) {
    sp_fail_memory(L);
  }
}

uint8_t *sp_replace_blob(SpBlobs *blobs, uint32_t number, uint32_t size) {
  SpSpan *span = &SP_ITEMS(SpSpan, blobs->spans)[number];
  blobs->used = blobs->used - span->size + size;
  *span = (SpSpan){(uint32_t)blobs->block.size, size};
  blobs->block.size += size;
  return blobs->block.data + span->offset;
}

void sp_trim_buffer(SpBuffer *buffer, size_t times) {
  uint8_t *data = buffer->capacity / times > buffer->size + 1 ? realloc(buffer->data, buffer->size + 1) : NULL;
  if (data) {
    *buffer = (SpBuffer){data, buffer->size, buffer->size + 1};
  }
}

void sp_trim_blobs(SpBlobs *blobs, uint32_t count) {
  if (count < SP_COUNT(SpSpan, blobs->spans)) {
    blobs->spans.size = count * sizeof(SpSpan);
    sp_trim_buffer(&blobs->spans, 4);
  }
  if (blobs->block.capacity / 4 > blobs->used + SPARE_BYTES) {
    try_repack(blobs, 0);
  }
}

size_t sp_blobs_memory(const SpBlobs *blobs) {
  return blobs->block.capacity + blobs->spans.capacity;
}

void sp_blobs_free(SpBlobs *blobs) {
  sp_buffer_free(&blobs->block);
  sp_buffer_free(&blobs->spans);
  blobs->used = 0;
}
