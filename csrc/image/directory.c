// An image from the body of a world's file: its document, then its directory. docs/format.md has the layout.
#include "image/image.h"
#include "store/frame.h"

enum { SCOPE = 1, BYTES, LIMITS, TASK, VIEW };

static uint32_t take_step(SpCursor *cursor, uint32_t *previous, uint32_t bound) {
  *previous = sp_below(cursor, *previous + (uint64_t)sp_unzigzag(sp_take_varint(cursor)), bound);
  return *previous;
}

SpCursor sp_directory_cursor(lua_State *L, const SpDocument *document, const SpBuffer *body) {
  if (body->size < 4 || sp_get_u32(body->data + body->size - 4) > body->size - 4) {
    sp_fail(L, "corrupt", "malformed data: the body's parts do not fit its size");
  }
  const uint8_t *end = body->data + body->size - 4;
  return (SpCursor){L, document, body->data + sp_get_u32(end), end};
}

uint32_t sp_seek_object_ids(SpCursor *cursor) {
  uint32_t resource_count = sp_take_count(cursor);
  uint32_t object_count = sp_take_count(cursor);
  sp_take_varint(cursor);
  sp_take_varint(cursor);
  for (uint32_t kinds = sp_take_count(cursor); kinds > 0; kinds--) {
    sp_take_string(cursor, sp_take_varint(cursor));
  }
  while (resource_count-- > 0) {
    sp_take_id(cursor);
  }
  return object_count;
}

static void take_kinds(SpImage *image, SpCursor *cursor) {
  for (uint32_t left = sp_take_count(cursor); left > 0; left--) {
    SpScalar name = sp_take_string(cursor, sp_take_varint(cursor));
    if (!sp_is_id(&name)) {
      sp_malformed(cursor, "a kind's name is blank");
    }
    sp_add_id(cursor->L, &image->kind_names, name);
  }
}

static void take_entries(SpImage *image, SpCursor *cursor, uint32_t count) {
  SpEntry *entries = sp_buffer_extend_zeroed(cursor->L, &image->entries, count, sizeof *entries);
  sp_buffer_extend_zeroed(cursor->L, &image->ids->items, count, sizeof(SpStoredId));
  SpScalar last = {.type = SP_NONE};
  for (uint32_t i = 0; i < count; i++) {
    SpScalar id = sp_take_id(cursor);
    // Resources are in order, which shows that no name comes twice.
    if (i < image->resource_count && (id.type != SP_STRING || sp_compare_scalars(&last, &id) >= 0)) {
      sp_malformed(cursor, "the resources are not in the order of their names");
    }
    sp_set_id(cursor->L, image->ids, i, id);
    last = id;
  }
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    entries[i].kind = sp_below(cursor, sp_take_varint(cursor), sp_id_count(&image->kind_names));
  }
  uint32_t previous = 0;
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    entries[i].parent = take_step(cursor, &previous, count + 1);
    if (entries[i].parent > 0 && entries[i].parent <= image->resource_count) {
      sp_malformed(cursor, "a parent is a resource");
    }
  }
}

static void take_roots(SpImage *image, SpCursor *cursor) {
  uint32_t previous = 0;
  for (uint32_t left = sp_take_count(cursor); left > 0; left--) {
    uint32_t root = take_step(cursor, &previous, image->record_count);
    if (root < image->resource_count || (sp_entry(image, root)->flags & SP_ENTRY_ROOT)) {
      sp_malformed(cursor, "a root is no object, or comes twice");
    }
    sp_add_root(cursor->L, image, root);
  }
  if (image->format == 1 && sp_has_included(image)) {
    sp_malformed(cursor, "an object has no owner and is no root");
  }
}

