// A slot's earlier saves, numbered from the newest. Nothing here needs a Lua state.
#ifndef SP_BACKUPS_H
#define SP_BACKUPS_H

#include "system/system.h"

#define SP_BACKUP_SUFFIX ".bak"

typedef struct {
  SpPath stem; // the slot's absolute path, less its extension
  unsigned count;
  // Whether a file is an undamaged save. If not it fills in `status`: "corrupt", or why it could not tell.
  bool (*is_whole)(const SpBuffer *file, SpStatus *status);
} SpBackups;

// Makes a copy of the file the first backup. If the file is damaged, nothing changes and the code is "corrupt".
bool sp_back_up(const SpBackups *backups, const char *path, SpStatus *status);

// Whether a failure to read a file means that there is nothing in it to keep.
static inline bool sp_is_lost(const SpStatus *status) {
  return strcmp(status->code, "corrupt") == 0 || strcmp(status->code, "not_found") == 0;
}

#endif
