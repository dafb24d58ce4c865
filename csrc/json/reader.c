// NOLINTBEGIN(misc-no-recursion): it goes no deeper than cJSON did
#include "json/reader.h"
#include "base/decimal.h"
#include "base/message.h"
#include "json/base64.h"
#include "json/tags.h"

enum { LEVEL_SLOTS = 12 };

typedef struct {
  lua_State *L;
  const SpJson *json;
  const SpJsonToken *token; // the next; the tree and the tokens are in the same order
  int tables;               // label -> shared table
  int awaited;              // label -> where it was mentioned, until its table comes
  int into;                 // the shared table that the next array or object must fill, or 0
  uint32_t depth, deepest;
  bool has_names;
} Reader;

static void push_value(Reader *reader, cJSON *node);

static SP_APART _Noreturn void fail_at(const Reader *reader, const char *code, size_t offset, const char *cause) {
  SpStatus status;
  sp_json_refuse(reader->json, &status, code, offset, "");
  sp_fail(reader->L, code, "%s%s", status.message, cause); // a status has no room for a long key
}

// Fails with `cause`, followed by the value at `index`.
static SP_APART _Noreturn void fail_about(const Reader *reader, const char *code, size_t offset, const char *cause,
                                          int index) {
  SpMessage message;
  sp_message_start(&message);
  sp_say(&message, "%s ", cause);
  sp_say_value(&message, reader->L, index);
  fail_at(reader, code, offset, message.text);
}

static _Noreturn void fail_tag(const Reader *reader, size_t offset, SpJsonTag tag, const char *expected) {
  fail_at(reader, "invalid", offset, lua_pushfstring(reader->L, "\"%s\" needs %s", sp_json_tag_key(tag), expected));
}

// Takes the string's token, turns the marks of \u0000 into zero bytes, and returns its length.
SP_INLINE size_t take_string(Reader *reader, char *text) {
  reader->token++;
  size_t length = strlen(text);
  char *to = strchr(text, SP_JSON_NUL);
  if (!to) {
    return length;
  }
  for (const char *from = to; from < text + length; to++) {
    bool mark = (uint8_t)*from == SP_JSON_NUL;
    *to = (char)(mark ? '\0' : *from);
    from += mark ? 6 : 1;
  }
  return (size_t)(to - text);
}

SP_INLINE void push_string(Reader *reader, char *text) {
  lua_pushlstring(reader->L, text, take_string(reader, text));
}

// Pushes the number that is at `at`, or next after it, and returns its end.
SP_INLINE const char *push_number(const Reader *reader, const char *at) {
  while (*at <= ' ' || *at == ',') {
    at++;
  }
  SpScalar number;
  const char *end = sp_parse_number(at, &number);
  if (number.type == SP_INTEGER) {
    sp_push_integer(reader->L, number.integer);
  } else if (number.type == SP_FLOAT) {
    lua_pushnumber(reader->L, number.number);
  } else {
    fail_at(reader, "invalid", (size_t)(at - reader->json->text), "this Lua cannot hold that number");
  }
  return end;
}

SP_INLINE void descend(Reader *reader) {
  if (++reader->depth > reader->deepest) {
    reader->deepest = reader->depth;
  }
  luaL_checkstack(reader->L, LEVEL_SLOTS, NULL);
}

// Whoever fills the table then takes one from `depth`.
static void push_table(Reader *reader, int sequence, int others) {
  descend(reader);
  if (reader->into) {
    lua_pushvalue(reader->L, reader->into);
    reader->into = 0;
  } else {
    lua_createtable(reader->L, sequence, others);
  }
}

static void push_array(Reader *reader, const cJSON *array) {
  lua_State *L = reader->L;
  int count = cJSON_GetArraySize(array);
  push_table(reader, cJSON_IsNumber(array->child) ? count - 1 + (int)reader->token->numbers : count, 0);
  int stored = 0;
  for (cJSON *item = array->child; item; item = item->next) {
    if (item->type != cJSON_Number) {
      push_value(reader, item);
      lua_rawseti(L, -2, ++stored);
      continue;
    }
    const char *at = reader->json->text + reader->token->offset;
    for (uint32_t left = reader->token++->numbers; left > 0; left--) {
      at = push_number(reader, at);
      lua_rawseti(L, -2, ++stored);
    }
  }
  reader->depth--;
}

