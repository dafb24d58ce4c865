#include "base/message.h"
#include "base/class_name.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/utf8.h"
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_STRING = 256, STEPS_AT_EACH_END = 32 };

void sp_say(SpMessage *message, const char *pattern, ...) {
  char *end = message->text + message->length;
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(end, sizeof message->text - message->length, pattern, arguments);
  va_end(arguments);
  message->length += strlen(end);
}

void sp_say_name(SpMessage *message, const SpScalar *name) {
  const uint8_t *start = (const uint8_t *)name->text;
  const uint8_t *end = start + name->length;
  const uint8_t *at = start;
  while (at < end && at - start < LONGEST_STRING) {
    size_t length = sp_utf8_length(at, end);
    bool control = *at < 0x20 || *at == 0x7F || (length == 2 && *at == 0xC2 && at[1] < 0xA0);
    if (length == 0 || control) {
      sp_say(message, *at == '\n' ? "\\n" : "\\x%02X", *at);
      at++;
    } else {
      sp_say(message, "%s%.*s", *at == '"' || *at == '\\' ? "\\" : "", (int)length, (const char *)at);
      at += length;
    }
  }
  sp_say(message, "%s", at < end ? "..." : "");
}

void sp_say_scalar(SpMessage *message, const SpScalar *scalar) {
  char digits[SP_DECIMAL_MAX];
  switch (scalar->type) {
  case SP_NONE:
    sp_say(message, "nil");
    break;
  case SP_BOOLEAN:
    sp_say(message, scalar->integer ? "true" : "false");
    break;
  case SP_INTEGER:
    sp_say(message, "%lld", (long long)scalar->integer);
    break;
  case SP_FLOAT:
    if (isfinite(scalar->number)) {
      sp_say(message, "%.*s", (int)(sp_format_float(digits, scalar->number) - digits), digits);
    } else {
      sp_say(message, isnan(scalar->number) ? "NaN" : scalar->number > 0 ? "inf" : "-inf");
    }
    break;
  case SP_STRING:
    sp_say(message, "\"");
    sp_say_name(message, scalar);
    sp_say(message, "\"");
    break;
  case SP_OTHER:
    sp_say(message, "<key>");
  }
}

void sp_say_value(SpMessage *message, lua_State *L, int index) {
  SpScalar scalar = sp_to_scalar(L, index);
  if (scalar.type != SP_OTHER) {
    sp_say_scalar(message, &scalar);
    return;
  }
  const char *noun = lua_istable(L, index) ? "class" : "type";
  sp_say(message, "a %s", lua_isthread(L, index) ? "coroutine" : luaL_typename(L, index));
  if (sp_push_class_name(L, index)) {
    SpScalar name = sp_to_scalar(L, -1);
    sp_say(message, " of %s ", noun);
    sp_say_name(message, &name);
    lua_pop(L, 1);
  }
}

static bool is_identifier(const SpScalar *key) {
  if (key->type != SP_STRING || key->length == 0) {
    return false;
  }
  for (uint32_t i = 0; i < key->length; i++) {
    char c = key->text[i];
    if (!(c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (i > 0 && c >= '0' && c <= '9'))) {
      return false;
    }
  }
  return true;
}

void sp_say_path(SpMessage *message, const void *walk, uint32_t depth, SpPathStep step) {
  size_t start = message->path_start = message->length;
  for (uint32_t i = 0; i < depth; i++) {
    if (i == STEPS_AT_EACH_END && depth > 3 * STEPS_AT_EACH_END) {
      i = depth - STEPS_AT_EACH_END;
      sp_say(message, "<%u more>", (unsigned)(i - STEPS_AT_EACH_END));
    }
    SpScalar key = step(walk, i);
    if (is_identifier(&key)) {
      sp_say(message, "%s", message->length > start ? "." : "");
      sp_say_name(message, &key);
    } else if (key.type != SP_NONE) {
      sp_say(message, "[");
      sp_say_scalar(message, &key);
      sp_say(message, "]");
    }
  }
  message->path_end = message->length;
  sp_say(message, "%s", message->length > start ? ": " : "");
}

void sp_complain(lua_State *L, int complaints, uint32_t entry, const SpMessage *message) {
  if (!complaints) {
    sp_fail(L, "invalid", "%s", message->text);
  }
  size_t path_length = message->path_end - message->path_start;
  size_t cause_start = message->path_end + (path_length > 0 ? strlen(": ") : 0);
  lua_createtable(L, 0, 4);
  lua_pushstring(L, message->text);
  lua_setfield(L, -2, "message");
  lua_pushlstring(L, message->text + message->path_start, path_length);
  lua_setfield(L, -2, "path");
  lua_pushstring(L, cause_start < message->length ? message->text + cause_start : "");
  lua_setfield(L, -2, "cause");
  if (entry > 0) {
    sp_push_integer(L, entry);
    lua_setfield(L, -2, "entry");
  }
  sp_append(L, complaints);
}
