// An engine's own cJSON and zstd, of versions that savepoint cannot use. It must call none of them.
#include <stdlib.h>

#define ENDS_THE_PROGRAM(name) \
  void name(void) { \
    abort(); \
  }

ENDS_THE_PROGRAM(cJSON_ParseWithLengthOpts)
ENDS_THE_PROGRAM(cJSON_Delete)
ENDS_THE_PROGRAM(ZSTD_compress)
ENDS_THE_PROGRAM(ZSTD_decompress)
ENDS_THE_PROGRAM(XXH64)
