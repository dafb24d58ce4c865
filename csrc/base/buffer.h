// A growing run of bytes, also used as an array of any one struct. All zeros is an empty buffer.
#ifndef SP_BUFFER_H
#define SP_BUFFER_H

#include "base/bytes.h"
#include "base/error.h"
#include <stdlib.h>

// Every offset and count fits an int, as LuaJIT's table functions need.
#define SP_MAX_BYTES ((uint32_t)INT32_MAX)

typedef struct {
  uint8_t *data;
  size_t size, capacity;
} SpBuffer;

#define SP_ITEMS(type, buffer) ((type *)(void *)(buffer).data)
#define SP_COUNT(type, buffer) ((uint32_t)((buffer).size / sizeof(type)))
#define SP_PUSH(L, type, buffer) ((type *)sp_buffer_extend(L, &(buffer), sizeof(type)))

// Makes room for `extra` more bytes. False means that memory ran out.
bool sp_buffer_try_reserve(SpBuffer *buffer, size_t extra);
static inline void sp_buffer_free(SpBuffer *buffer) {
  if (buffer->data) {
    free(buffer->data);
    *buffer = (SpBuffer){0};
  }
}

// Returns where `extra` more bytes can be written; sp_buffer_commit then says where they ended.
SP_INLINE uint8_t *sp_buffer_reserve(lua_State *L, SpBuffer *buffer, size_t extra) {
  if (buffer->capacity - buffer->size <= extra && !sp_buffer_try_reserve(buffer, extra)) {
    sp_fail_memory(L);
  }
  return buffer->data + buffer->size;
}

SP_INLINE void sp_buffer_commit(SpBuffer *buffer, const uint8_t *end) {
  buffer->size = (size_t)(end - buffer->data);
}

SP_INLINE void *sp_buffer_extend(lua_State *L, SpBuffer *buffer, size_t size) {
  uint8_t *at = sp_buffer_reserve(L, buffer, size);
  buffer->size += size;
  return at;
}

// Adds `count` zeroed items.
void *sp_buffer_extend_zeroed(lua_State *L, SpBuffer *buffer, size_t count, size_t item_size);

SP_INLINE void sp_buffer_add(lua_State *L, SpBuffer *buffer, const void *bytes, size_t size) {
  if (size > 0) {
    memcpy(sp_buffer_extend(L, buffer, size), bytes, size);
  }
}

SP_INLINE void sp_buffer_add_varint(lua_State *L, SpBuffer *buffer, uint64_t value) {
  sp_buffer_commit(buffer, sp_put_varint(sp_buffer_reserve(L, buffer, SP_VARINT_MAX), value));
}

static inline void sp_buffer_add_u32(lua_State *L, SpBuffer *buffer, uint32_t value) {
  sp_put_u32(sp_buffer_extend(L, buffer, 4), value);
}

// Hands the bytes to a new owner, and leaves the buffer empty.
static inline SpBuffer sp_buffer_take(SpBuffer *buffer) {
  SpBuffer taken = *buffer;
  *buffer = (SpBuffer){0};
  return taken;
}

#endif
