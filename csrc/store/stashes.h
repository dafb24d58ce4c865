// Stashes as they stand in a file, and lists of them. Neither ever changes, so a world, its history and a save in the
// background all share them, and the last to let go frees them. Nothing here needs a Lua state.
#ifndef SP_STASHES_H
#define SP_STASHES_H

#include "base/buffer.h"
#include "base/scalar.h"

typedef struct {
  uint32_t holders;
  uint32_t serial; // no other stash of its catalog has it
  uint32_t object_count, body_size;
  uint32_t size;
  SpScalar name;   // in `frame`; empty for the records that a load has kept
  uint8_t frame[]; // with a header of its own: docs/format.md has the layout
} SpStash;

typedef struct {
  uint32_t holders, count;
  uint64_t object_count, body_size, size; // of all together
  SpStash *items[];                       // in the order of their names
} SpStashList;

// An empty list with room for `room` stashes, and one holder; NULL if memory ran out.
SpStashList *sp_new_stash_list(uint32_t room);
// Adds stashes, which it then holds, to a list that is still being made.
void sp_list_stashes(SpStashList *list, SpStash *const *stashes, uint32_t count);
// Whether the list has a stash of that name. `place` becomes where it is, or would go.
bool sp_find_stash(const SpStashList *list, SpScalar name, uint32_t *place);
// Both take NULL too.
SpStashList *sp_hold_stashes(SpStashList *list);
void sp_release_stashes(SpStashList *list);
// The same, for a caller that has the lock.
void sp_release_stashes_locked(SpStashList *list);

#endif
