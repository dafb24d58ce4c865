// Reading a save's file. Nothing here needs a Lua state.
#ifndef SP_READING_H
#define SP_READING_H

#include "system/system.h"

typedef enum {
  SP_WHOLE_FILE,
  SP_HEAD, // of a binary save, all before its body; of any other file, all
  SP_START // the same, but of any other file only enough to hold a stamp that is in its usual place
} SpFileExtent;

// Reads a file into the empty `bytes`.
bool sp_read_file(const char *path, uint32_t max_bytes, SpFileExtent extent, SpBuffer *bytes, SpFileInfo *info,
                  SpStatus *status);

static inline bool sp_same_bytes(const SpBuffer *a, const SpBuffer *b) {
  return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

#endif
