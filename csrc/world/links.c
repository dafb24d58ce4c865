// The objects that a record mentions: which become its children, which are included, and where each link leads.
#include "base/prefetch.h"
#include "world/walk.h"

// A link that is written, but whose target may not have been reached yet.
typedef struct {
  const void *target;
  uint32_t offset;
  SpClass class;
  bool includes, is_ref;
} PendingLink;

SP_INLINE void hold_object(SpWalk *walk, uint32_t number, SpClass class) {
  sp_entry(walk->builder.image, number)->flags = class.inert ? SP_ENTRY_INERT : 0;
  lua_rawseti(walk->builder.writer.L, walk->finder.objects, (int)number + 1);
}

void sp_hold_object(SpWalk *walk, uint32_t number, SpClass class) {
  hold_object(walk, number, class);
}

// Pops the object.
SP_INLINE uint32_t queue_object(SpWalk *walk, SpClass class) {
  uint32_t number = sp_add_object(&walk->builder, class.kind, (SpScalar){.type = SP_NONE});
  hold_object(walk, number, class);
  return number;
}

uint32_t sp_queue_object(SpWalk *walk, int index, SpClass class) {
  lua_pushvalue(walk->builder.writer.L, index);
  return queue_object(walk, class);
}

static SP_APART void refuse_second_owner(SpWalk *walk, uint32_t child) {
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
  sp_complain(walk->builder.writer.L, walk->finder.complaints, owner, &where);
}

uint32_t sp_claim(SpWalk *walk, int index, SpClass class) {
  uint32_t owner = walk->builder.record + 1;
  uint32_t number = sp_find_entry(walk, index);
  number = number != SP_NO_ENTRY ? number : sp_queue_object(walk, index, class);
  SpEntry *entry = sp_entry(walk->builder.image, number);
  walk->claimed = true;
  if (entry->parent == 0) {
    entry->parent = owner;
  } else if (entry->parent != owner && !walk->finder.lenient) {
    refuse_second_owner(walk, number);
  }
  return number;
}

static bool is_owning(const SpWalk *walk) {
  const SpWriter *writer = &walk->builder.writer;
  if (!walk->in_objects || writer->visited) {
    return walk->in_objects;
  }
  SpScalar key = sp_writer_key(writer, 0);
  return sp_has_key(&walk->record_kind->owning_keys, &key);
}

static SP_APART void blame_kind_of(SpWriter *writer) {
  SpMessage where;
  sp_message_start(&where);
  if (writer->depth > 0) {
    sp_writer_locate(writer, &where);
  }
  sp_blame_game_code(writer, &where, "kind_of");
  lua_pop(writer->L, 1);
}

SP_INLINE SpVerdict classify(SpWalk *walk, int index, const void *metatable, SpClass *class) {
  SpVerdict verdict = sp_classify(&walk->finder, index, metatable, class);
  if (verdict == SP_KIND_OF_RAISED) {
    blame_kind_of(&walk->builder.writer);
  }
  return verdict;
}

bool sp_is_object(SpWalk *walk, int index, SpClass *class) {
  return classify(walk, index, sp_metatable_address(walk->builder.writer.L, index), class) == SP_AN_OBJECT;
}

bool sp_is_any_object(SpWriter *writer, int index) {
  SpClass class;
  return sp_is_object(sp_builder_of(writer), index, &class);
}

static bool is_weak_place(const SpWalk *walk) {
  const SpWriter *writer = &walk->builder.writer;
  return writer->depth == 1 ? walk->record_kind->is_weak : sp_writer_is_weak_place(writer);
}

// Whether the writer is at a link that its kind declares weak.
static bool is_weak_field(const SpWalk *walk) {
  const SpWriter *writer = &walk->builder.writer;
  const SpField *field = walk->record_kind->fields;
  for (uint32_t depth = 0; field && depth < writer->depth; depth++) {
    SpScalar key = sp_writer_key(writer, depth);
    if (key.type == SP_NONE) { // the type of a weak table, which is declared as its table is
      continue;
    }
    uint32_t rank;
    bool has_items = (field->type == SP_FIELD_LIST || field->type == SP_FIELD_MAP) && key.type != SP_OTHER;
    field = field->type == SP_FIELD_RECORD ? sp_find_field(field, &key, &rank) : has_items ? field->inner : NULL;
  }
  return field && field->weak;
}

static bool was_included(const SpWalk *walk, int index) {
  return walk->included && sp_is_in_set(walk->builder.writer.L, walk->included, index);
}

bool sp_can_be_included(const SpWalk *walk, int index, SpClass class) {
  const SpIdentity *identity = &walk->finder.identity;
  const SpKind *kind = sp_kind_numbered(&walk->finder, class.kind);
  if (kind->transient || (kind->fixed && !was_included(walk, index))) {
    return false;
  }
  if (!identity->shelf) {
    return true;
  }
  uint32_t serial = sp_shelved_in(identity->L, identity->shelf, sp_push_own_id(identity, index, class.inert));
  lua_pop(identity->L, 1);
  return serial == 0 || serial == sp_kept_serial(identity->shelf); // a kept record gives way
}

static SP_APART bool may_include(const SpWalk *walk, int index, SpClass class) {
  return !is_weak_place(walk) && !is_weak_field(walk) && (walk->includes_all || was_included(walk, index)) &&
         sp_can_be_included(walk, index, class);
}

// Pops the link's target.
SP_INLINE void put_pending(SpWalk *walk, PendingLink link) {
  lua_State *L = walk->builder.writer.L;
  link.target = lua_topointer(L, -1);
  link.offset = sp_put_link(L, &walk->builder.writer.out, 0);
  *SP_PUSH(L, PendingLink, walk->links) = link;
  sp_lazy_list_add(L, &walk->linked);
}

