// A boolean, number or string held outside Lua's stack: a key in a path, an ID, a value to sort by.
#ifndef SP_SCALAR_H
#define SP_SCALAR_H

#include "base/compat.h"
#include <string.h>

// In the order that they sort. SP_OTHER stands for any table, function or userdata.
typedef enum { SP_NONE, SP_BOOLEAN, SP_INTEGER, SP_FLOAT, SP_STRING, SP_OTHER } SpScalarType;

typedef struct {
  union {
    int64_t integer; // a boolean too
    double number;
    const char *text; // good only while whatever holds the string lives
  };
  uint32_t length;
  SpScalarType type;
} SpScalar;

SP_INLINE SpScalar sp_integer_scalar(int64_t integer) {
  return (SpScalar){.type = SP_INTEGER, .integer = integer};
}

SP_INLINE SpScalar sp_string_scalar(const char *text, size_t length) {
  return (SpScalar){.type = SP_STRING, .text = text, .length = length < UINT32_MAX ? (uint32_t)length : UINT32_MAX};
}

static inline bool sp_is_text(SpScalar scalar, const char *text) {
  return scalar.type == SP_STRING && scalar.length == strlen(text) && memcmp(scalar.text, text, scalar.length) == 0;
}

SP_INLINE bool sp_same_string(const SpScalar *a, const SpScalar *b) {
  return a->type == SP_STRING && b->type == SP_STRING && a->length == b->length &&
         (a->text == b->text || memcmp(a->text, b->text, a->length) == 0);
}

// Whether the value at `index`, of any type, is saved as an integer.
SP_INLINE bool sp_is_integer(lua_State *L, int index, int64_t *integer) {
  // Where there is cdata there is one number type, whose test takes any other value for a number.
  return sp_to_integer(L, index, integer) && (SP_TCDATA < 0 || lua_type(L, index) == LUA_TNUMBER);
}

SpScalar sp_to_scalar(lua_State *L, int index);
// Pushes an ID or a name; nil for any other scalar.
void sp_push_id(lua_State *L, const SpScalar *id);
// Pushes a boolean, a number or a string.
void sp_push_scalar(lua_State *L, const SpScalar *scalar);
// A total order in which strings go by their bytes, whatever the locale.
int sp_compare_scalars(const SpScalar *a, const SpScalar *b);
uint64_t sp_hash_scalar(const SpScalar *scalar);
// Turns 3.0 into 3, and says whether the scalar is now an integer.
bool sp_make_integer(SpScalar *scalar);
// Whether it is an integer or a string that is not blank.
bool sp_is_id(SpScalar *scalar);

#endif
