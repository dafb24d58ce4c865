// What a file is, to a save that is about to replace it. Threads ask, so nothing here needs a Lua state or parses
// JSON: it goes by checksums, by stamps, and by what lua/savepoint/store/verdicts.lua found at the call.
#ifndef SP_VERDICT_H
#define SP_VERDICT_H

#include "store/stamp.h"
#include "system/system.h"

typedef enum {
  SP_SOUND,      // a save that this game reads: the only kind that may be dropped
  SP_NEWER,      // a save of a later version or format
  SP_UNREADABLE, // it may be a whole save, but it could not be read or loaded
  SP_DAMAGED,
  SP_FOREIGN, // another program's
  SP_LEGACY,  // the same, and the game's `legacy` reads it
  SP_VERDICTS
} SpVerdict;

// Enough for a slot's file in each format, and all its backups.
enum { SP_MOST_FINDINGS = 128 };

// What was known at the call. Files move while a save waits its turn, so each is known by its digest.
typedef struct {
  int64_t version; // the game's
  unsigned count;
  struct {
    uint64_t digest;
    SpVerdict verdict;
  } files[SP_MOST_FINDINGS];
} SpFindings;

typedef struct {
  SpBuffer bytes;
  SpFileInfo info;
  SpVerdict verdict;
} SpJudged;

// The word for it in Lua, and in the name of a file that is set aside.
const char *sp_verdict_name(SpVerdict verdict);
// Of a binary save's head, or of all of any other file. A float holds it exactly. Where the file's stamp vouches for
// it, its start is enough.
uint64_t sp_digest(const uint8_t *bytes, size_t size, const SpStamp *stamp);
// Reads the file into the empty `file`. If that fails, its verdict is SP_UNREADABLE.
bool sp_judge_file(const SpFindings *findings, const char *path, SpJudged *file, SpStatus *status);

// Whether some build of the game may load it, so that it is worth a place among the backups.
static inline bool sp_is_save(SpVerdict verdict) {
  return verdict == SP_SOUND || verdict == SP_NEWER || verdict == SP_UNREADABLE;
}

#endif
