#include "world/directory.h"
#include "store/frame.h"
#include "world/image.h"

static void put_name(lua_State *L, SpBuffer *out, const SpScalar *name) {
  sp_buffer_add_varint(L, out, name->length);
  sp_buffer_add(L, out, name->text, name->length);
}

// Siblings and roots mostly follow one another, so their numbers are written as steps.
static void put_step(lua_State *L, SpBuffer *out, uint32_t number, uint32_t *previous) {
  sp_buffer_add_varint(L, out, sp_zigzag((int64_t)number - *previous));
  *previous = number;
}

static void put_directory(lua_State *L, const SpImage *image, SpBuffer *out, int gone) {
  uint32_t named_count = image->record_count;
  while (named_count < sp_entry_count(image) && sp_entry(image, named_count)->role == SP_ROLE_OUTSIDE) {
    named_count++;
  }
  sp_buffer_add_varint(L, out, image->resource_count);
  sp_buffer_add_varint(L, out, image->record_count - image->resource_count);
  sp_buffer_add_varint(L, out, named_count - image->record_count);
  sp_buffer_add_varint(L, out, sp_entry_count(image) - named_count);
  sp_buffer_add_varint(L, out, SP_COUNT(SpImageKind, image->kinds) - 1);
  for (uint32_t i = 1; i < SP_COUNT(SpImageKind, image->kinds); i++) {
    put_name(L, out, &SP_ITEMS(SpImageKind, image->kinds)[i].name);
  }
  for (uint32_t i = 0; i < named_count; i++) {
    sp_prefetch_id(image, i + 2 * SP_PREFETCH_BATCH);
    sp_put_id(L, out, &sp_entry(image, i)->id);
  }
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    sp_buffer_add_varint(L, out, sp_entry(image, i)->kind);
  }
  uint32_t previous = 0;
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    put_step(L, out, sp_entry(image, i)->parent, &previous);
  }
  previous = 0;
  sp_buffer_add_varint(L, out, SP_COUNT(uint32_t, image->roots));
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, image->roots); i++) {
    put_step(L, out, SP_ITEMS(uint32_t, image->roots)[i], &previous);
  }
  size_t gone_count = sp_rawlen(L, gone);
  sp_buffer_add_varint(L, out, gone_count);
  for (size_t i = 1; i <= gone_count; i++) {
    lua_rawgeti(L, gone, (int)i);
    SpScalar id = sp_to_scalar(L, -1);
    sp_put_id(L, out, &id);
    lua_pop(L, 1);
  }
}

int sp_seal_image(lua_State *L) {
  SpImage *image = sp_to_image(L, 1);
  uint32_t document_size = (uint32_t)image->body.size;
  put_directory(L, image, &image->body, 2);
  sp_buffer_add_u32(L, &image->body, document_size);
  lua_pushlstring(L, (const char *)image->body.data, image->body.size);
  sp_image_drop_records(image);
  return 1;
}

enum { BYTES = 1, LIMITS, IMAGE };

static uint32_t take_step(SpCursor *cursor, uint32_t *previous, uint32_t bound) {
  *previous = sp_below(cursor, *previous + (uint64_t)sp_unzigzag(sp_take_varint(cursor)), bound);
  return *previous;
}

// Adds the scalar to the Lua list at `list`, and returns one that lasts as long as that list does.
static SpScalar keep(lua_State *L, int list, uint32_t position, SpScalar scalar) {
  if (scalar.type == SP_STRING) {
    lua_pushlstring(L, scalar.text, scalar.length);
    scalar.text = lua_tostring(L, -1);
  } else {
    sp_push_integer(L, scalar.integer);
  }
  lua_rawseti(L, list, (int)position);
  return scalar;
}

static void take_kinds(SpImage *image, SpCursor *cursor) {
  lua_State *L = cursor->L;
  uint32_t count = sp_take_count(cursor);
  int names = sp_push_new_field(L, IMAGE, "kind_names", count);
  for (uint32_t i = 1; i <= count; i++) {
    SpScalar name = keep(L, names, i, sp_take_string(cursor, sp_take_varint(cursor)));
    if (!sp_is_id(&name)) {
      sp_malformed(cursor, "a kind's name is blank");
    }
    *SP_PUSH(L, SpImageKind, image->kinds) = (SpImageKind){.name = name};
  }
}

