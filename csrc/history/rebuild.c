// A mark to an image. Beside a comparison, the image has every entry, but only the records that the world needs.
#include "history/history.h"
#include "image/builder.h"

enum { SCOPE = 1, HISTORY, COMPARISON, LIVE, FIXED, STATE, VIEW };

typedef struct {
  SpBox box;
  lua_State *L;
  const SpHistory *history;
  const SpComparison *comparison; // NULL for a whole image
  SpImage *image;
  SpBuffer numbers; // uint32_t, by name: its entry, offset, pool number or shape number, plus one
  SpBuffer wanted;  // bool, by name
  SpBuffer groups;  // uint32_t, by name: another that it shares a table with, plus one
  SpBuffer named;   // uint32_t: the name of each record
  SpBuffer out, strings, shapes;
  uint32_t string_count, shape_count;
  SpBuffer open;   // SpBytes: what is left of each record that a shared table has interrupted
  SpBuffer shared; // uint32_t: their offsets
} Rebuild;

static void release_rebuild(void *box) {
  Rebuild *rebuild = box;
  SpBuffer *const buffers[] = {&rebuild->numbers, &rebuild->wanted, &rebuild->groups, &rebuild->named, &rebuild->out,
                               &rebuild->strings, &rebuild->shapes, &rebuild->open,   &rebuild->shared};
  for (size_t i = 0; i < sizeof buffers / sizeof(SpBuffer *); i++) {
    sp_buffer_free(buffers[i]);
  }
}

SP_INLINE SpNameSort sort_of(const Rebuild *rebuild, uint32_t name) {
  return sp_name(&rebuild->history->names, name)->sort;
}

SP_INLINE uint32_t *number_of(const Rebuild *rebuild, uint32_t name) {
  return &SP_ITEMS(uint32_t, rebuild->numbers)[name];
}

SP_INLINE bool *is_wanted(const Rebuild *rebuild, uint32_t name) {
  return &SP_ITEMS(bool, rebuild->wanted)[name];
}

SP_INLINE uint32_t take_number(SpBytes *bytes) {
  const uint8_t *start = bytes->data;
  uint32_t number = sp_next_number(&bytes->data);
  bytes->size -= (uint32_t)(bytes->data - start);
  return number;
}

// A record without what comes before its value.
SP_INLINE SpBytes value_of(const Rebuild *rebuild, uint32_t name) {
  SpBytes record = sp_blob(&rebuild->history->records, name);
  if (record.size > 0 && sort_of(rebuild, name) != SP_NAME_TABLE) {
    take_number(&record);
  }
  return record;
}

SP_INLINE const uint8_t *pass_varints(const uint8_t *at, uint32_t count) {
  for (; count > 0; at++) {
    count -= *at < 0x80;
  }
  return at;
}

// Takes the tokens up to the next one that has a name, or to the end. They are the same in a document.
SP_INLINE SpBytes take_plain(SpBytes *rest) {
  const uint8_t *start = rest->data;
  const uint8_t *at = start;
  for (const uint8_t *end = at + rest->size; at < end && *at < SP_TAG_SHAPED;) {
    unsigned tag = *at;
    if (tag >= SP_TAG_POOLED && tag < SP_TAG_SHORT_STRING) {
      break;
    }
    at++;
    if (tag == SP_TAG_FLOAT) {
      at += 8;
    } else if (tag == SP_TAG_INTEGER) {
      at = pass_varints(at, 1);
    } else if (tag >= SP_TAG_SHORT_STRING && tag < SP_TAG_SHORT_POOLED) {
      at += tag - SP_TAG_SHORT_STRING;
    } else if (tag >= SP_TAG_ARRAY) {
      uint32_t count = sp_next_number(&at);
      at = tag == SP_TAG_INTEGERS ? pass_varints(at, count)
                                  : at + (tag == SP_TAG_FLOATS ? 8 * (size_t)count
                                          : tag == SP_TAG_MAP  ? 4
                                                               : 0);
    }
  }
  *rest = (SpBytes){at, rest->size - (uint32_t)(at - start)};
  return (SpBytes){start, (uint32_t)(at - start)};
}

