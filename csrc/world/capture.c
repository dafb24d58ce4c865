// The walk of live objects, from the roots down through their children, into an image.
#include "base/prefetch.h"
#include "identity/identity.h"
#include "image/builder.h"
#include "world/world.h"

enum { SCOPE = 1, IDENTITY, REQUEST };

typedef struct {
  SpBuilder builder;
  SpFinder finder;
  uint32_t next;       // the entry whose record comes next
  bool in_objects;     // an object's record is being written, so what it mentions may be its child
  bool claimed;        // sp_walk_again has found a child
  SpSightings entries; // of the objects, by address
  SpBuffer links;      // PendingLink
  SpLazyList linked;   // the target of each
  SpLazyList revisits; // tables under an owning key of this record that were written earlier
  int revisited;       // stack slots that stay nil until they are needed: a set for sp_walk_again,
  int known_children;  // and what sp_push_known_children gives
} Walk;

// A link that is written, but whose target may not have been reached yet.
typedef struct {
  const void *target;
  uint32_t offset;
  SpClass class;
} PendingLink;

SP_INLINE const SpKind *kind_of_record(const Walk *walk) {
  return sp_kind_numbered(&walk->finder, sp_entry(walk->builder.image, walk->builder.record)->kind);
}

// A save leaves out what is not persistent. A lenient walk finds that too, so that a load can unload it.
SP_INLINE bool is_walked(const Walk *walk, SpClass class) {
  return walk->finder.lenient || !sp_kind_numbered(&walk->finder, class.kind)->transient;
}

static uint32_t hold_object(Walk *walk, uint32_t number, int index, SpClass class) {
  lua_State *L = walk->builder.writer.L;
  sp_entry(walk->builder.image, number)->flags = class.inert ? SP_ENTRY_INERT : 0;
  lua_pushvalue(L, index);
  lua_rawseti(L, walk->finder.objects, (int)number + 1);
  return number;
}

static uint32_t add_object(Walk *walk, int index, SpClass class) {
  return hold_object(walk, sp_add_object(&walk->builder, class.kind, (SpScalar){.type = SP_NONE}), index, class);
}

// The entry of the object at `index`. If it has none, it is noted as the next, which the caller must then add.
SP_INLINE uint32_t find_entry(Walk *walk, int index) {
  lua_State *L = walk->builder.writer.L;
  return sp_sight(L, &walk->entries, lua_topointer(L, index), sp_entry_count(walk->builder.image)) - 1;
}

static SP_APART void refuse_second_owner(Walk *walk, uint32_t child) {
  const SpImage *image = walk->builder.image;
  uint32_t owner = walk->builder.record + 1;
  SpMessage where;
  sp_read_ids(&walk->finder, sp_entry_count(image));
  sp_writer_locate(&walk->builder.writer, &where);
  uint32_t ancestor = owner;
  for (uint32_t steps = sp_entry_count(image); steps > 0 && ancestor > 0 && ancestor != child + 1; steps--) {
    ancestor = sp_entry(image, ancestor - 1)->parent;
  }
  if (ancestor == child + 1) {
    sp_say(&where, ancestor == owner ? "it owns itself, " : "it owns its own ancestor, ");
    sp_say_entry(&where, image, child);
  } else {
    sp_say_two_owners(&where, image, child, sp_entry(image, child)->parent - 1);
  }
  sp_fail(walk->builder.writer.L, "invalid", "%s", where.text);
}

// Makes the object a child of the record being written, and returns its entry.
static uint32_t claim(Walk *walk, int index, SpClass class) {
  uint32_t owner = walk->builder.record + 1;
  uint32_t number = find_entry(walk, index);
  number = number != SP_NO_ENTRY ? number : add_object(walk, index, class);
  SpEntry *entry = sp_entry(walk->builder.image, number);
  walk->claimed = true;
  if (entry->parent == 0) {
    entry->parent = owner;
  } else if (entry->parent != owner && !walk->finder.lenient) {
    refuse_second_owner(walk, number);
  }
  return number;
}

static bool is_owning(const Walk *walk) {
  const SpWriter *writer = &walk->builder.writer;
  if (!walk->in_objects || writer->visited) {
    return walk->in_objects;
  }
  SpScalar key = sp_outermost_key(writer);
  return sp_has_key(&kind_of_record(walk)->owning_keys, &key);
}

static SP_APART void blame_kind_of(const SpWriter *writer) {
  SpMessage where;
  sp_message_start(&where);
  if (writer->depth > 0) {
    sp_writer_locate(writer, &where);
  }
  sp_fail_hook(writer->L, where.text, "kind_of");
}