static void take_entries(SpImage *image, SpCursor *cursor, uint32_t count) {
  lua_State *L = cursor->L;
  int ids = sp_push_new_field(L, IMAGE, "ids", count);
  SpEntry *entries = sp_buffer_extend_zeroed(L, &image->entries, count, sizeof *entries);
  for (uint32_t i = 0; i < count; i++) {
    entries[i].id = keep(L, ids, i + 1, sp_take_id(cursor));
    entries[i].role = i < image->resource_count ? SP_ROLE_RESOURCE
                      : i < image->record_count ? SP_ROLE_OBJECT
                                                : SP_ROLE_OUTSIDE;
    // Resources are in order, which shows that no name comes twice.
    if (i < image->resource_count &&
        (entries[i].id.type != SP_STRING || (i > 0 && sp_compare_scalars(&entries[i - 1].id, &entries[i].id) >= 0))) {
      sp_malformed(cursor, "the resources are not in the order of their names");
    }
  }
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    entries[i].kind = sp_below(cursor, sp_take_varint(cursor), SP_COUNT(SpImageKind, image->kinds));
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
    SpEntry *root = sp_entry(image, take_step(cursor, &previous, image->record_count));
    if (root->role != SP_ROLE_OBJECT || (root->flags & SP_ENTRY_ROOT)) {
      sp_malformed(cursor, "a root is no object, or comes twice");
    }
    root->flags |= SP_ENTRY_ROOT;
    *SP_PUSH(cursor->L, uint32_t, image->roots) = previous;
  }
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    if (sp_entry(image, i)->parent == 0 && !(sp_entry(image, i)->flags & SP_ENTRY_ROOT)) {
      sp_malformed(cursor, "an object has no owner and is no root");
    }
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
  uint32_t dead_count = sp_below(cursor, sp_take_varint(cursor), sp_offset(cursor));
  uint32_t count = sp_fitting(cursor, (uint64_t)image->resource_count + object_count + outside_count);
  image->record_count = image->resource_count + object_count;
  image->document.link_count = sp_below(cursor, (uint64_t)count + dead_count, SP_MAX_BYTES);
  take_kinds(image, cursor);
  take_entries(image, cursor, count);
  take_roots(image, cursor);
  uint32_t gone_count = sp_take_count(cursor);
  int gone = sp_push_new_field(L, IMAGE, "gone", gone_count);
  for (uint32_t i = 1; i <= gone_count; i++) {
    keep(L, gone, i, sp_take_id(cursor));
  }
  if (cursor->at != cursor->end) {
    sp_malformed(cursor, "there are bytes after the directory");
  }
}

static void scan_records(lua_State *L, SpImage *image, uint32_t max_depth) {
  SpCursor cursor = sp_cursor(L, &image->document, 0);
  for (uint32_t i = 0; i < image->record_count; i++) {
    SpEntry *entry = sp_entry(image, i);
    entry->offset = sp_offset(&cursor);
    if (cursor.at == cursor.end || *cursor.at < SP_TAG_ARRAY || (*cursor.at & SP_SHARED_BIT)) {
      sp_malformed(&cursor, "a record is not a table of its own");
    }
    entry->flags |= sp_scan_value(&image->document, &cursor, max_depth) ? 0 : SP_ENTRY_PLAIN;
  }
  if (cursor.at != cursor.end) {
    sp_malformed(&cursor, "there are bytes after the records");
  }
}

int sp_open_image(lua_State *L) {
  lua_settop(L, LIMITS);
  SpLimits limits = sp_to_limits(L, LIMITS);
  SpImage *image = sp_push_image(L);
  size_t size;
  const uint8_t *bytes = (const uint8_t *)lua_tolstring(L, BYTES, &size);
  SpFrame frame;
  SpStatus status;
  if (!sp_frame_read(bytes, size, limits.bytes, &frame, &status) || !sp_frame_unpack(&frame, &image->body, &status)) {
    sp_fail_status(L, &status);
  }
  const uint8_t *body = image->body.data;
  size = image->body.size;
  if (size < 4 || sp_get_u32(body + size - 4) > size - 4) {
    sp_fail(L, "corrupt", "malformed data: the body's parts do not fit its size");
  }
  uint32_t document_size = sp_get_u32(body + size - 4);
  sp_document_open(L, &image->document, body, document_size);
  SpCursor cursor = {L, &image->document, body + document_size, body + size - 4};
  take_directory(image, &cursor, &limits);
  scan_records(L, image, limits.depth);
  sp_index_add_all(L, image, sp_entry_count(image), limits.id, false);
  sp_order_parents_first(L, image, false);
  sp_image_publish(L, image, IMAGE);
  lua_settop(L, IMAGE);
  return 1;
}
