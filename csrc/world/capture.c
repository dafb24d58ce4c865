#include "world/capture.h"
#include "base/prefetch.h"
#include "world/lookup.h"
#include "world/records.h"
#include "world/walk.h"

// A link that is written, but whose target may not have been reached yet.
typedef struct {
  const void *target;
  uint32_t offset;
  SpClass class;
} SpPendingLink;

SP_INLINE const SpKind *kind_numbered(const SpWalk *walk, uint32_t kind) {
  return SP_ITEMS(const SpImageKind, walk->builder.image->kinds)[kind].known;
}

static uint32_t add_object(SpWalk *walk, SpRole role, int index, SpClass class, uint32_t parent) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  uint32_t number = sp_add_entry(builder, role, class.kind);
  if (role == SP_ROLE_OBJECT && number - builder->image->resource_count >= builder->writer.options.limits.objects) {
    sp_fail_object_count(L, builder->writer.options.limits.objects);
  }
  SpEntry *entry = sp_entry(builder->image, number);
  entry->parent = parent;
  entry->flags = (uint16_t)((kind_numbered(walk, class.kind)->transient ? SP_ENTRY_TRANSIENT : 0) |
                            (class.inert ? SP_ENTRY_INERT : 0));
  lua_pushvalue(L, index);
  lua_rawseti(L, walk->objects, (int)number + 1);
  return number;
}

// The entry of the object at `index`. If it has none, it is noted as the next, which the caller must then add.
SP_INLINE uint32_t find_entry(SpWalk *walk, int index) {
  lua_State *L = walk->builder.writer.L;
  return sp_identify(L, &walk->entries, lua_topointer(L, index), sp_entry_count(walk->builder.image)) - 1;
}

// Makes the object a child of the record being written, and returns its entry.
static uint32_t claim(SpWalk *walk, int index, SpClass class) {
  SpBuilder *builder = &walk->builder;
  uint32_t owner = builder->record + 1;
  uint32_t number = find_entry(walk, index);
  walk->claimed = true;
  if (number == SP_NO_ENTRY) {
    return add_object(walk, SP_ROLE_OBJECT, index, class, owner);
  }
  SpEntry *entry = sp_entry(builder->image, number);
  if (entry->parent == 0) {
    entry->parent = owner;
  } else if (entry->parent != owner && !walk->lenient) {
    SpMessage where;
    sp_read_ids(walk, sp_entry_count(builder->image));
    sp_writer_locate(&builder->writer, &where);
    uint32_t ancestor = owner;
    for (uint32_t steps = sp_entry_count(builder->image); steps > 0 && ancestor > 0 && ancestor != number + 1;
         steps--) {
      ancestor = sp_entry(builder->image, ancestor - 1)->parent;
    }
    if (ancestor != number + 1) {
      sp_fail_two_owners(builder->writer.L, &where, builder->image, number);
    }
    sp_say(&where, ancestor == owner ? "it owns itself, " : "it owns its own ancestor, ");
    sp_say_entry(&where, builder->image, number);
    sp_fail(builder->writer.L, "invalid", "%s", where.text);
  }
  return number;
}

static bool is_owning(const SpWalk *walk) {
  const SpWriter *writer = &walk->builder.writer;
  if (!walk->in_objects || writer->visited) {
    return walk->in_objects;
  }
  SpScalar key = sp_outermost_key(writer);
  return sp_owns_under(kind_numbered(walk, sp_entry(walk->builder.image, walk->builder.record)->kind), &key);
}

static bool write_object(SpWriter *writer, int index, const void *metatable) {
  SpWalk *walk = (SpWalk *)writer;
  lua_State *L = writer->L;
  SpClass class;
  SpVerdict verdict = sp_classify(walk, index, metatable, &class);
  if (verdict == SP_NO_OBJECT) {
    return false;
  }
  if (verdict == SP_A_CLASS) {
    sp_refuse_value(writer, index, " that is a kind's class: register it as a constant too");
  } else if (is_owning(walk) && (walk->lenient || !kind_numbered(walk, class.kind)->transient)) {
    sp_put_link(&walk->builder, claim(walk, index, class));
  } else if (!writer->visited) {
    SpPendingLink link = {lua_topointer(L, index), sp_put_link(&walk->builder, 0), class};
    *SP_PUSH(L, SpPendingLink, walk->links) = link;
    lua_pushvalue(L, index);
    sp_lazy_list_add(L, &walk->linked);
  }
  return true;
}

