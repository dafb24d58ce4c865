// The library's Lua sources, which write_modules.lua turns into C.
#ifndef SP_MODULES_H
#define SP_MODULES_H

#include <stddef.h>

typedef struct {
  const char *name, *chunk_name;
  const unsigned char *source;
  size_t size;
} SpModule;

// The last has no name.
extern const SpModule SP_MODULES[];

#endif
