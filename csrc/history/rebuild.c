// A mark to an image. Beside a comparison, the image has every entry, but only the records that the world needs.
#include "history/rebuild.h"
#include "image/builder.h"

enum { SCOPE = 1, HISTORY, COMPARISON, LIVE, FIXED, STATE, VIEW };

static void release_rebuild(void *box) {
  SpRebuild *rebuild = box;
  SpBuffer *const buffers[] = {&rebuild->numbers, &rebuild->wanted, &rebuild->groups, &rebuild->named, &rebuild->out,
                               &rebuild->strings, &rebuild->shapes, &rebuild->open,   &rebuild->shared};
  for (size_t i = 0; i < sizeof buffers / sizeof(SpBuffer *); i++) {
    sp_buffer_free(buffers[i]);
  }
}

SP_INLINE uint32_t *number_of(const SpRebuild *rebuild, uint32_t name) {
  return &SP_ITEMS(uint32_t, rebuild->numbers)[name];
}

static SpScalar take_id(lua_State *L, SpBytes *bytes) {
  SpDocument document = {.start = bytes->data};
  SpCursor cursor = {L, &document, bytes->data, bytes->data + bytes->size};
  SpScalar id = sp_take_id(&cursor);
  *bytes = (SpBytes){cursor.at, (uint32_t)(cursor.end - cursor.at)};
  return id;
}

static SpScalar id_of(const SpRebuild *rebuild, uint32_t name) {
  SpBytes bytes = sp_blob(&rebuild->history->names.bytes, name);
  return take_id(rebuild->L, &bytes);
}

static SpBytes list_of(const SpRebuild *rebuild, SpList list) {
  return sp_blob(&rebuild->history->records, sp_find_name(&rebuild->history->names, SP_NAME_LIST, list, (SpBytes){0}));
}

// The directory.

static void add_record_entry(SpRebuild *rebuild, uint32_t name, uint32_t kind) {
  *number_of(rebuild, name) = sp_add_entry(rebuild->L, rebuild->image, kind, id_of(rebuild, name)) + 1;
  *SP_PUSH(rebuild->L, uint32_t, rebuild->named) = name;
}

static uint32_t number_kind(const SpRebuild *rebuild, uint32_t name) {
  SpBytes text = sp_blob(&rebuild->history->names.bytes, name);
  uint32_t *number = number_of(rebuild, name);
  if (*number == 0) {
    *number = sp_add_id(rebuild->L, &rebuild->image->kind_names, sp_string_scalar((const char *)text.data, text.size));
  }
  return *number;
}

static void add_entries(SpRebuild *rebuild) {
  const SpHistory *history = rebuild->history;
  SpImage *image = rebuild->image;
  uint32_t count = sp_name_count(&history->names);
  for (SpBytes list = list_of(rebuild, SP_LIST_RESOURCES); list.size > 0; image->resource_count++) {
    add_record_entry(rebuild, sp_take_number(&list), 0);
  }
  for (uint32_t name = 0; name < count; name++) {
    const SpName *item = sp_name(&history->names, name);
    if (item->sort == SP_NAME_OBJECT && sp_blob(&history->records, name).size > 0) {
      add_record_entry(rebuild, name, item->detail == SP_NO_NAME ? 0 : number_kind(rebuild, item->detail));
    }
  }
  image->record_count = sp_entry_count(image);
  sp_reserve_index(rebuild->L, image->ids, image->record_count);
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    uint32_t name = SP_ITEMS(uint32_t, rebuild->named)[i];
    uint32_t kind = sp_name(&history->names, name)->detail;
    SpBytes record = sp_blob(&history->records, name);
    uint32_t parent = sp_take_number(&record) / 2;
    sp_entry(image, i)->parent = parent > 0 ? *number_of(rebuild, parent - 1) : 0;
    sp_index_object(rebuild->L, image, i, UINT32_MAX);
    if (kind != SP_NO_NAME) { // the records may have the same string
      *number_of(rebuild, kind) = 0;
    }
  }
  for (SpBytes list = list_of(rebuild, SP_LIST_ROOTS); list.size > 0;) {
    sp_add_root(rebuild->L, image, *number_of(rebuild, sp_take_number(&list)) - 1);
  }
  sp_order_objects(rebuild->L, image, SP_ITEMS(SpEntry, image->entries), &image->order, false);
}

// The document.

static uint32_t number_string(SpRebuild *rebuild, uint32_t name) {
  if (*number_of(rebuild, name) == 0) {
    SpBytes text = sp_blob(&rebuild->history->names.bytes, name);
    sp_buffer_add_varint(rebuild->L, &rebuild->strings, text.size);
    sp_buffer_add(rebuild->L, &rebuild->strings, text.data, text.size);
    *number_of(rebuild, name) = ++rebuild->string_count;
  }
  return *number_of(rebuild, name) - 1;
}

SP_INLINE uint32_t number_shape(SpRebuild *rebuild, uint32_t name) {
  if (*number_of(rebuild, name) == 0) {
    sp_buffer_add_varint(rebuild->L, &rebuild->shapes, sp_name(&rebuild->history->names, name)->detail);
    for (SpBytes keys = sp_blob(&rebuild->history->names.bytes, name); keys.size > 0;) {
      sp_buffer_add_varint(rebuild->L, &rebuild->shapes, number_string(rebuild, sp_take_number(&keys)));
    }
    *number_of(rebuild, name) = ++rebuild->shape_count;
  }
  return *number_of(rebuild, name) - 1;
}

