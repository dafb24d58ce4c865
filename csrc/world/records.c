#include "world/records.h"

static _Noreturn void fail_record(lua_State *L, int record, const char *expected, int found) {
  SpMessage message;
  sp_message_start(&message);
  SpScalar id = sp_to_scalar(L, sp_push_field(L, record, "id"));
  sp_say(&message, sp_is_id(&id) ? "object " : "a record");
  if (sp_is_id(&id)) {
    sp_say_scalar(&message, &id);
  }
  sp_say(&message, ": %s ", expected);
  sp_say_value(&message, L, found);
  sp_fail(L, "invalid", "%s", message.text);
}

static void check_keys(lua_State *L, int record) {
  static const char *const KEYS[] = {"id", "data", "kind", "parent"};
  enum { KEY_COUNT = sizeof KEYS / sizeof *KEYS };
  for (lua_pushnil(L); lua_next(L, record); lua_pop(L, 1)) {
    SpScalar key = sp_to_scalar(L, -2);
    int i = key.type == SP_STRING ? 0 : KEY_COUNT;
    while (i < KEY_COUNT && (key.length != strlen(KEYS[i]) || strcmp(key.text, KEYS[i]) != 0)) {
      i++;
    }
    if (i == KEY_COUNT) {
      fail_record(L, record, "a record has only id, kind, parent and data, but this has the key", lua_gettop(L) - 1);
    }
  }
}

// Pushes the record's field and returns its scalar, which is an ID or, if it may be left out, SP_NONE.
static SpScalar push_id_field(lua_State *L, int record, const char *key, bool optional, const char *expected) {
  SpScalar id = sp_to_scalar(L, sp_push_field(L, record, key));
  if (!sp_is_id(&id) && !(optional && id.type == SP_NONE)) {
    fail_record(L, record, expected, lua_gettop(L));
  }
  return id;
}

static uint32_t number_kind(SpBuilder *builder, int record, int numbers) {
  static const char EXPECTED[] = "kind: expected a name that is not blank, got";
  lua_State *L = builder->writer.L;
  SpScalar name = push_id_field(L, record, "kind", true, EXPECTED);
  int slot = lua_gettop(L);
  if (name.type != SP_STRING) {
    if (name.type != SP_NONE) {
      fail_record(L, record, EXPECTED, slot);
    }
    return 0;
  }
  lua_pushvalue(L, slot);
  if (sp_rawget(L, numbers) != LUA_TNIL) {
    return (uint32_t)lua_tointeger(L, -1);
  }
  lua_pushvalue(L, slot);
  uint32_t number = sp_add_kind(builder, NULL);
  lua_pushvalue(L, slot);
  sp_push_integer(L, number);
  lua_rawset(L, numbers);
  return number;
}

// A live object has the record's ID. The record's owner must not come to own that object.
static void give_way(SpBuilder *builder, int record, uint32_t live, int displaced) {
  lua_State *L = builder->writer.L;
  sp_push_integer(L, live);
  lua_getfield(L, record, "parent");
  lua_rawset(L, displaced);
}

static void note_disowned(SpBuilder *builder, int displaced) {
  lua_State *L = builder->writer.L;
  for (lua_pushnil(L); lua_next(L, displaced); lua_pop(L, 1)) {
    SpScalar parent = sp_to_scalar(L, -1);
    uint32_t owner = sp_index_find(builder->image, &parent);
    if (owner != SP_NO_ENTRY && (sp_entry(builder->image, owner)->flags & SP_ENTRY_UNCLAIMED)) {
      sp_map_set(L, &builder->disowned, (uint64_t)lua_tointeger(L, -2) + 1, owner + 1);
    }
  }
}

void sp_add_records(SpBuilder *builder, int records, bool unclaimed) {
  lua_State *L = builder->writer.L;
  SpImage *image = builder->image;
  const SpLimits *limits = &builder->writer.options.limits;
  int count = (int)sp_rawlen(L, records);
  lua_createtable(L, count, 0);
  int added = lua_gettop(L);
  int kind_numbers = added + 1;
  int displaced = added + 2;
  int record = added + 3;
  lua_newtable(L);
  lua_newtable(L);
  uint32_t first = sp_entry_count(image);
  for (int i = 1; i <= count; i++) {
    lua_settop(L, displaced);
    lua_rawgeti(L, records, i);
    check_keys(L, record);
    uint32_t kind = number_kind(builder, record, kind_numbers);
    SpScalar id = push_id_field(L, record, "id", false, "id: expected an integer or a string that is not blank, got");
    uint32_t live = unclaimed ? sp_index_find(image, &id) : SP_NO_ENTRY;
    if (live != SP_NO_ENTRY) {
      give_way(builder, record, live, displaced);
      continue;
    }
    uint32_t number = sp_add_entry(builder, SP_ROLE_OBJECT, kind);
    if (number - image->resource_count >= limits->objects) {
      sp_fail_object_count(L, limits->objects);
    }
    sp_set_id(builder, number, id);
    sp_index_add_unique(L, image, number, limits->id);
    sp_entry(image, number)->flags = unclaimed ? SP_ENTRY_UNCLAIMED : 0;
    lua_settop(L, record);
    lua_rawseti(L, added, (int)(number - first) + 1);
  }
  note_disowned(builder, displaced);
  lua_settop(L, added);
}

