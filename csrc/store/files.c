#include "store/files.h"
#include "store/temporary.h"
#include <errno.h>
#include <stdio.h>

bool sp_aim(SpDestination *destination, const char *path, SpStatus *status) {
  int error = sp_resolve(path, destination->target);
  destination->saved_at = sp_now();
  return !error || sp_system_refuse(status, "write in its folder", error);
}

bool sp_aim_at_slot(SpDestination *destination, const char *path, const char *stem, const char *other_format,
                    SpStatus *status) {
  SpPath absolute;
  int error = sp_resolve_folder(path, absolute);
  error = error ? error : sp_beside(absolute, stem, destination->backups.stem);
  error = error ? error : sp_beside(absolute, other_format, destination->other_format);
  return !error || sp_system_refuse(status, "write in its folder", error);
}

static int sync_beside(const char *path) {
  SpPath folder;
  int error = sp_beside(path, ".", folder);
  return error ? error : sp_sync_folder(folder);
}

static bool share_folder(const char *a, const char *b) {
  size_t length = (size_t)(sp_file_name(a) - a);
  return (size_t)(sp_file_name(b) - b) == length && strncmp(a, b, length) == 0;
}

// `kept` says whether the file was whole, and so is now a backup, if the slot has any.
static bool back_up(const SpDestination *destination, const char *path, bool *kept, SpStatus *status) {
  SpStatus refusal;
  *kept = sp_back_up(&destination->backups, path, &refusal);
  return *kept || sp_is_lost(&refusal) || destination->forced ||
         sp_refuse(status, refusal.code, "cannot back up the earlier save: %s", refusal.message);
}

// Backs up what a slot holds, in either format. `retires` says whether the other format's file can then go.
static bool keep_earlier(const SpDestination *destination, const SpFileInfo *current, bool *retires, SpStatus *status) {
  SpFileInfo other;
  bool kept;
  bool keeps_current = current && destination->backups.count > 0;
  bool has_other = sp_file_info(destination->other_format, &other) == 0 && other.is_file &&
                   !(current && current->device == other.device && current->number == other.number);
  bool other_is_older = has_other && current && other.changed_at < current->changed_at;
  return (!other_is_older || back_up(destination, destination->other_format, retires, status)) &&
         (!keeps_current || back_up(destination, destination->target, &kept, status)) &&
         (!has_other || other_is_older || back_up(destination, destination->other_format, retires, status));
}

// The new save is in place, and durable, before the slot's file in the other format goes.
static bool settle(const SpDestination *destination, bool retires, SpStatus *status) {
  const char *stem = destination->backups.stem;
  int error = sync_beside(destination->target);
  if (error == 0 && retires) {
    (void)sp_remove(destination->other_format); // if it stays, it is the older of the two
  }
  if (error == 0 && stem[0] && (retires || !share_folder(stem, destination->target))) {
    error = sync_beside(stem);
  }
  return !error || sp_system_refuse(status, "sync the folder, so the new save may not outlast a power cut", error);
}

// It comes before the write, since what a crash left may be what fills the disk.
static void sweep(const SpDestination *destination) {
  if (destination->backups.stem[0]) {
    sp_sweep_beside(destination->backups.stem);
  }
  sp_sweep_once_beside(destination->target);
}

static bool replace_file(const SpDestination *destination, const void *bytes, size_t size, SpStatus *status) {
  SpFileInfo info;
  int error = sp_file_info(destination->target, &info);
  const SpFileInfo *current = error ? NULL : &info;
  if (error && error != ENOENT) {
    return sp_system_refuse(status, "look at the earlier save", error);
  }
  if (current && !current->is_file) {
    return sp_refuse(status, "io", "cannot write: it is %s", current->is_folder ? "a folder" : "not an ordinary file");
  }
  sweep(destination);
  SpPath temporary;
  if (!sp_write_temporary(destination->target, current, destination->saved_at, bytes, size, temporary, status)) {
    return false;
  }
  bool retires = false;
  bool ready = !destination->backups.stem[0] || keep_earlier(destination, current, &retires, status);
  error = ready ? sp_rename(temporary, destination->target) : 0;
  if (!ready || error) {
    sp_remove(temporary);
    return ready && sp_system_refuse(status, "rename", error);
  }
  return settle(destination, retires, status);
}

bool sp_write_draft(const SpDestination *destination, const SpDraft *draft, size_t *written, SpStatus *status) {
  if (!draft->header) {
    *written = draft->body_size;
    return replace_file(destination, draft->body, draft->body_size, status);
  }
  SpBuffer save = {0};
  bool done = sp_frame_draft(&save, draft, status) && replace_file(destination, save.data, save.size, status);
  *written = save.size;
  sp_buffer_free(&save);
  return done;
}

static int make_folder(const char *path) {
  SpFileInfo info;
  SpPath made;
  if (sp_file_info(path, &info) == 0) {
    return info.is_folder ? 0 : EEXIST;
  }
  int error = sp_make_folder(path);
  if (error) {
    return sp_file_info(path, &info) == 0 && info.is_folder ? 0 : error; // another process may have made it
  }
  error = sp_resolve_folder(path, made);
  return error ? error : sync_beside(made);
}

bool sp_make_folders(const char *path, SpStatus *status) {
  SpPath prefix;
  int error = strlen(path) < SP_PATH_MAX ? 0 : ENAMETOOLONG;
  for (size_t length = sp_next_folder(path, 0); length > 0 && error == 0; length = sp_next_folder(path, length)) {
    (void)snprintf(prefix, sizeof prefix, "%.*s", (int)length, path);
    error = make_folder(prefix);
  }
  return !error || sp_system_refuse(status, "make its folder", error);
}

bool sp_remove_file(const char *path, SpStatus *status) {
  SpPath named;
  int error = sp_resolve_folder(path, named);
  error = error ? error : sp_remove(named);
  error = error ? error : sync_beside(named);
  return !error || sp_system_refuse(status, "remove", error);
}
