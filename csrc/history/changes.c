// What the live world needs of a mark: which records, and for which of its objects.
#include "base/lazy_list.h"
#include "history/rebuild.h"

static uint32_t find_group(const SpRebuild *rebuild, uint32_t name) {
  uint32_t *groups = SP_ITEMS(uint32_t, rebuild->groups);
  for (; groups[name] > 0; name = groups[name] - 1) {
    groups[name] = groups[groups[name] - 1] > 0 ? groups[groups[name] - 1] : groups[name];
  }
  return name;
}

static void want_tables_of(const SpRebuild *rebuild, uint32_t name) {
  for (SpBytes rest = sp_value_of(rebuild, name); rest.size > 0 && (sp_take_plain(&rest), rest.size > 0);) {
    uint32_t mentioned;
    if (sp_take_named(&rest, &mentioned) == SP_TAG_SAME) {
      *sp_is_wanted(rebuild, mentioned) = true;
    }
  }
}

// Data comes back as copies, so whatever shares a table with a changed record, now or in the mark, needs its own too.
void sp_choose_records(SpRebuild *rebuild) {
  const SpComparison *comparison = rebuild->comparison;
  uint32_t count = sp_name_count(&rebuild->history->names);
  memset(sp_buffer_extend(rebuild->L, &rebuild->wanted, count * sizeof(bool)), !comparison, count * sizeof(bool));
  for (uint32_t i = 0; comparison && i < SP_COUNT(uint32_t, comparison->changed); i++) {
    uint32_t name = SP_ITEMS(uint32_t, comparison->changed)[i];
    *sp_is_wanted(rebuild, name) = true;
    if (comparison->held_shares && sp_sort_of(rebuild, name) != SP_NAME_LIST) {
      want_tables_of(rebuild, name);
    }
  }
  if (!comparison || comparison->stabiliser.mentions.size == 0) {
    return;
  }
  uint32_t *groups = sp_buffer_extend_zeroed(rebuild->L, &rebuild->groups, count, sizeof *groups);
  const uint32_t *mentions = SP_ITEMS(uint32_t, comparison->stabiliser.mentions);
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, comparison->stabiliser.mentions); i += 2) {
    uint32_t holder = find_group(rebuild, mentions[i]);
    uint32_t table = find_group(rebuild, mentions[i + 1]);
    if (holder != table) {
      groups[holder] = table + 1;
      *sp_is_wanted(rebuild, table) |= *sp_is_wanted(rebuild, holder);
    }
  }
  for (uint32_t name = 0; name < count; name++) {
    *sp_is_wanted(rebuild, name) |= *sp_is_wanted(rebuild, find_group(rebuild, name));
  }
}

static SpLazyList push_list(lua_State *L, int table, const char *key) {
  return (SpLazyList){.slot = sp_push_new_field(L, table, key, 0)};
}

SP_INLINE void list_entry(lua_State *L, SpLazyList *list, uint32_t entry) {
  sp_push_integer(L, entry + 1);
  lua_rawseti(L, list->slot, ++list->count);
}

// An entry and a live object that have the same name are the same object.
static void match_records(const SpRebuild *rebuild, int view, int live, int fixed, int work) {
  lua_State *L = rebuild->L;
  const SpImage *image = rebuild->image;
  const SpBuffer *live_entries = &rebuild->comparison->entries;
  const uint32_t *named = SP_ITEMS(uint32_t, rebuild->named);
  int objects = sp_push_new_field(L, view, "objects", image->record_count);
  int live_objects = sp_push_field(L, live, "objects");
  SpLazyList resources = push_list(L, work, "resources");
  SpLazyList entries = push_list(L, work, "entries");
  SpLazyList reuses = push_list(L, work, "reuses");
  SpLazyList spawns = push_list(L, work, "spawns");
  SpLazyList revived = push_list(L, work, "revived");
  for (uint32_t i = 0; i < image->resource_count; i++) {
    if (*sp_is_wanted(rebuild, named[i])) {
      list_entry(L, &resources, i);
    }
  }
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, image->order); i++) {
    uint32_t entry = SP_ITEMS(uint32_t, image->order)[i];
    uint32_t name = named[entry];
    uint32_t twin = name < SP_COUNT(uint32_t, *live_entries) ? SP_ITEMS(uint32_t, *live_entries)[name] : 0;
    bool exists = (twin > 0 ? sp_rawgeti(L, live_objects, twin) : sp_rawgeti(L, fixed, name + 1)) != LUA_TNIL;
    lua_rawseti(L, objects, (int)entry + 1);
    if (*sp_is_wanted(rebuild, name)) {
      list_entry(L, &entries, entry);
      list_entry(L, exists ? &reuses : &spawns, entry);
    }
    if (exists && twin == 0) {
      list_entry(L, &revived, entry);
    }
  }
}

static void list_unmatched(const SpRebuild *rebuild, lua_State *L, int work) {
  const SpStabiliser *live = &rebuild->comparison->stabiliser;
  SpLazyList unmatched = push_list(L, work, "unmatched");
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, live->image->order); i++) {
    uint32_t entry = SP_ITEMS(uint32_t, live->image->order)[i];
    if (sp_blob(&rebuild->history->records, live->targets[entry].name).size == 0) {
      list_entry(L, &unmatched, entry);
    }
  }
}

void sp_match_mark(const SpRebuild *rebuild, int view, int live, int fixed) {
  lua_newtable(rebuild->L);
  int work = lua_gettop(rebuild->L);
  match_records(rebuild, view, live, fixed, work);
  list_unmatched(rebuild, rebuild->L, work);
  lua_settop(rebuild->L, work);
}
