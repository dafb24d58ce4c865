#include "store/files.h"
#include "store/temporary.h"
#include <errno.h>
#include <stdio.h>

bool sp_aim(SpDestination *destination, const char *path, SpStatus *status) {
  int error = sp_resolve(path, destination->target);
  destination->saved_at = sp_now();
  return !error || sp_system_refuse(status, "write in its folder", error);
}

bool sp_aim_at_slot(SpDestination *destination, const char *path, const char *stem, const char *aside_stem,
                    const char *other_format, SpStatus *status) {
  SpPath absolute;
  int error = sp_resolve_folder(path, absolute);
  error = error ? error : sp_beside(absolute, stem, destination->backups.stem);
  error = error ? error : sp_beside(absolute, aside_stem, destination->backups.aside_stem);
  error = error || !other_format ? error : sp_beside(absolute, other_format, destination->other_format);
  return !error || sp_system_refuse(status, "write in its folder", error);
}

static bool share_folder(const char *a, const char *b) {
  size_t length = (size_t)(sp_file_name(a) - a);
  return (size_t)(sp_file_name(b) - b) == length && strncmp(a, b, length) == 0;
}

// The files that a destination has before the save.
typedef struct {
  SpFileInfo current_info, other_info;
  bool has_current, has_other;
  SpKept current, other;
} Earlier;

static bool look_at_earlier(const SpDestination *destination, Earlier *earlier, SpStatus *status) {
  const SpFileInfo *current = &earlier->current_info;
  const SpFileInfo *other = &earlier->other_info;
  int error = sp_file_info(destination->target, &earlier->current_info);
  if (error && error != ENOENT) {
    return sp_system_refuse(status, "look at the earlier save", error);
  }
  earlier->has_current = error == 0;
  earlier->has_other = destination->other_format[0] &&
                       sp_file_info(destination->other_format, &earlier->other_info) == 0 && other->is_file &&
                       !(earlier->has_current && current->device == other->device && current->number == other->number);
  return !earlier->has_current || current->is_file ||
         sp_refuse(status, "io", "cannot write: it is %s", current->is_folder ? "a folder" : "not an ordinary file");
}

// The older of two files goes first, so that the newer becomes the first backup.
static bool keep_earlier(const SpDestination *destination, Earlier *earlier, SpStatus *status) {
  const SpBackups *backups = &destination->backups;
  bool other_first = earlier->has_other && destination->other_is_older;
  bool other_last = earlier->has_other && !other_first;
  return (!other_first || sp_keep_file(backups, destination->other_format, false, &earlier->other, status)) &&
         (!earlier->has_current || sp_keep_file(backups, destination->target, true, &earlier->current, status)) &&
         (!other_last || sp_keep_file(backups, destination->other_format, false, &earlier->other, status));
}

// Prunes, and returns what a player would most want to hear of.
static SpAside finish_setting_aside(const SpDestination *destination, const Earlier *earlier) {
  const SpAside *all[] = {&earlier->current.file, &earlier->other.file, &earlier->current.backup,
                          &earlier->other.backup};
  SpAside first = {0};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) { // NOLINT(bugprone-sizeof-expression)
    bool is_news = all[i]->number > 0 && (i < 2 || all[i]->how != SP_FOUND);
    if (is_news && first.number == 0) {
      first = *all[i];
    }
    if (is_news && all[i]->verdict == SP_DAMAGED) {
      sp_prune_damaged(destination->backups.aside_stem);
    }
  }
  return first;
}

// The new save is in place, and durable, before the slot's file in the other format goes.
static bool make_durable(const SpDestination *destination, bool retires, SpStatus *status) {
  const char *stem = destination->backups.stem;
  int error = sp_sync_beside(destination->target);
  if (error == 0 && retires) {
    (void)sp_remove(destination->other_format); // if it stays, it is the older of the two
  }
  if (error == 0 && stem[0] && (retires || !share_folder(stem, destination->target))) {
    error = sp_sync_beside(stem);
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

static bool replace_file(const SpDestination *destination, const void *bytes, size_t size, SpWritten *written,
                         SpStatus *status) {
  Earlier earlier = {0};
  if (!look_at_earlier(destination, &earlier, status)) {
    return false;
  }
  sweep(destination);
  SpPath temporary;
  const SpFileInfo *like = earlier.has_current ? &earlier.current_info : earlier.has_other ? &earlier.other_info : NULL;
  if (!sp_write_temporary(destination->target, like, destination->saved_at, bytes, size, temporary, status)) {
    return false;
  }
  bool ready = !destination->backups.stem[0] || keep_earlier(destination, &earlier, status);
  int error = ready ? sp_rename(temporary, destination->target) : 0;
  if (!ready || error) {
    sp_remove(temporary);
    sp_undo_aside(destination->backups.aside_stem, destination->target, &earlier.current.file);
    sp_undo_aside(destination->backups.aside_stem, destination->other_format, &earlier.other.file);
    return ready && sp_system_refuse(status, "rename", error);
  }
  *written = (SpWritten){size, finish_setting_aside(destination, &earlier)};
  return make_durable(destination, earlier.other.may_go, status);
}

bool sp_write_draft(const SpDestination *destination, const SpDraft *draft, const SpConversion *conversion,
                    SpWritten *written, SpStatus *status) {
  SpDraft ready = *draft;
  SpBuffer text = {0};
  SpBuffer stamped = {0};
  SpBuffer framed = {0};
  if (conversion->run) {
    if (!conversion->run(conversion, draft, &text, status)) {
      return false;
    }
    ready = (SpDraft){.body = text.data, .body_size = text.size, .format = draft->format};
  }
  bool done = destination->stamp.order == 0 ||
              sp_stamp_draft(&ready, &destination->stamp, destination->max_bytes, &stamped) || sp_refuse_memory(status);
  if (done && ready.header) {
    done = sp_frame_draft(&framed, &ready, status);
    ready = (SpDraft){.body = framed.data, .body_size = framed.size};
  }
  done = done && replace_file(destination, ready.body, ready.body_size, written, status);
  sp_buffer_free(&text);
  sp_buffer_free(&stamped);
  sp_buffer_free(&framed);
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
  return error ? error : sp_sync_beside(made);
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
  error = error ? error : sp_sync_beside(named);
  return !error || sp_system_refuse(status, "remove", error);
}