// A table that was first written as part of something else may hold this record's children.
static void note_met_again(SpWriter *writer, int index) {
  SpWalk *walk = (SpWalk *)writer;
  walk->builder.image->unscanned = true;
  if (is_owning(walk)) {
    lua_pushvalue(writer->L, index);
    sp_lazy_list_add(writer->L, &walk->revisits);
  }
}

static SP_APART void revisit_tables(SpWalk *walk) {
  lua_State *L = walk->builder.writer.L;
  if (lua_isnil(L, walk->revisited.slot)) {
    lua_newtable(L);
    lua_replace(L, walk->revisited.slot);
  }
  walk->claimed = false;
  for (int i = 1; i <= walk->revisits.count; i++) {
    lua_rawgeti(L, walk->revisits.slot, i);
    sp_walk_again(&walk->builder.writer, lua_gettop(L), walk->revisited.slot);
    lua_pop(L, 1);
  }
  walk->revisits.count = 0;
  if (walk->claimed) { // a second owner of these tables must go through them, to be found out
    lua_pushnil(L);
    lua_replace(L, walk->revisited.slot);
  }
}

static bool classify_any(SpWalk *walk, int index, SpClass *class) {
  return sp_classify(walk, index, sp_metatable_address(walk->builder.writer.L, index), class) == SP_AN_OBJECT;
}

// Pops why the record could not be made. Its children are taken to be those that the world last knew.
static SP_APART void pass_over(SpWalk *walk, int object) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  sp_push_field(L, builder->table, "broken");
  lua_insert(L, -2);
  lua_rawseti(L, -2, (int)builder->record + 1);
  sp_write_empty_record(builder);
  lua_getfield(L, SP_REQUEST, "known_children");
  lua_pushvalue(L, object);
  lua_call(L, 1, 1);
  int children = lua_gettop(L);
  for (int i = 1; sp_rawgeti(L, children, i) != LUA_TNIL; i++) {
    SpClass class;
    if (classify_any(walk, children + 1, &class)) {
      claim(walk, children + 1, class);
    }
    lua_settop(L, children);
  }
}

// Calls the function on top of the stack with the object, and writes what it returns.
static void write_from_getter(SpWalk *walk, int object) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  lua_pushvalue(L, object);
  int status = lua_pcall(L, 1, 1, builder->writer.handler);
  int data = lua_gettop(L);
  if (status == LUA_ERRMEM) {
    sp_fail_memory(L);
  }
  if (status == 0 && lua_istable(L, data) &&
      (!lua_getmetatable(L, data) || walk->lenient || lua_rawequal(L, data, object))) {
    sp_write_copy(&builder->writer, data);
  } else if (walk->lenient) {
    lua_pushstring(L, status == 0 ? "its get_save_data returned no table" : "its get_save_data raised");
    pass_over(walk, object);
  } else if (status == 0) {
    sp_write_data(builder, data, "what get_save_data returns");
  } else {
    SpMessage subject;
    sp_writer_locate(&builder->writer, &subject);
    sp_fail_hook(L, subject.text, "get_save_data");
  }
}

// Writes the declared fields of an object that has no get_save_data, and makes no table for them.
static void write_fields(SpWalk *walk, int object, int kind, bool inert) {
  lua_State *L = walk->builder.writer.L;
  int names = sp_push_field(L, kind, "field_names");
  int count = (int)sp_rawlen(L, names);
  if (!inert || count > SP_MAX_GATHERED) {
    lua_getfield(L, kind, "read_fields");
    write_from_getter(walk, object);
    return;
  }
  uint32_t present = 0;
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

static void write_object_record(SpWalk *walk, int object) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  const SpEntry *entry = sp_entry(builder->image, builder->record);
  int kind_number = (int)entry->kind;
  const SpKind *kind = kind_numbered(walk, entry->kind);
  bool inert = entry->flags & SP_ENTRY_INERT;
  if (kind->transient) {
    sp_write_empty_record(builder);
  } else if (kind->has_getter) {
    lua_rawgeti(L, walk->kinds, kind_number);
    lua_getfield(L, -1, "get_save_data");
    write_from_getter(walk, object);
  } else if (sp_look_up(L, object, walk->getter_key, inert) != LUA_TNIL) {
    write_from_getter(walk, object);
  } else if (kind->fields) {
    lua_rawgeti(L, walk->kinds, kind_number);
    write_fields(walk, object, lua_gettop(L), inert);
  } else if (walk->lenient) {
    lua_pushliteral(L, "it has no get_save_data");
    pass_over(walk, object);
  } else {
    sp_fail_entry(L, builder->image, builder->record, "invalid",
                  "it has no get_save_data, and its kind declares no fields");
  }
}

