#include "world/record_reader.h"
#include "value/reader.h"
#include "world/image.h"

// A record with more keys than this is a collection, which a hook will not copy into its object.
enum { MOST_PRESIZED = 64 };

typedef struct {
  SpReader reader;
  SpImage *image;
} RecordReader;

static void read_into(SpReader *reader, int table) {
  lua_State *L = reader->cursor.L;
  const uint8_t *start = reader->cursor.at;
  SpToken token = {0};
  sp_take_token(&reader->cursor, &token);
  if (token.keys) {
    for (uint32_t i = 0; i < token.count; i++) {
      lua_rawgeti(L, reader->pool, (int)token.keys[i] + 1);
      sp_read_value(reader);
      lua_rawset(L, table);
    }
    return;
  }
  reader->cursor.at = start;
  sp_read_value(reader);
  for (lua_pushnil(L); lua_next(L, table + 1);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, table);
  }
}

static int read_record(lua_State *L) {
  RecordReader *state = lua_touserdata(L, lua_upvalueindex(1));
  SpReader *reader = &state->reader;
  uint32_t entry = (uint32_t)lua_tointeger(L, 1) - 1;
  reader->cursor = sp_cursor(L, &state->image->document, sp_entry(state->image, entry)->offset);

  sp_reader_restart(reader);
  if (reader->types) {
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_replace(L, 1);
  }
  if (lua_gettop(L) == 2) {
    read_into(reader, 2);
    return 0;
  }
  sp_read_value(reader);
  return 1;
}

int sp_make_record_reader(lua_State *L) {
  enum { IMAGE = 1, TARGETS, AS_REFS, REGISTRY, STATE };
  lua_settop(L, REGISTRY);
  RecordReader *state = sp_new_userdata(L, sizeof *state);
  *state = (RecordReader){.image = sp_to_image(L, IMAGE)};
  SpReader *reader = &state->reader;
  sp_scan_built_image(L, state->image);
  sp_push_traceback_handler(L);
  lua_pushvalue(L, IMAGE);
  lua_pushvalue(L, TARGETS);
  reader->targets = lua_gettop(L);
  reader->held = sp_push_field(L, IMAGE, "held");
  sp_push_pool(L, &state->image->document);
  sp_reader_open(reader, L, &state->image->document, lua_gettop(L), REGISTRY);
  reader->frames = &state->image->frames;
  reader->links_as_refs = lua_toboolean(L, AS_REFS);
  reader->drops_unknown = !state->image->captured;
  // The slots become upvalues, but for the handler, which must be on the stack: it takes the entry's place.
  int *const slots[] = {&reader->types, &reader->constants, &reader->resources, &reader->targets,
                        &reader->held,  &reader->shared,    &reader->pool,      &reader->spilled.slot};
  for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
    *slots[i] = *slots[i] ? lua_upvalueindex(*slots[i] - REGISTRY) : 0;
  }
  reader->handler = 1;
  lua_pushcclosure(L, read_record, lua_gettop(L) - REGISTRY);
  return 1;
}

int sp_spawn_blanks(lua_State *L) {
  enum { IMAGE = 1, ENTRIES, FIRST, IDS, ID_FIELD, METATABLES, OBJECTS };
  const SpImage *image = sp_to_image(L, IMAGE);
  lua_settop(L, METATABLES);
  lua_getfield(L, IMAGE, "objects");
  int position = (int)lua_tointeger(L, FIRST);
  for (; sp_rawgeti(L, ENTRIES, position) != LUA_TNIL; position++) {
    int number = (int)lua_tointeger(L, -1);
    const SpEntry *entry = sp_entry(image, (uint32_t)number - 1);
    SpCursor cursor = sp_cursor(L, &image->document, entry->offset);
    SpToken token = {0};
    sp_take_table(&cursor, &token, *cursor.at++);
    if (sp_rawgeti(L, METATABLES, entry->kind) != LUA_TTABLE) {
      break;
    }
    lua_createtable(L, 0, 1 + (token.keys && token.count < MOST_PRESIZED ? (int)token.count : 0));
    lua_pushvalue(L, ID_FIELD);
    lua_rawgeti(L, IDS, number);
    lua_rawset(L, -3);
    lua_pushvalue(L, -2);
    lua_setmetatable(L, -2);
    lua_rawseti(L, OBJECTS, number);
    lua_settop(L, OBJECTS);
  }
  lua_pushinteger(L, position);
  return 1;
}
