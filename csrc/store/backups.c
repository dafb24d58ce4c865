#include "store/backups.h"
#include "store/reading.h"
#include "store/temporary.h"
#include <errno.h>
#include <math.h>
#include <stdio.h>

// A time that was set from a double reads back within this many seconds.
#define SAME_TIME 1e-6

typedef struct {
  SpBuffer bytes;
  SpFileInfo info;
} Save;

static bool read_whole(const SpBackups *backups, const char *path, Save *save, SpStatus *status) {
  return sp_read_file(path, SP_MAX_BYTES, false, &save->bytes, &save->info, status) &&
         backups->is_whole(&save->bytes, status);
}

static int name_backup(const SpBackups *backups, unsigned place, SpPath path) {
  return snprintf(path, SP_PATH_MAX, "%s" SP_BACKUP_SUFFIX "%u", backups->stem, place) < SP_PATH_MAX ? 0 : ENAMETOOLONG;
}

static bool is_copy(const Save *a, const Save *b) {
  return fabs(a->info.changed_at - b->info.changed_at) < SAME_TIME && a->bytes.size == b->bytes.size &&
         memcmp(a->bytes.data, b->bytes.data, a->bytes.size) == 0;
}

// The first place that is free, or holds a damaged file, or a copy that a failed save made; else the last.
static unsigned place_to_give_up(const SpBackups *backups, const Save *current) {
  for (unsigned place = 1; place < backups->count; place++) {
    SpPath path;
    Save backup = {0};
    SpStatus status = {.code = "not_found"};
    bool worthless = name_backup(backups, place, path) == 0 && read_whole(backups, path, &backup, &status)
                         ? is_copy(&backup, current)
                         : sp_is_lost(&status);
    sp_buffer_free(&backup.bytes);
    if (worthless) {
      return place;
    }
  }
  return backups->count;
}

// Moves the backups along as far as `place`, and makes `copy` the first.
static int rotate(const SpBackups *backups, unsigned place, const char *copy) {
  SpPath from;
  SpPath to;
  int error = name_backup(backups, place, to);
  for (; error == 0 && place > 1; place--) {
    error = name_backup(backups, place - 1, from);
    error = error ? error : sp_rename(from, to);
    error = error == ENOENT ? 0 : error; // another process is saving to the slot too
    memcpy(to, from, sizeof to);
  }
  return error ? error : sp_rename(copy, to);
}

// The file is copied, not moved or linked: it must stay in place, and not every file system has links.
static bool keep_copy(const SpBackups *backups, const Save *save, SpStatus *status) {
  SpPath copy;
  if (!sp_write_temporary(backups->stem, &save->info, save->info.changed_at, save->bytes.data, save->bytes.size, copy,
                          status)) {
    return false;
  }
  int error = rotate(backups, place_to_give_up(backups, save), copy);
  if (error) {
    sp_remove(copy);
  }
  return !error || sp_system_refuse(status, "rename a backup", error);
}

bool sp_back_up(const SpBackups *backups, const char *path, SpStatus *status) {
  Save save = {0};
  bool done = read_whole(backups, path, &save, status) && (backups->count == 0 || keep_copy(backups, &save, status));
  sp_buffer_free(&save.bytes);
  return done;
}
