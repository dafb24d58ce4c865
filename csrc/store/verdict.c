#include "store/verdict.h"
#include "base/hash.h"
#include "store/reading.h"

enum { BITS_BEYOND_A_FLOAT = 11 };

const char *sp_verdict_name(SpVerdict verdict) {
  static const char *const NAMES[SP_VERDICTS] = {"sound", "newer", "unreadable", "damaged", "foreign", "legacy"};
  return NAMES[verdict];
}

uint64_t sp_digest(const uint8_t *bytes, size_t size, const SpStamp *stamp) {
  SpFrame frame;
  SpStatus status;
  bool has_head = sp_looks_binary(bytes, size) && sp_frame_read_head(bytes, size, SP_MAX_BYTES, &frame, &status);
  return (stamp->hash ? stamp->hash : sp_hash(bytes, has_head ? frame.head_size : size)) >> BITS_BEYOND_A_FLOAT;
}

static SpVerdict judge(const SpFindings *findings, const uint8_t *bytes, size_t size) {
  SpFrame frame;
  SpStatus status;
  bool is_binary = sp_has_magic(bytes, size);
  if (is_binary && !sp_frame_read(bytes, size, SP_MAX_BYTES, &frame, &status)) {
    return strcmp(status.code, "corrupt") == 0   ? SP_DAMAGED
           : strcmp(status.code, "too_new") == 0 ? SP_NEWER
                                                 : SP_UNREADABLE;
  }
  SpStamp stamp = sp_read_stamp(bytes, size, NULL);
  uint64_t digest = sp_digest(bytes, size, &stamp);
  for (unsigned i = 0; i < findings->count; i++) {
    if (findings->files[i].digest == digest) {
      return findings->files[i].verdict;
    }
  }
  if (stamp.vouches) {
    return stamp.version > findings->version ? SP_NEWER : SP_SOUND;
  }
  return SP_UNREADABLE; // it has come since the call, and nothing says what it is
}

bool sp_judge_file(const SpFindings *findings, const char *path, SpJudged *file, SpStatus *status) {
  bool read = sp_read_file(path, SP_MAX_BYTES, SP_WHOLE_FILE, &file->bytes, &file->info, status);
  file->verdict = read ? judge(findings, file->bytes.data, file->bytes.size) : SP_UNREADABLE;
  return read;
}
