// Reading a save's file, and replacing it so that no crash can lose it. Nothing here needs a Lua state.
#ifndef SP_FILES_H
#define SP_FILES_H

#include "store/system.h"

#define SP_TEMPORARY_PREFIX ".savepoint-"
#define SP_BACKUP_SUFFIX ".bak"

// A save on its way to disk.
typedef struct {
  SpPath target; // past any symbolic link
  SpPath named;  // the path as it was given, but absolute: backups go beside this
  double saved_at;
  unsigned backups;
  // Whether a file is undamaged, and so worth a backup's place. It fills in `status` if not.
  bool (*is_whole)(const SpBuffer *file, SpStatus *status);
} SpDestination;

// Resolves the path now, so that a later change of the working folder does not move the save.
bool sp_aim(SpDestination *destination, const char *path, SpStatus *status);
bool sp_replace_file(const SpDestination *destination, const void *bytes, size_t size, SpStatus *status);

// Reads a file into the empty `bytes`; with `head_only`, no more of a binary save than its head.
bool sp_read_file(const char *path, uint32_t max_bytes, bool head_only, SpBuffer *bytes, SpFileInfo *info,
                  SpStatus *status);

// Removes the temporary files, beside the absolute `path`, of processes that have ended.
void sp_sweep_beside(const char *path);

#endif