// A null leaves no trace in the table, so while an object with one is read, a light userdata stands in.
static void push_or_mark(Reader *reader, cJSON *node, bool *marked) {
  if (node->type == cJSON_NULL) {
    lua_pushlightuserdata(reader->L, NULL); // some LuaJITs refuse a stack address on arm64
    *marked = true;
  } else {
    push_value(reader, node);
  }
}

static void clear_marks(lua_State *L) {
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (lua_islightuserdata(L, -1)) {
      lua_pushvalue(L, -2);
      lua_pushnil(L);
      lua_rawset(L, -5);
    }
  }
}

SP_INLINE void finish_keyed(Reader *reader, bool marked) {
  if (marked) {
    clear_marks(reader->L);
  }
  reader->depth--;
}

// Takes a table and a key, and leaves them.
SP_INLINE void check_new_key(const Reader *reader, size_t offset) {
  lua_State *L = reader->L;
  lua_pushvalue(L, -1);
  if (sp_rawget(L, -3) != LUA_TNIL) {
    fail_about(reader, "corrupt", offset, "duplicate key", -2);
  }
  lua_pop(L, 1);
}

static void push_object(Reader *reader, const cJSON *object, int count) {
  bool marked = false;
  push_table(reader, 0, count);
  for (cJSON *member = object->child; member; member = member->next) {
    size_t offset = reader->token->offset;
    push_string(reader, member->string);
    check_new_key(reader, offset);
    push_or_mark(reader, member, &marked);
    lua_rawset(reader->L, -3);
  }
  finish_keyed(reader, marked);
}

// Takes a table, and adds one [key, value] to it.
static void add_pair(Reader *reader, const cJSON *pair, size_t offset, bool *marked) {
  lua_State *L = reader->L;
  cJSON *key = cJSON_IsArray(pair) ? pair->child : NULL;
  uint32_t run = cJSON_IsNumber(key) ? reader->token->numbers : 1;
  if (!key || (uint32_t)cJSON_GetArraySize(pair) + run != 3) {
    fail_tag(reader, offset, SP_JSON_PAIRS, "an array of [key, value]");
  }
  const char *second = NULL;
  if (run == 2) {
    second = push_number(reader, reader->json->text + reader->token++->offset);
  } else {
    push_value(reader, key);
  }
  if (lua_isnil(L, -1) || (lua_type(L, -1) == LUA_TNUMBER && isnan(lua_tonumber(L, -1)))) {
    fail_about(reader, "invalid", offset, "a key cannot be", -1);
  }
  check_new_key(reader, offset);
  if (second) {
    push_number(reader, second);
  } else if (cJSON_IsNumber(key->next) && reader->token->numbers > 1) {
    fail_tag(reader, offset, SP_JSON_PAIRS, "an array of [key, value]");
  } else {
    push_or_mark(reader, key->next, marked);
  }
  lua_rawset(L, -3);
}

static void push_pairs(Reader *reader, const cJSON *pairs, size_t offset) {
  if (!cJSON_IsArray(pairs)) {
    fail_tag(reader, offset, SP_JSON_PAIRS, "an array of [key, value]");
  }
  bool marked = false;
  push_table(reader, 0, 0);
  for (const cJSON *pair = pairs->child; pair; pair = pair->next) {
    add_pair(reader, pair, offset, &marked);
  }
  finish_keyed(reader, marked);
}

