// Numbers to and from decimal text, exactly, and the same in every locale.
#ifndef SP_DECIMAL_H
#define SP_DECIMAL_H

#include "base/scalar.h"

enum { SP_DECIMAL_MAX = 32 };

// Both write at most SP_DECIMAL_MAX bytes, with no terminator, and return their end.
char *sp_format_integer(char *at, int64_t integer);
// The shortest text that reads back as the finite `number`; it always has a point or an exponent.
char *sp_format_float(char *at, double number);

// Reads a well-formed JSON number and returns its end. One that Lua cannot hold comes back as SP_NONE.
const char *sp_parse_number(const char *at, SpScalar *number);

#endif
