// Replacing a save's file so that no crash can lose it. Nothing here needs a Lua state.
#ifndef SP_FILES_H
#define SP_FILES_H

#include "store/backups.h"
#include "store/stamp.h"

// Where a save is going. Paths are absolute, so that a later change of the working folder does not move it.
typedef struct {
  SpPath target; // past any symbolic link
  double saved_at;
  // Only a slot, or a value with backups, has these:
  SpBackups backups;
  SpPath other_format; // where the slot's file is if it was last saved in the other format
  bool other_is_older; // should there be a file of each
  // Only a world's save to a slot has these:
  SpStamp stamp;
  uint32_t max_bytes;
} SpDestination;

// How a world's draft becomes JSON just before it is written, so that a thread can be the one to do that.
typedef struct SpConversion {
  // Fills the empty `text`. It is NULL for a draft that is written as it is.
  bool (*run)(const struct SpConversion *options, const SpDraft *draft, SpBuffer *text, SpStatus *status);
  bool pretty;
  uint32_t max_bytes, max_depth, max_id, max_snapshot_depth;
} SpConversion;

typedef struct {
  size_t size; // of the file
  SpAside aside;
} SpWritten;

bool sp_aim(SpDestination *destination, const char *path, SpStatus *status);
// Has the destination keep what it replaces. Each name is that of a file beside `path`; `other_format` may be NULL.
bool sp_aim_at_slot(SpDestination *destination, const char *path, const char *stem, const char *aside_stem,
                    const char *other_format, SpStatus *status);
// Converts, stamps and frames the draft, and puts it in place.
bool sp_write_draft(const SpDestination *destination, const SpDraft *draft, const SpConversion *conversion,
                    SpWritten *written, SpStatus *status);

// Makes a folder and those above it, so that they outlast a power cut.
bool sp_make_folders(const char *path, SpStatus *status);
// Removes a file, or a symbolic link, for good.
bool sp_remove_file(const char *path, SpStatus *status);

#endif
