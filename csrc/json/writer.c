// NOLINTBEGIN(misc-no-recursion): it goes no deeper than cJSON reads
#include "json/writer.h"
#include "base/decimal.h"
#include "base/message.h"
#include "base/utf8.h"
#include "value/writer.h"
#include "json/base64.h"
#include "json/tags.h"
#include "json/text.h"
#include <cJSON.h>

enum { NUMBERS_PER_LINE = 16 };

static void write_value(SpJsonWriter *writer);

SP_INLINE void put_char(SpJsonWriter *writer, char c) {
  *(char *)sp_buffer_extend(writer->cursor.L, &writer->out, 1) = c;
}

SP_INLINE void put_text(SpJsonWriter *writer, const char *text) {
  sp_buffer_add(writer->cursor.L, &writer->out, text, strlen(text));
}

SP_INLINE void put_separator(SpJsonWriter *writer, char separator) {
  put_char(writer, separator);
  if (writer->pretty) {
    put_char(writer, ' ');
  }
}

SP_INLINE void put_line_break(SpJsonWriter *writer) {
  if (writer->pretty) {
    size_t spaces = 2 * (size_t)writer->indent;
    put_char(writer, '\n');
    memset(sp_buffer_extend(writer->cursor.L, &writer->out, spaces), ' ', spaces);
  }
}

static void check_size(const SpJsonWriter *writer) {
  if (writer->out.size > writer->max_bytes) {
    sp_fail_size(writer->cursor.L, writer->max_bytes);
  }
}

static SpScalar path_step(const void *path, uint32_t depth) {
  return ((const SpScalar *)path)[depth];
}

static SP_APART _Noreturn void fail_nesting(const SpJsonWriter *writer) {
  SpMessage where;
  sp_message_start(&where);
  sp_say_path(&where, writer->path.data, writer->nesting, path_step);
  sp_fail(writer->cursor.L, "limit", "%sthe data is nested deeper than the %d levels of JSON; binary goes deeper",
          where.text, CJSON_NESTING_LIMIT);
}

SP_INLINE void note_key(SpJsonWriter *writer, SpScalar key) {
  SP_ITEMS(SpScalar, writer->path)[writer->nesting - 1] = key;
}

SP_INLINE void open_bracket(SpJsonWriter *writer, char bracket) {
  if (writer->nesting == CJSON_NESTING_LIMIT) {
    fail_nesting(writer);
  }
  writer->nesting++;
  note_key(writer, (SpScalar){.type = SP_NONE});
  put_char(writer, bracket);
}

SP_INLINE void close_bracket(SpJsonWriter *writer, char bracket) {
  writer->nesting--;
  put_char(writer, bracket);
}

// A block is an array or object with a line for each item.
SP_INLINE void open_block(SpJsonWriter *writer, char bracket) {
  open_bracket(writer, bracket);
  writer->indent++;
}

SP_INLINE void begin_item(SpJsonWriter *writer, uint32_t item) {
  if (item > 0) {
    put_char(writer, ',');
  }
  put_line_break(writer);
}

SP_INLINE void close_block(SpJsonWriter *writer, char bracket) {
  writer->indent--;
  put_line_break(writer);
  close_bracket(writer, bracket);
}

static void open_tag(SpJsonWriter *writer, SpJsonTag tag) {
  open_bracket(writer, '{');
  put_char(writer, '"');
  put_text(writer, sp_json_tag_key(tag));
  put_char(writer, '"');
  put_separator(writer, ':');
}

static void put_escape(SpJsonWriter *writer, uint8_t c) {
  static const char PLAIN[] = "\"\\\n\r\t";
  static const char ESCAPED[] = "\"\\nrt";
  static const char HEX[] = "0123456789abcdef";
  const char *plain = memchr(PLAIN, c, sizeof PLAIN - 1);
  put_char(writer, '\\');
  if (plain) {
    put_char(writer, ESCAPED[plain - PLAIN]);
  } else {
    put_text(writer, "u00");
    put_char(writer, HEX[c >> 4]);
    put_char(writer, HEX[c & 15]);
  }
}

