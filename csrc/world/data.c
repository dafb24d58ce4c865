// Where a record's data comes from: a hook, the declared fields, or all of them.
#include "value/contents.h"
#include "world/all_fields.h"
#include "world/walk.h"

// For a walk that goes on when the record cannot be made. Its children are taken to be those that the world last knew.
static SP_APART void pass_over(SpWalk *walk, int object, const char *why) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  lua_getfield(L, builder->view, "broken");
  lua_pushstring(L, why);
  lua_rawseti(L, -2, (int)builder->record + 1);
  sp_write_empty_record(builder);
  if (lua_isnil(L, walk->known_children)) {
    sp_push_known_children(&walk->finder.identity);
    lua_replace(L, walk->known_children);
  }
  lua_pushvalue(L, object);
  bool has_any = sp_rawget(L, walk->known_children) != LUA_TNIL;
  int children = lua_gettop(L);
  for (int i = 1; has_any && sp_rawgeti(L, children, i) != LUA_TNIL; i++, lua_settop(L, children)) {
    SpClass class;
    if (sp_is_object(walk, children + 1, &class)) {
      sp_claim(walk, children + 1, class);
    }
  }
}

static SP_APART void refuse_record(SpWalk *walk, int object, const char *why) {
  if (!walk->finder.lenient) {
    SpMessage message;
    sp_writer_locate(&walk->builder.writer, &message);
    sp_say(&message, "%s", why);
    sp_complain(walk->builder.writer.L, walk->finder.complaints, walk->builder.record + 1, &message);
  }
  pass_over(walk, object, why);
}

// The traceback is on top of the stack.
static SP_APART void blame_hook(SpWalk *walk, int object, const char *hook) {
  SpMessage message;
  if (!walk->finder.lenient) {
    sp_writer_locate(&walk->builder.writer, &message);
    sp_blame_game_code(&walk->builder.writer, &message, hook);
  }
  sp_message_start(&message);
  sp_say(&message, "its %s raised", hook);
  pass_over(walk, object, message.text);
}

// Calls the function on top of the stack with the object, and writes what it returns.
static void write_from_getter(SpWalk *walk, int object) {
  SpWriter *writer = &walk->builder.writer;
  lua_State *L = writer->L;
  lua_pushvalue(L, object);
  bool returned = sp_call_game_code(L, 1, 1, writer->handler);
  int data = lua_gettop(L);
  bool is_table = returned && lua_istable(L, data);
  if (is_table && !lua_getmetatable(L, data)) {
    sp_write_copy(writer, data);
  } else if (is_table && (walk->finder.lenient || lua_rawequal(L, data, object))) {
    sp_write_contents(writer, data);
  } else if (!returned) {
    blame_hook(walk, object, "get_save_data");
  } else if (walk->finder.lenient || !sp_write_data(&walk->builder, data, "what get_save_data returns")) {
    pass_over(walk, object, "its get_save_data returned no table");
  }
}

// Writes the declared fields of an object that has no get_save_data, and makes no table for them.
static void write_fields(SpWalk *walk, int object, int kind, bool inert) {
  lua_State *L = walk->builder.writer.L;
  int names = sp_push_field(L, kind, "field_names");
  int count = (int)sp_rawlen(L, names);
  if (!inert || !sp_may_be_shaped(walk, (uint32_t)count)) {
    lua_getfield(L, kind, "get_fields");
    write_from_getter(walk, object);
    return;
  }
  uint32_t present = 0;
  sp_make_room_for_fields(&walk->builder.writer, (uint32_t)count);
  for (int i = 1; i <= count; i++) {
    lua_rawgeti(L, names, i);
    lua_pushvalue(L, -1);
    if (sp_gettable(L, object) == LUA_TNIL) {
      lua_pop(L, 2);
    } else {
      present++;
    }
  }
  sp_write_entries(&walk->builder.writer, present);
}

// Pushes the object's keys and values but for the skipped ones. It gives up if the writer could not take them so.
static bool gather_fields(const SpWalk *walk, int object, int skipped, uint32_t *count) {
  lua_State *L = walk->builder.writer.L;
  for (lua_pushnil(L); lua_next(L, object);) {
    lua_pushvalue(L, -2);
    if (sp_rawget(L, skipped) != LUA_TNIL) {
      lua_pop(L, 2);
    } else if (!sp_may_be_shaped(walk, ++*count) || lua_type(L, -3) != LUA_TSTRING) {
      return false;
    } else {
      lua_copy(L, -3, -1);
      if (*count == SP_MAX_GATHERED) {
        sp_make_room_for_fields(&walk->builder.writer, SP_MAX_FIELDS);
      }
    }
  }
  return true;
}

