// Writes what is saved under a name: refs, constants, resources and typed values, binds and weak tables among them.
#include "value/contents.h"
#include "value/writer_frame.h"

// A typed value inside itself nests without end, so it is only looked for past this depth.
enum { SUSPICIOUS_DEPTH = 32 };

void sp_write_named(SpWriter *writer, int index, SpCategory category) {
  lua_State *L = writer->L;
  int slot = lua_gettop(L);
  SpScalar name = sp_to_scalar(L, slot);
  if (category == SP_IS_REF ? !sp_is_id(&name) : name.type != SP_STRING) {
    sp_refuse_value(writer, index, " that is tagged with no ID or name");
  } else if (category != SP_IS_REF) {
    sp_put_numbered(L, &writer->out, category == SP_IS_CONSTANT ? SP_TAG_CONSTANT : SP_TAG_RESOURCE,
                    sp_pool_string(L, &writer->dictionary, slot));
  } else if (writer->client.write_ref) {
    writer->client.write_ref(writer, slot);
  } else {
    sp_put_tag(L, &writer->out, SP_TAG_REF);
    sp_put_id(L, &writer->out, &name);
  }
  lua_pop(L, 1);
}

void sp_begin_contents(SpWriter *writer, int index, bool copy) {
  if (!writer->options.holds_foreign && sp_is_proxy(writer->L, index)) {
    sp_complain_of_value(writer, index,
                         " that is a proxy, and holds nothing itself: give it hooks, or its type encode and decode");
  }
  sp_copy_if_weak(writer->L, index);
  sp_open_table(writer, index, copy);
}

// The frame of the typed value in whose table the value at hand lies, or whose data it is; NULL if there is none.
static const SpWriterFrame *typed_holder(const SpWriter *writer) {
  for (uint32_t up = 1; up <= 2 && up <= writer->depth; up++) {
    const SpWriterFrame *frame = sp_frame_at(writer, writer->depth - up);
    if (frame->source == SP_FROM_TYPED) {
      return frame;
    }
  }
  return NULL;
}

bool sp_writer_is_weak_place(const SpWriter *writer) {
  const SpWriterFrame *holder = typed_holder(writer);
  return holder && holder->is_weak;
}

static uint32_t waiter_at_hand(const SpWriter *writer) {
  const SpWriterFrame *holder = typed_holder(writer);
  return holder ? holder->waiter : 0;
}

void sp_refuse_circles(SpWriter *writer) {
  const SpUniqueValue *stuck = sp_find_circle(&writer->unique);
  if (stuck && !writer->options.holds_foreign) {
    SpMessage name;
    sp_message_start(&name);
    sp_say_scalar(&name, &stuck->type);
    sp_fail(writer->L, "invalid",
            "type %s: values with identity lie directly in each other's data, so none could be decoded first: "
            "let encode put one of them a table deeper, and take it from there in finish",
            name.text);
  }
}

static bool is_inside_itself(SpWriter *writer, const void *address) {
  if (writer->depth < SUSPICIOUS_DEPTH) {
    return false;
  }
  uint32_t depth = sp_map_get(&writer->open_encoded, sp_address_key(address));
  const SpWriterFrame *frame = sp_frame_at(writer, depth < writer->depth ? depth : 0);
  if (frame->source == SP_FROM_TYPED && frame->typed == address) {
    return true;
  }
  sp_map_set(writer->L, &writer->open_encoded, sp_address_key(address), writer->depth);
  return false;
}

// From here on, the stack ends with a type's name and what its category pushed after that. `index` is the typed value.

// Replaces the encode function with what it makes of the value. If it raises in a lenient walk, the value is held.
static bool encode(SpWriter *writer, int index) {
  lua_State *L = writer->L;
  lua_pushvalue(L, index);
  if (sp_call_type_code(L, 1, writer->handler)) {
    return true;
  }
  if (!writer->options.holds_foreign) {
    SpMessage message;
    sp_writer_locate(writer, &message);
    sp_say(&message, "type ");
    sp_say_value(&message, L, -2);
    sp_say(&message, ": ");
    sp_blame_game_code(writer, &message, "encode");
  }
  sp_hold_value(writer, index);
  return false;
}

static void put_type(SpWriter *writer) {
  lua_State *L = writer->L;
  sp_check_depth(writer); // a reader counts it as a level, even where its table was written before
  sp_put_numbered(L, &writer->out, SP_TAG_TYPED, sp_pool_string(L, &writer->dictionary, lua_gettop(L) - 1));
}

static SpWriterFrame *open_typed(SpWriter *writer, int index, SpCategory category, uint32_t waiter) {
  lua_State *L = writer->L;
  const void *address = lua_topointer(L, index);
  lua_remove(L, -2);
  SpWriterFrame *frame = sp_open_frame(writer, lua_gettop(L));
  frame->source = SP_FROM_TYPED;
  frame->category = category;
  frame->typed = address;
  frame->waiter = waiter;
  frame->is_weak = false;
  return frame;
}

static bool is_bare_table(lua_State *L, int index) {
  return lua_istable(L, index) && !sp_metatable_address(L, index);
}

// For a value that is tagged, or that is encoded at each mention.
static bool begin_by_value(SpWriter *writer, int index, SpCategory category) {
  lua_State *L = writer->L;
  bool may_nest = category == SP_IS_ENCODED || !is_bare_table(L, -1);
  if (may_nest && is_inside_itself(writer, lua_topointer(L, index))) {
    sp_refuse_value(writer, index, " of a type that contains itself");
    return false;
  }
  if (category == SP_IS_ENCODED && !encode(writer, index)) {
    return false;
  }
  put_type(writer);
  open_typed(writer, index, category, category == SP_IS_ENCODED ? waiter_at_hand(writer) : 0);
  return true;
}

