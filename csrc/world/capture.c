// The walk of live objects, from the roots down through their children, into an image.
#include "base/prefetch.h"
#include "value/built_in.h"
#include "world/walk.h"
#include "world/world.h"

enum { SCOPE = 1, IDENTITY, REQUEST = SP_WALK_REQUEST };

static void write_resources(SpWalk *walk, lua_State *L, int own_kinds) {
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
    lua_pushvalue(L, value);
    sp_hold_object(walk, builder->record, (SpClass){0});
    sp_write_resource_record(walk, value, resource);
  }
}

static SP_APART void refuse_root(const SpFinder *finder, int root, int position) {
  const SpIdentity *identity = &finder->identity;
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
    sp_say(&message, " is no object: ");
    sp_say_advice(&message, L, "for_root", root, sp_push_field(L, sp_push_field(L, REQUEST, "registry"), "classes"));
  } else {
    sp_say(&message, " is no object: its save_kind, ");
    sp_say_value(&message, L, -1);
    sp_say(&message, ", is not registered");
  }
  sp_complain(L, finder->complaints, 0, &message);
}

// The game's own table of entities may hold other things too, and with `picks` those are passed over.
static void add_roots(SpWalk *walk, lua_State *L, const char *list, bool picks) {
  int left_out = sp_push_field(L, walk->builder.view, "left_out");
  int roots = sp_push_field(L, REQUEST, list);
  int root = roots + 1;
  for (int i = 1; lua_istable(L, roots) && sp_rawgeti(L, roots, i) != LUA_TNIL; i++, lua_settop(L, roots)) {
    SpClass class;
    bool is_object = sp_is_object(walk, root, &class);
    if (!is_object && picks) {
      continue;
    }
    if (!is_object && !walk->finder.lenient) {
      refuse_root(&walk->finder, root, i);
      continue;
    }
    if (!sp_is_walked(walk, class)) {
      sp_append(L, left_out);
    } else if (sp_find_entry(walk, root) == SP_NO_ENTRY) {
      sp_add_root(L, walk->builder.image, sp_queue_object(walk, root, class));
    }
  }
}

// The objects that stashes link to are included, unless the walk finds another place for them.
static void add_held(SpWalk *walk, lua_State *L) {
  int held = sp_push_field(L, REQUEST, "held");
  for (int i = 1; lua_istable(L, held) && sp_rawgeti(L, held, i) != LUA_TNIL; i++, lua_settop(L, held)) {
    SpClass class;
    if (sp_is_object(walk, held + 1, &class) && sp_can_be_included(walk, held + 1, class) &&
        sp_find_entry(walk, held + 1) == SP_NO_ENTRY) {
      sp_queue_object(walk, held + 1, class);
    }
  }
}

static void finish_walk(SpWalk *walk, lua_State *L) {
  SpBuilder *builder = &walk->builder;
  builder->image->record_count = sp_entry_count(builder->image);
  sp_index_walk(&walk->finder, builder->view, sp_flag_field(L, REQUEST, "generates"));
  sp_resolve_links(walk);
  if (builder->writer.held.slot) {
    lua_pushvalue(L, builder->writer.held.slot);
    lua_setfield(L, builder->view, "held");
  }
  sp_builder_finish(builder);
}

// Reads the next record's ID, and asks for the memory of those after it.
SP_INLINE void look_ahead(SpWalk *walk) {
  SpFinder *finder = &walk->finder;
  uint32_t left = sp_entry_count(finder->image) - walk->next;
  if (finder->reads_in_place) {
    if (walk->next + SP_RAW_LOOKAHEAD < sp_raw_array_size(finder->object_list)) {
      sp_raw_prefetch_ahead(sp_raw_array(finder->object_list), walk->next);
    }
    sp_read_ids(finder, walk->next + 1);
  } else if (walk->next >= finder->named) {
    sp_read_ids(finder, walk->next + (left < SP_PREFETCH_BATCH ? left : SP_PREFETCH_BATCH));
  }
}

// The entries are the queue: writing one record adds its children at the end.
static bool write_objects(lua_State *L, void *task, uint32_t records) {
  SpWalk *walk = task;
  SpBuilder *builder = &walk->builder;
  int top = lua_gettop(L);
  walk->finder.identity.L = L;
  sp_writer_resume(&builder->writer, L);
  for (; walk->next < sp_entry_count(builder->image) || sp_include_linked(walk); walk->next++) {
    if (records-- == 0) {
      return false;
    }
    look_ahead(walk);
    sp_begin_record(builder, walk->next);
    lua_rawgeti(L, walk->finder.objects, (int)walk->next + 1);
    if (walk->next < walk->deepest) {
      sp_write_object_record(walk, top + 1);
    } else {
      sp_write_empty_record(builder);
    }
    lua_settop(L, top);
    if (walk->revisits.count > 0) {
      sp_revisit_tables(walk);
    }
  }
  finish_walk(walk, L);
  return true;
}

static void release_walk(void *task) {
  SpWalk *walk = task;
  sp_builder_free(&walk->builder);
  sp_map_free(&walk->finder.metatables);
  sp_map_free(&walk->finder.kind_numbers);
  sp_buffer_free(&walk->finder.compiled);
  sp_sightings_free(&walk->entries);
  sp_buffer_free(&walk->links);
  sp_buffer_free(&walk->sources);
  sp_proofs_free(&walk->proofs);
}

