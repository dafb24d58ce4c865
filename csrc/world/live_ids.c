// The IDs of the objects that a walk finds.
#include "base/prefetch.h"
#include "world/lookup.h"
#include "world/walk.h"

// The counter stays where every Lua can count exactly.
#define LAST_COUNTED ((INT64_C(1) << 53) - 1)

// A function that keeps returning IDs in use is broken, but one that counts may have to pass them all.
enum { SPARE_ATTEMPTS = 1000 };

// Pops what the object at `index` has in its ID field.
SP_INLINE void take_id(SpWalk *walk, uint32_t number, int index) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  SpScalar id = sp_to_scalar(L, -1);
  if (sp_is_id(&id)) {
    sp_set_id(builder, number, id);
    return;
  }
  SpEntry *entry = sp_entry(builder->image, number);
  if (id.type != SP_NONE && !walk->lenient && entry->role == SP_ROLE_OBJECT) {
    SpMessage message;
    sp_message_start(&message);
    sp_say(&message, "%s: expected an integer or a string that is not blank, got ", lua_tostring(L, walk->id_key));
    sp_say_value(&message, L, -1);
    sp_fail_entry(L, builder->image, number, "invalid", message.text);
  }
  lua_getfield(L, SP_STATE, "generated");
  lua_pushvalue(L, index);
  lua_rawget(L, -2);
  entry->flags |= SP_ENTRY_GENERATED;
  sp_set_id(builder, number, sp_to_scalar(L, -1));
  lua_pop(L, 2);
}

// A batch at a time and in stages, so that the waits for the objects, their fields and their IDs overlap.
void sp_read_ids(SpWalk *walk, uint32_t end) {
  lua_State *L = walk->builder.writer.L;
  const SpImage *image = walk->builder.image;
  int top = lua_gettop(L);
  luaL_checkstack(L, 2 * SP_PREFETCH_BATCH + LUA_MINSTACK, NULL);
  while (walk->named < end) {
    uint32_t first = walk->named;
    int batch = end - first < SP_PREFETCH_BATCH ? (int)(end - first) : SP_PREFETCH_BATCH;
    sp_prefetch_items(L, walk->objects, first + (uint32_t)batch + 1, sp_entry_count(image));
    for (int i = 0; i < batch; i++) {
      lua_rawgeti(L, walk->objects, (int)first + i + 1);
      sp_look_up(L, top + 1 + 2 * i, walk->id_key, sp_entry(image, first + (uint32_t)i)->flags & SP_ENTRY_INERT);
      sp_prefetch_value(L, -1);
    }
    for (int i = 0; i < batch; i++) {
      lua_pushvalue(L, top + 2 + 2 * i);
      take_id(walk, walk->named++, top + 1 + 2 * i);
    }
    lua_settop(L, top);
  }
}

static bool is_fixed(const SpImage *image, const SpEntry *entry) {
  return sp_kind_of(image, entry)->known->fixed && !(entry->flags & SP_ENTRY_TRANSIENT);
}

static SP_APART void refuse_nameless(SpWalk *walk, uint32_t number) {
  lua_State *L = walk->builder.writer.L;
  const SpImage *image = walk->builder.image;
  SpMessage message;
  sp_message_start(&message);
  sp_say_entry(&message, image, number);
  lua_rawgeti(L, walk->objects, (int)number + 1);
  int roots = sp_push_field(L, SP_REQUEST, "roots");
  for (int i = 1; sp_rawgeti(L, roots, i) != LUA_TNIL; i++) {
    if (lua_rawequal(L, -1, roots - 1)) {
      sp_say(&message, " (root %d)", i);
    }
    lua_pop(L, 1);
  }
  sp_fail(L, "invalid", "%s: it cannot be spawned, so it needs a %s of its own%s", message.text,
          lua_tostring(L, walk->id_key),
          sp_entry(image, number)->kind > 0 ? ""
                                            : "; give it one, or register a kind for it (a subclass needs its own)");
}

