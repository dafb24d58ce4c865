// Finds what differs between a walk and a mark: each record takes its stable form, and meets the mark's.
#include "base/hash.h"
#include "history/history.h"
#include "schema/kind.h"

enum { SCOPE = 1, HISTORY, VIEW, REQUEST };

typedef struct {
  const SpKind *kind;
  uint32_t name;
} Kind;

static void release_comparison(void *box) {
  SpComparison *comparison = box;
  sp_stabiliser_free(&comparison->stabiliser);
  sp_buffer_free(&comparison->targets);
  sp_buffer_free(&comparison->entries);
  sp_buffer_free(&comparison->changed);
  sp_buffer_free(&comparison->delta.bytes);
  sp_buffer_free(&comparison->work);
}

static const Kind *push_kinds(lua_State *L, const SpImage *image, SpNames *names) {
  uint32_t count = sp_id_count(&image->kind_names);
  Kind *kinds = sp_new_userdata(L, count * sizeof *kinds);
  int list = sp_push_field(L, VIEW, "kinds");
  for (uint32_t i = 0; i < count; i++, lua_settop(L, list)) {
    SpScalar name = sp_id_at(&image->kind_names, i);
    lua_rawgeti(L, list, (int)i);
    kinds[i].kind = sp_to_kind(L, list + 1);
    kinds[i].name = i > 0 ? sp_use_name(L, names, SP_NAME_STRING, 0, sp_text_bytes(&name), SP_NO_NAME) : SP_NO_NAME;
  }
  return kinds;
}

// A lenient walk also has objects that no save would: those get no name.
static bool is_saved(const SpImage *image, uint32_t entry, const SpKind *kind) {
  SpScalar id = sp_id_at(image->ids, entry);
  bool all_differ = image->ids->indexed == image->record_count - image->resource_count && !image->has_refs;
  return !kind->transient && id.type != SP_NONE && (all_differ || sp_find_id(image->ids, id) == entry);
}

static SpTarget name_ref(SpStabiliser *stabiliser, SpScalar id) {
  return (SpTarget){.name = sp_name_id(stabiliser, SP_NAME_REF, 0, id, SP_NO_NAME), .is_ref = true};
}

static SpTarget name_outside(SpComparison *comparison, uint32_t entry, const Kind *kind, bool has_object) {
  SpStabiliser *stabiliser = &comparison->stabiliser;
  const SpImage *image = stabiliser->image;
  SpScalar id = sp_id_at(image->ids, entry);
  if (!has_object || (sp_entry(image, entry)->flags & SP_ENTRY_REF) || sp_is_stashed(stabiliser->L, VIEW, entry)) {
    uint32_t live = sp_find_id(image->ids, id);
    return live < image->record_count ? stabiliser->targets[live] : name_ref(stabiliser, id);
  }
  // A link to a fixed object that has left the world would come to life if the mark brought that object back.
  bool may_return = kind->kind->fixed && id.type != SP_NONE;
  uint32_t name = may_return ? sp_name_id(stabiliser, SP_NAME_OBJECT, kind->name, id, SP_NO_NAME) : SP_NO_NAME;
  return (SpTarget){.name = SP_NO_NAME, .is_stale = sp_blob(&comparison->history->records, name).size > 0};
}

// An object with a fate is one that a save leaves out, since a level has built it in a stashed one's place.
static void name_left_out(SpStabiliser *stabiliser, lua_State *L, SpTarget *targets) {
  int fates = sp_push_field(L, VIEW, "fates");
  for (lua_pushnil(L); lua_next(L, fates); lua_pop(L, 1)) {
    uint32_t entry = sp_to_entry(L, -2);
    if (entry < stabiliser->image->record_count) {
      targets[entry] = sp_is_stashed(L, VIEW, entry) ? name_ref(stabiliser, sp_id_at(stabiliser->image->ids, entry))
                                                     : (SpTarget){.name = SP_NO_NAME};
    }
  }
}

