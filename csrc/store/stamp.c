#include "store/stamp.h"
#include "base/hash.h"
#include "store/reading.h"
#include <stdio.h>

#define START "$stamp order="

// Lua counts orders in floats, which are exact up to a little above this.
#define MOST_ORDER INT64_C(9000000000000000)

enum { MOST_TEXT = 127, SUM_DIGITS = 10, VALUES_SIZE = 4 };

typedef struct {
  const uint8_t *at, *end;
} Cursor;

// Of a document's pool: where its count is, where its first and last strings start, and where it ends.
typedef struct {
  const uint8_t *start, *first, *last, *end;
  uint64_t count;
} Pool;

static bool find_pool(const uint8_t *document, size_t size, Pool *pool) {
  if (size < VALUES_SIZE || sp_get_u32(document + size - VALUES_SIZE) > size - VALUES_SIZE) {
    return false;
  }
  const uint8_t *end = document + size - VALUES_SIZE;
  pool->start = document + sp_get_u32(end);
  pool->first = pool->last = pool->end = sp_get_varint(pool->start, end, &pool->count);
  for (uint64_t i = 0; pool->end && i < pool->count; i++) {
    uint64_t length;
    pool->last = sp_get_varint(pool->end, end, &length);
    pool->end = pool->last && length <= (size_t)(end - pool->last) ? pool->last + length : NULL;
  }
  return pool->end != NULL;
}

static uint8_t *put(uint8_t *at, const void *bytes, size_t size) {
  return (uint8_t *)memcpy(at, bytes, size) + size;
}

static size_t stamp_header(const SpDraft *draft, const char *text, uint8_t *out) {
  const uint8_t *header = draft->header;
  Pool pool;
  if (!find_pool(header, draft->header_size, &pool)) {
    return 0;
  }
  uint8_t *at = sp_put_varint(put(out, header, (size_t)(pool.start - header)), pool.count + 1);
  at = sp_put_varint(put(at, pool.first, (size_t)(pool.end - pool.first)), strlen(text));
  at = put(at, text, strlen(text));
  return (size_t)(put(at, pool.end, (size_t)(header + draft->header_size - pool.end)) - out);
}

// Of the stamp's numbers, and of the JSON that follows it. The stamp's sum is the low half.
static uint64_t hash_json(const SpStamp *stamp, uint64_t hash_of_rest) {
  return hash_of_rest ^ sp_mix(sp_mix((uint64_t)stamp->order) + (uint64_t)stamp->version);
}

// The text is a snapshot, so it is an object with keys.
static size_t stamp_json(const SpDraft *draft, const SpStamp *stamp, const char *text, uint8_t *out) {
  const char *json = draft->body;
  bool is_indented = json[1] == '\n';
  const char *after = is_indented ? "\": null," : "\":null,";
  uint8_t *digits = out + snprintf((char *)out, 2 * (size_t)MOST_TEXT, "{%s\"%s sum=", is_indented ? "\n  " : "", text);
  uint8_t *rest = digits + SUM_DIGITS;
  uint8_t *end = put(put(rest, after, strlen(after)), json + 1, draft->body_size - 1);
  char spelt[SUM_DIGITS + 1];
  uint32_t sum = (uint32_t)hash_json(stamp, sp_hash(rest, (size_t)(end - rest)));
  (void)snprintf(spelt, sizeof spelt, "%010lu", (unsigned long)sum);
  put(digits, spelt, SUM_DIGITS);
  return (size_t)(end - out);
}

bool sp_stamp_draft(SpDraft *draft, const SpStamp *stamp, uint32_t max_bytes, SpBuffer *bytes) {
  char text[MOST_TEXT + 1];
  (void)snprintf(text, sizeof text, START "%lld version=%lld format=%u", (long long)stamp->order,
                 (long long)stamp->version, draft->format);
  if (!sp_buffer_try_reserve(bytes, (draft->header ? draft->header_size : draft->body_size) + 2 * (size_t)MOST_TEXT)) {
    return false;
  }
  SpDraft stamped = *draft;
  if (draft->header) {
    stamped.header = bytes->data;
    stamped.header_size = bytes->size = stamp_header(draft, text, bytes->data);
  } else {
    stamped.body = bytes->data;
    stamped.body_size = bytes->size = stamp_json(draft, stamp, text, bytes->data);
  }
  if (bytes->size > 0 && stamped.header_size + stamped.body_size <= max_bytes) {
    *draft = stamped;
  }
  return true;
}

static bool take_text(Cursor *cursor, const char *text) {
  size_t length = strlen(text);
  bool found = (size_t)(cursor->end - cursor->at) >= length && memcmp(cursor->at, text, length) == 0;
  cursor->at += found ? length : 0;
  return found;
}

static bool take_number(Cursor *cursor, const char *label, int64_t *number) {
  if (!take_text(cursor, label)) {
    return false;
  }
  const uint8_t *first = cursor->at;
  for (*number = 0; cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9'; cursor->at++) {
    if (*number > MOST_ORDER / 10) {
      return false;
    }
    *number = *number * 10 + (*cursor->at - '0');
  }
  return cursor->at > first;
}

static SpStamp take_stamp(Cursor *cursor) {
  SpStamp stamp = {0};
  int64_t format;
  if (!take_number(cursor, START, &stamp.order)) {
    return (SpStamp){0};
  }
  stamp.vouches = take_number(cursor, " version=", &stamp.version) && take_number(cursor, " format=", &format) &&
                  format <= SP_LATEST_FORMAT;
  return stamp;
}

// An editor may have moved the key, or put a comment before it.
static SpStamp read_json_stamp(const uint8_t *bytes, size_t size, const char *path) {
  Cursor cursor = {bytes, bytes + size};
  bool is_in_place = take_text(&cursor, "{\"") || take_text(&cursor, "{\n  \"");
  SpStamp stamp = take_stamp(&cursor);
  while (stamp.order == 0 && cursor.at < cursor.end) {
    const uint8_t *dollar = memchr(cursor.at + 1, '$', (size_t)(cursor.end - cursor.at - 1));
    cursor.at = dollar ? dollar : cursor.end;
    stamp = take_stamp(&cursor);
    is_in_place = false;
  }
  int64_t given;
  stamp.vouches = stamp.vouches && is_in_place && take_number(&cursor, " sum=", &given);
  if (stamp.vouches) {
    uint64_t hash = sp_hash(cursor.at, (size_t)(cursor.end - cursor.at));
    stamp.vouches =
        (!path || sp_hash_file(path, (size_t)(cursor.at - bytes), &hash)) && given == (uint32_t)hash_json(&stamp, hash);
    stamp.hash = stamp.vouches ? hash_json(&stamp, hash) : 0;
  }
  return stamp;
}

SpStamp sp_read_stamp(const uint8_t *bytes, size_t size, const char *path) {
  if (!sp_looks_binary(bytes, size)) {
    return read_json_stamp(bytes, size, path);
  }
  SpFrame frame;
  SpStatus status;
  Pool pool;
  if (!sp_frame_read_head(bytes, size, SP_MAX_BYTES, &frame, &status) ||
      !find_pool(frame.header, frame.header_size, &pool)) {
    return (SpStamp){0};
  }
  return take_stamp(&(Cursor){pool.last, pool.end});
}
