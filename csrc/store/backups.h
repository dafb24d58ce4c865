// What becomes of the files that a save replaces: backups, numbered from the newest, and files that are set aside.
// Nothing here needs a Lua state.
#ifndef SP_BACKUPS_H
#define SP_BACKUPS_H

#include "store/aside.h"

#define SP_BACKUP_SUFFIX ".bak"

typedef struct {
  SpPath stem;       // the absolute path that the backups' names start with
  SpPath aside_stem; // the same for what is set aside, whose ending is longer
  unsigned count;
  bool forced; // a file that cannot be copied does not stop the save
  SpFindings findings;
} SpBackups;

// What was done to keep one file.
typedef struct {
  SpAside file, backup; // the file itself, and a backup whose place it took
  bool may_go;          // nothing is lost if it is now removed
} SpKept;

// Makes a save the first backup, and sets aside whatever is not sound. Another program's file is left alone, unless
// the new save is about to `replace` it.
bool sp_keep_file(const SpBackups *backups, const char *path, bool replace, SpKept *kept, SpStatus *status);

#endif
