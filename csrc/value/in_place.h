// The writer's way through plain data, where this Lua's tables can be read in place. Only the writer's files include
// this.
#ifndef SP_IN_PLACE_H
#define SP_IN_PLACE_H

#include "value/writer_frame.h"

typedef enum {
  SP_DECLINED, // nothing was written
  SP_WRITTEN,
  SP_HANDED_OVER // part was, and frames are open for the rest
} SpProgress;

// in_place.c

// For a table that has yet to be told from an object, a constant, or one that was written before.
SpProgress sp_begin_in_place(SpWriter *writer, int index);
// For one that is known to be written here, as what it holds.
SpProgress sp_open_in_place(SpWriter *writer, int index, bool copy);
SpProgress sp_open_fields_in_place(SpWriter *writer, int object, const SpRawEntries *fields);
// Goes on with the top frame, an SP_FROM_SEQUENCE one, as far as it can. Returns whether it has opened others.
bool sp_resume_in_place(SpWriter *writer, SpWriterFrame *frame);

// flat_table.c: large tables with only scalars in them. Each writes all of it and returns true, or writes nothing.

bool sp_write_raw_numbers(SpWriter *writer, SpRawTable table, uint32_t count);
bool sp_write_flat_table(SpWriter *writer, SpRawTable table);

// Spells a number or a boolean; NULL for any other value.
SP_INLINE uint8_t *sp_spell_raw(const SpWriter *writer, uint8_t *at, SpRaw value) {
  int64_t integer;
  if (sp_raw_is_number(value)) {
    return sp_raw_is_integer(value, &integer) ? sp_spell_integer(at, integer)
                                              : sp_spell_float(at, sp_float_to_write(writer, sp_raw_float(value)));
  }
  *at = sp_raw_is_true(value) ? SP_TAG_TRUE : SP_TAG_FALSE;
  return sp_raw_is_boolean(value) ? at + 1 : NULL;
}

// It fails, and writes nothing, if the string must be on the stack for that.
SP_INLINE bool sp_write_raw_string(SpWriter *writer, SpRawString string) {
  bool is_written =
      sp_write_text(writer->L, &writer->dictionary, &writer->out, sp_raw_text(string), sp_raw_length(string));
  sp_check_size(writer);
  return is_written;
}

#endif
