#include "value/reader.h"
#include "value/packed.h"
#include "value/tagged.h"

enum { SPILL_DEPTH = 1000, SPARE_SLOTS = 16 };

// An open table, which is on the stack with the key that is being filled, if any; or a typed value, with its name.
typedef struct {
  SpTag tag;
  uint32_t next, count; // values without keys
  uint32_t stored;      // how many of those a list has kept
  uint32_t keyed;       // keys and values still to come
  const uint32_t *keys;
  const uint8_t *resume; // where to go on, for a table that was read out of turn
  const SpEdit *edits;   // those to make when it is full
  int spilled;           // how many of its parent's slots
  SpSavedAs saved_as;    // of a typed value
} Frame;

void sp_push_pool(lua_State *L, const SpDocument *document) {
  if (document->string_count == 0) {
    lua_pushnil(L);
    return;
  }
  lua_createtable(L, (int)document->string_count, 0);
  for (uint32_t i = 0; i < document->string_count; i++) {
    const SpScalar *string = sp_pooled(document, i);
    lua_pushlstring(L, string->text, string->length);
    lua_rawseti(L, -2, (int)i + 1);
  }
}

void sp_reader_open(SpReader *reader, lua_State *L, const SpDocument *document, int pool, int registry) {
  reader->cursor = sp_cursor(L, document, 0);
  reader->max_depth = UINT32_MAX;
  reader->budget = INT64_MAX;
  reader->pool = pool;
  reader->registry = lua_toboolean(L, registry) ? registry : 0;
  reader->decoder = reader->registry ? sp_lazy_list(L).slot : 0;
  if (lua_istable(L, registry)) {
    reader->types = sp_push_field(L, registry, "types");
    reader->constants = sp_push_field(L, registry, "constants");
    reader->resources = sp_push_field(L, registry, "resource_values");
    reader->handler = sp_push_traceback_handler(L);
  }
  reader->shared = sp_lazy_list(L).slot;
  reader->spilled = sp_lazy_list(L);
  luaL_checkstack(L, 2 * SPARE_SLOTS, NULL);
}

void sp_reader_restart(SpReader *reader) {
  enum { SHALLOW = 3 }; // so few frames fit the slots that every call starts with
  reader->depth = 0;
  reader->spilled.count = 0;
  if (reader->is_unfinished) {
    sp_forget_unfinished(reader);
  }
  reader->room = reader->frames->capacity > SHALLOW * sizeof(Frame) ? SHALLOW : 0;
}

SP_INLINE Frame *top_frame(const SpReader *reader) {
  return &SP_ITEMS(Frame, *reader->frames)[reader->depth - 1];
}

static int slots_of(const Frame *frame) {
  bool has_key = frame->tag == SP_TAG_SHAPED || (frame->next > frame->count && frame->keyed % 2 == 0);
  return 1 + has_key;
}

static SP_APART int make_room(SpReader *reader) {
  lua_State *L = reader->cursor.L;
  if (reader->depth >= reader->max_depth) {
    sp_fail_depth(L, "", reader->max_depth);
  }
  reader->frames->size = reader->depth * sizeof(Frame);
  sp_buffer_reserve(L, reader->frames, sizeof(Frame));
  // The room must do for every later path this deep, whose frames may each have a key where these have none.
  luaL_checkstack(L, 2 * SPARE_SLOTS + (reader->depth < SPILL_DEPTH ? (int)reader->depth : 0), NULL);
  if (reader->depth < SPILL_DEPTH) {
    reader->room = reader->depth + 1;
    return 0;
  }
  int slots = slots_of(top_frame(reader));
  sp_spill(L, &reader->spilled, slots);
  return slots;
}

SP_INLINE Frame *open_frame(SpReader *reader) {
  int spilled = reader->depth < reader->room ? 0 : make_room(reader);
  reader->depth++;
  Frame *frame = top_frame(reader);
  *frame = (Frame){.spilled = spilled};
  return frame;
}

// Pushes the shared table at `offset` if it has been made.
static bool push_shared(SpReader *reader, uint32_t offset) {
  lua_State *L = reader->cursor.L;
  if (lua_isnil(L, reader->shared)) {
    lua_newtable(L);
    lua_replace(L, reader->shared);
  }
  if (sp_rawgeti(L, reader->shared, offset) != LUA_TNIL) {
    if (reader->depth > 0) {
      top_frame(reader)->saved_as = SP_AS_EARLIER_TABLE;
    }
    return true;
  }
  lua_pop(L, 1);
  return false;
}