// Returns what is to be written next: the table itself, if this is its first mention.
static SpBytes mention_table(SpRebuild *rebuild, uint32_t name, SpBytes rest) {
  if (*number_of(rebuild, name) > 0) {
    sp_put_numbered(rebuild->L, &rebuild->out, SP_TAG_SAME, *number_of(rebuild, name) - 1);
    return rest;
  }
  *number_of(rebuild, name) = (uint32_t)rebuild->out.size + 1;
  *SP_PUSH(rebuild->L, uint32_t, rebuild->shared) = (uint32_t)rebuild->out.size;
  *SP_PUSH(rebuild->L, SpBytes, rebuild->open) = rest;
  return sp_value_of(rebuild, name);
}

static void write_record(SpRebuild *rebuild, SpBytes rest) {
  lua_State *L = rebuild->L;
  SpBuffer *out = &rebuild->out;
  while (rest.size > 0 || rebuild->open.size > 0) {
    if (rest.size == 0) {
      rebuild->open.size -= sizeof rest;
      rest = SP_ITEMS(SpBytes, rebuild->open)[SP_COUNT(SpBytes, rebuild->open)];
    }
    SpBytes plain = sp_take_plain(&rest);
    sp_buffer_add(L, out, plain.data, plain.size);
    uint32_t name = 0;
    SpTag tag = rest.size > 0 ? sp_take_named(&rest, &name) : SP_TAG_NIL;
    if (tag == SP_TAG_SHAPED) {
      sp_put_shape(L, out, number_shape(rebuild, name));
    } else if (tag == SP_TAG_SAME) {
      rest = mention_table(rebuild, name, rest);
    } else if (tag == SP_TAG_LINK || tag == SP_TAG_REF) {
      if (*number_of(rebuild, name) == 0) {
        *number_of(rebuild, name) = sp_add_entry(L, rebuild->image, 0, id_of(rebuild, name)) + 1;
      }
      sp_put_link(L, out, *number_of(rebuild, name) - 1);
    } else if (tag != SP_TAG_NIL) {
      sp_put_numbered(L, out, tag, number_string(rebuild, name));
    }
  }
}

static void write_document(SpRebuild *rebuild) {
  lua_State *L = rebuild->L;
  SpBuffer *out = &rebuild->out;
  for (uint32_t i = 0; i < rebuild->image->record_count && out->size <= SP_MAX_BYTES; i++) {
    uint32_t name = SP_ITEMS(uint32_t, rebuild->named)[i];
    sp_entry(rebuild->image, i)->offset = (uint32_t)out->size;
    if (*sp_is_wanted(rebuild, name)) {
      write_record(rebuild, sp_value_of(rebuild, name));
    } else {
      sp_put_numbered(L, out, SP_TAG_ARRAY, 0);
    }
  }
  if (out->size + rebuild->strings.size + rebuild->shapes.size > SP_MAX_BYTES) {
    sp_fail_size(L, SP_MAX_BYTES);
  }
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, rebuild->shared); i++) {
    out->data[SP_ITEMS(uint32_t, rebuild->shared)[i]] |= SP_SHARED_BIT;
  }
  SpDictionary dictionary = {.strings = rebuild->strings,
                             .shapes = rebuild->shapes,
                             .string_count = rebuild->string_count,
                             .shape_count = rebuild->shape_count};
  sp_dictionary_finish(L, &dictionary, out);
  rebuild->image->needs_scan = rebuild->shared.size > 0;
  sp_set_body(L, rebuild->image, out);
}

static void list_gone(const SpRebuild *rebuild, lua_State *L) {
  int gone = sp_push_new_field(L, VIEW, "gone", 0);
  for (SpBytes list = list_of(rebuild, SP_LIST_GONE); list.size > 0;) {
    SpScalar id = take_id(L, &list);
    sp_push_id(L, &id);
    sp_append(L, gone);
  }
  lua_pop(L, 1);
}

int sp_rebuild_mark(lua_State *L) {
  lua_settop(L, FIXED);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  SpRebuild *rebuild = sp_push_box(L, sizeof *rebuild, release_rebuild, SCOPE, NULL);
  rebuild->L = L;
  rebuild->history = sp_to_box(L, HISTORY);
  rebuild->comparison = lua_isnil(L, COMPARISON) ? NULL : sp_to_box(L, COMPARISON);
  rebuild->image = sp_push_view(L);
  rebuild->image->format = sp_mark(rebuild->history, rebuild->history->held)->format;
  sp_buffer_extend_zeroed(L, &rebuild->numbers, sp_name_count(&rebuild->history->names), sizeof(uint32_t));
  sp_choose_records(rebuild);
  add_entries(rebuild);
  write_document(rebuild);
  list_gone(rebuild, L);
  if (rebuild->comparison) {
    sp_match_mark(rebuild, VIEW, LIVE, FIXED);
  }
  sp_free_box(rebuild);
  return lua_gettop(L) - STATE;
}
