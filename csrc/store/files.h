// Replacing a save's file so that no crash can lose it. Nothing here needs a Lua state.
#ifndef SP_FILES_H
#define SP_FILES_H

#include "store/backups.h"
#include "store/frame.h"

// Where a save is going. Paths are absolute, so that a later change of the working folder does not move it.
typedef struct {
  SpPath target; // past any symbolic link
  double saved_at;
  // Only a slot has the rest:
  SpBackups backups;
  SpPath other_format; // where the slot's file is if it was last saved in the other format
  bool forced;         // an earlier save that cannot be backed up does not stop this one
} SpDestination;

bool sp_aim(SpDestination *destination, const char *path, SpStatus *status);
// Makes the destination a slot. Each name is that of a file beside `path`.
bool sp_aim_at_slot(SpDestination *destination, const char *path, const char *stem, const char *other_format,
                    SpStatus *status);
// Frames the draft and puts it in place. `written` is the size of the file.
bool sp_write_draft(const SpDestination *destination, const SpDraft *draft, size_t *written, SpStatus *status);

// Makes a folder and those above it, so that they outlast a power cut.
bool sp_make_folders(const char *path, SpStatus *status);
// Removes a file, or a symbolic link, for good.
bool sp_remove_file(const char *path, SpStatus *status);

#endif
