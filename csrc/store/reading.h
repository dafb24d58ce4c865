// Reading a save's file. Nothing here needs a Lua state.
#ifndef SP_READING_H
#define SP_READING_H

#include "system/system.h"

enum { SP_START_SIZE = 256 };

typedef enum {
  SP_WHOLE_FILE,
  SP_HEAD, // of a binary save, all before its body; of any other file, all
  SP_START // the same, but of any other file only SP_START_SIZE bytes, which hold a stamp in its usual place
} SpFileExtent;

// Reads a file into the empty `bytes`.
bool sp_read_file(const char *path, uint32_t max_bytes, SpFileExtent extent, SpBuffer *bytes, SpFileInfo *info,
                  SpStatus *status);
// Takes sp_hash of all but the first `skipped` bytes of a file, a piece at a time. False means that it could not.
bool sp_hash_file(const char *path, size_t skipped, uint64_t *hash);

static inline bool sp_same_bytes(const SpBuffer *a, const SpBuffer *b) {
  return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

#endif