// It also puts each fixed object in the request's `fixed`, since nothing could make it again.
static void name_entries(SpComparison *comparison, lua_State *L) {
  SpStabiliser *stabiliser = &comparison->stabiliser;
  const SpImage *image = stabiliser->image;
  const Kind *kinds = push_kinds(L, image, stabiliser->names);
  int fixed = sp_push_field(L, REQUEST, "fixed");
  int objects = sp_push_field(L, VIEW, "objects");
  SpTarget *targets = sp_buffer_extend_zeroed(L, &comparison->targets, sp_entry_count(image), sizeof *targets);
  stabiliser->targets = targets;
  uint32_t last = 0; // names were given in the order of a walk, and the next walk mostly keeps to it
  for (uint32_t i = 0; i < sp_entry_count(image); i++) {
    SpScalar id = sp_id_at(image->ids, i);
    const Kind *kind = &kinds[sp_entry(image, i)->kind];
    if (i < image->resource_count) {
      targets[i].name = sp_name_id(stabiliser, SP_NAME_RESOURCE, 0, id, SP_NO_NAME);
    } else if (i >= image->record_count) {
      targets[i] = name_outside(comparison, i, kind, sp_rawgeti(L, objects, i + 1) != LUA_TNIL);
      lua_pop(L, 1);
    } else if (!is_saved(image, i, kind->kind)) {
      targets[i].name = SP_NO_NAME;
    } else {
      targets[i].name = last = sp_name_id(stabiliser, SP_NAME_OBJECT, kind->name, id, last + 1);
      if (kind->kind->fixed) {
        lua_rawgeti(L, objects, (int)i + 1);
        lua_rawseti(L, fixed, (int)last + 1);
      }
    }
  }
  name_left_out(stabiliser, L, targets);
}

static bool has_record(SpTarget target) {
  return target.name != SP_NO_NAME && !target.is_ref;
}

static void note_present(SpComparison *comparison, uint32_t name, uint32_t entry) {
  uint32_t count = SP_COUNT(uint32_t, comparison->entries);
  if (name >= count) {
    sp_buffer_extend_zeroed(comparison->stabiliser.L, &comparison->entries,
                            sp_name_count(&comparison->history->names) - count, sizeof(uint32_t));
  }
  SP_ITEMS(uint32_t, comparison->entries)[name] = entry + 1;
}

static uint32_t entry_named(const SpComparison *comparison, uint32_t name) {
  return name < SP_COUNT(uint32_t, comparison->entries) ? SP_ITEMS(uint32_t, comparison->entries)[name] - 1
                                                        : SP_NO_ENTRY;
}

// Compares what the stabiliser has written, which may be nothing, with the mark's record.
SP_INLINE void compare_record(SpComparison *comparison, uint32_t name) {
  SpStabiliser *stabiliser = &comparison->stabiliser;
  SpBytes held = sp_blob(&comparison->history->records, name);
  if (stabiliser->out.size > SP_MAX_BYTES) {
    sp_fail_memory(stabiliser->L);
  }
  bool differs = !sp_same_bytes(held, sp_bytes_of(&stabiliser->out));
  if (differs || stabiliser->is_stale) {
    *SP_PUSH(stabiliser->L, uint32_t, comparison->changed) = name;
  }
  if (differs && comparison->makes_delta) {
    sp_add_change(stabiliser->L, &comparison->delta, name, held, sp_bytes_of(&stabiliser->out), &comparison->work);
  }
  stabiliser->out.size = 0;
  stabiliser->is_stale = false;
}

// In the order of their names, so that the first record to mention a shared table does not depend on the walk.
static void compare_entries(SpComparison *comparison) {
  SpStabiliser *stabiliser = &comparison->stabiliser;
  const SpImage *image = stabiliser->image;
  const SpTarget *targets = stabiliser->targets;
  for (uint32_t i = 0; i < image->record_count; i++) {
    if (has_record(targets[i])) {
      note_present(comparison, targets[i].name, i);
    }
  }
  uint32_t tables_done = 0;
  for (uint32_t name = 0; name < SP_COUNT(uint32_t, comparison->entries); name++) {
    if (entry_named(comparison, name) == SP_NO_ENTRY) {
      continue;
    }
    const SpEntry *entry = sp_entry(image, entry_named(comparison, name));
    uint32_t parent = entry->parent > 0 ? targets[entry->parent - 1].name + 1 : 0;
    sp_buffer_add_varint(stabiliser->L, &stabiliser->out,
                         2 * (uint64_t)parent + (entry->flags & SP_ENTRY_ROOT ? 1 : 0));
    sp_stabilise(stabiliser, name, entry->offset);
    compare_record(comparison, name);
    for (; tables_done < SP_COUNT(SpSharedTable, stabiliser->tables); tables_done++) {
      SpSharedTable table = SP_ITEMS(SpSharedTable, stabiliser->tables)[tables_done];
      sp_stabilise(stabiliser, table.name, table.offset);
      compare_record(comparison, table.name);
    }
  }
  for (uint32_t i = 0; i < tables_done; i++) {
    note_present(comparison, SP_ITEMS(SpSharedTable, stabiliser->tables)[i].name, 0);
  }
}

