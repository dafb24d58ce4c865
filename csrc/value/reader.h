// Binary to Lua values.
#ifndef SP_READER_H
#define SP_READER_H

#include "base/lazy_list.h"
#include "value/document.h"
#include "value/edits.h"

typedef struct {
  SpCursor cursor;
  uint32_t max_depth;
  int64_t budget; // how many more values tables may claim; it keeps presizing within the document's size
  // Stack slots, which the caller may fill after sp_reader_open. Zero means none.
  int types, constants, resources;
  int targets; // what each link stands for: an object, or with `links_as_refs` an ID
  int held;    // the values behind SP_TAG_HELD
  int shared;  // offset -> table, for those made so far
  bool links_as_refs;
  const SpEdit *edits, *edits_end, *next_edit; // NULL if there are none
  unsigned edit_actions;                       // those to carry out
  int make_default, close_gaps;                // the Lua functions that two of those need
  int pool, handler;
  SpLazyList spilled;
  SpBuffer *frames; // the caller's, to set and to free
  uint32_t depth, room;
} SpReader;

// Pushes a list of the document's pooled strings; nil if it has none.
void sp_push_pool(lua_State *L, const SpDocument *document);

// Pushes the slots that the reader works in. `registry`, which may hold nil, names the types and constants.
void sp_reader_open(SpReader *reader, lua_State *L, const SpDocument *document, int pool, int registry);
// Readies it for a new call from Lua, with a stack of its own, however the last one ended.
void sp_reader_restart(SpReader *reader);
// The first edit at or after the offset. The reader has some.
const SpEdit *sp_seek_edit(SpReader *reader, uint32_t offset);
// Pushes the value at the cursor.
void sp_read_value(SpReader *reader);

#endif
