#include "store/temporary.h"
#include "base/hash.h"
#include <stdio.h>
#include <stdlib.h>

// A process number may have been given out again, but no save takes this long.
enum { ABANDONED_SECONDS = 3600, NAME_SIZE = 64, REMEMBERED_FOLDERS = 256 };

bool sp_write_temporary(const char *path, const SpFileInfo *like, double time, const void *bytes, size_t size,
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
