// A history holds the records of one mark in their stable form (stable.h), and a delta between each mark and the next.
// lua/savepoint/history has the rest, and types/core_history.lua says what Lua may call.
//
// An object's record starts with a varint: its parent's name plus one, times two, plus one if it is a root. What else
// an image has is in three more records: the names of its resources and of its roots, and the IDs that are gone.
#ifndef SP_HISTORY_H
#define SP_HISTORY_H

#include "history/delta.h"
#include "history/stable.h"

typedef struct {
  uint32_t number;
  SpDelta delta; // from the mark before it; empty for the oldest
  int64_t next_id;
  unsigned format;
  bool may_vary;
} SpMark;

typedef struct {
  SpBox box;
  SpNames names;
  SpBlobs records;  // by name
  SpBuffer marks;   // SpMark, of which those before `oldest` are forgotten
  uint32_t oldest;  // this and the next two are places in `marks`
  uint32_t held;    // the mark that `records` are of
  uint32_t current; // the one that the game is at
  uint32_t keep;
  uint32_t last_number;
  size_t delta_memory;
} SpHistory;

// A walk of the live world, beside the mark whose records the history holds.
typedef struct {
  SpBox box;
  SpHistory *history;
  SpStabiliser stabiliser;
  SpBuffer targets; // SpTarget, by entry
  SpBuffer entries; // uint32_t, by name: the entry plus one; 1 for any other record that the walk has
  SpBuffer changed; // uint32_t: the names of the records that differ, or are stale
  unsigned format;  // the walk's
  bool held_shares; // the mark has a shared table
  bool makes_delta;
  SpDelta delta; // from the mark to the walk
  SpBuffer work;
} SpComparison;

SP_INLINE SpMark *sp_mark(const SpHistory *history, uint32_t place) {
  return &SP_ITEMS(SpMark, history->marks)[place];
}

SP_INLINE bool sp_has_marks(const SpHistory *history) {
  return history->oldest < SP_COUNT(SpMark, history->marks);
}

int sp_compare_with_mark(lua_State *L);
int sp_rebuild_mark(lua_State *L);
// Adds what Lua calls to the table on top of the stack.
void sp_add_history_functions(lua_State *L);

#endif
