#include "store/files.h"
#include "store/frame.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// A process number may have been given out again, but no save takes this long.
enum { ABANDONED_SECONDS = 3600, NAME_SIZE = 64 };

static bool read_head(SpFile file, const SpFileInfo *info, uint32_t max_bytes, SpBuffer *bytes, SpStatus *status) {
  SpFrame frame;
  if (!sp_frame_read_lead(bytes->data, bytes->size, &frame, status)) {
    return false;
  }
  int error = frame.head_size <= info->size ? sp_read_up_to(file, bytes, frame.head_size) : 0;
  if (error) {
    return sp_system_refuse(status, "read", error);
  }
  return sp_frame_read_head(bytes->data, bytes->size, max_bytes, &frame, status) &&
         sp_frame_check_size(&frame, info->size, status);
}

// A pipe has no size, so it is read in growing steps.
static bool read_rest(SpFile file, const SpFileInfo *info, uint32_t max_bytes, SpBuffer *bytes, SpStatus *status) {
  uint64_t most = sp_looks_binary(bytes->data, bytes->size) ? (uint64_t)max_bytes + max_bytes / 128 + 1024 : max_bytes;
  uint64_t guess = info->is_file ? info->size : 0;
  while (guess <= most && bytes->size <= most) {
    int error = sp_read_up_to(file, bytes, (size_t)guess + 1);
    if (error || bytes->size <= guess) {
      return !error || sp_system_refuse(status, "read", error);
    }
    guess = bytes->size < most / 2 ? 2 * bytes->size : most;
  }
  return sp_refuse(status, "limit", "the file is larger than the limit of %u bytes", (unsigned)max_bytes);
}

bool sp_read_file(const char *path, uint32_t max_bytes, bool head_only, SpBuffer *bytes, SpFileInfo *info,
                  SpStatus *status) {
  SpFile file;
  int error = sp_open_to_read(path, &file, info);
  if (error) {
    return sp_system_refuse(status, "open", error);
  }
  error = sp_read_up_to(file, bytes, SP_FRAME_LEAD_MAX);
  bool read;
  if (error) {
    read = sp_system_refuse(status, "read", error);
  } else if (head_only && info->is_file && sp_looks_binary(bytes->data, bytes->size)) {
    read = read_head(file, info, max_bytes, bytes, status);
  } else {
    read = read_rest(file, info, max_bytes, bytes, status);
  }
  sp_close(file);
  return read;
}

bool sp_aim(SpDestination *destination, const char *path, SpStatus *status) {
  const char *slash = strrchr(path, '/');
  int folder_length = slash ? (int)(slash - path) + 1 : 0;
  SpPath inside;
  SpPath resolved;
  int error = sp_resolve(path, destination->target);
  if (error == 0) {
    (void)snprintf(inside, sizeof inside, "%.*s.", folder_length, path);
    error = sp_resolve(inside, resolved);
  }
  error = error ? error : sp_beside(resolved, path + folder_length, destination->named);
  destination->saved_at = sp_now();
  return !error || sp_system_refuse(status, "write in its folder", error);
}

// Writes and syncs a new file beside `path`. It leaves nothing behind if it fails.
static bool write_temporary(const char *path, const SpFileInfo *like, double time, const void *bytes, size_t size,
                            SpPath temporary, SpStatus *status) {
  uint64_t random = 0;
  char name[NAME_SIZE];
  SpFile file = -1;
  int error = sp_random_bytes(&random, sizeof random);
  (void)snprintf(name, sizeof name, SP_TEMPORARY_PREFIX "%ld-%016llx.tmp", sp_this_process(),
                 (unsigned long long)random);
  error = error ? error : sp_beside(path, name, temporary);
  error = error ? error : sp_create(temporary, like, &file);
  if (error) {
    return sp_system_refuse(status, "create a file in its folder", error);
  }
  const char *action = "write";
  error = sp_write_all(file, bytes, size);
  if (error == 0) {
    sp_set_changed_at(file, time);
    action = "sync";
    error = sp_sync(file);
  }
  int closing = sp_close(file);
  if (error || closing) {
    sp_remove(temporary);
    return sp_system_refuse(status, error ? action : "close", error ? error : closing);
  }
  return true;
}

