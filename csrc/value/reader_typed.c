// Makes typed values real. The common cases are here. Binds, and whatever has identity or must wait for a value that
// has, go to lua/savepoint/value/decoding.lua.
#include "base/message.h"
#include "value/built_in.h"
#include "value/reader.h"
#include "value/tagged.h"
#include <string.h>

static void say_type(SpMessage *message, lua_State *L, int name) {
  sp_message_start(message);
  sp_say(message, "type ");
  sp_say_value(message, L, name);
  sp_say(message, ": ");
}

static _Noreturn void refuse(lua_State *L, int name, const char *why) {
  SpMessage message;
  say_type(&message, L, name);
  sp_fail(L, "invalid", "%s%s", message.text, why);
}

static _Noreturn void refuse_table(lua_State *L, int name) {
  refuse(L, name, "expected its value to be a plain table");
}

// Pushes the decoder's function of that name, and the decoder as its first argument.
static void push_method(const SpReader *reader, const char *name) {
  lua_State *L = reader->cursor.L;
  if (lua_isnil(L, reader->decoder)) {
    sp_push_built_in(L);
    lua_getfield(L, -1, "decoding");
    lua_getfield(L, -1, "new");
    lua_pushvalue(L, reader->registry);
    lua_pushboolean(L, reader->is_trusted);
    if (reader->binds) {
      lua_pushvalue(L, reader->binds);
    }
    lua_call(L, reader->binds ? 3 : 2, 1);
    lua_replace(L, reader->decoder);
    lua_pop(L, 2);
  }
  lua_getfield(L, reader->decoder, name);
  lua_pushvalue(L, reader->decoder);
}

void sp_note_holder(SpReader *reader, int table) {
  push_method(reader, "note_holder");
  lua_pushvalue(reader->cursor.L, table);
  lua_call(reader->cursor.L, 2, 0);
}

void sp_finish_typed(SpReader *reader) {
  lua_State *L = reader->cursor.L;
  push_method(reader, "finish");
  lua_pushvalue(L, -3);
  lua_call(L, 2, 1);
  lua_replace(L, -2);
  reader->is_unfinished = false;
}

void sp_forget_unfinished(SpReader *reader) {
  push_method(reader, "forget");
  lua_call(reader->cursor.L, 1, 0);
  reader->is_unfinished = false;
}

static void call_hook(lua_State *L, int name, const char *hook, int arguments, int handler) {
  if (!sp_call_type_code(L, arguments, handler)) {
    SpMessage message;
    say_type(&message, L, name);
    sp_fail_hook(L, message.text, hook);
  }
}

// Replaces the saved value at `saved` with what was in its box, if it has one, and pushes what decode makes of that.
static void call_decode(lua_State *L, int type, int name, int saved, int handler) {
  if (lua_istable(L, saved)) {
    lua_pushliteral(L, SP_BOX_KEY);
    if (sp_rawget(L, saved) != LUA_TNIL) {
      lua_pushliteral(L, "value");
      lua_rawget(L, saved);
      lua_replace(L, saved);
    }
    lua_pop(L, 1);
  }
  lua_getfield(L, type, "decode");
  lua_pushvalue(L, saved);
  call_hook(L, name, "decode", 1, handler);
  if (lua_isnil(L, -1)) {
    refuse(L, name, "decode returned nothing");
  }
}

int sp_call_decode(lua_State *L) {
  enum { TYPE = 1, SAVED };
  lua_settop(L, SAVED);
  int name = sp_push_field(L, TYPE, "name");
  call_decode(L, TYPE, name, SAVED, sp_push_traceback_handler(L));
  lua_pushvalue(L, SAVED);
  return 2;
}

int sp_call_finish(lua_State *L) {
  enum { TYPE = 1, VALUE, DATA };
  lua_settop(L, DATA);
  int name = sp_push_field(L, TYPE, "name");
  int handler = sp_push_traceback_handler(L);
  lua_getfield(L, TYPE, "finish");
  lua_pushvalue(L, VALUE);
  lua_pushvalue(L, DATA);
  call_hook(L, name, "finish", 2, handler);
  return 0;
}

// Each of these has the type's name at `name` and the saved value after it, and pushes the result last.

