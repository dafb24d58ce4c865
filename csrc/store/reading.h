// Reading a save's file. Nothing here needs a Lua state.
#ifndef SP_READING_H
#define SP_READING_H

#include "system/system.h"

// Reads a file into the empty `bytes`; with `head_only`, no more of a binary save than its head.
bool sp_read_file(const char *path, uint32_t max_bytes, bool head_only, SpBuffer *bytes, SpFileInfo *info,
                  SpStatus *status);

#endif
