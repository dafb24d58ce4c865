// The IDs of the objects that a walk finds. Own IDs come first, and a generated one gives way to them.
#include "base/prefetch.h"
#include "identity/identity.h"
#include "value/built_in.h"
#include "value/tagged.h"

static const SpKind *kind_of(const SpFinder *finder, uint32_t number) {
  return sp_kind_numbered(finder, sp_entry(finder->image, number)->kind);
}

static bool is_fixed(const SpFinder *finder, uint32_t number) {
  return kind_of(finder, number)->fixed && !kind_of(finder, number)->transient;
}

static SP_APART void refuse_own_id(const SpFinder *finder, uint32_t number, int id) {
  lua_State *L = finder->identity.L;
  SpMessage message;
  sp_say_subject(&message, finder->image, number);
  sp_say(&message, "%s: expected an integer or a string that is not blank, got ",
         lua_tostring(L, finder->identity.id_key));
  sp_say_value(&message, L, id);
  sp_complain(L, finder->complaints, number + 1, &message);
}

// The slot after `object` has what is in its ID field.
SP_INLINE void take_id(SpFinder *finder, uint32_t number, int object) {
  lua_State *L = finder->identity.L;
  SpImage *image = finder->image;
  SpScalar id = sp_to_scalar(L, object + 1);
  bool is_own = sp_is_id(&id);
  bool has_record = number < image->record_count || image->record_count == 0; // which is set at the end
  if (!is_own && id.type != SP_NONE && !finder->lenient && has_record) {
    refuse_own_id(finder, number, object + 1);
  }
  if (finder->any_generated || !is_own) {
    SpScalar generated = sp_push_generated_id(&finder->identity, object);
    // What an import generated is written on the object, but must still give way.
    if (!is_own || (sp_same_id(id, generated) && !is_fixed(finder, number))) {
      sp_entry(image, number)->flags |= SP_ENTRY_GENERATED;
      id = generated;
    }
    lua_pop(L, 1);
  }
  sp_set_id(L, image->ids, number, id);
}

// Pushes an entry's object, and what is in its ID field.
SP_INLINE void push_id_field(const SpFinder *finder, uint32_t number, int object) {
  lua_State *L = finder->identity.L;
  uint32_t flags = sp_entry(finder->image, number)->flags;
  lua_rawgeti(L, finder->objects, (int)number + 1);
  if (flags & SP_ENTRY_REF) {
    lua_getfield(L, object, SP_TAGGED_KEYS[SP_REF]);
  } else {
    sp_look_up(L, object, finder->identity.id_key, flags & SP_ENTRY_INERT);
  }
}

// Takes the usual sort of ID, an object's own, and returns whether it was that.
SP_INLINE bool take_id_in_place(const SpFinder *finder, uint32_t number) {
  SpRawTable object = sp_raw_object(finder, number);
  if (!object || !finder->id_key || finder->any_generated || (sp_entry(finder->image, number)->flags & SP_ENTRY_REF)) {
    return false;
  }
  SpScalar id = sp_raw_scalar(sp_raw_get(object, finder->id_key));
  if (!sp_is_id(&id)) {
    return false;
  }
  sp_set_id(finder->identity.L, finder->image->ids, number, id);
  return true;
}

static void read_ids_in_place(SpFinder *finder, uint32_t end) {
  lua_State *L = finder->identity.L;
  while (finder->named < end) {
    uint32_t number = finder->named++;
    if (!take_id_in_place(finder, number)) {
      int top = lua_gettop(L);
      luaL_checkstack(L, LUA_MINSTACK, NULL);
      push_id_field(finder, number, top + 1);
      take_id(finder, number, top + 1);
      lua_settop(L, top);
    }
  }
}

// A batch at a time and in stages, so that the waits for the objects, their fields and their IDs overlap.
static void read_ids_in_batches(SpFinder *finder, uint32_t end) {
  lua_State *L = finder->identity.L;
  const SpImage *image = finder->image;
  int top = lua_gettop(L);
  luaL_checkstack(L, 2 * SP_PREFETCH_BATCH + LUA_MINSTACK, NULL);
  while (finder->named < end) {
    uint32_t first = finder->named;
    int batch = end - first < SP_PREFETCH_BATCH ? (int)(end - first) : SP_PREFETCH_BATCH;
    sp_prefetch_items(L, finder->objects, first + (uint32_t)batch + 1, sp_entry_count(image));
    for (int i = 0; i < batch; i++) {
      push_id_field(finder, first + (uint32_t)i, top + 1 + 2 * i);
      sp_prefetch_value(L, -1);
    }
    for (int i = 0; i < batch; i++) {
      take_id(finder, finder->named++, top + 1 + 2 * i);
    }
    lua_settop(L, top);
  }
}

void sp_read_ids(SpFinder *finder, uint32_t end) {
  if (finder->reads_in_place) {
    read_ids_in_place(finder, end);
  } else {
    read_ids_in_batches(finder, end);
  }
}