void sp_index_own_ids(SpWalk *walk, uint32_t end) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  SpImage *image = builder->image;
  int fixed = sp_push_new_field(L, builder->table, "fixed", 0);
  int fixed_count = 0;
  sp_index_add_all(L, image, end, builder->writer.options.limits.id, walk->lenient);
  for (uint32_t i = image->resource_count; i < end; i++) {
    const SpEntry *entry = sp_entry(image, i);
    if (entry->flags & SP_ENTRY_GENERATED) {
      if (!walk->lenient && is_fixed(image, entry)) {
        refuse_nameless(walk, i);
      }
      continue;
    }

    if (is_fixed(image, entry)) {
      lua_rawgeti(L, builder->ids, (int)i + 1);
      lua_rawseti(L, fixed, ++fixed_count);
    }
  }
  lua_pop(L, 1);
}

// Pushes the next ID of the world's function, or of its counter.
static SpScalar push_candidate(SpWalk *walk, uint32_t number, int64_t *counter) {
  SpWriter *writer = &walk->builder.writer;
  lua_State *L = writer->L;
  if (sp_getfield(L, SP_STATE, "make_id") == LUA_TNIL) {
    lua_pop(L, 1);
    if (*counter > LAST_COUNTED) {
      sp_fail(L, "limit", "the ID counter has run out");
    }
    sp_push_integer(L, *counter);
    return sp_integer_scalar((*counter)++);
  }
  lua_rawgeti(L, walk->objects, (int)number + 1);
  if (lua_pcall(L, 1, 1, writer->handler) != 0) {
    sp_fail_hook(L, "", "ids");
  }
  SpScalar id = sp_to_scalar(L, -1);
  if (!sp_is_id(&id)) {
    SpMessage found;
    sp_message_start(&found);
    sp_say_value(&found, L, -1);
    sp_fail(L, "invalid", "ids: expected it to return an integer or a string that is not blank, got %s", found.text);
  }
  return id;
}

static void generate(SpWalk *walk, uint32_t number, int64_t *counter) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  SpScalar id = push_candidate(walk, number, counter);
  for (uint32_t attempts = 0; sp_index_find(builder->image, &id) != SP_NO_ENTRY; attempts++) {
    if (attempts > builder->image->indexed + SPARE_ATTEMPTS) {
      sp_fail(L, "invalid", "ids: it returns only IDs that are in use");
    }
    lua_pop(L, 1);
    id = push_candidate(walk, number, counter);
  }
  sp_set_id(builder, number, id);
  sp_index_add_unique(L, builder->image, number, builder->writer.options.limits.id);
  // The counter moves first, so that no failure can leave a remembered ID ahead of it.
  sp_push_integer(L, *counter);
  lua_setfield(L, SP_STATE, "next_id");
  lua_getfield(L, SP_STATE, "generated");
  lua_rawgeti(L, walk->objects, (int)number + 1);
  lua_rawgeti(L, builder->ids, (int)number + 1);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

void sp_settle_ids(SpWalk *walk, uint32_t end) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  SpImage *image = builder->image;
  bool lacking = false;
  for (uint32_t i = image->resource_count; i < end; i++) {
    SpEntry *entry = sp_entry(image, i);
    if ((entry->flags & SP_ENTRY_GENERATED) &&
        (entry->id.type == SP_NONE || sp_index_add(L, image, i) != SP_NO_ENTRY)) {
      lua_pushnil(L);
      sp_set_id(builder, i, (SpScalar){.type = SP_NONE});
      lacking = true;
    }
  }
  if (!lacking || !sp_flag_field(L, SP_REQUEST, "generates")) {
    return;
  }
  lua_getfield(L, SP_STATE, "next_id");
  int64_t counter = (int64_t)lua_tonumber(L, -1);
  lua_pop(L, 1);
  for (uint32_t i = image->resource_count; i < end; i++) {
    if (sp_entry(image, i)->id.type == SP_NONE && !is_fixed(image, sp_entry(image, i))) {
      generate(walk, i, &counter);
    }
  }
}