SP_INLINE SpTag take_named(SpBytes *rest, uint32_t *name) {
  unsigned tag = *rest->data++;
  rest->size--;
  *name = tag >= SP_TAG_SHORT_SHAPED ? tag - SP_TAG_SHORT_SHAPED : take_number(rest);
  return tag >= SP_TAG_SHORT_SHAPED ? SP_TAG_SHAPED : (SpTag)tag;
}

static SpScalar take_id(lua_State *L, SpBytes *bytes) {
  SpDocument document = {.start = bytes->data};
  SpCursor cursor = {L, &document, bytes->data, bytes->data + bytes->size};
  SpScalar id = sp_take_id(&cursor);
  *bytes = (SpBytes){cursor.at, (uint32_t)(cursor.end - cursor.at)};
  return id;
}

static SpScalar id_of(const Rebuild *rebuild, uint32_t name) {
  SpBytes bytes = sp_blob(&rebuild->history->names.bytes, name);
  return take_id(rebuild->L, &bytes);
}

static SpBytes list_of(const Rebuild *rebuild, SpList list) {
  return sp_blob(&rebuild->history->records, sp_find_name(&rebuild->history->names, SP_NAME_LIST, list, (SpBytes){0}));
}

// Which records are needed.

static uint32_t find_group(const Rebuild *rebuild, uint32_t name) {
  uint32_t *groups = SP_ITEMS(uint32_t, rebuild->groups);
  for (; groups[name] > 0; name = groups[name] - 1) {
    groups[name] = groups[groups[name] - 1] > 0 ? groups[groups[name] - 1] : groups[name];
  }
  return name;
}

static void want_tables_of(const Rebuild *rebuild, uint32_t name) {
  for (SpBytes rest = value_of(rebuild, name); rest.size > 0 && (take_plain(&rest), rest.size > 0);) {
    uint32_t mentioned;
    if (take_named(&rest, &mentioned) == SP_TAG_SAME) {
      *is_wanted(rebuild, mentioned) = true;
    }
  }
}

// Data comes back as copies, so whatever shares a table with a changed record, now or in the mark, needs its own too.
static void choose_records(Rebuild *rebuild) {
  const SpComparison *comparison = rebuild->comparison;
  uint32_t count = sp_name_count(&rebuild->history->names);
  memset(sp_buffer_extend(rebuild->L, &rebuild->wanted, count * sizeof(bool)), !comparison, count * sizeof(bool));
  for (uint32_t i = 0; comparison && i < SP_COUNT(uint32_t, comparison->changed); i++) {
    uint32_t name = SP_ITEMS(uint32_t, comparison->changed)[i];
    *is_wanted(rebuild, name) = true;
    if (comparison->held_shares && sort_of(rebuild, name) != SP_NAME_LIST) {
      want_tables_of(rebuild, name);
    }
  }
  if (!comparison || comparison->stabiliser.mentions.size == 0) {
    return;
  }
  uint32_t *groups = sp_buffer_extend_zeroed(rebuild->L, &rebuild->groups, count, sizeof *groups);
  const uint32_t *mentions = SP_ITEMS(uint32_t, comparison->stabiliser.mentions);
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, comparison->stabiliser.mentions); i += 2) {
    uint32_t holder = find_group(rebuild, mentions[i]);
    uint32_t table = find_group(rebuild, mentions[i + 1]);
    if (holder != table) {
      groups[holder] = table + 1;
      *is_wanted(rebuild, table) |= *is_wanted(rebuild, holder);
    }
  }
  for (uint32_t name = 0; name < count; name++) {
    *is_wanted(rebuild, name) |= *is_wanted(rebuild, find_group(rebuild, name));
  }
}

// The directory.

static void add_record_entry(Rebuild *rebuild, uint32_t name, uint32_t kind) {
  *number_of(rebuild, name) = sp_add_entry(rebuild->L, rebuild->image, kind, id_of(rebuild, name)) + 1;
  *SP_PUSH(rebuild->L, uint32_t, rebuild->named) = name;
}

static uint32_t number_kind(const Rebuild *rebuild, uint32_t name) {
  SpBytes text = sp_blob(&rebuild->history->names.bytes, name);
  uint32_t *number = number_of(rebuild, name);
  if (*number == 0) {
    *number = sp_add_id(rebuild->L, &rebuild->image->kind_names, sp_string_scalar((const char *)text.data, text.size));
  }
  return *number;
}

