#include "store/frame.h"
#include "base/hash.h"
#include <zstd.h>
#include <zstd_errors.h>

// The first byte is neither ASCII nor the start of any UTF-8 character.
static const uint8_t MAGIC[4] = {0x89, 'S', 'A', 'V'};

// Saves are mostly floats, which higher levels shrink little more for several times the cost.
enum { COMPRESSION_LEVEL = 1, CHECKSUM_SIZE = 4 };

static uint32_t checksum(const uint8_t *bytes, size_t size) {
  return (uint32_t)sp_hash(bytes, size);
}

bool sp_looks_binary(const uint8_t *bytes, size_t size) {
  return size == 0 || bytes[0] == MAGIC[0];
}

bool sp_has_magic(const uint8_t *bytes, size_t size) {
  return memcmp(bytes, MAGIC, size < sizeof MAGIC ? size : sizeof MAGIC) == 0;
}

static size_t frame_room(size_t header_size) {
  return SP_FRAME_LEAD_MAX + header_size + 2 * (size_t)CHECKSUM_SIZE;
}

// Puts the frame around the stored bytes, which may be anywhere in `save` already. It has room.
static void enclose(SpBuffer *save, const SpDraft *draft, const void *bytes, size_t size) {
  uint8_t lead[SP_FRAME_LEAD_MAX] = {MAGIC[0], MAGIC[1], MAGIC[2], MAGIC[3]};
  lead[4] = (uint8_t)draft->format;
  lead[5] = (uint8_t)(draft->flags | (draft->stashes ? SP_FRAME_STASHES : 0));
  size_t lead_size =
      (size_t)(sp_put_varint(sp_put_varint(sp_put_varint(lead + 6, draft->header_size), draft->body_size), size) -
               lead);
  size_t checked_size = lead_size + draft->header_size;
  uint8_t *stored = memmove(save->data + checked_size + CHECKSUM_SIZE, bytes, size);
  memcpy(save->data, lead, lead_size);
  memcpy(save->data + lead_size, draft->header, draft->header_size);
  sp_put_u32(save->data + checked_size, checksum(save->data, checked_size));
  sp_buffer_commit(save, sp_put_u32(stored + size, checksum(stored, size)));
}

static uint8_t *put_stashes(uint8_t *at, const SpStashList *list) {
  at = sp_put_varint(sp_put_varint(at, list->count), list->size);
  for (uint32_t i = 0; i < list->count; i++) {
    at = (uint8_t *)memcpy(at, list->items[i]->frame, list->items[i]->size) + list->items[i]->size;
  }
  return at;
}

bool sp_frame_draft(SpBuffer *save, const SpDraft *draft, SpStatus *status) {
  bool compresses = draft->flags & SP_FRAME_COMPRESSED;
  size_t size = compresses ? ZSTD_compressBound(draft->body_size) : draft->body_size;
  uint64_t stash_room = draft->stashes ? draft->stashes->size + 2 * (uint64_t)SP_VARINT_MAX : 0;
  if (stash_room > SP_MAX_BYTES ||
      !sp_buffer_try_reserve(save, (size_t)stash_room + size + frame_room(draft->header_size))) {
    return sp_refuse_memory(status);
  }
  uint8_t *body = draft->stashes ? put_stashes(save->data, draft->stashes) : save->data;
  if (compresses) {
    size = ZSTD_compress(body, size, draft->body, draft->body_size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size)) {
      return sp_refuse_memory(status); // with room for the bound, nothing else fails
    }
  } else if (draft->stashes) {
    memcpy(body, draft->body, size);
  }
  enclose(save, draft, compresses || draft->stashes ? save->data : draft->body, (size_t)(body - save->data) + size);
  return true;
}

bool sp_frame_taken(SpBuffer *save, const SpDraft *draft, SpBuffer *body, SpStatus *status) {
  if (draft->body != body->data || draft->stashes || (draft->flags & SP_FRAME_COMPRESSED)) {
    return sp_frame_draft(save, draft, status);
  }
  if (!sp_buffer_try_reserve(body, frame_room(draft->header_size))) {
    return sp_refuse_memory(status);
  }
  *save = sp_buffer_take(body);
  enclose(save, draft, save->data, save->size);
  return true;
}

bool sp_frame_build(SpBuffer *body, unsigned format, bool compresses, SpStatus *status) {
  SpBuffer plain = sp_buffer_take(body);
  SpDraft draft = {"", plain.data, 0, plain.size, format, compresses ? SP_FRAME_COMPRESSED : 0, NULL};
  bool built = sp_frame_taken(body, &draft, &plain, status);
  sp_buffer_free(&plain);
  return built;
}

bool sp_frame_read_lead(const uint8_t *bytes, size_t size, SpFrame *frame, SpStatus *status) {
  if (size == 0) {
    return sp_refuse(status, "corrupt", "the save is empty");
  }
  if (!sp_has_magic(bytes, size)) {
    return sp_refuse(status, "corrupt",
                     "not a save: it is neither savepoint's binary format nor JSON. " SP_FOREIGN_ADVICE);
  }
  uint64_t header_size = 0;
  uint64_t *const sizes[] = {&header_size, &frame->body_size, &frame->stored_size};
  const uint8_t *at = size > 6 ? bytes + 6 : NULL;
  for (int i = 0; at && i < 3; i++) {
    at = sp_get_varint(at, bytes + size, sizes[i]);
  }
  if (!at || header_size > SP_MAX_BYTES) {
    return sp_refuse(status, "corrupt", "the save is cut short, or its header is damaged");
  }
  frame->format = bytes[4];
  frame->flags = bytes[5];
  frame->header = at;
  frame->header_size = (size_t)header_size;
  frame->head_size = (size_t)(at - bytes) + frame->header_size + CHECKSUM_SIZE;
  return true;
}

