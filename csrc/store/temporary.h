// The files that a save is written to before it is renamed. Paths here are absolute.
#ifndef SP_TEMPORARY_H
#define SP_TEMPORARY_H

#include "system/system.h"

#define SP_TEMPORARY_PREFIX ".savepoint-"

// Writes and syncs a new file beside `path`. It leaves nothing behind if it fails.
bool sp_write_temporary(const char *path, const SpFileInfo *like, double time, const void *bytes, size_t size,
                        SpPath temporary, SpStatus *status);

// Syncs the folder that holds `path`, so that a rename or a removal there outlasts a power cut.
int sp_sync_beside(const char *path);

// Removes the temporary files, beside `path`, of processes that have ended.
void sp_sweep_beside(const char *path);
// The same, but not for a folder that it has swept lately: a game may write thousands of files in one.
void sp_sweep_once_beside(const char *path);

#endif