static void add_entries(Rebuild *rebuild) {
  const SpHistory *history = rebuild->history;
  SpImage *image = rebuild->image;
  uint32_t count = sp_name_count(&history->names);
  for (SpBytes list = list_of(rebuild, SP_LIST_RESOURCES); list.size > 0; image->resource_count++) {
    add_record_entry(rebuild, take_number(&list), 0);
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
    uint32_t parent = take_number(&record) / 2;
    sp_entry(image, i)->parent = parent > 0 ? *number_of(rebuild, parent - 1) : 0;
    sp_index_object(rebuild->L, image, i, UINT32_MAX);
    if (kind != SP_NO_NAME) { // the records may have the same string
      *number_of(rebuild, kind) = 0;
    }
  }
  for (SpBytes list = list_of(rebuild, SP_LIST_ROOTS); list.size > 0;) {
    sp_add_root(rebuild->L, image, *number_of(rebuild, take_number(&list)) - 1);
  }
  sp_order_objects(rebuild->L, image, SP_ITEMS(SpEntry, image->entries), &image->order, false);
}

// The document.

static uint32_t number_string(Rebuild *rebuild, uint32_t name) {
  if (*number_of(rebuild, name) == 0) {
    SpBytes text = sp_blob(&rebuild->history->names.bytes, name);
    sp_buffer_add_varint(rebuild->L, &rebuild->strings, text.size);
    sp_buffer_add(rebuild->L, &rebuild->strings, text.data, text.size);
    *number_of(rebuild, name) = ++rebuild->string_count;
  }
  return *number_of(rebuild, name) - 1;
}

SP_INLINE uint32_t number_shape(Rebuild *rebuild, uint32_t name) {
  if (*number_of(rebuild, name) == 0) {
    sp_buffer_add_varint(rebuild->L, &rebuild->shapes, sp_name(&rebuild->history->names, name)->detail);
    for (SpBytes keys = sp_blob(&rebuild->history->names.bytes, name); keys.size > 0;) {
      sp_buffer_add_varint(rebuild->L, &rebuild->shapes, number_string(rebuild, take_number(&keys)));
    }
    *number_of(rebuild, name) = ++rebuild->shape_count;
  }
  return *number_of(rebuild, name) - 1;
}

// Returns what is to be written next: the table itself, if this is its first mention.
static SpBytes mention_table(Rebuild *rebuild, uint32_t name, SpBytes rest) {
  if (*number_of(rebuild, name) > 0) {
    sp_put_numbered(rebuild->L, &rebuild->out, SP_TAG_SAME, *number_of(rebuild, name) - 1);
    return rest;
  }
  *number_of(rebuild, name) = (uint32_t)rebuild->out.size + 1;
  *SP_PUSH(rebuild->L, uint32_t, rebuild->shared) = (uint32_t)rebuild->out.size;
  *SP_PUSH(rebuild->L, SpBytes, rebuild->open) = rest;
  return value_of(rebuild, name);
}

