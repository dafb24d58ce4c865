#include "store/aside.h"
#include "store/reading.h"
#include "store/temporary.h"
#include <errno.h>
#include <stdio.h>

enum { DAMAGED_KEPT = 5, MOST_DIGITS = 8 };

static int name_aside(const char *stem, SpVerdict verdict, unsigned number, SpPath path) {
  int length = snprintf(path, SP_PATH_MAX, "%s.%s-%u", stem, sp_verdict_name(verdict), number);
  return length < SP_PATH_MAX ? 0 : ENAMETOOLONG;
}

static int highest_first(const void *a, const void *b) {
  return (*(const unsigned *)a < *(const unsigned *)b) - (*(const unsigned *)a > *(const unsigned *)b);
}

// The numbers in use, highest first. None, if the folder cannot be listed.
static SpBuffer find_numbers(const char *stem, SpVerdict verdict) {
  SpPath path;
  SpBuffer names = {0};
  SpBuffer numbers = {0};
  if (sp_beside(stem, ".", path) == 0 && sp_list_folder(path, &names) == 0 && name_aside(stem, verdict, 0, path) == 0 &&
      sp_buffer_try_reserve(&numbers, names.size)) {
    const char *start = sp_file_name(path);
    size_t length = strlen(start) - 1;
    for (size_t at = 0; at < names.size; at += strlen((char *)names.data + at) + 1) {
      const char *name = (char *)names.data + at;
      size_t digits = strncmp(name, start, length) == 0 ? strspn(name + length, "0123456789") : 0;
      if (digits > 0 && digits <= MOST_DIGITS && name[length] != '0' && name[length + digits] == '\0') {
        SP_ITEMS(unsigned, numbers)[SP_COUNT(unsigned, numbers)] = (unsigned)strtoul(name + length, NULL, 10);
        numbers.size += sizeof(unsigned);
      }
    }
    qsort(numbers.data, SP_COUNT(unsigned, numbers), sizeof(unsigned), highest_first);
  }
  sp_buffer_free(&names);
  return numbers;
}

int sp_next_aside(const char *stem, SpAside *aside, SpPath path) {
  SpBuffer numbers = find_numbers(stem, aside->verdict);
  unsigned number = numbers.size > 0 ? SP_ITEMS(unsigned, numbers)[0] : 0;
  sp_buffer_free(&numbers);
  SpFileInfo info;
  int error = 0;
  while (error == 0) {
    error = name_aside(stem, aside->verdict, ++number, path);
    error = error ? error : sp_file_info(path, &info);
  }
  aside->number = number;
  return error == ENOENT ? 0 : error;
}

static bool holds(const char *path, const SpBuffer *bytes) {
  SpBuffer other = {0};
  SpFileInfo info;
  SpStatus status;
  bool same = sp_file_info(path, &info) == 0 && info.is_file && info.size == bytes->size &&
              sp_read_file(path, SP_MAX_BYTES, SP_WHOLE_FILE, &other, &info, &status) && sp_same_bytes(&other, bytes);
  sp_buffer_free(&other);
  return same;
}

// A newer save is set aside when it is replaced, and again when it leaves the backups. A crash repeats a step, too.
static bool find_same(const char *stem, const SpJudged *file, SpAside *aside) {
  SpBuffer numbers = find_numbers(stem, file->verdict);
  uint32_t count = SP_COUNT(unsigned, numbers);
  if (file->verdict == SP_DAMAGED && count > 1) {
    count = 1; // an earlier one may be pruned soon
  }
  *aside = (SpAside){.verdict = file->verdict, .how = SP_FOUND};
  for (uint32_t i = 0; i < count && aside->number == 0; i++) {
    SpPath path;
    unsigned number = SP_ITEMS(unsigned, numbers)[i];
    if (name_aside(stem, file->verdict, number, path) == 0 && holds(path, &file->bytes)) {
      aside->number = number;
    }
  }
  sp_buffer_free(&numbers);
  return aside->number > 0;
}

// The new name is synced at once, since the old one is about to be given to another file.
static bool rename_aside(const char *stem, const char *from, SpAside *aside, SpStatus *status) {
  SpPath to;
  int error = sp_next_aside(stem, aside, to);
  error = error ? error : sp_rename(from, to);
  if (error == 0) {
    error = sp_sync_beside(to);
    if (error) {
      (void)sp_rename(to, from);
    }
  }
  if (error) {
    aside->number = 0;
  }
  return !error || sp_system_refuse(status, "rename", error);
}

bool sp_copy_aside(const char *stem, const SpJudged *file, SpAside *aside, SpStatus *status) {
  SpPath copy;
  if (find_same(stem, file, aside)) {
    return true;
  }
  if (!sp_write_temporary(stem, &file->info, file->info.changed_at, file->bytes.data, file->bytes.size, copy, status)) {
    return false;
  }
  aside->how = SP_COPIED;
  if (!rename_aside(stem, copy, aside, status)) {
    sp_remove(copy);
    return false;
  }
  return true;
}

bool sp_move_aside(const char *stem, const char *path, const SpJudged *file, SpAside *aside, SpStatus *status) {
  if (file->bytes.data && find_same(stem, file, aside)) {
    return true;
  }
  *aside = (SpAside){.verdict = file->verdict, .how = SP_MOVED};
  return rename_aside(stem, path, aside, status);
}

void sp_undo_aside(const char *stem, const char *path, const SpAside *aside) {
  SpPath kept;
  if (aside->number > 0 && aside->how != SP_FOUND && name_aside(stem, aside->verdict, aside->number, kept) == 0) {
    (void)(aside->how == SP_MOVED ? sp_rename(kept, path) : sp_remove(kept));
  }
}

void sp_prune_damaged(const char *stem) {
  SpBuffer numbers = find_numbers(stem, SP_DAMAGED);
  for (uint32_t i = DAMAGED_KEPT; i < SP_COUNT(unsigned, numbers); i++) {
    SpPath path;
    if (name_aside(stem, SP_DAMAGED, SP_ITEMS(unsigned, numbers)[i], path) == 0) {
      (void)sp_remove(path);
    }
  }
  sp_buffer_free(&numbers);
}