static int name_backup(const SpDestination *destination, unsigned number, SpPath path) {
  return snprintf(path, SP_PATH_MAX, "%s" SP_BACKUP_SUFFIX "%u", destination->named, number) < SP_PATH_MAX
             ? 0
             : ENAMETOOLONG;
}

// Moves the backups along, as far as the first free place, and makes `copy` the first.
static int rotate_backups(const SpDestination *destination, const char *copy) {
  SpPath from;
  SpPath to;
  SpFileInfo info;
  unsigned place = 1;
  int error = name_backup(destination, place, to);
  while (error == 0 && place < destination->backups && sp_file_info(to, &info) == 0) {
    error = name_backup(destination, ++place, to);
  }
  for (; error == 0 && place > 1; place--) {
    error = name_backup(destination, place - 1, from);
    error = error ? error : sp_rename(from, to);
    memcpy(to, from, sizeof to);
  }
  return error ? error : sp_rename(copy, to);
}

// The current file is copied, not moved or linked: it must stay in place, and not every file system has links.
static bool back_up(const SpDestination *destination, SpStatus *status) {
  SpBuffer current = {0};
  SpFileInfo info;
  SpPath copy;
  bool done = false;
  if (!sp_read_file(destination->target, SP_MAX_BYTES, false, &current, &info, status) ||
      !destination->is_whole(&current, status)) {
    done = strcmp(status->code, "corrupt") == 0; // a damaged file never displaces a good backup
  } else if (write_temporary(destination->named, &info, info.changed_at, current.data, current.size, copy, status)) {
    int error = rotate_backups(destination, copy);
    done = !error || sp_system_refuse(status, "rename a backup", error);
    if (error) {
      sp_remove(copy);
    }
  }
  sp_buffer_free(&current);
  return done;
}

bool sp_replace_file(const SpDestination *destination, const void *bytes, size_t size, SpStatus *status) {
  SpFileInfo current;
  int error = sp_file_info(destination->target, &current);
  bool exists = error == 0;
  if (error && error != ENOENT) {
    return sp_system_refuse(status, "look at the earlier save", error);
  }
  if (exists && !current.is_file) {
    return sp_refuse(status, "io", "cannot write: it is %s", current.is_folder ? "a folder" : "not an ordinary file");
  }
  SpPath temporary;
  if (!write_temporary(destination->target, exists ? &current : NULL, destination->saved_at, bytes, size, temporary,
                       status)) {
    return false;
  }
  bool ready = !exists || destination->backups == 0 || back_up(destination, status);
  error = ready ? sp_rename(temporary, destination->target) : 0;
  if (!ready || error) {
    sp_remove(temporary);
    return ready && sp_system_refuse(status, "rename", error);
  }
  SpPath folder;
  sp_beside(destination->target, ".", folder);
  error = sp_sync_folder(folder);
  return !error || sp_system_refuse(status, "sync the folder, so the new save may not outlast a power cut", error);
}

static bool is_abandoned(const char *name, const char *path) {
  SpFileInfo info;
  char *end;
  long process = strtol(name + strlen(SP_TEMPORARY_PREFIX), &end, 10);
  if (process <= 0 || process > INT32_MAX || *end != '-' || strcmp(name + strlen(name) - 4, ".tmp") != 0) {
    return false;
  }
  return !sp_process_exists(process) ||
         (sp_file_info(path, &info) == 0 && sp_now() - info.touched_at > ABANDONED_SECONDS);
}

void sp_sweep_beside(const char *path) {
  SpPath found;
  SpBuffer names = {0};
  if (sp_beside(path, ".", found) == 0 && sp_list_folder(found, &names) == 0) {
    for (size_t at = 0; at < names.size; at += strlen((char *)names.data + at) + 1) {
      const char *name = (char *)names.data + at;
      if (strncmp(name, SP_TEMPORARY_PREFIX, strlen(SP_TEMPORARY_PREFIX)) == 0 && sp_beside(path, name, found) == 0 &&
          is_abandoned(name, found)) {
        sp_remove(found);
      }
    }
  }
  sp_buffer_free(&names);
}