static void compare_absent(SpComparison *comparison) {
  const SpHistory *history = comparison->history;
  for (uint32_t name = 0; name < sp_name_count(&history->names); name++) {
    SpNameSort sort = sp_name(&history->names, name)->sort;
    if (sort != SP_NAME_LIST && sp_blob(&history->records, name).size > 0) {
      comparison->held_shares |= sort == SP_NAME_TABLE;
      if (entry_named(comparison, name) == SP_NO_ENTRY) {
        compare_record(comparison, name);
      }
    }
  }
}

// What a hook that raised would have given is unknown.
static void note_broken(SpComparison *comparison, lua_State *L) {
  int broken = sp_push_field(L, VIEW, "broken");
  for (lua_pushnil(L); lua_istable(L, broken) && lua_next(L, broken); lua_pop(L, 1)) {
    uint32_t name = comparison->stabiliser.targets[sp_to_entry(L, -2)].name;
    if (name != SP_NO_NAME) {
      *SP_PUSH(L, uint32_t, comparison->changed) = name;
    }
  }
}

static void compare_list(SpComparison *comparison, lua_State *L, SpList list) {
  SpStabiliser *stabiliser = &comparison->stabiliser;
  const SpImage *image = stabiliser->image;
  if (list == SP_LIST_GONE) {
    sp_put_ids(L, &stabiliser->out, sp_push_field(L, VIEW, "gone"));
  } else {
    uint32_t count = list == SP_LIST_ROOTS ? SP_COUNT(uint32_t, image->roots) : image->resource_count;
    for (uint32_t i = 0; i < count; i++) {
      uint32_t entry = list == SP_LIST_ROOTS ? SP_ITEMS(uint32_t, image->roots)[i] : i;
      if (has_record(stabiliser->targets[entry])) {
        sp_buffer_add_varint(L, &stabiliser->out, stabiliser->targets[entry].name);
      }
    }
  }
  compare_record(comparison, sp_use_name(L, stabiliser->names, SP_NAME_LIST, list, (SpBytes){0}, SP_NO_NAME));
}

// Finishes the delta, and pushes a digest of the differences, or nil if there are none.
static void finish_delta(SpComparison *comparison, lua_State *L) {
  SpBuffer *bytes = &comparison->delta.bytes;
  compare_list(comparison, L, SP_LIST_RESOURCES);
  compare_list(comparison, L, SP_LIST_GONE);
  size_t size = bytes->size;
  compare_list(comparison, L, SP_LIST_ROOTS);
  size = sp_flag_field(L, REQUEST, "any_order") ? size : bytes->size;
  sp_trim_buffer(bytes, 1);
  sp_buffer_reserve(L, &comparison->history->marks, sizeof(SpMark)); // so that adding the mark cannot fail
  if (size == 0) {
    lua_pushnil(L);
  } else {
    sp_push_integer(L, (int64_t)(sp_quick_hash(bytes->data, size, 0) >> 11));
  }
}

int sp_compare_with_mark(lua_State *L) {
  lua_settop(L, REQUEST);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  SpHistory *history = sp_to_box(L, HISTORY);
  SpImage *image = sp_view_image(L, VIEW);
  if (history->last_number == UINT32_MAX) {
    sp_fail(L, "limit", "the history has run out of numbers");
  }
  history->names.mark = history->last_number + 1;
  SpComparison *comparison = sp_push_box(L, sizeof *comparison, release_comparison, SCOPE, NULL);
  int result = lua_gettop(L);
  comparison->history = history;
  comparison->format = image->format;
  comparison->makes_delta = sp_flag_field(L, REQUEST, "makes_delta");
  if (image->record_count > 0) {
    sp_record_cursor(L, image, 0); // which finds the shared tables
  }
  comparison->stabiliser =
      (SpStabiliser){.L = L, .names = &history->names, .image = image, .edits = sp_box_field(L, VIEW, "edits")};
  sp_stabiliser_open(&comparison->stabiliser);
  name_entries(comparison, L);
  compare_entries(comparison);
  compare_absent(comparison);
  note_broken(comparison, L);
  lua_settop(L, result);
  if (comparison->makes_delta) {
    finish_delta(comparison, L);
    lua_insert(L, result + 1); // under what that left on the stack
  }
  lua_settop(L, result + 1);
  return 2;
}