void sp_write_data(SpBuilder *builder, int index, const char *what) {
  lua_State *L = builder->writer.L;
  if (!lua_istable(L, index) || lua_getmetatable(L, index)) {
    SpMessage message;
    sp_message_start(&message);
    sp_say(&message, "%s: expected a plain table, got ", what);
    sp_say_value(&message, L, index);
    sp_say(&message, lua_istable(L, index) ? " with a metatable" : "");
    sp_fail_entry(L, builder->image, builder->record, "invalid", message.text);
  }
  sp_write_copy(&builder->writer, index);
}

static uint32_t find_parent(SpBuilder *builder, int record, bool unclaimed) {
  lua_State *L = builder->writer.L;
  SpScalar id = push_id_field(L, record, "parent", true, "parent: expected an ID, got");
  if (id.type == SP_NONE) {
    return SP_NO_ENTRY;
  }
  if (!unclaimed) {
    return sp_find_or_add(builder, SP_ROLE_OUTSIDE);
  }
  uint32_t parent = sp_index_find(builder->image, &id);
  return parent != SP_NO_ENTRY && (sp_entry(builder->image, parent)->flags & SP_ENTRY_UNCLAIMED) ? parent : SP_NO_ENTRY;
}

void sp_write_records(SpBuilder *builder, int added, uint32_t first, bool unclaimed) {
  lua_State *L = builder->writer.L;
  int top = lua_gettop(L);
  for (uint32_t number = first; number < builder->image->record_count; number++) {
    lua_rawgeti(L, added, (int)(number - first) + 1);
    uint32_t parent = find_parent(builder, top + 1, unclaimed);
    sp_entry(builder->image, number)->parent = parent + 1;
    if (parent == SP_NO_ENTRY) {
      sp_add_root(builder, number);
    }
    sp_begin_record(builder, number);
    if (sp_getfield(L, top + 1, "data") == LUA_TNIL) {
      sp_write_empty_record(builder);
    } else {
      sp_write_data(builder, lua_gettop(L), "data");
    }
    lua_settop(L, top);
  }
}

enum { RECORDS = 1, RESOURCES, ROOTS, REGISTRY, LIMITS, SORTED };

static void write_resources(SpBuilder *builder) {
  lua_State *L = builder->writer.L;
  int top = lua_gettop(L);
  builder->image->resource_count = (uint32_t)sp_rawlen(L, RESOURCES);
  for (uint32_t i = 0; i < builder->image->resource_count; i++) {
    lua_rawgeti(L, RESOURCES, (int)i + 1);
    sp_add_entry(builder, SP_ROLE_RESOURCE, 0);
    sp_set_id(builder, i, sp_to_scalar(L, sp_push_field(L, top + 1, "name")));
    sp_begin_record(builder, i);
    sp_write_data(builder, sp_push_field(L, top + 1, "data"), "its data");
    lua_settop(L, top);
  }
}

// An ID that no record has is passed over: a migration that deletes a record need not tidy the roots.
static void add_listed_roots(SpBuilder *builder) {
  lua_State *L = builder->writer.L;
  for (int i = 1; sp_rawgeti(L, ROOTS, i) != LUA_TNIL; i++) {
    SpScalar id = sp_to_scalar(L, -1);
    uint32_t number = sp_is_id(&id) ? sp_index_find(builder->image, &id) : SP_NO_ENTRY;
    if (number != SP_NO_ENTRY) {
      sp_add_root(builder, number);
    }
    lua_pop(L, 1);
  }
}

static int assemble(lua_State *L) {
  SpBuilder *builder = sp_take_state(L);
  bool sorted = lua_toboolean(L, SORTED);
  builder->writer.options = (SpWriterOptions){.limits = sp_to_limits(L, LIMITS), .sorted = sorted, .canonical = sorted};
  sp_builder_open(builder, L, REGISTRY, (uint32_t)sp_rawlen(L, RECORDS));
  SpImage *image = builder->image;
  write_resources(builder);
  sp_add_records(builder, RECORDS, false);
  int added = lua_gettop(L);
  image->record_count = sp_entry_count(image);
  add_listed_roots(builder);
  sp_write_records(builder, added, image->resource_count, false);
  sp_resolve_refs(builder, SP_ROLE_OUTSIDE);
  sp_order_parents_first(L, image, false);
  sp_builder_finish(builder);
  lua_settop(L, builder->table);
  return 1;
}

static void release_builder(void *builder) {
  sp_builder_free(builder);
}

int sp_assemble(lua_State *L) {
  SpBuilder builder = {0};
  lua_settop(L, SORTED);
  return sp_run_and_release(L, assemble, &builder, release_builder);
}