static SP_APART void refuse_nameless(const SpFinder *finder, uint32_t number) {
  lua_State *L = finder->identity.L;
  bool has_kind = sp_entry(finder->image, number)->kind > 0;
  SpMessage message;
  sp_say_subject(&message, finder->image, number);
  if (!finder->complaints) { // finding its place takes too long to do for many
    sp_message_start(&message);
    sp_say_entry_and_place(&message, finder->image, number);
    sp_say(&message, ": ");
  }
  lua_rawgeti(L, finder->objects, (int)number + 1);
  int object = lua_gettop(L);
  if (has_kind ||
      !sp_say_advice(&message, L, "for_kindless", object, sp_push_field(L, finder->identity.table, "classes"))) {
    sp_say(&message, "it cannot be spawned, so it needs a %s of its own%s", lua_tostring(L, finder->identity.id_key),
           has_kind ? "" : "; give it one, or register a kind for it (a subclass needs its own)");
  }
  sp_complain(L, finder->complaints, number + 1, &message);
  lua_settop(L, object - 1);
}

// For a walk that goes on.
static SP_APART void note_duplicate(const SpFinder *finder, uint32_t number, int duplicates) {
  lua_State *L = finder->identity.L;
  if (finder->complaints) {
    SpMessage message;
    sp_say_subject(&message, finder->image, number);
    sp_say(&message, "duplicate ID: another object has it too; give each its own, or none");
    sp_complain(L, finder->complaints, number + 1, &message);
  } else {
    sp_push_integer(L, number + 1);
    sp_append(L, duplicates);
  }
}

// The dead may still be linked to when the game has given their IDs to others, as to a player who has respawned. So an
// included object, or something near the top of what it owns, gives way, and is numbered anew.
static bool gives_way(const SpImage *image, uint32_t number) {
  enum { MOST_OWNERS = 64 };
  const SpEntry *top = sp_entry(image, number);
  for (int owners = 0; top->parent > 0 && owners < MOST_OWNERS; owners++) {
    top = sp_entry(image, top->parent - 1);
  }
  return sp_is_included(top) && sp_find_id(image->ids, sp_id_at(image->ids, number)) != SP_NO_ENTRY;
}

// Returns whether any object is left for later.
static bool index_own_ids(const SpFinder *finder, int view) {
  lua_State *L = finder->identity.L;
  SpImage *image = finder->image;
  int fixed = sp_push_new_field(L, view, "fixed", 0);
  int duplicates = finder->lenient ? sp_push_new_field(L, view, "duplicates", 0) : 0;
  bool any_left = false;
  bool any_included = false;
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    any_included |= sp_is_included(sp_entry(image, i));
    if (any_included && !is_fixed(finder, i) && gives_way(image, i)) {
      sp_entry(image, i)->flags |= SP_ENTRY_GENERATED;
      sp_set_id(L, image->ids, i, (SpScalar){.type = SP_NONE});
    }
    if ((sp_entry(image, i)->flags & SP_ENTRY_GENERATED) || kind_of(finder, i)->transient) {
      if (!finder->lenient && is_fixed(finder, i)) {
        refuse_nameless(finder, i);
      }
      any_left = true;
      continue;
    }
    if (!finder->lenient && !finder->complaints) {
      sp_index_object(L, image, i, finder->max_id_bytes);
    } else if (sp_index_id(L, image->ids, i) != SP_NO_ENTRY) {
      note_duplicate(finder, i, duplicates);
      continue;
    }
    if (is_fixed(finder, i)) {
      sp_push_id_at(L, image->ids, i);
      sp_append(L, fixed);
    }
  }
  return any_left;
}

// Indexes the objects that were left for later, persistent or not. A generated ID that is taken is forgotten.
static void index_the_rest(const SpFinder *finder, bool transient) {
  lua_State *L = finder->identity.L;
  SpImage *image = finder->image;
  int id = sp_push_field(L, finder->identity.table, "fixed");
  bool any_reserved = !sp_is_empty(L, id) || finder->identity.shelf;
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    bool is_generated = sp_entry(image, i)->flags & SP_ENTRY_GENERATED;
    if (kind_of(finder, i)->transient != transient || !(transient || is_generated) ||
        sp_id_at(image->ids, i).type == SP_NONE) {
      continue;
    }
    lua_settop(L, id - 1);
    sp_push_id_at(L, image->ids, i);
    bool is_reserved = is_generated && any_reserved && sp_is_reserved(&finder->identity, id);
    if ((is_reserved || sp_index_id(L, image->ids, i) != SP_NO_ENTRY) && is_generated) {
      sp_set_id(L, image->ids, i, (SpScalar){.type = SP_NONE});
    }
  }
  lua_settop(L, id - 1);
}

static void generate(const SpFinder *finder, uint32_t number) {
  lua_State *L = finder->identity.L;
  SpImage *image = finder->image;
  uint32_t parent = sp_entry(image, number)->parent;
  lua_rawgeti(L, finder->objects, (int)number + 1);
  int object = lua_gettop(L);
  lua_rawgeti(L, finder->objects, (int)parent);
  sp_set_id(L, image->ids, number, sp_push_new_id(&finder->identity, object, (SpTakenIds){.lists = {image->ids}}));
  sp_index_object(L, image, number, finder->max_id_bytes);
  sp_give_id(&finder->identity, object, object + 1);
  lua_settop(L, object - 1);
}

void sp_index_walk(SpFinder *finder, int view, bool generates) {
  lua_State *L = finder->identity.L;
  SpImage *image = finder->image;
  sp_reserve_index(L, image->ids, image->record_count);
  if (!index_own_ids(finder, view)) {
    return;
  }
  index_the_rest(finder, false);
  index_the_rest(finder, true);
  for (uint32_t i = image->resource_count; generates && i < image->record_count; i++) {
    if (sp_id_at(image->ids, i).type == SP_NONE && !is_fixed(finder, i)) {
      generate(finder, i);
    }
  }
}