// A load would not call it, since a file could name any function of `os` or `_G` that way.
static bool calls_into_constant(SpWriter *writer, int data) {
  lua_State *L = writer->L;
  int target = data + 1;
  bool does = false;
  if (sp_rawgeti(L, data, 1) == LUA_TTABLE && sp_may_stand_in(&writer->categories, L, target) &&
      sp_category(&writer->categories, L, target, LUA_TTABLE, NULL) == SP_IS_CONSTANT) {
    lua_rawgeti(L, data, 2);
    does = sp_rawget(L, target) != LUA_TNIL && !sp_may_stand_in(&writer->categories, L, lua_gettop(L));
  }
  lua_settop(L, data);
  return does;
}

// For an instance of a class alone, a weak table or a bind. Each has the identity of its table.
static bool begin_by_table(SpWriter *writer, int index, SpPlace place) {
  int table = lua_gettop(writer->L);
  if (place == SP_IN_BIND && !writer->options.holds_foreign && calls_into_constant(writer, table)) {
    sp_complain_of_value(writer, index,
                         " that binds a function of a constant table: make that function a constant too, as "
                         "constant_tree does");
  }
  put_type(writer);
  if (!sp_is_new(writer, table, index)) {
    return false;
  }
  open_typed(writer, index, SP_IS_CLASSED, 0)->is_weak = place != SP_IN_DATA;
  return true;
}

// For an instance of a class alone, whose library has keys of its own on it.
static bool begin_trimmed(SpWriter *writer, int index) {
  put_type(writer);
  if (!sp_is_new(writer, index, index)) {
    return false;
  }
  lua_pushvalue(writer->L, index);
  lua_call(writer->L, 1, 1);
  open_typed(writer, index, SP_IS_CLASSED, 0);
  return true;
}

// Leaves what `encode` returned as a plain table that stands for nothing else.
static void box_unless_plain(SpWriter *writer) {
  lua_State *L = writer->L;
  int data = lua_gettop(L);
  if (is_bare_table(L, data) && !sp_flag_field(L, data, SP_BOX_KEY) && !sp_may_stand_in(&writer->categories, L, data) &&
      !(writer->client.is_object && writer->client.is_object(writer, data))) {
    return;
  }
  lua_createtable(L, 0, 2);
  lua_insert(L, data);
  lua_setfield(L, data, "value");
  lua_pushboolean(L, true);
  lua_setfield(L, data, SP_BOX_KEY);
}

// Its data is written once, as a table that later mentions share.
static bool begin_unique(SpWriter *writer, int index) {
  lua_State *L = writer->L;
  SpUniqueValues *known = &writer->unique;
  const void *address = lua_topointer(L, index);
  uint32_t number = writer->visited ? 0 : sp_map_get(&known->numbers, sp_address_key(address));
  if (number > 0) {
    sp_add_wait(L, known, waiter_at_hand(writer), number);
    put_type(writer);
    sp_write_same(writer, index, sp_unique_value(known, number)->offset);
    return false;
  }
  if ((writer->visited && !sp_add_to_set(L, writer->visited, index)) || !encode(writer, index)) {
    return false;
  }
  box_unless_plain(writer);
  put_type(writer);
  if (!writer->visited) {
    number = sp_add_unique(L, known, address, sp_to_scalar(L, -2), (uint32_t)writer->out.size);
    sp_add_wait(L, known, waiter_at_hand(writer), number);
    lua_pushvalue(L, index);
    sp_lazy_list_add(L, &writer->anchors);
  }
  open_typed(writer, index, SP_IS_UNIQUE, number);
  return true;
}

bool sp_begin_typed(SpWriter *writer, int index, SpCategory category) {
  lua_State *L = writer->L;
  SpScalar name = sp_to_scalar(L, -2);
  SpPlace place = sp_place_of_type(&name);
  bool opens = false;
  if (place != SP_IN_DATA || category >= SP_IS_UNIQUE) {
    writer->format = 2; // a reader of format 1 would not give it back as it was
  }
  if (name.type != SP_STRING) {
    sp_refuse_value(writer, index, " that is tagged with no type name");
  } else if (category == SP_IS_UNIQUE) {
    opens = begin_unique(writer, index);
  } else if (category == SP_IS_TRIMMED) {
    opens = begin_trimmed(writer, index);
  } else if (category == SP_IS_CLASSED || (place != SP_IN_DATA && (lua_isfunction(L, index) || is_bare_table(L, -1)))) {
    opens = begin_by_table(writer, index, place);
  } else {
    opens = begin_by_value(writer, index, category);
  }
  lua_pop(L, opens ? 0 : 2);
  return opens;
}

bool sp_write_typed(SpWriter *writer, SpWriterFrame *frame) {
  int value = frame->table;
  if (frame->next++ > 0) {
    return false;
  }
  if (frame->category == SP_IS_CLASSED) {
    sp_begin_contents(writer, value, false);
  } else if (frame->category == SP_IS_UNIQUE) {
    sp_open_table(writer, value, true);
  } else if (frame->category == SP_IS_ENCODED && lua_istable(writer->L, value)) {
    return sp_begin_reference(writer, value, LUA_TTABLE, sp_metatable_address(writer->L, value), true);
  } else {
    return sp_begin_slot(writer, value);
  }
  return true;
}