bool sp_write_object(SpWriter *writer, int index, const void *metatable) {
  SpWalk *walk = sp_builder_of(writer);
  lua_State *L = writer->L;
  SpClass class;
  SpVerdict verdict = classify(walk, index, metatable, &class);
  if (verdict == SP_NO_OBJECT) {
    return false;
  }
  if (verdict == SP_A_CLASS) {
    sp_refuse_value(writer, index, " that is a kind's class: register it as a constant too");
  } else if (is_owning(walk) && sp_is_walked(walk, class) && !is_weak_place(walk)) {
    sp_put_link(L, &writer->out, sp_claim(walk, index, class));
  } else if (!writer->visited) {
    bool includes = (walk->includes_all || walk->included) && may_include(walk, index, class);
    lua_pushvalue(L, index);
    put_pending(walk, (PendingLink){.class = class, .includes = includes});
  }
  return true;
}

// Pops the object, adds it as a child and returns its entry; unless the walk has met it before.
SP_INLINE uint32_t claim_known(SpWalk *walk, SpRawTable table, SpClass class) {
  uint32_t number = sp_sight(walk->builder.writer.L, &walk->entries, table, sp_entry_count(walk->builder.image)) - 1;
  if (number != SP_NO_ENTRY) {
    return SP_NO_ENTRY;
  }
  number = queue_object(walk, class);
  sp_entry(walk->builder.image, number)->parent = walk->builder.record + 1;
  return number;
}

bool sp_write_known_object(SpWriter *writer, SpRawTable table, const SpScalar *key, const void *rule) {
  SpWalk *walk = sp_builder_of(writer);
  SpClass class;
  if (walk->record_kind->is_weak || !sp_classify_in_place(&walk->finder, table, &class)) {
    return false;
  }
  if (walk->in_objects && sp_has_key(&walk->record_kind->owning_keys, key) && sp_is_walked(walk, class)) {
    uint32_t child = claim_known(walk, table, class);
    if (child == SP_NO_ENTRY) {
      return false;
    }
    sp_put_link(writer->L, &writer->out, child);
  } else if (walk->includes_all || walk->included) {
    return false;
  } else {
    put_pending(walk, (PendingLink){.class = class});
  }
  if (rule && !sp_prove_link(rule, sp_kind_numbered(&walk->finder, class.kind))) {
    writer->is_proved = false;
  }
  return true;
}

// Leaves the record that has `offset` in it, one of the first `count`, to the check.
static void doubt_record_at(const SpImage *image, uint32_t count, uint32_t offset) {
  uint32_t low = 0;
  for (uint32_t high = count; high - low > 1;) {
    uint32_t middle = low + (high - low) / 2;
    if (sp_entry(image, middle)->offset <= offset) {
      low = middle;
    } else {
      high = middle;
    }
  }
  sp_entry(image, low)->flags &= ~(uint32_t)SP_ENTRY_SOUND;
}

// It is an outside entry whose object is the ref, so it comes back as it was, unless a load says otherwise.
void sp_write_ref_as_it_is(SpWriter *writer, int id) {
  if (!writer->visited) {
    lua_pushvalue(writer->L, id);
    sp_make_tagged(writer->L, SP_REF);
    put_pending(sp_builder_of(writer), (PendingLink){.class = {.inert = true}, .is_ref = true});
  }
}

// A table that was first written as part of something else may hold this record's children.
void sp_note_met_again(SpWriter *writer, int index, uint32_t offset) {
  SpWalk *walk = sp_builder_of(writer);
  walk->builder.image->needs_scan = true;
  walk->shares = true;
  doubt_record_at(walk->builder.image, walk->builder.record + 1, offset);
  if (is_owning(walk)) {
    lua_pushvalue(writer->L, index);
    sp_lazy_list_add(writer->L, &walk->revisits);
  }
}

void sp_revisit_tables(SpWalk *walk) {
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

bool sp_include_linked(SpWalk *walk) {
  lua_State *L = walk->builder.writer.L;
  uint32_t count = walk->includes_all || walk->included ? SP_COUNT(PendingLink, walk->links) : 0;
  for (; walk->followed < count; walk->followed++) {
    const PendingLink *link = &SP_ITEMS(PendingLink, walk->links)[walk->followed];
    if (link->includes) {
      lua_rawgeti(L, walk->linked.slot, (int)walk->followed + 1);
      if (sp_find_entry(walk, lua_gettop(L)) == SP_NO_ENTRY) {
        sp_queue_object(walk, lua_gettop(L), link->class);
      }
      lua_pop(L, 1);
    }
  }
  return walk->next < sp_entry_count(walk->builder.image);
}

// A link to an object that the walk did not find gets an outside entry, for the check to judge.
void sp_resolve_links(SpWalk *walk) {
  lua_State *L = walk->builder.writer.L;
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
      target = sp_find_entry(walk, lua_gettop(L));
      if (target == SP_NO_ENTRY) {
        target = sp_add_entry(L, image, links[i].class.kind, (SpScalar){.type = SP_NONE});
        lua_pushvalue(L, -1);
        sp_hold_object(walk, target, links[i].class);
        sp_entry(image, target)->flags |= links[i].is_ref ? SP_ENTRY_REF : 0;
      }
      lua_pop(L, 1);
    }
    if (target >= image->record_count || sp_entry(image, target)->kind != links[i].class.kind) {
      doubt_record_at(image, image->record_count, links[i].offset);
    }
    sp_put_u32(walk->builder.writer.out.data + links[i].offset, target);
  }
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, walk->builder.refs); i++) {
    doubt_record_at(image, image->record_count, SP_ITEMS(uint32_t, walk->builder.refs)[i]);
  }
  sp_read_ids(&walk->finder, sp_entry_count(image));
}
