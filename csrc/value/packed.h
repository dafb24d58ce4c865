// Long sequences of one sort of number, with no tag for each.
#ifndef SP_PACKED_H
#define SP_PACKED_H

#include "value/document.h"

// Writes the table if it holds only the values 1 to `length`, all integers or all floats; else writes nothing.
// `canonical` writes every NaN as the same bytes.
bool sp_write_packed(lua_State *L, SpBuffer *out, int table, uint32_t length, bool canonical);
// Pushes the table of the `count` numbers at the cursor.
void sp_read_packed(SpCursor *cursor, SpTag tag, uint32_t count);
// Prepares a Lua state for that.
void sp_open_packed(lua_State *L);

SP_INLINE double sp_canonical(double number) {
  static const uint8_t QUIET_NAN[8] = {0, 0, 0, 0, 0, 0, 0xF8, 0x7F};
  return isnan(number) ? sp_get_float(QUIET_NAN) : number;
}

#endif