// Each resource is { name, value, get_save_data, unclaimed }; one with no hook is its own data.
static void write_resources(SpWalk *walk) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  int resources = sp_push_field(L, SP_REQUEST, "resources");
  int resource = resources + 1;
  builder->image->resource_count = (uint32_t)sp_rawlen(L, resources);
  for (uint32_t i = 0; i < builder->image->resource_count; i++) {
    lua_rawgeti(L, resources, (int)i + 1);
    sp_add_entry(builder, SP_ROLE_RESOURCE, 0);
    sp_set_id(builder, i, sp_to_scalar(L, sp_push_field(L, resource, "name")));
    sp_entry(builder->image, i)->flags = sp_flag_field(L, resource, "unclaimed") ? SP_ENTRY_UNCLAIMED : 0;
    sp_begin_record(builder, i);
    int value = sp_push_field(L, resource, "value");
    lua_pushvalue(L, value);
    lua_rawseti(L, walk->objects, (int)i + 1);
    if (sp_getfield(L, resource, "get_save_data") == LUA_TNIL) {
      sp_write_copy(&builder->writer, value);
    } else {
      write_from_getter(walk, value);
    }
    lua_settop(L, resources);
  }
  lua_pop(L, 1);
}

static SP_APART void refuse_root(SpWalk *walk, int root, int position, bool inert) {
  lua_State *L = walk->builder.writer.L;
  SpMessage message;
  sp_message_start(&message);
  sp_say(&message, "root %d", position);
  if (sp_look_up(L, root, walk->id_key, inert) != LUA_TNIL) {
    sp_say(&message, ", with the ID ");
    sp_say_value(&message, L, -1);
    sp_say(&message, ",");
  }
  if (sp_look_up(L, root, walk->kind_key, inert) == LUA_TNIL) {
    sp_fail(L, "invalid", "%s is no object: register its kind, or give it a get_save_data", message.text);
  }
  sp_say(&message, " is no object: its save_kind, ");
  sp_say_value(&message, L, -1);
  sp_fail(L, "invalid", "%s, is not registered", message.text);
}

static void add_roots(SpWalk *walk) {
  lua_State *L = walk->builder.writer.L;
  int roots = sp_push_field(L, SP_REQUEST, "roots");
  int root = roots + 1;
  for (int i = 1; sp_rawgeti(L, roots, i) != LUA_TNIL; i++) {
    SpClass class;
    bool is_object = classify_any(walk, root, &class);
    if (!is_object && !walk->lenient) {
      refuse_root(walk, root, i, class.inert);
    }
    if ((walk->lenient || !kind_numbered(walk, class.kind)->transient) && find_entry(walk, root) == SP_NO_ENTRY) {
      sp_add_root(&walk->builder, add_object(walk, SP_ROLE_OBJECT, root, class, 0));
    }
    lua_settop(L, roots);
  }
  lua_settop(L, roots - 1);
}

// The entries are the queue: writing one record adds its children at the end.
static void write_objects(SpWalk *walk) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  int top = lua_gettop(L);
  walk->in_objects = true;
  for (uint32_t number = builder->image->resource_count; number < sp_entry_count(builder->image); number++) {
    if (number >= walk->named) {
      uint32_t left = sp_entry_count(builder->image) - number;
      sp_read_ids(walk, number + (left < SP_PREFETCH_BATCH ? left : SP_PREFETCH_BATCH));
    }
    sp_begin_record(builder, number);
    lua_rawgeti(L, walk->objects, (int)number + 1);
    write_object_record(walk, top + 1);
    lua_settop(L, top);
    if (walk->revisits.count > 0) {
      revisit_tables(walk);
    }
  }
  walk->in_objects = false;
}

static void resolve_links(SpWalk *walk) {
  lua_State *L = walk->builder.writer.L;
  const SpPendingLink *links = SP_ITEMS(SpPendingLink, walk->links);
  uint32_t count = SP_COUNT(SpPendingLink, walk->links);
  const SpMap *entries = count > 0 ? sp_index_identities(L, &walk->entries) : NULL;
  walk->named = sp_entry_count(walk->builder.image);
  for (uint32_t i = 0; i < count; i++) {
    if (count - i > SP_PREFETCH_BATCH && entries->slots) {
      sp_prefetch(sp_map_home(entries, sp_address_key(links[i + SP_PREFETCH_BATCH].target)));
    }
    uint32_t target = sp_map_get(entries, sp_address_key(links[i].target)) - 1;
    if (target == SP_NO_ENTRY) {
      lua_rawgeti(L, walk->linked.slot, (int)i + 1);
      target = find_entry(walk, lua_gettop(L));
      target = target != SP_NO_ENTRY ? target : add_object(walk, SP_ROLE_DEAD, lua_gettop(L), links[i].class, 0);
      lua_pop(L, 1);
    }
    sp_put_u32(walk->builder.writer.out.data + links[i].offset, target);
  }
  sp_read_ids(walk, sp_entry_count(walk->builder.image));
}

