#include "base/scalar.h"
#include "base/bytes.h"
#include "base/hash.h"

SpScalar sp_to_scalar(lua_State *L, int index) {
  int64_t integer;
  size_t length;
  switch (lua_type(L, index)) {
  case LUA_TSTRING: {
    const char *text = lua_tolstring(L, index, &length);
    return sp_string_scalar(text, length);
  }
  case LUA_TNUMBER:
    if (sp_to_integer(L, index, &integer)) {
      return sp_integer_scalar(integer);
    }
    return (SpScalar){.type = SP_FLOAT, .number = lua_tonumber(L, index)};
  case LUA_TBOOLEAN:
    return (SpScalar){.type = SP_BOOLEAN, .integer = lua_toboolean(L, index)};
  case LUA_TNIL:
  case LUA_TNONE:
    return (SpScalar){.type = SP_NONE};
  default:
    return (SpScalar){.type = SP_OTHER};
  }
}

void sp_push_id(lua_State *L, const SpScalar *id) {
  if (id->type == SP_INTEGER) {
    sp_push_integer(L, id->integer);
  } else if (id->type == SP_STRING) {
    lua_pushlstring(L, id->text, id->length);
  } else {
    lua_pushnil(L);
  }
}

void sp_push_scalar(lua_State *L, const SpScalar *scalar) {
  if (scalar->type == SP_BOOLEAN) {
    lua_pushboolean(L, (int)scalar->integer);
  } else if (scalar->type == SP_FLOAT) {
    lua_pushnumber(L, scalar->number);
  } else {
    sp_push_id(L, scalar);
  }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int sp_compare_scalars(const SpScalar *a, const SpScalar *b) {
  if (a->type != b->type) {
    return COMPARE(a->type, b->type);
  }
  if (a->type == SP_STRING) {
    int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
    return order != 0 ? order : COMPARE(a->length, b->length);
  }
  return a->type == SP_FLOAT ? COMPARE(a->number, b->number) : COMPARE(a->integer, b->integer);
}

uint64_t sp_hash_scalar(const SpScalar *scalar) {
  if (scalar->type == SP_STRING) {
    return sp_hash(scalar->text, scalar->length);
  }
  bool nan = scalar->type == SP_FLOAT && isnan(scalar->number);
  return sp_mix((nan ? 0 : (uint64_t)scalar->integer) + ((uint64_t)scalar->type << 56));
}

bool sp_make_integer(SpScalar *scalar) {
  int64_t integer = 0;
  if (scalar->type == SP_FLOAT && (scalar->number == 0 || sp_whole(scalar->number, &integer))) {
    *scalar = sp_integer_scalar(integer);
  }
  return scalar->type == SP_INTEGER;
}

bool sp_is_id(SpScalar *scalar) {
  if (scalar->type != SP_STRING) {
    return sp_make_integer(scalar);
  }
  for (uint32_t i = 0; i < scalar->length; i++) {
    char c = scalar->text[i];
    if (c != ' ' && (c < '\t' || c > '\r')) {
      return true;
    }
  }
  return false;
}
