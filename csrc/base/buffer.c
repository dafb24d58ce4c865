#include "base/buffer.h"

enum { FIRST_CAPACITY = 512 };

bool sp_buffer_try_reserve(SpBuffer *buffer, size_t extra) {
  if (buffer->capacity - buffer->size > extra) {
    return true;
  }
  if (extra >= (size_t)PTRDIFF_MAX - buffer->size) {
    return false;
  }
  size_t capacity = buffer->capacity ? buffer->capacity * 2 : FIRST_CAPACITY;
  if (capacity <= buffer->size + extra) {
    capacity = buffer->size + extra + 1;
  }
  uint8_t *data = realloc(buffer->data, capacity);
  if (!data) {
    return false;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

void *sp_buffer_extend_zeroed(lua_State *L, SpBuffer *buffer, size_t count, size_t item_size) {
  if (count > SIZE_MAX / item_size) {
    sp_fail_memory(L);
  }
  return memset(sp_buffer_extend(L, buffer, count * item_size), 0, count * item_size);
}
