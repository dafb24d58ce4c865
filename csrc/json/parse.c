#include "json/parse.h"
#include "base/utf8.h"
#include "store/frame.h"
#include "json/text.h"
#include <stdio.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

// What must come next, unless a bracket closes.
typedef enum { VALUE, KEY, COLON, VALUE_OF_KEY, COMMA } Due;

typedef struct {
  SpJson *json;
  SpStatus *status;
  uint8_t *start, *at, *end;
  uint8_t *comma; // the last token, if it was a comma
  bool in_run;    // the last value was a number in an array, and no comment has come since
  bool is_json;   // it has begun as no other kind of text does
  Due due;
  uint32_t nesting;
  uint8_t brackets[CJSON_NESTING_LIMIT + 1];
} Pass;

static size_t mark_length(const SpJson *json) {
  return strncmp(json->text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
}

bool sp_json_refuse(const SpJson *json, SpStatus *status, const char *code, size_t offset, const char *cause) {
  unsigned line = 1;
  unsigned column = 1;
  for (size_t i = mark_length(json); i < offset; i++) {
    char c = json->text[i];
    if (c == '\n' || (c == '\r' && json->text[i + 1] != '\n')) {
      line++;
      column = 1;
    } else {
      column += (c & 0xC0) != 0x80;
    }
  }
  return sp_refuse(status, code, "line %u, column %u: %s", line, column, cause);
}

static bool broken(const Pass *pass, const uint8_t *at, const char *cause) {
  char advised[sizeof pass->status->message];
  (void)snprintf(advised, sizeof advised, "%s%s", cause, pass->is_json ? "" : ". " SP_FOREIGN_ADVICE);
  return sp_json_refuse(pass->json, pass->status, "corrupt", (size_t)(at - pass->start), advised);
}

static unsigned code_point(const uint8_t *at, size_t length) {
  unsigned point = length == 1 ? *at : *at & (0x7FU >> length);
  for (size_t i = 1; i < length; i++) {
    point = point << 6 | (at[i] & 0x3FU);
  }
  return point;
}

static bool unexpected(const Pass *pass, const uint8_t *at, const char *advice) {
  if (at >= pass->end) {
    return broken(pass, pass->end, "the JSON ends too early");
  }
  uint8_t c = (uint8_t)pass->json->text[at - pass->start];
  size_t length = sp_utf8_length(at, pass->end);
  if (length == 0) {
    return broken(pass, at, "the text is not UTF-8");
  }
  char cause[160];
  if (c > ' ' && c < 0x7F) {
    (void)snprintf(cause, sizeof cause, "unexpected '%c'%s", c, advice);
  } else {
    (void)snprintf(cause, sizeof cause, "unexpected U+%04X%s", code_point(at, length), advice);
  }
  return broken(pass, at, cause);
}

SP_INLINE bool add_token(Pass *pass, uint32_t numbers) {
  SpBuffer *tokens = &pass->json->tokens;
  if (tokens->capacity - tokens->size <= sizeof(SpJsonToken) && !sp_buffer_try_reserve(tokens, sizeof(SpJsonToken))) {
    return sp_refuse_memory(pass->status);
  }
  SP_ITEMS(SpJsonToken, *tokens)
  [SP_COUNT(SpJsonToken, *tokens)] = (SpJsonToken){(uint32_t)(pass->at - pass->start), numbers};
  tokens->size += sizeof(SpJsonToken);
  return true;
}

// The code unit of the \uXXXX at `at`, or -1.
static long code_unit(const uint8_t *at) {
  long unit = 0;
  if (at[0] != '\\' || at[1] != 'u') {
    return -1;
  }
  for (int i = 2; i < 6; i++) {
    int letter = at[i] | 0x20;
    if (at[i] >= '0' && at[i] <= '9') {
      unit = unit * 16 + (at[i] - '0');
    } else if (letter >= 'a' && letter <= 'f') {
      unit = unit * 16 + (letter - 'a' + 10);
    } else {
      return -1;
    }
  }
  return unit;
}

static bool pass_escape(Pass *pass) {
  uint8_t *at = pass->at;
  if (at[1] != 'u') {
    pass->at += 2;
    return (at[1] != '\0' && strchr("\"\\/bfnrt", at[1])) || unexpected(pass, at + 1, " after a backslash");
  }
  long unit = code_unit(at);
  if (unit < 0) {
    return broken(pass, at, "\\u needs four hexadecimal digits");
  }
  pass->at += 6;
  if (unit == 0) {
    memset(at, SP_JSON_NUL, 6);
  } else if (unit >= 0xD800 && unit <= 0xDFFF) {
    long low = code_unit(at + 6);
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF) {
      return broken(pass, at, "\\u gives half of a surrogate pair");
    }
    pass->at += 6;
  }
  return true;
}

