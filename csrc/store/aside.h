// Files that a save keeps instead of destroying them, as "<stem>.<verdict>-<number>". Paths here are absolute, and
// nothing needs a Lua state.
#ifndef SP_ASIDE_H
#define SP_ASIDE_H

#include "store/verdict.h"

typedef struct {
  SpVerdict verdict;
  unsigned number;                            // 0 if nothing was set aside
  enum { SP_FOUND, SP_COPIED, SP_MOVED } how; // SP_FOUND: the same bytes had been set aside before
} SpAside;

// The path for the next file with this verdict.
int sp_next_aside(const char *stem, SpAside *aside, SpPath path);
// Sets a copy aside, so that the file stays in place until the new save replaces it.
bool sp_copy_aside(const char *stem, const SpJudged *file, SpAside *aside, SpStatus *status);
// Moves the file at `path` aside. It need not have been read.
bool sp_move_aside(const char *stem, const char *path, const SpJudged *file, SpAside *aside, SpStatus *status);
// Undoes either, for a save that then failed.
void sp_undo_aside(const char *stem, const char *path, const SpAside *aside);
// Removes all but the newest few damaged files.
void sp_prune_damaged(const char *stem);

#endif