static void write_record(Rebuild *rebuild, SpBytes rest) {
  lua_State *L = rebuild->L;
  SpBuffer *out = &rebuild->out;
  while (rest.size > 0 || rebuild->open.size > 0) {
    if (rest.size == 0) {
      rebuild->open.size -= sizeof rest;
      rest = SP_ITEMS(SpBytes, rebuild->open)[SP_COUNT(SpBytes, rebuild->open)];
    }
    SpBytes plain = take_plain(&rest);
    sp_buffer_add(L, out, plain.data, plain.size);
    uint32_t name = 0;
    SpTag tag = rest.size > 0 ? take_named(&rest, &name) : SP_TAG_NIL;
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

static void write_document(Rebuild *rebuild) {
  lua_State *L = rebuild->L;
  SpBuffer *out = &rebuild->out;
  for (uint32_t i = 0; i < rebuild->image->record_count && out->size <= SP_MAX_BYTES; i++) {
    uint32_t name = SP_ITEMS(uint32_t, rebuild->named)[i];
    sp_entry(rebuild->image, i)->offset = (uint32_t)out->size;
    if (*is_wanted(rebuild, name)) {
      write_record(rebuild, value_of(rebuild, name));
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

static void list_gone(const Rebuild *rebuild, lua_State *L) {
  int gone = sp_push_new_field(L, VIEW, "gone", 0);
  for (SpBytes list = list_of(rebuild, SP_LIST_GONE); list.size > 0;) {
    SpScalar id = take_id(L, &list);
    sp_push_id(L, &id);
    sp_append(L, gone);
  }
  lua_pop(L, 1);
}

// Matching. An entry and a live object that have the same name are the same object.

static SpLazyList push_list(lua_State *L, int table, const char *key) {
  return (SpLazyList){.slot = sp_push_new_field(L, table, key, 0)};
}

SP_INLINE void list_entry(lua_State *L, SpLazyList *list, uint32_t entry) {
  sp_push_integer(L, entry + 1);
  lua_rawseti(L, list->slot, ++list->count);
}

static void match_records(const Rebuild *rebuild, lua_State *L, int work) {
  const SpImage *image = rebuild->image;
  const SpBuffer *live_entries = &rebuild->comparison->entries;
  const uint32_t *named = SP_ITEMS(uint32_t, rebuild->named);
  int objects = sp_push_new_field(L, VIEW, "objects", image->record_count);
  int live_objects = sp_push_field(L, LIVE, "objects");
  SpLazyList resources = push_list(L, work, "resources");
  SpLazyList entries = push_list(L, work, "entries");
  SpLazyList reuses = push_list(L, work, "reuses");
  SpLazyList spawns = push_list(L, work, "spawns");
  SpLazyList revived = push_list(L, work, "revived");
  for (uint32_t i = 0; i < image->resource_count; i++) {
    if (*is_wanted(rebuild, named[i])) {
      list_entry(L, &resources, i);
    }
  }
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, image->order); i++) {
    uint32_t entry = SP_ITEMS(uint32_t, image->order)[i];
    uint32_t name = named[entry];
    uint32_t twin = name < SP_COUNT(uint32_t, *live_entries) ? SP_ITEMS(uint32_t, *live_entries)[name] : 0;
    bool exists = (twin > 0 ? sp_rawgeti(L, live_objects, twin) : sp_rawgeti(L, FIXED, name + 1)) != LUA_TNIL;
    lua_rawseti(L, objects, (int)entry + 1);
    if (*is_wanted(rebuild, name)) {
      list_entry(L, &entries, entry);
      list_entry(L, exists ? &reuses : &spawns, entry);
    }
    if (exists && twin == 0) {
      list_entry(L, &revived, entry);
    }
  }
}

static void list_unmatched(const Rebuild *rebuild, lua_State *L, int work) {
  const SpStabiliser *live = &rebuild->comparison->stabiliser;
  SpLazyList unmatched = push_list(L, work, "unmatched");
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, live->image->order); i++) {
    uint32_t entry = SP_ITEMS(uint32_t, live->image->order)[i];
    if (sp_blob(&rebuild->history->records, live->targets[entry].name).size == 0) {
      list_entry(L, &unmatched, entry);
    }
  }
}

int sp_rebuild_mark(lua_State *L) {
  lua_settop(L, FIXED);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  Rebuild *rebuild = sp_push_box(L, sizeof *rebuild, release_rebuild, SCOPE, NULL);
  rebuild->L = L;
  rebuild->history = sp_to_box(L, HISTORY);
  rebuild->comparison = lua_isnil(L, COMPARISON) ? NULL : sp_to_box(L, COMPARISON);
  rebuild->image = sp_push_view(L);
  rebuild->image->format = sp_mark(rebuild->history, rebuild->history->held)->format;
  sp_buffer_extend_zeroed(L, &rebuild->numbers, sp_name_count(&rebuild->history->names), sizeof(uint32_t));
  choose_records(rebuild);
  add_entries(rebuild);
  write_document(rebuild);
  list_gone(rebuild, L);
  lua_newtable(L);
  if (rebuild->comparison) {
    match_records(rebuild, L, VIEW + 1);
    list_unmatched(rebuild, L, VIEW + 1);
  }
  sp_free_box(rebuild);
  lua_settop(L, VIEW + 1);
  return 2;
}
