// Binary to JSON. The binary writer has already checked the value, found its shared tables and sorted its keys.
#ifndef SP_JSON_WRITER_H
#define SP_JSON_WRITER_H

#include "base/map.h"
#include "value/document.h"

typedef struct {
  bool pretty;
  uint32_t max_bytes;
  SpBuffer out;
  SpCursor cursor;
  SpMap labels;        // offset + 1 -> label, for shared tables
  SpBuffer fit_shapes; // for each shape: 0 if not looked at, else whether its keys can be JSON's, plus 1
  SpBuffer path;       // SpScalar: the key that is being written at each level, if any
  uint32_t nesting, indent;
} SpJsonWriter;

void sp_write_json(SpJsonWriter *writer, lua_State *L, const SpDocument *document);
void sp_json_writer_free(SpJsonWriter *writer);

#endif