// Returns false, part of the way through, if the string is not UTF-8.
static bool put_quoted(SpJsonWriter *writer, const SpScalar *string) {
  lua_State *L = writer->cursor.L;
  const uint8_t *run = (const uint8_t *)string->text;
  const uint8_t *end = run + string->length;
  put_char(writer, '"');
  for (const uint8_t *at = sp_skip_plain(run, end); at < end; at = sp_skip_plain(at, end)) {
    size_t length = sp_utf8_length(at, end);
    if (length == 0) {
      return false;
    }
    // The second set of control characters is escaped too, so that the text is safe in a terminal.
    if (length == 1 || (*at == 0xC2 && at[1] < 0xA0)) {
      sp_buffer_add(L, &writer->out, run, (size_t)(at - run));
      put_escape(writer, at[length - 1]);
      run = at + length;
    }
    at += length;
  }
  sp_buffer_add(L, &writer->out, run, (size_t)(end - run));
  put_char(writer, '"');
  return true;
}

static void write_string(SpJsonWriter *writer, const SpScalar *string) {
  size_t start = writer->out.size;
  if (!put_quoted(writer, string)) {
    writer->out.size = start;
    open_tag(writer, SP_JSON_BYTES);
    put_char(writer, '"');
    sp_base64_encode(writer->cursor.L, &writer->out, (const uint8_t *)string->text, string->length);
    put_char(writer, '"');
    close_bracket(writer, '}');
  }
}

SP_INLINE void write_number(SpJsonWriter *writer, const SpScalar *number) {
  if (number->type == SP_FLOAT && !isfinite(number->number)) {
    open_tag(writer, SP_JSON_FLOAT);
    put_text(writer, isnan(number->number) ? "\"nan\"" : number->number > 0 ? "\"inf\"" : "\"-inf\"");
    close_bracket(writer, '}');
    return;
  }
  char *at = (char *)sp_buffer_reserve(writer->cursor.L, &writer->out, SP_DECIMAL_MAX);
  at = number->type == SP_FLOAT ? sp_format_float(at, number->number) : sp_format_integer(at, number->integer);
  sp_buffer_commit(&writer->out, (uint8_t *)at);
}

static void write_scalar(SpJsonWriter *writer, const SpScalar *scalar) {
  if (scalar->type == SP_STRING) {
    write_string(writer, scalar);
  } else if (scalar->type == SP_INTEGER || scalar->type == SP_FLOAT) {
    write_number(writer, scalar);
  } else {
    put_text(writer, scalar->type == SP_NONE ? "null" : scalar->integer ? "true" : "false");
  }
}

static bool all_numbers(SpCursor ahead, uint32_t count) {
  for (; count > 0; count--) {
    SpToken token;
    sp_take_token(&ahead, &token);
    if (token.tag != SP_TAG_INTEGER && token.tag != SP_TAG_FLOAT) {
      return false;
    }
  }
  return true;
}

static void write_numbers(SpJsonWriter *writer, const SpToken *table) {
  bool wraps = table->count > NUMBERS_PER_LINE;
  open_bracket(writer, '[');
  writer->indent += wraps;
  for (uint32_t i = 0; i < table->count; i++) {
    if (wraps && i % NUMBERS_PER_LINE == 0) {
      begin_item(writer, i);
    } else if (i > 0) {
      put_separator(writer, ',');
    }
    if (sp_is_packed(table->tag)) {
      SpScalar number = sp_take_packed(&writer->cursor, table->tag);
      write_number(writer, &number);
    } else {
      write_value(writer);
    }
  }
  if (wraps) {
    close_block(writer, ']');
  } else {
    close_bracket(writer, ']');
  }
}

static const SpScalar *shape_key(const SpJsonWriter *writer, const SpToken *table, uint32_t i) {
  return sp_pooled(writer->cursor.document, table->keys[i]);
}

SP_INLINE SpScalar implied_key(const SpJsonWriter *writer, const SpToken *table, uint32_t i) {
  return table->keys ? *shape_key(writer, table, i) : sp_integer_scalar(i + 1);
}

static SpScalar next_key(SpCursor ahead) {
  SpToken token = {0};
  sp_take_token(&ahead, &token);
  return sp_is_scalar(token.tag) ? token.scalar : (SpScalar){.type = SP_OTHER};
}

static bool fits_an_object(SpJsonWriter *writer, const SpToken *table) {
  uint8_t *known = &writer->fit_shapes.data[table->number];
  if (*known == 0) {
    bool fits = true;
    for (uint32_t i = 0; fits && i < table->count; i++) {
      const SpScalar *key = shape_key(writer, table, i);
      fits = sp_is_utf8(key->text, key->length) && sp_json_tag(key->text, key->length) == SP_JSON_NO_TAG;
    }
    *known = 1 + fits;
  }
  return *known == 2;
}