static bool pass_string(Pass *pass) {
  if (!add_token(pass, 0)) {
    return false;
  }
  for (uint8_t *at = pass->at + 1;;) {
    at += sp_skip_plain(at, pass->end) - at;
    if (*at == '"') {
      pass->at = at + 1;
      return true;
    }
    if (*at == '\\') {
      pass->at = at;
      if (!pass_escape(pass)) {
        return false;
      }
      at = pass->at;
      continue;
    }
    size_t length = *at < 0x20 ? 0 : sp_utf8_length(at, pass->end);
    if (length == 0) {
      return unexpected(pass, at, " in a string: is its closing quote missing?");
    }
    at += length;
  }
}

// Blanks the digits at the cursor, and says whether there were any.
SP_INLINE bool blank_digits(Pass *pass) {
  uint8_t *first = pass->at;
  uint8_t *at = first;
  while (*at >= '0' && *at <= '9') {
    *at++ = ' ';
  }
  pass->at = at;
  return at > first;
}

SP_INLINE bool blank_one_of(Pass *pass, uint8_t a, uint8_t b) {
  bool found = *pass->at == a || *pass->at == b;
  if (found) {
    *pass->at++ = ' ';
  }
  return found;
}

static bool pass_number(Pass *pass) {
  uint8_t *first = pass->at;
  bool continues_run = pass->in_run && pass->comma;
  if (!continues_run && !add_token(pass, 0)) {
    return false;
  }
  SpBuffer *tokens = &pass->json->tokens;
  SP_ITEMS(SpJsonToken, *tokens)[SP_COUNT(SpJsonToken, *tokens) - 1].numbers++;
  blank_one_of(pass, '-', '-');
  if (pass->at[0] == '0' && pass->at[1] >= '0' && pass->at[1] <= '9') {
    return broken(pass, first, "a number cannot start with a needless 0");
  }
  bool whole = blank_digits(pass) && (!blank_one_of(pass, '.', '.') || blank_digits(pass));
  if (whole && blank_one_of(pass, 'e', 'E')) {
    blank_one_of(pass, '+', '-');
    whole = blank_digits(pass);
  }
  if (continues_run) {
    *pass->comma = ' ';
  } else {
    *first = '0';
  }
  return whole || unexpected(pass, pass->at, " in a number");
}

static const char *advise_on_word(const Pass *pass) {
  if (*pass->at == '`') {
    return ": take away the Markdown fence";
  }
  if (pass->nesting == 0) {
    return ": this is neither JSON nor a binary save";
  }
  return *pass->at == 'N' || *pass->at == 'I'
             ? ": text needs double quotes, and NaN and infinity need the \"$float\" tag"
             : ": text needs straight double quotes, and the only bare words are true, false and null";
}

static bool pass_word(Pass *pass) {
  const char *word = *pass->at == 't' ? "true" : *pass->at == 'f' ? "false" : "null";
  size_t length = strlen(word);
  if (strncmp((const char *)pass->at, word, length) == 0) {
    pass->at += length;
    return true;
  }
  bool cut = strncmp((const char *)pass->at, word, (size_t)(pass->end - pass->at)) == 0;
  return unexpected(pass, cut ? pass->end : pass->at, advise_on_word(pass));
}

static bool pass_opening(Pass *pass) {
  if (pass->nesting == CJSON_NESTING_LIMIT) {
    return sp_json_refuse(pass->json, pass->status, "limit", (size_t)(pass->at - pass->start),
                          "the JSON is nested deeper than it can be read");
  }
  pass->brackets[++pass->nesting] = *pass->at++;
  return true;
}

static bool pass_closing(Pass *pass) {
  if (pass->due == VALUE_OF_KEY || pass->brackets[pass->nesting] != (*pass->at == ']' ? '[' : '{')) {
    return unexpected(pass, pass->at, "");
  }
  if (pass->comma) {
    *pass->comma = ' ';
  }
  pass->nesting--;
  pass->at++;
  return true;
}