static void push_spelt_out(Reader *reader, SpJsonTag tag, const cJSON *node, size_t offset) {
  const char *expected = tag == SP_JSON_BYTES ? "a string of base64" : "\"nan\", \"inf\" or \"-inf\"";
  if (!cJSON_IsString(node)) {
    fail_tag(reader, offset, tag, expected);
  }
  char *text = node->valuestring;
  bool nan = strcmp(text, "nan") == 0;
  bool infinite = strcmp(text + (text[0] == '-'), "inf") == 0;
  size_t length = take_string(reader, text);
  if (tag == SP_JSON_BYTES && sp_base64_decode(text, &length)) {
    lua_pushlstring(reader->L, text, length);
  } else if (tag == SP_JSON_FLOAT && (nan || infinite)) {
    lua_pushnumber(reader->L, nan ? NAN : text[0] == '-' ? -INFINITY : INFINITY);
  } else {
    fail_tag(reader, offset, tag, expected);
  }
}

// Pushes what a tag names: an ID, a label or a name.
static void push_name(Reader *reader, SpJsonTag tag, cJSON *node, size_t offset) {
  push_value(reader, node);
  SpScalar name = sp_to_scalar(reader->L, -1);
  if (tag == SP_JSON_REF || tag == SP_JSON_TABLE || tag == SP_JSON_SAME) {
    if (!sp_is_id(&name)) {
      fail_tag(reader, offset, tag, "an integer or a string that is not blank");
    }
    sp_push_id(reader->L, &name);
    lua_replace(reader->L, -2);
  } else if (name.type != SP_STRING) {
    fail_tag(reader, offset, tag, "a name");
  } else {
    reader->has_names = true;
  }
}

static void set_awaited(const Reader *reader, int label, bool awaited, size_t offset) {
  lua_pushvalue(reader->L, label);
  if (awaited) {
    lua_pushinteger(reader->L, (lua_Integer)offset);
  } else {
    lua_pushnil(reader->L);
  }
  lua_rawset(reader->L, reader->awaited);
}

// Pushes the table of the label on top of the stack. A mention may come first, once records are reordered.
static void push_labelled(Reader *reader, size_t offset) {
  lua_State *L = reader->L;
  int label = lua_gettop(L);
  lua_pushvalue(L, label);
  if (sp_rawget(L, reader->tables) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, label);
    lua_pushvalue(L, -2);
    lua_rawset(L, reader->tables);
    set_awaited(reader, label, true, offset);
  }
}

static SpJsonTag tag_of(const cJSON *member) {
  return member->string[0] == '$' ? sp_json_tag(member->string, strlen(member->string)) : SP_JSON_NO_TAG;
}

static bool is_value_member(const cJSON *member) {
  return strcmp(member->string, "value") == 0;
}

// The member that makes the object a tag. With any other keys beside it, it is just a key.
static cJSON *tag_member(const cJSON *object, int count) {
  cJSON *first = object->child;
  if (count == 0 || count > 2) {
    return NULL;
  }
  cJSON *member = count == 2 && is_value_member(first) ? first->next : first;
  SpJsonTag tag = tag_of(member);
  if (tag == SP_JSON_TYPE || tag == SP_JSON_TABLE) {
    return count == 2 && (member != first || is_value_member(first->next)) ? member : NULL;
  }
  return count == 1 && tag != SP_JSON_NO_TAG ? member : NULL;
}

// A container's unused `valueint` keeps its count, so that nested tags do not count the same nodes again.
static int count_tokens(cJSON *node) {
  if (node->valueint == 0 || !node->child) {
    node->valueint = (node->string != NULL) + (cJSON_IsString(node) || cJSON_IsNumber(node));
    for (cJSON *child = node->child; child; child = child->next) {
      node->valueint += count_tokens(child);
    }
  }
  return node->valueint;
}

// Takes a label, and replaces it with its table, filled from `node`.
static void define_table(Reader *reader, cJSON *node, size_t offset) {
  lua_State *L = reader->L;
  int label = lua_gettop(L);
  push_labelled(reader, offset);
  lua_pushvalue(L, label);
  if (sp_rawget(L, reader->awaited) == LUA_TNIL) {
    fail_about(reader, "invalid", offset, "a second table has the label", label);
  }
  set_awaited(reader, label, false, 0);
  const cJSON *member = cJSON_IsObject(node) ? tag_member(node, cJSON_GetArraySize(node)) : NULL;
  if (!(cJSON_IsArray(node) || cJSON_IsObject(node)) || (member && tag_of(member) != SP_JSON_PAIRS)) {
    fail_tag(reader, offset, SP_JSON_TABLE, "a table as its value");
  }
  reader->into = label + 1;
  push_value(reader, node);
  lua_replace(L, label);
  lua_settop(L, label);
}

