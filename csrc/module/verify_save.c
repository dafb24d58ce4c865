// Whether a file is a saved world that a load would not call corrupt. Threads ask, so there is no Lua state.
#include "module/store.h"
#include "json/parse.h"
#include <stdlib.h>

static bool refuse_other(SpStatus *status) {
  return sp_refuse(status, "corrupt", "not a saved world");
}

// A save that is too new or too large to read here is whole all the same.
static bool is_whole_binary(const SpBuffer *file, SpStatus *status) {
  SpFrame frame;
  if (!sp_frame_read(file->data, file->size, SP_MAX_BYTES, &frame, status)) {
    return strcmp(status->code, "corrupt") != 0;
  }
  return (frame.flags & SP_FRAME_WORLD) || refuse_other(status);
}

static int compare_keys(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool has_distinct_keys(const cJSON *object, SpBuffer *scratch, SpStatus *status) {
  size_t count = (size_t)cJSON_GetArraySize(object);
  if (!sp_buffer_try_reserve(scratch, count * sizeof(const char *))) {
    return sp_refuse_memory(status);
  }
  const char **keys = SP_ITEMS(const char *, *scratch);
  const cJSON *member = object->child;
  for (size_t i = 0; i < count; i++, member = member->next) {
    keys[i] = member->string;
  }
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 1; i < count; i++) {
    if (strcmp(keys[i - 1], keys[i]) == 0) {
      return sp_refuse(status, "corrupt", "duplicate key");
    }
  }
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than cJSON has just gone
static bool repeats_no_key(const cJSON *value, SpBuffer *scratch, SpStatus *status) {
  bool distinct = !cJSON_IsObject(value) || has_distinct_keys(value, scratch, status);
  for (const cJSON *item = value->child; distinct && item; item = item->next) {
    distinct = repeats_no_key(item, scratch, status);
  }
  return distinct;
}

static bool is_whole_json(const SpBuffer *file, SpStatus *status) {
  SpJson json = {.text = (const char *)file->data, .size = file->size};
  SpBuffer scratch = {0};
  bool whole = sp_json_parse(&json, status) && repeats_no_key(json.root, &scratch, status) &&
               (cJSON_GetObjectItemCaseSensitive(json.root, "savepoint") || refuse_other(status));
  sp_buffer_free(&scratch);
  sp_json_free(&json);
  return whole;
}

bool sp_is_whole_world(const SpBuffer *file, SpStatus *status) {
  return sp_looks_binary(file->data, file->size) ? is_whole_binary(file, status) : is_whole_json(file, status);
}