SP_INLINE SpVerdict classify(Walk *walk, int index, const void *metatable, SpClass *class) {
  SpVerdict verdict = sp_classify(&walk->finder, index, metatable, class);
  if (verdict == SP_KIND_OF_RAISED) {
    blame_kind_of(&walk->builder.writer);
  }
  return verdict;
}

static bool is_object(Walk *walk, int index, SpClass *class) {
  return classify(walk, index, sp_metatable_address(walk->builder.writer.L, index), class) == SP_AN_OBJECT;
}

static bool write_object(SpWriter *writer, int index, const void *metatable) {
  Walk *walk = sp_builder_of(writer);
  lua_State *L = writer->L;
  SpClass class;
  SpVerdict verdict = classify(walk, index, metatable, &class);
  if (verdict == SP_NO_OBJECT) {
    return false;
  }
  if (verdict == SP_A_CLASS) {
    sp_refuse_value(writer, index, " that is a kind's class: register it as a constant too");
  } else if (is_owning(walk) && is_walked(walk, class)) {
    sp_put_link(L, &writer->out, claim(walk, index, class));
  } else if (!writer->visited) {
    PendingLink link = {lua_topointer(L, index), sp_put_link(L, &writer->out, 0), class};
    *SP_PUSH(L, PendingLink, walk->links) = link;
    lua_pushvalue(L, index);
    sp_lazy_list_add(L, &walk->linked);
  }
  return true;
}

// A table that was first written as part of something else may hold this record's children.
static void note_met_again(SpWriter *writer, int index) {
  Walk *walk = sp_builder_of(writer);
  walk->builder.image->needs_scan = true;
  if (is_owning(walk)) {
    lua_pushvalue(writer->L, index);
    sp_lazy_list_add(writer->L, &walk->revisits);
  }
}

static SP_APART void revisit_tables(Walk *walk) {
  lua_State *L = walk->builder.writer.L;
  if (lua_isnil(L, walk->revisited)) {
    lua_newtable(L);
    lua_replace(L, walk->revisited);
  }
  walk->claimed = false;
  for (int i = 1; i <= walk->revisits.count; i++) {
    lua_rawgeti(L, walk->revisits.slot, i);
    sp_walk_again(&walk->builder.writer, lua_gettop(L), walk->revisited);
    lua_pop(L, 1);
  }
  walk->revisits.count = 0;
  if (walk->claimed && !walk->finder.lenient) { // a second owner must go through these tables, to be found out
    lua_pushnil(L);
    lua_replace(L, walk->revisited);
  }
}

// For a lenient walk, when the record cannot be made. Its children are taken to be those that the world last knew.
static SP_APART void pass_over(Walk *walk, int object, const char *why) {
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
    if (is_object(walk, children + 1, &class)) {
      claim(walk, children + 1, class);
    }
  }
}

// Calls the function on top of the stack with the object, and writes what it returns.
static void write_from_getter(Walk *walk, int object) {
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
  } else if (walk->finder.lenient) {
    pass_over(walk, object, returned ? "its get_save_data returned no table" : "its get_save_data raised");
  } else if (returned) {
    sp_write_data(&walk->builder, data, "what get_save_data returns");
  } else {
    SpMessage subject;
    sp_writer_locate(writer, &subject);
    sp_fail_hook(L, subject.text, "get_save_data");
  }
}