static bool pass_separator(Pass *pass) {
  bool is_comma = *pass->at == ',';
  if (pass->due != (is_comma ? COMMA : COLON) || pass->nesting == 0) {
    return unexpected(pass, pass->at, "");
  }
  pass->due = !is_comma ? VALUE_OF_KEY : pass->brackets[pass->nesting] == '{' ? KEY : VALUE;
  pass->comma = is_comma ? pass->at : NULL;
  pass->at++;
  return true;
}

// Whether a token that starts with `c` may come here. It is no separator.
SP_INLINE bool check_place(const Pass *pass, uint8_t c, bool closes) {
  if (pass->due == COLON || (pass->due == COMMA && !closes)) {
    return unexpected(pass, pass->at,
                      pass->nesting == 0 ? " after the end of the JSON" : ": is a comma or a colon missing?");
  }
  return pass->due != KEY || c == '"' || closes || unexpected(pass, pass->at, ": a key needs straight double quotes");
}

static bool pass_token(Pass *pass) {
  uint8_t c = *pass->at;
  if (c == ',' || c == ':') {
    return pass_separator(pass);
  }
  bool closes = c == ']' || c == '}';
  bool opens = c == '[' || c == '{';
  bool number = c == '-' || (c >= '0' && c <= '9');
  if (!check_place(pass, c, closes)) {
    return false;
  }
  pass->is_json |= c == '"' || c == '[';
  bool passed = c == '"' ? pass_string(pass)
                : number ? pass_number(pass)
                : opens  ? pass_opening(pass)
                : closes ? pass_closing(pass)
                         : pass_word(pass);
  pass->in_run = number && pass->brackets[pass->nesting] == '[';
  pass->due = opens ? (c == '{' ? KEY : VALUE) : pass->due == KEY && !closes ? COLON : COMMA;
  pass->comma = NULL;
  return passed;
}

static bool pass_comment(Pass *pass) {
  uint8_t *at = pass->at + 2;
  if (pass->at[1] == '/') {
    while (at < pass->end && *at != '\n' && *at != '\r') {
      at++;
    }
  } else if (pass->at[1] == '*') {
    while (at < pass->end && (at[0] != '*' || at[1] != '/')) {
      at++;
    }
    if (at == pass->end) {
      return broken(pass, pass->at, "this comment lacks its closing */");
    }
    at += 2;
  } else {
    return unexpected(pass, pass->at, ": a comment starts with // or /*");
  }
  memset(pass->at, ' ', (size_t)(at - pass->at));
  pass->at = at;
  pass->in_run = false; // a run is read from the text itself, where the comment still is
  return true;
}

// By its byte order mark, or by the zero bytes around a first character that can begin JSON.
static bool has_wide_characters(const Pass *pass) {
  const uint8_t *at = pass->start;
  if (pass->end - at < 4) {
    return false;
  }
  at += at[0] == 0 && at[1] == 0 ? 2 : 0;
  bool marked = at[0] >= 0xFE && (at[0] ^ at[1]) == 1;
  return marked || ((at[0] == 0) != (at[1] == 0) && strchr("{[\"/ \t\r\n", at[0] | at[1]));
}

static bool pass_text(Pass *pass) {
  if (has_wide_characters(pass)) {
    return sp_json_refuse(pass->json, pass->status, "corrupt", 0, "the text is UTF-16 or UTF-32; save it as UTF-8");
  }
  while (pass->at < pass->end) {
    uint8_t c = *pass->at;
    if (c == ' ' || c == '\n' || c == '\r' || c == '\t') {
      pass->at++;
    } else if (!(c == '/' ? pass_comment(pass) : pass_token(pass))) {
      return false;
    }
  }
  return (pass->nesting == 0 && pass->due == COMMA) || unexpected(pass, pass->end, "");
}

bool sp_json_parse(SpJson *json, SpStatus *status) {
  if (!sp_buffer_try_reserve(&json->copy, json->size + 1)) {
    return sp_refuse_memory(status);
  }
  uint8_t *copy = memcpy(json->copy.data, json->text, json->size + 1);
  memset(copy, ' ', mark_length(json));
  Pass pass = {.json = json, .status = status, .start = copy, .at = copy, .end = copy + json->size};
  if (!pass_text(&pass)) {
    return false;
  }
  json->root = cJSON_ParseWithLengthOpts((const char *)copy, json->size + 1, NULL, true);
  if (!json->root) {
    return sp_refuse_memory(status);
  }
  sp_buffer_free(&json->copy);
  return true;
}

void sp_json_free(SpJson *json) {
  cJSON_Delete(json->root);
  json->root = NULL;
  sp_buffer_free(&json->tokens);
  sp_buffer_free(&json->copy);
}