static void push_tagged(SpReader *reader, int name) {
  lua_State *L = reader->cursor.L;
  lua_pushvalue(L, name);
  sp_make_tagged(L, SP_TYPED);
  lua_pushvalue(L, name + 1);
  lua_setfield(L, -2, "value");
  if (reader->is_unfinished) {
    sp_note_holder(reader, lua_gettop(L));
  }
}

static void push_bind(const SpReader *reader, int name) {
  lua_State *L = reader->cursor.L;
  push_method(reader, "bind");
  lua_pushvalue(L, name + 1);
  sp_push_integer(L, reader->entry + 1);
  lua_call(L, 3, 1);
}

// Nothing else holds a ref or a tagged value, though what it stands for may be held, so the table must. Its metatable
// may have only `__mode`, so they go in that one's metatable.
static void hold_tagged(lua_State *L, int table, int metatable) {
  SpLazyList held = sp_lazy_list(L);
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    for (int slot = held.slot + 1; slot <= held.slot + 2; slot++) {
      if (lua_getmetatable(L, slot) && sp_tagged_sort(L) >= 0) {
        lua_pushvalue(L, slot);
        sp_lazy_list_add(L, &held);
      }
      lua_settop(L, held.slot + 2);
    }
  }
  lua_setmetatable(L, metatable);
}

// It becomes weak only once it is full.
static void push_weak_table(lua_State *L, int name, SpSavedAs saved_as) {
  int saved = name + 1;
  if (lua_getmetatable(L, saved)) {
    const char *type = sp_weak_type(L);
    if (!type || strcmp(type, lua_tostring(L, name)) != 0) {
      refuse_table(L, name);
    }
  } else if (saved_as == SP_AS_NEW_TABLE) {
    sp_push_weak_metatable(L, lua_tostring(L, name));
    hold_tagged(L, saved, lua_gettop(L));
    lua_setmetatable(L, saved);
  }
  lua_pushvalue(L, saved);
}

static void push_instance(lua_State *L, int name, int type) {
  int saved = name + 1;
  lua_getfield(L, type, "metatable");
  if (lua_getmetatable(L, saved) && !lua_rawequal(L, -1, -2)) {
    refuse_table(L, name);
  }
  lua_setmetatable(L, saved);
  lua_pushvalue(L, saved);
}

// Returns whether it has pushed a placeholder.
static bool push_registered(SpReader *reader, int name, int type, SpSavedAs saved_as) {
  lua_State *L = reader->cursor.L;
  bool decodes = sp_flag_field(L, type, "decode");
  if (!decodes && saved_as == SP_AS_NO_TABLE) {
    refuse_table(L, name);
  }
  if (sp_flag_field(L, type, "needs_decoder") || (decodes && reader->is_unfinished)) {
    push_method(reader, decodes ? "decode" : "instantiate");
    reader->is_unfinished |= decodes;
    lua_pushvalue(L, type);
    lua_pushvalue(L, name + 1);
    lua_pushboolean(L, saved_as == SP_AS_EARLIER_TABLE);
    lua_call(L, 4, 2);
    bool is_placeholder = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return is_placeholder;
  }
  if (decodes) {
    call_decode(L, type, name, name + 1, reader->handler);
  } else {
    push_instance(L, name, type);
  }
  return false;
}

bool sp_read_typed(SpReader *reader, SpSavedAs saved_as) {
  lua_State *L = reader->cursor.L;
  int name = lua_gettop(L) - 1;
  bool is_placeholder = false;
  lua_pushvalue(L, name);
  if (reader->types && sp_gettable(L, reader->types) != LUA_TNIL) {
    is_placeholder = push_registered(reader, name, name + 2, saved_as);
  } else {
    SpScalar text = sp_to_scalar(L, name);
    SpPlace place = reader->registry ? sp_place_of_type(&text) : SP_IN_DATA;
    if (place != SP_IN_DATA && saved_as == SP_AS_NO_TABLE) {
      refuse_table(L, name);
    } else if (place == SP_IN_BIND) {
      push_bind(reader, name);
    } else if (place == SP_IN_WEAK_TABLE) {
      push_weak_table(L, name, saved_as);
    } else {
      push_tagged(reader, name);
    }
  }
  lua_replace(L, name);
  lua_settop(L, name);
  return is_placeholder;
}
