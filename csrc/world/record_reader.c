// An image's records to Lua tables, one at a time.
#include "image/image.h"
#include "value/reader.h"
#include "world/world.h"

typedef struct {
  SpBox box;
  SpReader reader;
  SpBuffer frames;
} RecordReader;

static void release_reader(void *box) {
  sp_buffer_free(&((RecordReader *)box)->frames);
}

static void read_into(SpReader *reader, int table) {
  lua_State *L = reader->cursor.L;
  const uint8_t *start = reader->cursor.at;
  uint32_t offset = sp_offset(&reader->cursor);
  SpToken token = {0};
  sp_take_token(&reader->cursor, &token);
  if (token.keys) {
    sp_read_into(reader, &token, offset, table);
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
  RecordReader *state = sp_to_box(L, lua_upvalueindex(1));
  SpReader *reader = &state->reader;
  SpImage *image = sp_to_box(L, lua_upvalueindex(2));
  uint32_t entry = sp_to_entry(L, 1);
  reader->cursor = sp_record_cursor(L, image, entry);
  reader->entry = entry;
  sp_reader_restart(reader);
  if (reader->types) {
    lua_pushvalue(L, lua_upvalueindex(3));
    lua_replace(L, 1);
  }
  if (lua_gettop(L) < 2) {
    sp_read_value(reader);
    return 1;
  }
  read_into(reader, 2);
  return 0;
}

int sp_make_record_reader(lua_State *L) {
  enum { SCOPE = 1, VIEW, TARGETS, AS_REFS, REGISTRY, HELPERS, STATE, IMAGE };
  lua_settop(L, HELPERS);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  RecordReader *state = sp_push_box(L, sizeof *state, release_reader, SCOPE, NULL);
  SpReader *reader = &state->reader;
  const SpImage *image = sp_to_box(L, sp_push_field(L, VIEW, "image"));
  sp_push_traceback_handler(L);
  lua_pushvalue(L, TARGETS);
  reader->targets = lua_gettop(L);
  reader->held = sp_push_field(L, VIEW, "held");
  const SpEdits *edits = sp_box_field(L, VIEW, "edits");
  if (edits) {
    lua_pushvalue(L, VIEW); // which keeps alive the edits, and the kinds that they point into
    reader->edits = reader->next_edit = sp_first_edit(edits);
    reader->edits_end = reader->edits + SP_COUNT(SpEdit, edits->list);
    reader->edit_actions = lua_isnil(L, HELPERS) ? SP_EDITS_OF_LINKS : ~0U;
    reader->make_default = sp_push_field(L, HELPERS, "make_default");
    reader->close_gaps = sp_push_field(L, HELPERS, "close_gaps");
  }
  if (lua_istable(L, REGISTRY) && !lua_toboolean(L, AS_REFS) && !image->is_live) {
    reader->binds = sp_push_new_field(L, VIEW, "binds", 0);
  }
  sp_push_pool(L, &image->document);
  lua_pushvalue(L, REGISTRY);
  sp_reader_open(reader, L, &image->document, lua_gettop(L) - 1, lua_gettop(L));
  reader->is_trusted = image->is_live;
  reader->frames = &state->frames;
  reader->links_as_refs = lua_toboolean(L, AS_REFS);
  // The slots become upvalues, but for the handler, which must be on the stack: it takes the entry's place.
  int *const slots[] = {&reader->types, &reader->constants,    &reader->resources,  &reader->targets,
                        &reader->held,  &reader->make_default, &reader->close_gaps, &reader->shared,
                        &reader->pool,  &reader->spilled.slot, &reader->registry,   &reader->decoder,
                        &reader->binds};
  for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
    *slots[i] = *slots[i] ? lua_upvalueindex(*slots[i] - HELPERS) : 0;
  }
  reader->handler = 1;
  lua_pushcclosure(L, read_record, lua_gettop(L) - HELPERS);
  return 1;
}
