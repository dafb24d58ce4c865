// One stash as bytes: a world's frame, whose header has its name, its count of objects and the IDs that it holds on to.
#include "image/image.h"
#include "stash/shelf.h"
#include "store/frame.h"

static SpFrame frame_of(const SpStash *stash) {
  SpFrame frame;
  SpStatus status;
  (void)sp_frame_read_lead(stash->frame, stash->size, &frame, &status); // it has been checked
  frame.stored = stash->frame + frame.head_size;
  return frame;
}

// Returns a cursor at the rest of the header.
static SpCursor take_header(lua_State *L, const SpFrame *frame, SpDocument *document, SpScalar *name, uint32_t *count) {
  *document = (SpDocument){.start = frame->header};
  SpCursor cursor = {L, document, frame->header, frame->header + frame->header_size};
  *name = sp_take_string(&cursor, sp_take_varint(&cursor));
  *count = sp_below(&cursor, sp_take_varint(&cursor), (uint32_t)frame->body_size);
  return cursor;
}

SpStash *sp_read_stash(lua_State *L, const uint8_t *bytes, size_t size) {
  SpFrame frame;
  SpStatus status;
  bool is_sound = sp_frame_read_lead(bytes, size, &frame, &status);
  size = is_sound && sp_frame_size(&frame) < size ? (size_t)sp_frame_size(&frame) : size;
  if (!is_sound || !sp_frame_read(bytes, size, SP_MAX_BYTES, &frame, &status)) {
    sp_fail(L, "corrupt", "a stash is damaged: %s", status.message);
  }
  if (frame.flags != (SP_FRAME_WORLD | SP_FRAME_COMPRESSED) || size > SP_MAX_BYTES) {
    sp_fail(L, "corrupt", "a stash is damaged: its header is malformed");
  }
  SpDocument document;
  SpScalar name;
  uint32_t object_count;
  take_header(L, &frame, &document, &name, &object_count);
  SpStash *stash = malloc(sizeof *stash + size);
  if (!stash) {
    sp_fail_memory(L);
  }
  stash->holders = stash->serial = 0;
  stash->object_count = object_count;
  stash->body_size = (uint32_t)frame.body_size;
  stash->size = (uint32_t)size;
  stash->name = sp_string_scalar((const char *)stash->frame + ((const uint8_t *)name.text - bytes), name.length);
  memcpy(stash->frame, bytes, size);
  return stash;
}

SpCursor sp_held_ids(lua_State *L, const SpStash *stash, SpDocument *document) {
  SpFrame frame = frame_of(stash);
  SpScalar name;
  uint32_t object_count;
  return take_header(L, &frame, document, &name, &object_count);
}

SpCursor sp_stashed_ids(lua_State *L, const SpStash *stash, SpBuffer *body, SpDocument *document) {
  SpFrame frame = frame_of(stash);
  SpStatus status;
  if (!sp_frame_unpack(&frame, body, &status)) {
    sp_fail_status(L, &status);
  }
  *document = (SpDocument){.start = body->data};
  SpCursor cursor = sp_directory_cursor(L, document, body);
  if (sp_seek_object_ids(&cursor) != stash->object_count) {
    sp_malformed(&cursor, "a stash has not as many objects as its header says");
  }
  return cursor;
}

typedef struct {
  SpBuffer header, body, frame;
} Packing;

static void release_packing(void *packing) {
  sp_buffer_free(&((Packing *)packing)->header);
  sp_buffer_free(&((Packing *)packing)->body);
  sp_buffer_free(&((Packing *)packing)->frame);
}

static int pack_stash_body(lua_State *L) {
  enum { NAME = 1, DRAFT, OBJECT_COUNT, HELD };
  Packing *packing = sp_take_state(L);
  SpScalar name = sp_to_scalar(L, NAME);
  packing->body = sp_unbox_buffer(L, sp_push_field(L, DRAFT, "body"));
  sp_buffer_add_varint(L, &packing->header, name.length);
  sp_buffer_add(L, &packing->header, name.text, name.length);
  sp_buffer_add_varint(L, &packing->header, (uint64_t)lua_tonumber(L, OBJECT_COUNT));
  sp_put_ids(L, &packing->header, HELD);
  SpDraft draft = {.header = packing->header.data,
                   .header_size = packing->header.size,
                   .body = packing->body.data,
                   .body_size = packing->body.size,
                   .flags = SP_FRAME_WORLD | SP_FRAME_COMPRESSED,
                   .format = sp_count_field(L, DRAFT, "format")};
  SpStatus status;
  if (!sp_frame_draft(&packing->frame, &draft, &status)) {
    sp_fail_status(L, &status);
  }
  lua_pushlstring(L, (const char *)packing->frame.data, packing->frame.size);
  return 1;
}

int sp_pack_stash(lua_State *L) {
  Packing packing = {0};
  return sp_run_and_release(L, pack_stash_body, &packing, release_packing);
}
