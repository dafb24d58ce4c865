// JSON text to a cJSON tree, with nothing let through and nothing lost. It needs no Lua state.
//
// cJSON accepts bad UTF-8, bad escapes and bad numbers, keeps only a double of a number, and ends a string at
// \u0000. So one pass first checks each token and notes where it starts, and cJSON gets a copy in which
// - a number is 0, and the numbers that follow it in an array are blank: they are read from the text itself;
// - \u0000 is six bytes of SP_JSON_NUL, which UTF-8 never holds;
// - comments and trailing commas are blank.
// The pass checks the whole grammar, so if cJSON then fails, it was refused memory.
#ifndef SP_JSON_PARSE_H
#define SP_JSON_PARSE_H

#include "base/buffer.h"
#include <cJSON.h>

enum { SP_JSON_NUL = 0xFF };

// A key, a string, or a run of numbers.
typedef struct {
  uint32_t offset, numbers;
} SpJsonToken;

typedef struct {
  const char *text; // terminated by a zero byte
  size_t size;
  SpBuffer tokens; // SpJsonToken, in the order of the text
  SpBuffer copy;
  cJSON *root;
  uint32_t nesting; // of tables and typed values, as `limits.depth` counts them; sp_push_json finds it
} SpJson;

bool sp_json_parse(SpJson *json, SpStatus *status);
void sp_json_free(SpJson *json);
// Fills in `status` with the line and column of `offset`, then the cause, and returns false.
bool sp_json_refuse(const SpJson *json, SpStatus *status, const char *code, size_t offset, const char *cause);

#endif
