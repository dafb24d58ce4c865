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
  int registry, types, constants, resources;
  int decoder; // of lua/savepoint/value/decoding.lua, once one is needed
  int binds;   // a list that gets `entry` and the data of each bind
  int targets; // what each link stands for: an object, or with `links_as_refs` an ID
  int held;    // the values behind SP_TAG_HELD
  int shared;  // offset -> table, for those made so far
  bool links_as_refs;
  bool is_trusted;    // the data is the live world's, and never was in a file
  bool is_unfinished; // the decoder has work left, for when the outermost value ends
  uint32_t entry;
  const SpEdit *edits, *edits_end, *next_edit; // NULL if there are none
  SpExtent unedited;                           // offsets that have none
  unsigned edit_actions;                       // those to carry out
  int make_default, close_gaps;                // the Lua functions that two of those need
  int pool, handler;
  SpLazyList spilled;
  SpBuffer *frames; // the caller's, to set and to free
  uint32_t depth, room;
} SpReader;

// Pushes a list of the document's pooled strings; nil if it has none.
void sp_push_pool(lua_State *L, const SpDocument *document);

// Pushes the slots that the reader works in. `registry` names the types and constants. If it holds nil they all stay
// tagged; if it holds true, all but binds and weak tables do.
void sp_reader_open(SpReader *reader, lua_State *L, const SpDocument *document, int pool, int registry);
// Readies it for a new call from Lua, with a stack of its own, however the last one ended.
void sp_reader_restart(SpReader *reader);
// Pushes the value at the cursor.
void sp_read_value(SpReader *reader);
// Sets on the table at `table` the keys of a record whose token, from `offset`, has just been taken.
void sp_read_into(SpReader *reader, const SpToken *token, uint32_t offset, int table);

// reader_typed.c

// What was saved for a typed value. An object or a constant is no table here, and an earlier one may not be full yet.
typedef enum { SP_AS_NO_TABLE, SP_AS_NEW_TABLE, SP_AS_EARLIER_TABLE } SpSavedAs;

// Replaces a type's name and its saved value with the real value, or with a tagged one if the type is unknown. In a
// cycle it may leave a placeholder, and then returns true.
bool sp_read_typed(SpReader *reader, SpSavedAs saved_as);
// Tells the decoder of a table that is about to get a placeholder.
void sp_note_holder(SpReader *reader, int table);
// Has the decoder finish its work on the outermost value, which is on top of the stack.
void sp_finish_typed(SpReader *reader);
// Has it drop the work of a read that failed.
void sp_forget_unfinished(SpReader *reader);
// call_decode(type, saved): what the type's decode makes of the saved value, and the data that it was given.
int sp_call_decode(lua_State *L);
// call_finish(type, value, data)
int sp_call_finish(lua_State *L);

#endif