static void write_pairs(SpJsonWriter *writer, const SpToken *table) {
  open_tag(writer, SP_JSON_PAIRS);
  open_block(writer, '[');
  for (uint32_t i = 0; i < table->count + table->pairs; i++) {
    begin_item(writer, i);
    open_bracket(writer, '[');
    SpScalar key = i < table->count ? implied_key(writer, table, i) : next_key(writer->cursor);
    note_key(writer, key);
    if (i >= table->count) {
      write_value(writer);
    } else {
      write_scalar(writer, &key);
    }
    put_separator(writer, ',');
    write_value(writer);
    close_bracket(writer, ']');
  }
  close_block(writer, ']');
  close_bracket(writer, '}');
}

static void write_table(SpJsonWriter *writer, const SpToken *table) {
  if (table->tag == SP_TAG_MAP || (table->keys && !fits_an_object(writer, table))) {
    write_pairs(writer, table);
  } else if (table->count == 0) {
    open_bracket(writer, '{');
    close_bracket(writer, '}');
  } else if (sp_is_packed(table->tag) ||
             (writer->pretty && !table->keys && all_numbers(writer->cursor, table->count))) {
    write_numbers(writer, table);
  } else {
    open_block(writer, table->keys ? '{' : '[');
    for (uint32_t i = 0; i < table->count; i++) {
      begin_item(writer, i);
      note_key(writer, implied_key(writer, table, i));
      if (table->keys) {
        put_quoted(writer, shape_key(writer, table, i));
        put_separator(writer, ':');
      }
      write_value(writer);
    }
    close_block(writer, table->keys ? '}' : ']');
  }
}

static void put_tag_and_name(SpJsonWriter *writer, SpJsonTag tag, SpScalar name) {
  open_tag(writer, tag);
  write_scalar(writer, &name);
  if (tag == SP_JSON_TYPE || tag == SP_JSON_TABLE) {
    put_separator(writer, ',');
    put_text(writer, "\"value\"");
    put_separator(writer, ':');
  }
}

static void write_tagged(SpJsonWriter *writer, const SpToken *token, uint32_t offset) {
  if (token->tag == SP_TAG_SAME) {
    put_tag_and_name(writer, SP_JSON_SAME, sp_integer_scalar(sp_map_get(&writer->labels, token->number + 1)));
  } else if (token->tag == SP_TAG_TYPED) {
    put_tag_and_name(writer, SP_JSON_TYPE, token->scalar);
    write_value(writer);
  } else if (sp_is_table(token->tag)) {
    sp_map_set(writer->cursor.L, &writer->labels, offset + 1, writer->labels.count + 1);
    put_tag_and_name(writer, SP_JSON_TABLE, sp_integer_scalar(writer->labels.count));
    write_table(writer, token);
  } else {
    put_tag_and_name(writer,
                     token->tag == SP_TAG_REF        ? SP_JSON_REF
                     : token->tag == SP_TAG_CONSTANT ? SP_JSON_CONSTANT
                                                     : SP_JSON_RESOURCE,
                     token->scalar);
  }
  close_bracket(writer, '}');
}

static void write_value(SpJsonWriter *writer) {
  uint32_t offset = sp_offset(&writer->cursor);
  SpToken token = {0};
  sp_take_token(&writer->cursor, &token);
  if (sp_is_scalar(token.tag)) {
    write_scalar(writer, &token.scalar);
  } else if (sp_is_table(token.tag) && !token.shared) {
    write_table(writer, &token);
  } else {
    write_tagged(writer, &token, offset);
  }
  check_size(writer);
}

void sp_write_json(SpJsonWriter *writer, lua_State *L, const SpDocument *document) {
  writer->cursor = sp_cursor(L, document, 0);
  sp_buffer_extend_zeroed(L, &writer->fit_shapes, document->shape_count, 1);
  sp_buffer_reserve(L, &writer->path, CJSON_NESTING_LIMIT * sizeof(SpScalar));
  write_value(writer);
  put_line_break(writer);
  check_size(writer);
}

void sp_json_writer_free(SpJsonWriter *writer) {
  sp_buffer_free(&writer->out);
  sp_map_free(&writer->labels);
  sp_buffer_free(&writer->fit_shapes);
  sp_buffer_free(&writer->path);
}
// NOLINTEND(misc-no-recursion)