bool sp_frame_read_head(const uint8_t *bytes, size_t size, uint32_t max_bytes, SpFrame *frame, SpStatus *status) {
  if (!sp_frame_read_lead(bytes, size, frame, status)) {
    return false;
  }
  if (size < frame->head_size) {
    return sp_refuse(status, "corrupt", "the save is cut short, or its header is damaged");
  }
  // The checksum comes first, so that a damaged version is not mistaken for a later one.
  size_t checked_size = frame->head_size - CHECKSUM_SIZE;
  if (sp_get_u32(bytes + checked_size) != checksum(bytes, checked_size)) {
    return sp_refuse(status, "corrupt", "the header is damaged: its checksum does not match");
  }
  if (frame->format > SP_LATEST_FORMAT) {
    return sp_refuse(status, "too_new", "the save is in format %d, and this savepoint reads up to format %d", bytes[4],
                     SP_LATEST_FORMAT);
  }
  bool may_have_stashes = frame->format > 1 && (frame->flags & SP_FRAME_WORLD);
  unsigned known_flags = SP_FRAME_WORLD | SP_FRAME_COMPRESSED | (may_have_stashes ? SP_FRAME_STASHES : 0);
  bool sizes_agree = frame->flags > SP_FRAME_WORLD || frame->stored_size == frame->body_size;
  if (frame->format == 0 || (frame->flags & ~known_flags) || !sizes_agree) {
    return sp_refuse(status, "corrupt", "the header is malformed");
  }
  if (frame->body_size > max_bytes || frame->header_size > max_bytes - frame->body_size) {
    return sp_refuse(status, "limit", "the save holds more than the limit of %u bytes", (unsigned)max_bytes);
  }
  frame->stored = bytes + frame->head_size;
  return true;
}

uint64_t sp_frame_size(const SpFrame *frame) {
  return frame->stored_size < UINT32_MAX ? frame->head_size + frame->stored_size + CHECKSUM_SIZE : UINT64_MAX;
}

bool sp_frame_check_size(const SpFrame *frame, uint64_t size, SpStatus *status) {
  uint64_t rest = size - frame->head_size;
  if (rest < CHECKSUM_SIZE || rest - CHECKSUM_SIZE < frame->stored_size) {
    return sp_refuse(status, "corrupt", "the save is cut short: it ends after %llu bytes", (unsigned long long)size);
  }
  return rest - CHECKSUM_SIZE == frame->stored_size ||
         sp_refuse(status, "corrupt", "there are bytes after the end of the save");
}

bool sp_frame_find_stashes(SpFrame *frame, SpStatus *status) {
  frame->stash_count = 0;
  if (!(frame->flags & SP_FRAME_STASHES)) {
    return true;
  }
  const uint8_t *end = frame->stored + frame->stored_size;
  uint64_t count = 0;
  uint64_t size = 0;
  const uint8_t *at = sp_get_varint(frame->stored, end, &count);
  at = at ? sp_get_varint(at, end, &size) : NULL;
  bool fits = at && size <= (size_t)(end - at) && count > 0 && count <= size / sizeof(SpStash *);
  if (!fits || (!(frame->flags & SP_FRAME_COMPRESSED) && (size_t)(end - at) - size != frame->body_size)) {
    return sp_refuse(status, "corrupt", "malformed data: the stashes do not fit the save's size");
  }
  frame->stashes = at;
  frame->stash_count = (uint32_t)count;
  frame->stored = at + size;
  frame->stored_size = (size_t)(end - frame->stored);
  return true;
}

bool sp_frame_read(const uint8_t *bytes, size_t size, uint32_t max_bytes, SpFrame *frame, SpStatus *status) {
  if (!sp_frame_read_head(bytes, size, max_bytes, frame, status) || !sp_frame_check_size(frame, size, status)) {
    return false;
  }
  if (sp_get_u32(bytes + size - CHECKSUM_SIZE) != checksum(frame->stored, (size_t)frame->stored_size)) {
    return sp_refuse(status, "corrupt", "the body is damaged: its checksum does not match");
  }
  return sp_frame_find_stashes(frame, status);
}

// The claimed size is believed only as far as the stored bytes make it likely, and past that as they prove it.
static bool decompress(const SpFrame *frame, SpBuffer *body, SpStatus *status) {
  size_t size;
  uint64_t room = 8 * frame->stored_size + 65536;
  do {
    room = 4 * room < frame->body_size ? 4 * room : frame->body_size;
    sp_buffer_free(body);
    if (!sp_buffer_try_reserve(body, (size_t)room)) {
      return sp_refuse_memory(status);
    }
    size = ZSTD_decompress(body->data, (size_t)room, frame->stored, (size_t)frame->stored_size);
  } while (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall && room < frame->body_size);
  if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation) {
    return sp_refuse_memory(status);
  }
  if (size != frame->body_size) {
    return sp_refuse(status, "corrupt", "the body does not decompress to the size that the header gives");
  }
  body->size = size;
  return true;
}

bool sp_frame_unpack(const SpFrame *frame, SpBuffer *body, SpStatus *status) {
  if (frame->flags & SP_FRAME_COMPRESSED) {
    return decompress(frame, body, status);
  }
  if (!sp_buffer_try_reserve(body, (size_t)frame->body_size)) {
    return sp_refuse_memory(status);
  }
  body->size = (size_t)frame->body_size;
  memcpy(body->data, frame->stored, body->size);
  return true;
}