// A tag with a "value", which an editor may have put first. The name is needed first all the same.
static void push_wrapped(Reader *reader, SpJsonTag tag, const cJSON *object, cJSON *member) {
  bool value_first = member != object->child;
  cJSON *value = value_first ? object->child : member->next;
  const SpJsonToken *start = reader->token;
  reader->token += value_first ? count_tokens(value) : 0;
  size_t offset = reader->token++->offset;
  push_name(reader, tag, member, offset);
  const SpJsonToken *after_name = reader->token;
  reader->token = (value_first ? start : after_name) + 1;
  if (tag == SP_JSON_TABLE) {
    define_table(reader, value, offset);
  } else {
    sp_make_tagged(reader->L, SP_TYPED);
    descend(reader);
    push_value(reader, value);
    reader->depth--;
    lua_setfield(reader->L, -2, "value");
  }
  if (value_first) {
    reader->token = after_name;
  }
}

static void push_tagged(Reader *reader, const cJSON *object, cJSON *member) {
  luaL_checkstack(reader->L, LEVEL_SLOTS, NULL);
  SpJsonTag tag = tag_of(member);
  if (tag == SP_JSON_TYPE || tag == SP_JSON_TABLE) {
    push_wrapped(reader, tag, object, member);
    return;
  }
  size_t offset = reader->token++->offset;
  if (tag == SP_JSON_PAIRS) {
    push_pairs(reader, member, offset);
  } else if (tag == SP_JSON_FLOAT || tag == SP_JSON_BYTES) {
    push_spelt_out(reader, tag, member, offset);
  } else if (tag == SP_JSON_SAME) {
    push_name(reader, tag, member, offset);
    push_labelled(reader, offset);
    lua_replace(reader->L, -2);
  } else {
    push_name(reader, tag, member, offset);
    sp_make_tagged(reader->L, (SpTaggedSort)tag);
  }
}

static void push_value(Reader *reader, cJSON *node) {
  if (node->type == cJSON_String) {
    push_string(reader, node->valuestring);
  } else if (node->type == cJSON_Number) {
    push_number(reader, reader->json->text + reader->token++->offset);
  } else if (node->type == cJSON_Array) {
    push_array(reader, node);
  } else if (node->type == cJSON_Object) {
    int count = cJSON_GetArraySize(node);
    cJSON *member = tag_member(node, count);
    if (member) {
      push_tagged(reader, node, member);
    } else {
      push_object(reader, node, count);
    }
  } else if (node->type == cJSON_NULL) {
    lua_pushnil(reader->L);
  } else {
    lua_pushboolean(reader->L, node->type == cJSON_True);
  }
}

bool sp_push_json(lua_State *L, SpJson *json) {
  static const SpJsonToken NO_TOKENS[1];
  int top = lua_gettop(L);
  lua_newtable(L);
  lua_newtable(L);
  const SpJsonToken *tokens = json->tokens.data ? SP_ITEMS(SpJsonToken, json->tokens) : NO_TOKENS;
  Reader reader = {.L = L, .json = json, .token = tokens, .tables = top + 1, .awaited = top + 2};
  push_value(&reader, json->root);
  json->nesting = reader.deepest;
  lua_pushnil(L);
  if (lua_next(L, reader.awaited)) {
    fail_about(&reader, "invalid", (size_t)lua_tointeger(L, -1), "no \"$table\" has the label", -2);
  }
  lua_replace(L, top + 1);
  lua_settop(L, top + 1);
  return reader.has_names;
}
// NOLINTEND(misc-no-recursion)
