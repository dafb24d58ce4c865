// A snapshot's records to an image.
#include "image/builder.h"

enum { SCOPE = 1, RECORDS, RESOURCES, ROOTS, REGISTRY, LIMITS, SORTED, FORMAT };

static _Noreturn void fail_record(lua_State *L, int record, const char *expected, int found, const char *advice) {
  SpMessage message;
  sp_message_start(&message);
  SpScalar id = sp_to_scalar(L, sp_push_field(L, record, "id"));
  sp_say(&message, sp_is_id(&id) ? "object " : "a record");
  if (sp_is_id(&id)) {
    sp_say_scalar(&message, &id);
  }
  sp_say(&message, ": %s ", expected);
  sp_say_value(&message, L, found);
  sp_fail(L, "invalid", "%s%s", message.text, advice);
}

static void check_keys(lua_State *L, int record) {
  static const char *const KEYS[] = {"id", "data", "kind", "parent", "included", "stash"};
  enum { KEY_COUNT = sizeof KEYS / sizeof *KEYS };
  for (lua_pushnil(L); lua_next(L, record); lua_pop(L, 1)) {
    SpScalar key = sp_to_scalar(L, -2);
    int i = key.type == SP_STRING ? 0 : KEY_COUNT;
    while (i < KEY_COUNT && (key.length != strlen(KEYS[i]) || strcmp(key.text, KEYS[i]) != 0)) {
      i++;
    }
    if (i == KEY_COUNT) {
      fail_record(L, record, "a record has only id, kind, parent and data, but this has the key", lua_gettop(L) - 1,
                  " (it may also be marked with included or stash)");
    }
  }
}

// Pushes the record's field and returns its scalar, which is an ID or, if it may be left out, SP_NONE.
static SpScalar push_id_field(lua_State *L, int record, const char *key, bool optional, const char *expected) {
  SpScalar id = sp_to_scalar(L, sp_push_field(L, record, key));
  if (!sp_is_id(&id) && !(optional && id.type == SP_NONE)) {
    fail_record(L, record, expected, lua_gettop(L), "");
  }
  return id;
}

// The table at `numbers` remembers each name's, so that a long one is hashed once.
static uint32_t number_kind(lua_State *L, SpImage *image, int record, int numbers) {
  static const char EXPECTED[] = "kind: expected a name that is not blank, got";
  int slot = sp_push_field(L, record, "kind");
  lua_pushvalue(L, slot);
  if (sp_rawget(L, numbers) != LUA_TNIL || lua_isnil(L, slot)) {
    return (uint32_t)lua_tointeger(L, -1);
  }
  SpScalar name = push_id_field(L, record, "kind", false, EXPECTED);
  if (name.type != SP_STRING) {
    fail_record(L, record, EXPECTED, slot, "");
  }
  uint32_t number = sp_add_id(L, &image->kind_names, name);
  sp_push_integer(L, number);
  lua_rawset(L, numbers);
  return number;
}

static void write_resources(SpBuilder *builder, lua_State *L) {
  int top = lua_gettop(L);
  builder->image->resource_count = (uint32_t)sp_rawlen(L, RESOURCES);
  for (uint32_t i = 0; i < builder->image->resource_count; i++) {
    lua_rawgeti(L, RESOURCES, (int)i + 1);
    sp_begin_record(builder, sp_add_entry(L, builder->image, 0, sp_to_scalar(L, sp_push_field(L, top + 1, "name"))));
    sp_write_data(builder, sp_push_field(L, top + 1, "data"), "its data");
    lua_settop(L, top);
  }
}

static void add_objects(SpBuilder *builder, lua_State *L) {
  lua_newtable(L);
  int kind_numbers = lua_gettop(L);
  int record = kind_numbers + 1;
  for (int i = 1; sp_rawgeti(L, RECORDS, i) != LUA_TNIL; i++) {
    check_keys(L, record);
    uint32_t kind = number_kind(L, builder->image, record, kind_numbers);
    SpScalar id = push_id_field(L, record, "id", false, "id: expected an integer or a string that is not blank, got");
    sp_index_object(L, builder->image, sp_add_object(builder, kind, id), builder->writer.options.limits.id);
    lua_settop(L, kind_numbers);
  }
  lua_settop(L, kind_numbers - 1);
  builder->image->record_count = sp_entry_count(builder->image);
  // An ID that no record has is passed over: a migration that deletes a record need not tidy the roots.
  for (int i = 1; sp_rawgeti(L, ROOTS, i) != LUA_TNIL; i++) {
    uint32_t number = sp_find_id(builder->image->ids, sp_to_scalar(L, -1));
    if (number != SP_NO_ENTRY) {
      sp_add_root(L, builder->image, number);
    }
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

static void write_object(SpBuilder *builder, lua_State *L, uint32_t number) {
  SpImage *image = builder->image;
  lua_rawgeti(L, RECORDS, (int)(number - image->resource_count) + 1);
  int record = lua_gettop(L);
  SpScalar parent = push_id_field(L, record, "parent", true, "parent: expected an ID, got");
  SpScalar included = sp_to_scalar(L, sp_push_field(L, record, "included"));
  if (included.type != SP_NONE && included.type != SP_BOOLEAN) {
    fail_record(L, record, "included: expected a boolean, got", lua_gettop(L), "");
  }
  if (parent.type == SP_NONE && !lua_toboolean(L, -1)) {
    sp_add_root(L, image, number);
  } else if (parent.type != SP_NONE) {
    uint32_t owner = sp_find_or_add(L, image, parent);
    sp_entry(image, number)->parent = owner + 1;
  }
  sp_begin_record(builder, number);
  if (sp_getfield(L, record, "data") == LUA_TNIL) {
    sp_write_empty_record(builder);
  } else {
    sp_write_data(builder, lua_gettop(L), "data");
  }
  lua_settop(L, record - 1);
}

typedef struct {
  SpBuilder builder;
  uint32_t next;
} Assembly;

static bool write_objects(lua_State *L, void *task, uint32_t records) {
  Assembly *assembly = task;
  SpBuilder *builder = &assembly->builder;
  sp_writer_resume(&builder->writer, L);
  for (; assembly->next < builder->image->record_count; assembly->next++) {
    if (records-- == 0) {
      return false;
    }
    write_object(builder, L, assembly->next);
  }
  sp_builder_finish(builder);
  return true;
}

int sp_assemble(lua_State *L) {
  lua_settop(L, FORMAT);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  Assembly *assembly = sp_push_task(L, sizeof *assembly, sp_builder_free, write_objects);
  SpBuilder *builder = &assembly->builder;
  bool sorted = lua_toboolean(L, SORTED);
  SpWriterOptions options = {.limits = sp_to_limits(L, LIMITS), .sorted = sorted, .canonical = sorted};
  sp_builder_open(builder, L, REGISTRY, options);
  builder->writer.format = (unsigned)lua_tointeger(L, FORMAT);
  write_resources(builder, L);
  add_objects(builder, L);
  assembly->next = builder->image->resource_count;
  return sp_run_task(L, &builder->task);
}
