#include "store/backups.h"
#include "store/reading.h"
#include "store/temporary.h"
#include <errno.h>
#include <stdio.h>

static int name_backup(const SpBackups *backups, unsigned place, SpPath path) {
  return snprintf(path, SP_PATH_MAX, "%s" SP_BACKUP_SUFFIX "%u", backups->stem, place) < SP_PATH_MAX ? 0 : ENAMETOOLONG;
}

static bool is_missing(const SpStatus *status) {
  return strcmp(status->code, "not_found") == 0;
}

// Finds the first place that is free, or holds no save, or a copy that a failed save made; else the last. What is
// there is set aside unless it is sound. Returns 0 if that fails.
static unsigned give_up_place(const SpBackups *backups, const SpJudged *current, SpAside *aside, SpStatus *status) {
  for (unsigned place = 1;; place++) {
    SpPath path;
    SpJudged backup = {0};
    SpStatus refusal;
    SpFileInfo info;
    int error = name_backup(backups, place, path);
    error = error ? error : sp_file_info(path, &info);
    if (error) {
      return error == ENOENT || sp_system_refuse(status, "look at a backup", error) ? place : 0;
    }
    backup.verdict = SP_FOREIGN; // opening a pipe would block
    bool read = info.is_file && sp_judge_file(&backups->findings, path, &backup, &refusal);
    if (!read) {
      sp_buffer_free(&backup.bytes);
    }
    bool is_spare = read ? sp_same_bytes(&backup.bytes, &current->bytes) : info.is_file && is_missing(&refusal);
    bool is_chosen = is_spare || place == backups->count || !sp_is_save(backup.verdict);
    bool is_free = !is_chosen || is_spare || backup.verdict == SP_SOUND ||
                   sp_move_aside(backups->aside_stem, path, &backup, aside, status);
    sp_buffer_free(&backup.bytes);
    if (is_chosen) {
      return is_free ? place : 0;
    }
  }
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
static bool back_up(const SpBackups *backups, const SpJudged *save, SpAside *displaced, SpStatus *status) {
  SpPath copy;
  if (!sp_write_temporary(backups->stem, &save->info, save->info.changed_at, save->bytes.data, save->bytes.size, copy,
                          status)) {
    return false;
  }
  unsigned place = give_up_place(backups, save, displaced, status);
  int error = place > 0 ? rotate(backups, place, copy) : 0;
  if (place == 0 || error) {
    sp_remove(copy);
    return place > 0 && sp_system_refuse(status, "rename a backup", error);
  }
  return true;
}

bool sp_keep_file(const SpBackups *backups, const char *path, bool replace, SpKept *kept, SpStatus *status) {
  SpJudged file = {0};
  SpStatus refusal;
  bool read = sp_judge_file(&backups->findings, path, &file, &refusal);
  bool done = read ? file.verdict == SP_FOREIGN && !replace : is_missing(&refusal);
  if (!done) {
    bool is_safe =
        read && (file.verdict == SP_SOUND || sp_copy_aside(backups->aside_stem, &file, &kept->file, &refusal));
    kept->may_go = is_safe && (backups->count == 0 || !sp_is_save(file.verdict) ||
                               back_up(backups, &file, &kept->backup, &refusal));
    sp_buffer_free(&file.bytes);
    done = kept->may_go ||
           (backups->forced &&
            (is_safe || !replace || sp_move_aside(backups->aside_stem, path, &file, &kept->file, &refusal)));
  }
  sp_buffer_free(&file.bytes);
  return done || sp_refuse(status, refusal.code, "cannot back up the earlier save: %s", refusal.message);
}
