// Long sequences of one sort of number, written without a tag for each.
#ifndef SP_PACKED_H
#define SP_PACKED_H

#include "value/format.h"

// Writes the values 1 to `count` of `table` if they are all integers or all floats; else writes nothing.
// `canonical` writes every NaN as the same bytes.
bool sp_write_packed(lua_State *L, SpBuffer *out, int table, uint32_t count, bool canonical);

SP_INLINE double sp_canonical(double number) {
  static const uint8_t QUIET_NAN[8] = {0, 0, 0, 0, 0, 0, 0xF8, 0x7F};
  return isnan(number) ? sp_get_float(QUIET_NAN) : number;
}

#endif
