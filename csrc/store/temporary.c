#include "store/temporary.h"
#include "base/hash.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// No save takes this long, so such a file is abandoned whoever made it.
enum { ABANDONED_SECONDS = 3600 };
enum { NAME_SIZE = 96, MOST_TRIES = 100, REMEMBERED_FOLDERS = 256 };

// The start of the names that this machine or container gives. The writer's process number follows it.
static size_t start_name(char name[NAME_SIZE], uint64_t space) {
  return (size_t)snprintf(name, NAME_SIZE, SP_TEMPORARY_PREFIX "on%016llx-", (unsigned long long)space);
}

static int create_temporary(const char *path, const SpFileInfo *like, SpPath temporary, SpFile *file) {
  char name[NAME_SIZE];
  size_t start = start_name(name, sp_process_space());
  unsigned long long number = (unsigned long long)(sp_now() * 1e6);
  int error = EEXIST;
  for (int tries = 0; error == EEXIST && tries < MOST_TRIES; tries++) {
    (void)snprintf(name + start, NAME_SIZE - start, "%ld-%llx.tmp", sp_this_process(), number++);
    error = sp_beside(path, name, temporary);
    error = error ? error : sp_create(temporary, like, file);
  }
  return error;
}

bool sp_write_temporary(const char *path, const SpFileInfo *like, double time, const void *bytes, size_t size,
                        SpPath temporary, SpStatus *status) {
  SpFile file = -1;
  int error = create_temporary(path, like, temporary, &file);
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

int sp_sync_beside(const char *path) {
  SpPath folder;
  int error = sp_beside(path, ".", folder);
  return error ? error : sp_sync_folder(folder);
}

// Of a file from another machine or container, that cannot be known.
static bool writer_has_ended(const char *name) {
  char own[NAME_SIZE];
  uint64_t space = sp_process_space();
  size_t start = start_name(own, space);
  long process = space != 0 && strncmp(name, own, start) == 0 ? strtol(name + start, NULL, 10) : 0;
  return process > 0 && process <= INT32_MAX && !sp_process_exists(process);
}

static bool is_abandoned(const char *name, const char *path) {
  SpFileInfo info;
  return strcmp(name + strlen(name) - 4, ".tmp") == 0 &&
         (writer_has_ended(name) || (sp_file_info(path, &info) == 0 && sp_now() - info.touched_at > ABANDONED_SECONDS));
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

void sp_sweep_once_beside(const char *path) {
  static uint64_t swept[REMEMBERED_FOLDERS]; // under the lock
  uint64_t folder = sp_hash(path, (size_t)(sp_file_name(path) - path));
  sp_lock();
  bool is_new = swept[folder % REMEMBERED_FOLDERS] != folder;
  swept[folder % REMEMBERED_FOLDERS] = folder;
  sp_unlock();
  if (is_new) {
    sp_sweep_beside(path);
  }
}
