// What differs between the records of two marks. One delta leads both ways, from either mark to the other.
#ifndef SP_DELTA_H
#define SP_DELTA_H

#include "history/blobs.h"

typedef enum { SP_EARLIER, SP_LATER } SpSide;

// All zeros is an empty delta.
typedef struct {
  SpBuffer bytes;
  size_t room[2]; // by SpSide: what the records take that must move on the way to it
  uint32_t end;   // the highest name in it, plus one
} SpDelta;

// Adds a record that differs. An absent one has no bytes. `work` is scratch memory, empty at first.
void sp_add_change(lua_State *L, SpDelta *delta, uint32_t name, SpBytes earlier, SpBytes later, SpBuffer *work);
// Makes the room in `records` that sp_apply_delta needs.
void sp_prepare_for_delta(lua_State *L, const SpDelta *delta, SpSide to, SpBlobs *records);
// Turns the records of one side into those of the other. It cannot fail.
void sp_apply_delta(const SpDelta *delta, SpSide to, SpBlobs *records);

#endif