static void open_walk(SpWalk *walk, lua_State *L) {
  SpBuilder *builder = &walk->builder;
  SpWriter *writer = &builder->writer;
  // Room for the slots below, and for an object's declared fields.
  if (!lua_checkstack(L, 64 + 2 * SP_MAX_GATHERED)) {
    sp_fail_memory(L);
  }
  walk->lenient = sp_flag_field(L, SP_REQUEST, "lenient");
  writer->options = (SpWriterOptions){.limits = sp_to_limits(L, sp_push_field(L, SP_REQUEST, "limits")),
                                      .holds_foreign = walk->lenient};
  uint32_t expected = sp_count_field(L, SP_REQUEST, "expected_count");
  sp_builder_open(builder, L, sp_push_field(L, SP_STATE, "registry"), expected);
  builder->image->captured = true;
  writer->client.write_object = write_object;
  writer->client.met_again = note_met_again;
  if (walk->lenient) { // a ref in a hook's data is held as it is
    writer->client.write_ref = NULL;
    sp_push_new_field(L, builder->table, "broken", 0);
  }
  walk->objects = sp_push_new_field(L, builder->table, "objects", expected);
  walk->kinds = sp_push_new_field(L, builder->table, "kinds", 4);
  SP_ITEMS(SpImageKind, builder->image->kinds)->known = sp_to_kind(L, sp_push_field(L, SP_STATE, "kindless"));
  lua_rawseti(L, walk->kinds, 0);
  walk->id_key = sp_push_field(L, SP_STATE, "id_field");
  lua_pushliteral(L, "save_kind");
  walk->kind_key = lua_gettop(L);
  lua_pushliteral(L, "get_save_data");
  walk->getter_key = lua_gettop(L);
  walk->kind_of = sp_getfield(L, SP_STATE, "kind_of") == LUA_TNIL ? 0 : lua_gettop(L);
  writer->runs_game_code |= walk->kind_of != 0;
  if (!walk->kind_of) {
    writer->dictionary.marking_keys[0] = sp_key_address(L, walk->kind_key);
    writer->dictionary.marking_keys[1] = sp_key_address(L, walk->getter_key);
  }
  walk->linked = sp_lazy_list(L);
  walk->revisits = sp_lazy_list(L);
  walk->revisited = sp_lazy_list(L);
}

static int capture(lua_State *L) {
  SpWalk *walk = sp_take_state(L);
  SpBuilder *builder = &walk->builder;
  open_walk(walk, L);
  SpImage *image = builder->image;
  write_resources(walk);
  walk->named = image->resource_count;
  add_roots(walk);
  write_objects(walk);
  uint32_t live_count = sp_entry_count(image);
  sp_index_own_ids(walk, live_count);
  bool has_unclaimed = sp_getfield(L, SP_REQUEST, "unclaimed") != LUA_TNIL;
  if (has_unclaimed) {
    sp_add_records(builder, lua_gettop(L), true);
  }
  image->record_count = sp_entry_count(image);
  sp_settle_ids(walk, live_count);
  if (has_unclaimed) {
    builder->writer.client.write_object = NULL; // their plain tables are data, whatever they look like
    sp_write_records(builder, lua_gettop(L), live_count, true);
  }
  resolve_links(walk);
  sp_resolve_refs(builder, SP_ROLE_DEAD);
  sp_order_parents_first(L, image, walk->lenient);
  sp_builder_finish(builder);
  if (walk->lenient) {
    lua_pushvalue(L, builder->writer.held.slot);
    lua_setfield(L, builder->table, "held");
    lua_pushboolean(L, image->unscanned);
    lua_setfield(L, builder->table, "has_shared");
  }
  lua_settop(L, builder->table);
  return 1;
}

static void release_walk(void *state) {
  SpWalk *walk = state;
  sp_builder_free(&walk->builder);
  sp_identities_free(&walk->entries);
  sp_map_free(&walk->metatables);
  sp_map_free(&walk->kind_numbers);
  sp_buffer_free(&walk->links);
}

int sp_capture(lua_State *L) {
  SpWalk walk = {0};
  lua_settop(L, SP_REQUEST);
  return sp_run_and_release(L, capture, &walk, release_walk);
}