// The first edit at or after the offset. The reader has some.
static const SpEdit *seek_edit(SpReader *reader, uint32_t offset) {
  const SpEdit *low = reader->next_edit;
  low += low->offset < offset; // records are mostly read in order
  if (low->offset < offset || (low > reader->edits && low[-1].offset >= offset)) {
    low = reader->edits;
    for (const SpEdit *high = reader->edits_end - 1; low < high;) {
      const SpEdit *middle = low + (high - low) / 2;
      if (middle->offset < offset) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
  }
  reader->unedited = (SpExtent){low > reader->edits ? low[-1].offset + 1 : 0, low->offset};
  return reader->next_edit = low;
}

// Whether the offset is known to have no edit, from where the last search ended. Most have none.
SP_INLINE bool is_unedited(const SpReader *reader, uint32_t offset) {
  return offset >= reader->unedited.start && offset < reader->unedited.end;
}

static SP_APART void find_table_edits(SpReader *reader, Frame *frame, uint32_t offset) {
  const SpEdit *edit = seek_edit(reader, offset);
  frame->edits = edit->offset == offset ? edit : NULL;
  if (frame->tag == SP_TAG_ARRAY && (sp_edit_actions(&edit, offset) & SP_EDIT_CLOSE_GAPS)) {
    frame->tag = SP_TAG_LIST;
  }
}

// Pushes a table to fill and returns true; or, for one that was read out of turn, pushes that.
SP_INLINE bool open_table(SpReader *reader, const SpToken *token, uint32_t offset) {
  SpCursor *cursor = &reader->cursor;
  lua_State *L = cursor->L;
  if (token->shared && push_shared(reader, offset)) {
    cursor->at = cursor->document->start + sp_find_shared(cursor, offset)->end;
    return false;
  }
  reader->budget -= (int64_t)token->count + token->pairs;
  if (reader->budget < 0) {
    sp_malformed(cursor, "tables claim more values than there are bytes");
  }
  Frame *frame = open_frame(reader);
  frame->tag = token->tag;
  frame->count = token->count;
  frame->keyed = 2 * token->pairs;
  frame->keys = token->keys;
  if (token->tag == SP_TAG_SHAPED) {
    lua_createtable(L, 0, (int)token->count);
  } else if (sp_is_packed(token->tag)) {
    sp_read_packed(cursor, token->tag, token->count);
    frame->count = 0;
  } else {
    lua_createtable(L, (int)token->count, (int)token->pairs);
  }
  if (reader->edits && !is_unedited(reader, offset)) {
    find_table_edits(reader, frame, offset);
  }
  if (token->shared) {
    lua_pushvalue(L, -1);
    lua_rawseti(L, reader->shared, (int)offset);
  }
  return true;
}

// The record that holds a shared table may be skipped, or read later than one that mentions it.
static bool open_same(SpReader *reader, uint32_t offset) {
  SpCursor *cursor = &reader->cursor;
  if (push_shared(reader, offset)) {
    return false;
  }
  const uint8_t *resume = cursor->at;
  cursor->at = cursor->document->start + sp_find_shared(cursor, offset)->start;
  SpToken token;
  sp_take_table(cursor, &token, *cursor->at++);
  open_table(reader, &token, offset);
  top_frame(reader)->resume = resume;
  return true;
}

static void push_named(SpReader *reader, const SpToken *token) {
  lua_State *L = reader->cursor.L;
  bool constant = token->tag == SP_TAG_CONSTANT;
  int values = constant ? reader->constants : reader->resources;
  if (values) {
    lua_rawgeti(L, reader->pool, (int)token->number + 1);
    if (sp_gettable(L, values) != LUA_TNIL) {
      return;
    }
    lua_pop(L, 1);
  }
  lua_rawgeti(L, reader->pool, (int)token->number + 1);
  sp_make_tagged(L, constant ? SP_CONSTANT : SP_RESOURCE);
}

static bool is_at_table(const SpCursor *cursor) {
  return cursor->at < cursor->end && (*cursor->at >= SP_TAG_ARRAY || *cursor->at == SP_TAG_SAME);
}

static SP_APART bool begin_rare(SpReader *reader, SpToken token) {
  lua_State *L = reader->cursor.L;
  switch (token.tag) {
  case SP_TAG_SAME:
    return open_same(reader, token.number);
  case SP_TAG_TYPED: {
    Frame *frame = open_frame(reader);
    frame->tag = SP_TAG_TYPED;
    frame->count = 1;
    frame->saved_as = is_at_table(&reader->cursor) ? SP_AS_NEW_TABLE : SP_AS_NO_TABLE;
    lua_rawgeti(L, reader->pool, (int)token.number + 1);
    return true;
  }
  case SP_TAG_REF:
    sp_push_id(L, &token.scalar);
    sp_make_tagged(L, SP_REF);
    return false;
  case SP_TAG_HELD:
    lua_rawgeti(L, reader->held, (int)token.number + 1);
    return false;
  default:
    push_named(reader, &token);
    return false;
  }
}

// Pushes the next value and returns false, or opens a frame for it and returns true.
SP_INLINE bool begin_as_written(SpReader *reader) {
  lua_State *L = reader->cursor.L;
  uint32_t offset = sp_offset(&reader->cursor);
  SpToken token = {0};
  sp_take_token(&reader->cursor, &token);
  if (sp_is_table(token.tag)) {
    return open_table(reader, &token, offset);
  }
  if (token.tag == SP_TAG_FLOAT) {
    lua_pushnumber(L, token.scalar.number);
  } else if (token.tag == SP_TAG_INTEGER) {
    sp_push_integer(L, token.scalar.integer);
  } else if (token.tag == SP_TAG_POOLED) {
    lua_rawgeti(L, reader->pool, (int)token.number + 1);
  } else if (token.tag == SP_TAG_STRING) {
    lua_pushlstring(L, token.scalar.text, token.scalar.length);
  } else if (token.tag == SP_TAG_TRUE || token.tag == SP_TAG_FALSE) {
    lua_pushboolean(L, token.tag == SP_TAG_TRUE);
  } else if (token.tag == SP_TAG_NIL) {
    lua_pushnil(L);
  } else if (token.tag == SP_TAG_LINK) {
    if (sp_rawgeti(L, reader->targets, (int)token.number + 1) != LUA_TNIL && reader->links_as_refs) {
      sp_make_tagged(L, SP_REF);
    }
  } else {
    return begin_rare(reader, token);
  }
  return false;
}

// Makes the number on top of the stack, if that is what is there, an integer.
static void make_whole(lua_State *L) {
  SpScalar number = sp_to_scalar(L, -1);
  if (sp_make_integer(&number)) {
    lua_pop(L, 1);
    sp_push_integer(L, number.integer);
  }
}

static SP_APART bool begin_edited(SpReader *reader) {
  lua_State *L = reader->cursor.L;
  uint32_t offset = sp_offset(&reader->cursor);
  unsigned actions = 0;
  for (const SpEdit *edit = seek_edit(reader, offset); edit->offset == offset; edit++) {
    actions |= edit->action & reader->edit_actions;
    if (edit->action & reader->edit_actions & SP_EDIT_RENAME) { // its key is on top of the stack
      lua_pop(L, 1);
      sp_push_id(L, &edit->key->name);
    }
  }
  if (actions & SP_EDIT_DROP) {
    sp_skip_value(&reader->cursor);
    lua_pushnil(L);
    return false;
  }
  bool opens = begin_as_written(reader);
  if (!opens && (actions & SP_EDIT_WHOLE)) {
    make_whole(L);
  }
  return opens;
}

SP_INLINE bool begin_value(SpReader *reader, bool has_edits) {
  bool may_be_edited = has_edits && !is_unedited(reader, sp_offset(&reader->cursor));
  return may_be_edited ? begin_edited(reader) : begin_as_written(reader);
}

static void store_pair(SpReader *reader) {
  lua_State *L = reader->cursor.L;
  int key = lua_type(L, -2);
  // A dropped key takes its entry with it. A dropped value must not erase a field that was renamed to its key.
  if (key == LUA_TNIL || (reader->edits && lua_isnil(L, -1))) {
    lua_pop(L, 2);
  } else if (key == LUA_TNUMBER && isnan(lua_tonumber(L, -2))) {
    sp_malformed(&reader->cursor, "a key is NaN");
  } else {
    lua_rawset(L, -3);
  }
}

// Puts the value on top of the stack where the frame is waiting for it.
SP_INLINE void store_value(SpReader *reader, Frame *frame) {
  lua_State *L = reader->cursor.L;
  if (frame->tag == SP_TAG_SHAPED) {
    lua_rawset(L, -3);
  } else if (frame->next > frame->count) {
    if (frame->keyed % 2 == 0) {
      store_pair(reader);
    }
  } else if (frame->tag == SP_TAG_LIST && lua_isnil(L, -1)) {
    lua_pop(L, 1);
  } else if (frame->tag != SP_TAG_TYPED) {
    lua_rawseti(L, -2, (int)++frame->stored);
  }
}

// Reads the frame's values until they end, or until one opens a frame of its own, which returns true.
SP_INLINE bool fill(SpReader *reader, Frame *frame, bool has_edits) {
  lua_State *L = reader->cursor.L;
  if (frame->tag == SP_TAG_SHAPED) {
    while (frame->next < frame->count) {
      lua_rawgeti(L, reader->pool, (int)frame->keys[frame->next++] + 1);
      if (begin_value(reader, has_edits)) {
        return true;
      }
      if (has_edits && lua_isnil(L, -1)) {
        lua_pop(L, 2); // a field that was renamed may have taken this key already
      } else {
        lua_rawset(L, -3);
      }
    }
    return false;
  }
  while (frame->next < frame->count || frame->keyed > 0) {
    if (frame->next < frame->count) {
      frame->next++;
    } else {
      frame->next = frame->count + 1;
      frame->keyed--;
    }
    if (begin_value(reader, has_edits)) {
      return true;
    }
    store_value(reader, frame);
  }
  return false;
}

static void push_default(const SpReader *reader, const SpFieldKey *key) {
  lua_State *L = reader->cursor.L;
  if (key->fallback.type == SP_OTHER) {
    lua_pushvalue(L, reader->make_default);
    sp_push_integer(L, key->serial);
    lua_call(L, 1, 1);
  } else {
    sp_push_scalar(L, &key->fallback);
  }
}

static SP_APART void edit_table(SpReader *reader, const Frame *frame) {
  lua_State *L = reader->cursor.L;
  for (const SpEdit *edit = frame->edits; edit->offset == frame->edits->offset; edit++) {
    unsigned action = edit->action & reader->edit_actions;
    if (action == SP_EDIT_FILL) {
      sp_push_id(L, &edit->key->name);
      push_default(reader, edit->key);
      lua_rawset(L, -3);
    } else if (action == SP_EDIT_CLOSE_GAPS && frame->tag == SP_TAG_MAP) {
      lua_pushvalue(L, reader->close_gaps);
      lua_pushvalue(L, -2);
      lua_call(L, 1, 0);
    } else if (action == SP_EDIT_WHOLE) {
      for (int i = (int)sp_rawlen(L, -1); i > 0; i--) {
        lua_rawgeti(L, -1, i);
        make_whole(L);
        lua_rawseti(L, -2, i);
      }
    }
  }
}

SP_INLINE void close_frame(SpReader *reader, const Frame *frame) {
  lua_State *L = reader->cursor.L;
  bool is_placeholder = false;
  if (frame->tag == SP_TAG_TYPED) {
    is_placeholder = sp_read_typed(reader, frame->saved_as);
  } else if (frame->edits) {
    edit_table(reader, frame);
  }
  if (frame->resume) {
    reader->cursor.at = frame->resume;
  }
  for (int i = 0; i < frame->spilled; i++) {
    sp_unspill(L, &reader->spilled, 1);
    lua_insert(L, -2);
  }
  reader->depth--;
  if (is_placeholder && reader->depth > 0 && frame[-1].tag != SP_TAG_TYPED) {
    sp_note_holder(reader, lua_gettop(L) - slots_of(frame - 1));
  }
}

// It is compiled twice, so that a document with no edits pays nothing for them.
SP_INLINE void read_value(SpReader *reader, bool has_edits) {
  if (reader->depth == 0 && !begin_value(reader, has_edits)) {
    return;
  }
  for (;;) {
    Frame *frame = top_frame(reader);
    if (!fill(reader, frame, has_edits)) {
      close_frame(reader, frame);
      if (reader->depth == 0) {
        return;
      }
      store_value(reader, frame - 1);
    }
  }
}

void sp_read_value(SpReader *reader) {
  if (reader->edits) {
    read_value(reader, true);
  } else {
    read_value(reader, false);
  }
  if (reader->is_unfinished) {
    sp_finish_typed(reader);
  }
}

void sp_read_into(SpReader *reader, const SpToken *token, uint32_t offset, int table) {
  Frame *frame = open_frame(reader);
  frame->tag = SP_TAG_SHAPED;
  frame->count = token->count;
  frame->keys = token->keys;
  lua_pushvalue(reader->cursor.L, table);
  if (reader->edits && !is_unedited(reader, offset)) {
    find_table_edits(reader, frame, offset);
  }
  sp_read_value(reader);
}