static void write_all_fields(SpWalk *walk, int object, int kind) {
  SpWriter *writer = &walk->builder.writer;
  lua_State *L = writer->L;
  if (!lua_istable(L, object)) {
    refuse_record(walk, object, "all_fields cannot read a userdata: give it hooks, or declare its fields");
    return;
  }
  int skipped = sp_push_field(L, kind, "skipped");
  uint32_t count = 0;
  if (!walk->record_kind->asks_to_skip && gather_fields(walk, object, skipped, &count)) {
    if (count == 0 && sp_is_proxy(L, object)) {
      refuse_record(walk, object, "it is a proxy, and holds no fields itself: give it hooks, or declare its fields");
    } else {
      sp_write_entries(writer, count);
    }
    return;
  }
  lua_settop(L, skipped);
  if (sp_push_all_fields(L, kind, object, writer->handler, &walk->copy_size)) {
    sp_write_copy(writer, lua_gettop(L));
  } else {
    blame_hook(walk, object, "skip");
  }
}

static void write_object_data(SpWalk *walk, int object) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  const SpEntry *entry = sp_entry(builder->image, builder->record);
  int kind_number = (int)entry->kind;
  const SpKind *kind = walk->record_kind;
  bool inert = entry->flags & SP_ENTRY_INERT;
  if (kind->transient) {
    sp_write_empty_record(builder);
  } else if (kind->has_getter) {
    lua_rawgeti(L, walk->finder.kinds, kind_number);
    lua_getfield(L, -1, "get_save_data");
    write_from_getter(walk, object);
  } else if (sp_write_fields_in_place(walk, object)) {
    return;
  } else if (sp_look_up_hook(L, object, walk->finder.identity.getter_key, inert)) {
    write_from_getter(walk, object);
  } else if (kind->all_fields) {
    lua_rawgeti(L, walk->finder.kinds, kind_number);
    write_all_fields(walk, object, lua_gettop(L));
  } else if (kind->fields) {
    lua_rawgeti(L, walk->finder.kinds, kind_number);
    write_fields(walk, object, lua_gettop(L), inert);
  } else {
    refuse_record(walk, object, "it has no get_save_data, and its kind declares no fields: give it all_fields = true");
  }
}

// One with no hook is its own data.
static void write_resource_data(SpWalk *walk, int value, int resource) {
  lua_State *L = walk->builder.writer.L;
  if (sp_getfield(L, resource, "get_save_data") != LUA_TNIL ||
      sp_look_up_hook(L, value, walk->finder.identity.getter_key, false)) {
    write_from_getter(walk, value);
  } else if (walk->record_kind->asks_to_skip || !sp_is_empty(L, sp_push_field(L, resource, "skipped"))) {
    write_all_fields(walk, value, resource);
  } else {
    sp_write_contents(&walk->builder.writer, value);
  }
}

SP_INLINE void begin_record(SpWalk *walk, const SpKind *kind) {
  walk->record_kind = kind;
  walk->shares = false;
  walk->builder.writer.rule = walk->finder.lenient ? NULL : kind->fields;
  walk->builder.writer.is_proved = false;
}

// links.c takes the mark away again if a later record shares one of its tables, or one of its links leads outside.
SP_INLINE void end_record(const SpWalk *walk) {
  bool fits = !walk->record_kind->fields || walk->builder.writer.is_proved;
  if (fits && !walk->shares && !walk->finder.lenient) {
    sp_entry(walk->builder.image, walk->builder.record)->flags |= SP_ENTRY_SOUND;
  }
}

void sp_write_object_record(SpWalk *walk, int object) {
  begin_record(walk, sp_kind_numbered(&walk->finder, sp_entry(walk->builder.image, walk->builder.record)->kind));
  write_object_data(walk, object);
  end_record(walk);
}

void sp_write_resource_record(SpWalk *walk, int value, int resource) {
  begin_record(walk, sp_to_kind(walk->builder.writer.L, resource));
  write_resource_data(walk, value, resource);
  end_record(walk);
}