static void take_directory(SpImage *image, SpCursor *cursor, const SpLimits *limits) {
  lua_State *L = cursor->L;
  image->resource_count = sp_take_count(cursor);
  uint32_t object_count = sp_take_count(cursor);
  if (object_count > limits->objects) {
    sp_fail_object_count(L, limits->objects);
  }
  uint32_t outside_count = sp_take_count(cursor);
  uint32_t dropped_count = sp_below(cursor, sp_take_varint(cursor), sp_offset(cursor));
  uint32_t count = sp_fitting(cursor, (uint64_t)image->resource_count + object_count + outside_count);
  image->record_count = image->resource_count + object_count;
  image->document.link_count = sp_below(cursor, (uint64_t)count + dropped_count, SP_MAX_BYTES);
  take_kinds(image, cursor);
  take_entries(image, cursor, count);
  take_roots(image, cursor);
  uint32_t gone_count = sp_take_count(cursor);
  int gone = sp_push_new_field(L, VIEW, "gone", gone_count);
  for (uint32_t i = 1; i <= gone_count; i++) {
    SpScalar id = sp_take_id(cursor);
    sp_push_id(L, &id);
    lua_rawseti(L, gone, (int)i);
  }
  if (cursor->at != cursor->end) {
    sp_malformed(cursor, "there are bytes after the directory");
  }
}

typedef struct {
  SpTask task;
  SpImage *image;
  SpLimits limits;
  uint32_t next, offset;
  enum { UNPACKED, AT_DIRECTORY, AT_RECORDS } stage;
} Opening;

static bool scan_records(lua_State *L, void *task, uint32_t records) {
  Opening *opening = task;
  SpImage *image = opening->image;
  SpCursor cursor = sp_cursor(L, &image->document, opening->offset);
  for (; opening->next < image->record_count; opening->offset = sp_offset(&cursor)) {
    if (records-- == 0) {
      return false;
    }
    if (opening->next >= image->resource_count) {
      sp_index_object(L, image, opening->next, opening->limits.id);
    }
    SpEntry *entry = sp_entry(image, opening->next++);
    entry->offset = opening->offset;
    if (cursor.at == cursor.end || *cursor.at < SP_TAG_ARRAY || (*cursor.at & SP_SHARED_BIT)) {
      sp_malformed(&cursor, "a record is not a table of its own");
    }
    entry->flags |= sp_scan_value(&image->document, &cursor, opening->limits.depth) ? 0 : SP_ENTRY_PLAIN;
  }
  if (cursor.at != cursor.end) {
    sp_malformed(&cursor, "there are bytes after the records");
  }
  for (uint32_t i = image->record_count; i < sp_entry_count(image); i++) {
    sp_index_object(L, image, i, UINT32_MAX);
  }
  sp_order_objects(L, image, SP_ITEMS(SpEntry, image->entries), &image->order, false);
  lua_pushvalue(L, VIEW);
  return true;
}

// Unpacking the body and reading the directory each take a while, so a task that can pause does so between them.
static bool open_body(lua_State *L, void *task, uint32_t records) {
  Opening *opening = task;
  SpImage *image = opening->image;
  if (opening->stage == UNPACKED) {
    opening->stage = AT_DIRECTORY;
    if (records < UINT32_MAX) {
      return false;
    }
  }
  if (opening->stage == AT_DIRECTORY) {
    int top = lua_gettop(L);
    SpCursor cursor = sp_directory_cursor(L, &image->document, &image->body);
    sp_document_open(L, &image->document, image->body.data, (size_t)(cursor.at - image->body.data));
    take_directory(image, &cursor, &opening->limits);
    sp_reserve_index(L, image->ids, sp_entry_count(image));
    lua_settop(L, top);
    opening->stage = AT_RECORDS;
  }
  return scan_records(L, opening, records);
}

int sp_open_image(lua_State *L) {
  lua_settop(L, LIMITS);
  Opening *opening = sp_push_task(L, sizeof *opening, NULL, open_body);
  SpImage *image = opening->image = sp_push_view(L);
  opening->limits = sp_to_limits(L, LIMITS);
  size_t size;
  const uint8_t *bytes = (const uint8_t *)lua_tolstring(L, BYTES, &size);
  SpFrame frame;
  SpStatus status;
  if (!sp_frame_read(bytes, size, opening->limits.bytes, &frame, &status) ||
      !sp_frame_unpack(&frame, &image->body, &status)) {
    sp_fail_status(L, &status);
  }
  image->format = frame.format;
  return sp_run_task(L, &opening->task);
}