// A world is much as it was at its last walk, and growing to that size step by step would copy it all, again and again.
static void make_room(SpWalk *walk, lua_State *L) {
  enum { FEW = 32, DIRECTORY_BYTES = 4 }; // for each entry, beside its ID
  SpImageSizes last = sp_last_sizes(&walk->finder.identity);
  SpImage *image = walk->builder.image;
  const struct {
    SpBuffer *buffer;
    size_t size;
  } wanted[] = {{&walk->builder.writer.out, last.body_bytes + last.id_bytes + (size_t)last.entries * DIRECTORY_BYTES},
                {&image->entries, last.entries * sizeof(SpEntry)},
                {&image->ids->items, last.entries * sizeof(SpStoredId)},
                {&image->ids->text, last.id_bytes}};
  for (size_t i = 0; last.entries > FEW && i < sizeof wanted / sizeof *wanted; i++) {
    (void)sp_buffer_try_reserve(wanted[i].buffer, wanted[i].size + wanted[i].size / 16); // it may not be needed
  }
  if (last.tables > FEW) {
    lua_createtable(L, (int)(last.tables + last.tables / 16), 0);
    lua_replace(L, walk->builder.writer.anchors.slot);
  }
}

static void open_walk(SpWalk *walk, lua_State *L) {
  SpBuilder *builder = &walk->builder;
  SpWriter *writer = &builder->writer;
  SpFinder *finder = &walk->finder;
  finder->lenient = sp_flag_field(L, REQUEST, "lenient");
  finder->complaints = lua_istable(L, sp_push_field(L, REQUEST, "complaints")) ? lua_gettop(L) : 0;
  SpWriterOptions options = {.limits = sp_to_limits(L, sp_push_field(L, REQUEST, "limits")),
                             .holds_foreign = finder->lenient,
                             .complaints = finder->complaints};
  sp_builder_open(builder, L, sp_push_field(L, REQUEST, "registry"), options);
  builder->image->is_live = true;
  writer->client.write_object = sp_write_object;
  writer->client.is_object = sp_is_any_object;
  writer->client.met_again = sp_note_met_again;
  if (finder->lenient) {
    writer->client.write_ref = sp_write_ref_as_it_is;
  }
  if (finder->lenient || finder->complaints) {
    sp_push_new_field(L, builder->view, "broken", 0);
  }
  sp_identity_open(&finder->identity, L, IDENTITY);
  finder->image = builder->image;
  finder->any_generated = !sp_is_empty(L, finder->identity.generated);
  finder->anchors = &writer->anchors;
  finder->max_id_bytes = options.limits.id;
  uint32_t expected = 0;
  if (sp_flag_field(L, REQUEST, "is_whole")) {
    expected = sp_index_size(&finder->identity);
    make_room(walk, L);
  }
  finder->objects = sp_push_new_field(L, builder->view, "objects", expected);
  finder->kinds = sp_push_new_field(L, builder->view, "kinds", 4);
  *SP_PUSH(L, const SpKind *, finder->compiled) = sp_to_kind(L, sp_push_field(L, IDENTITY, "no_kind"));
  lua_rawseti(L, finder->kinds, 0);
  writer->runs_game_code |= finder->identity.kind_of != 0;
  if (!finder->identity.kind_of) {
    writer->dictionary.marking_keys[0] = sp_key_address(L, finder->identity.kind_key);
    writer->dictionary.marking_keys[1] = sp_key_address(L, finder->identity.getter_key);
  }
  walk->includes_all = sp_flag_field(L, REQUEST, "includes");
  walk->included = lua_istable(L, sp_push_field(L, REQUEST, "included")) ? lua_gettop(L) : 0;
  walk->linked = sp_lazy_list(L);
  if (writer->reads_in_place) {
    lua_newtable(L); // now, since making a table may run the collector
    lua_replace(L, walk->linked.slot);
    writer->client.write_known_object = sp_write_known_object;
    writer->client.prove = sp_prove_table;
    writer->client.prover = &walk->proofs;
    walk->proofs.writer = writer;
    sp_finder_read_in_place(finder);
  }
  walk->revisits = sp_lazy_list(L);
  walk->revisited = sp_lazy_list(L).slot;
  walk->known_children = sp_lazy_list(L).slot;
}

int sp_capture(lua_State *L) {
  lua_settop(L, REQUEST);
  luaL_checkstack(L, 4 * LUA_MINSTACK, NULL);
  SpWalk *walk = sp_push_task(L, sizeof *walk, release_walk, write_objects);
  open_walk(walk, L);
  int top = lua_gettop(L);
  write_resources(walk, L, sp_push_new_field(L, walk->builder.view, "own_kinds", 0));
  sp_push_new_field(L, walk->builder.view, "left_out", 0);
  add_roots(walk, L, "roots", false);
  add_roots(walk, L, "entities", true);
  add_held(walk, L);
  lua_settop(L, top);
  walk->in_objects = true;
  walk->deepest = sp_flag_field(L, REQUEST, "shallow") ? sp_entry_count(walk->builder.image) : SP_NO_ENTRY;
  return sp_run_task(L, &walk->builder.task);
}
