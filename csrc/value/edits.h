// What to change in a document as it is read, by offset. A check makes these, so that a renamed field or a dropped
// link costs no second copy of the data.
#ifndef SP_EDITS_H
#define SP_EDITS_H

#include "base/box.h"
#include "value/format.h"

typedef enum {
  // Of the value at the offset:
  SP_EDIT_DROP = 1,   // it reads as nil
  SP_EDIT_RENAME = 2, // it goes under `key`
  SP_EDIT_WHOLE = 4,  // 3.0 reads as 3; so does each number of a packed table
  // Of the table that starts there:
  SP_EDIT_CLOSE_GAPS = 8,
  SP_EDIT_FILL = 16, // `key` gets its default
  SP_EDITS_OF_LINKS = SP_EDIT_DROP | SP_EDIT_CLOSE_GAPS
} SpEditAction;

typedef struct {
  SpScalar name;
  SpScalar fallback; // its default; if that is SP_OTHER, Lua makes one from `serial`
  uint32_t serial;   // never 0, and no other field has it
} SpFieldKey;

typedef struct {
  uint32_t offset;
  SpEditAction action;
  const SpFieldKey *key;
} SpEdit;

typedef struct {
  SpBox box;
  SpBuffer list; // in the order of their offsets, and then one at UINT32_MAX
} SpEdits;

static inline const SpEdit *sp_first_edit(const SpEdits *edits) {
  static const SpEdit NONE = {.offset = UINT32_MAX};
  return edits ? SP_ITEMS(const SpEdit, edits->list) : &NONE;
}

// Moves `*next` on to the edits at `offset`, and returns their actions.
SP_INLINE unsigned sp_edit_actions(const SpEdit **next, uint32_t offset) {
  unsigned actions = 0;
  while ((*next)->offset < offset) {
    ++*next;
  }
  for (const SpEdit *edit = *next; edit->offset == offset; edit++) {
    actions |= edit->action;
  }
  return actions;
}

// An array's first byte, changed so that it closes its gaps.
SP_INLINE uint8_t sp_as_list(uint8_t byte) {
  return (byte & ~SP_SHARED_BIT) == SP_TAG_ARRAY ? (uint8_t)((byte & SP_SHARED_BIT) | SP_TAG_LIST) : byte;
}

#endif