// Writes the declared fields of an object that has no get_save_data, and makes no table for them.
static void write_fields(Walk *walk, int object, int kind, bool inert) {
  lua_State *L = walk->builder.writer.L;
  int names = sp_push_field(L, kind, "field_names");
  int count = (int)sp_rawlen(L, names);
  if (!inert || count > SP_MAX_GATHERED) {
    lua_getfield(L, kind, "get_fields");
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

static void write_object_record(Walk *walk, int object) {
  SpBuilder *builder = &walk->builder;
  lua_State *L = builder->writer.L;
  const SpEntry *entry = sp_entry(builder->image, builder->record);
  int kind_number = (int)entry->kind;
  const SpKind *kind = kind_of_record(walk);
  bool inert = entry->flags & SP_ENTRY_INERT;
  if (kind->transient) {
    sp_write_empty_record(builder);
  } else if (kind->has_getter) {
    lua_rawgeti(L, walk->finder.kinds, kind_number);
    lua_getfield(L, -1, "get_save_data");
    write_from_getter(walk, object);
  } else if (sp_look_up_hook(L, object, walk->finder.identity.getter_key, inert)) {
    write_from_getter(walk, object);
  } else if (kind->fields) {
    lua_rawgeti(L, walk->finder.kinds, kind_number);
    write_fields(walk, object, lua_gettop(L), inert);
  } else if (walk->finder.lenient) {
    pass_over(walk, object, "it has no get_save_data");
  } else {
    sp_fail_entry(L, builder->image, builder->record, "invalid",
                  "it has no get_save_data, and its kind declares no fields");
  }
}

// One with no hook is its own data.
static void write_resources(Walk *walk, lua_State *L, int own_kinds) {
  SpBuilder *builder = &walk->builder;
  int resources = sp_push_field(L, REQUEST, "resources");
  int resource = resources + 1;
  builder->image->resource_count = walk->finder.named = walk->next = (uint32_t)sp_rawlen(L, resources);
  for (int i = 1; i <= (int)walk->next; i++, lua_settop(L, resources)) {
    lua_rawgeti(L, resources, i);
    sp_begin_record(builder, sp_add_entry(L, builder->image, 0, sp_to_scalar(L, sp_push_field(L, resource, "name"))));
    lua_pushvalue(L, resource);
    lua_rawseti(L, own_kinds, i);
    int value = sp_push_field(L, resource, "value");
    hold_object(walk, builder->record, value, (SpClass){0});
    if (sp_getfield(L, resource, "get_save_data") != LUA_TNIL ||
        sp_look_up_hook(L, value, walk->finder.identity.getter_key, false)) {
      write_from_getter(walk, value);
    } else {
      sp_write_contents(&builder->writer, value);
    }
  }
}

static SP_APART void refuse_root(const SpIdentity *identity, int root, int position) {
  lua_State *L = identity->L;
  SpMessage message;
  sp_message_start(&message);
  sp_say(&message, "root %d", position);
  if (sp_look_up(L, root, identity->id_key, false) != LUA_TNIL) {
    sp_say(&message, ", with the ID ");
    sp_say_value(&message, L, -1);
    sp_say(&message, ",");
  }
  if (sp_look_up(L, root, identity->kind_key, false) == LUA_TNIL) {
    sp_fail(L, "invalid", "%s is no object: register its kind, or give it a get_save_data", message.text);
  }
  sp_say(&message, " is no object: its save_kind, ");
  sp_say_value(&message, L, -1);
  sp_fail(L, "invalid", "%s, is not registered", message.text);
}

static void add_roots(Walk *walk, lua_State *L) {
  int left_out = sp_push_new_field(L, walk->builder.view, "left_out", 0);
  int roots = sp_push_field(L, REQUEST, "roots");
  int root = roots + 1;
  for (int i = 1; sp_rawgeti(L, roots, i) != LUA_TNIL; i++, lua_settop(L, roots)) {
    SpClass class;
    if (!is_object(walk, root, &class) && !walk->finder.lenient) {
      refuse_root(&walk->finder.identity, root, i);
    }
    if (!is_walked(walk, class)) {
      sp_append(L, left_out);
    } else if (find_entry(walk, root) == SP_NO_ENTRY) {
      sp_add_root(L, walk->builder.image, add_object(walk, root, class));
    }
  }
}

// A link to an object that the walk did not find gets an outside entry, for the check to judge.
static void resolve_links(Walk *walk, lua_State *L) {
  SpImage *image = walk->builder.image;
  const PendingLink *links = SP_ITEMS(PendingLink, walk->links);
  uint32_t count = SP_COUNT(PendingLink, walk->links);
  const SpMap *entries = count > 0 ? sp_index_sightings(L, &walk->entries) : NULL;
  for (uint32_t i = 0; i < count; i++) {
    if (count - i > SP_PREFETCH_BATCH && entries->slots) {
      sp_prefetch(sp_map_home(entries, sp_address_key(links[i + SP_PREFETCH_BATCH].target)));
    }
    uint32_t target = sp_map_get(entries, sp_address_key(links[i].target)) - 1;
    if (target == SP_NO_ENTRY) {
      lua_rawgeti(L, walk->linked.slot, (int)i + 1);
      target = find_entry(walk, lua_gettop(L));
      if (target == SP_NO_ENTRY) {
        target = sp_add_entry(L, image, links[i].class.kind, (SpScalar){.type = SP_NONE});
        hold_object(walk, target, lua_gettop(L), links[i].class);
      }
      lua_pop(L, 1);
    }
    sp_put_u32(walk->builder.writer.out.data + links[i].offset, target);
  }
  sp_read_ids(&walk->finder, sp_entry_count(image));
}

static void finish_walk(Walk *walk, lua_State *L) {
  SpBuilder *builder = &walk->builder;
  builder->image->record_count = sp_entry_count(builder->image);
  sp_index_walk(&walk->finder, builder->view, sp_flag_field(L, REQUEST, "generates"));
  resolve_links(walk, L);
  if (walk->finder.lenient) {
    lua_pushvalue(L, builder->writer.held.slot);
    lua_setfield(L, builder->view, "held");
  }
  sp_builder_finish(builder);
}

// The entries are the queue: writing one record adds its children at the end.
static bool write_objects(lua_State *L, void *task, uint32_t records) {
  Walk *walk = task;
  SpBuilder *builder = &walk->builder;
  int top = lua_gettop(L);
  walk->finder.identity.L = L;
  sp_writer_resume(&builder->writer, L);
  for (; walk->next < sp_entry_count(builder->image); walk->next++) {
    if (records-- == 0) {
      return false;
    }
    if (walk->next >= walk->finder.named) {
      uint32_t left = sp_entry_count(builder->image) - walk->next;
      sp_read_ids(&walk->finder, walk->next + (left < SP_PREFETCH_BATCH ? left : SP_PREFETCH_BATCH));
    }
    sp_begin_record(builder, walk->next);
    lua_rawgeti(L, walk->finder.objects, (int)walk->next + 1);
    write_object_record(walk, top + 1);
    lua_settop(L, top);
    if (walk->revisits.count > 0) {
      revisit_tables(walk);
    }
  }
  finish_walk(walk, L);
  return true;
}

static void release_walk(void *task) {
  Walk *walk = task;
  sp_builder_free(&walk->builder);
  sp_map_free(&walk->finder.metatables);
  sp_map_free(&walk->finder.kind_numbers);
  sp_buffer_free(&walk->finder.compiled);
  sp_sightings_free(&walk->entries);
  sp_buffer_free(&walk->links);
}

static void open_walk(Walk *walk, lua_State *L) {
  SpBuilder *builder = &walk->builder;
  SpWriter *writer = &builder->writer;
  SpFinder *finder = &walk->finder;
  finder->lenient = sp_flag_field(L, REQUEST, "lenient");
  SpWriterOptions options = {.limits = sp_to_limits(L, sp_push_field(L, REQUEST, "limits")),
                             .holds_foreign = finder->lenient};
  sp_builder_open(builder, L, sp_push_field(L, REQUEST, "registry"), options);
  builder->image->is_live = true;
  writer->client.write_object = write_object;
  writer->client.met_again = note_met_again;
  if (finder->lenient) { // a ref in a hook's data is held as it is
    writer->client.write_ref = NULL;
    sp_push_new_field(L, builder->view, "broken", 0);
  }
  sp_identity_open(&finder->identity, L, IDENTITY);
  finder->image = builder->image;
  finder->any_generated = !sp_is_empty(L, finder->identity.generated);
  finder->anchors = &writer->anchors;
  finder->max_id_bytes = options.limits.id;
  uint32_t expected = sp_flag_field(L, REQUEST, "is_whole") ? sp_index_size(&finder->identity) : 0;
  finder->objects = sp_push_new_field(L, builder->view, "objects", expected);
  finder->kinds = sp_push_new_field(L, builder->view, "kinds", 4);
  *SP_PUSH(L, const SpKind *, finder->compiled) = sp_to_kind(L, sp_push_field(L, IDENTITY, "no_kind"));
  lua_rawseti(L, finder->kinds, 0);
  writer->runs_game_code |= finder->identity.kind_of != 0;
  if (!finder->identity.kind_of) {
    writer->dictionary.marking_keys[0] = sp_key_address(L, finder->identity.kind_key);
    writer->dictionary.marking_keys[1] = sp_key_address(L, finder->identity.getter_key);
  }
  walk->linked = sp_lazy_list(L);
  walk->revisits = sp_lazy_list(L);
  walk->revisited = sp_lazy_list(L).slot;
  walk->known_children = sp_lazy_list(L).slot;
}

int sp_capture(lua_State *L) {
  lua_settop(L, REQUEST);
  luaL_checkstack(L, 4 * LUA_MINSTACK, NULL);
  Walk *walk = sp_push_task(L, sizeof *walk, release_walk, write_objects);
  open_walk(walk, L);
  int top = lua_gettop(L);
  write_resources(walk, L, sp_push_new_field(L, walk->builder.view, "own_kinds", 0));
  add_roots(walk, L);
  lua_settop(L, top);
  walk->in_objects = true;
  return sp_run_task(L, &walk->builder.task);
}
