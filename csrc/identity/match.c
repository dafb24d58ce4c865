// Matches a save with the live world by ID: which records have an object to reuse, and which must be skipped.
#include "base/prefetch.h"
#include "identity/identity.h"

// `rules` has the load's `fresh`, `strict`, `partial` and `traits`, and the set `gone`.
enum { SAVED = 1, LIVE, RULES };

typedef struct {
  const SpImage *image;
  const SpKind **kinds;
  int kind_list, objects;
} Side;

typedef struct {
  lua_State *L;
  Side saved, live;
  int fates, own_kinds, gone;
  bool fresh, strict, traits, any_skipped;
  uint8_t *is_reused; // by live entry
} Match;

static Side open_side(lua_State *L, int view) {
  Side side = {.image = sp_view_image(L, view)};
  uint32_t count = sp_id_count(&side.image->kind_names);
  side.kinds = sp_new_userdata(L, count * sizeof(const SpKind *));
  side.kind_list = sp_push_field(L, view, "kinds");
  for (uint32_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, side.kind_list, (int)i);
    side.kinds[i] = sp_to_kind(L, lua_gettop(L));
  }
  side.objects = sp_push_field(L, view, "objects");
  return side;
}

static const SpKind *kind_at(const Side *side, uint32_t number) {
  return side->kinds[sp_entry(side->image, number)->kind];
}

// The persistent live object with the entry's ID. A world that has not changed much is in the save's order, so it
// tries `guess` first.
static uint32_t find_twin(const Match *match, uint32_t number, uint32_t guess) {
  const SpImage *live = match->live.image;
  if (!live || live->ids->indexed == 0) {
    return SP_NO_ENTRY;
  }
  SpScalar id = sp_id_at(match->saved.image->ids, number);
  bool all_differ = live->ids->indexed == live->record_count - live->resource_count;
  bool is_guessed = all_differ && guess >= live->resource_count && guess < live->record_count &&
                    sp_same_id(sp_id_at(live->ids, guess), id);
  uint32_t twin = is_guessed ? guess : sp_find_id(live->ids, id);
  return twin < live->record_count && !kind_at(&match->live, twin)->transient ? twin : SP_NO_ENTRY;
}

static void set_fate(Match *match, uint32_t number, const char *fate) {
  lua_pushstring(match->L, fate);
  lua_rawseti(match->L, match->fates, (int)number + 1);
  match->any_skipped = true;
}

static void take_object(const Match *match, uint32_t number, uint32_t twin) {
  lua_rawgeti(match->L, match->live.objects, (int)twin + 1);
  lua_rawseti(match->L, match->saved.objects, (int)number + 1);
}

static void take_kind(const Match *match, uint32_t number, uint32_t twin) {
  lua_rawgeti(match->L, match->live.kind_list, (int)sp_entry(match->live.image, twin)->kind);
  lua_rawseti(match->L, match->own_kinds, (int)number + 1);
}

// Whether the entry is skipped already, or is now because its parent is.
static bool inherits_skip(const Match *match, uint32_t number) {
  lua_State *L = match->L;
  int top = lua_gettop(L);
  bool is_skipped = sp_rawgeti(L, match->fates, number + 1) != LUA_TNIL ||
                    sp_rawgeti(L, match->fates, sp_entry(match->saved.image, number)->parent) != LUA_TNIL;
  if (is_skipped) {
    lua_rawseti(L, match->fates, (int)number + 1);
  }
  lua_settop(L, top);
  return is_skipped;
}

// The level has built a fixed object with the record's ID. Only a save that lists it as gone may replace it.
static void check_replaceable(const Match *match, uint32_t number, uint32_t twin) {
  sp_push_id_at(match->L, match->saved.image->ids, number);
  bool is_gone = sp_rawget(match->L, match->gone) != LUA_TNIL;
  lua_pop(match->L, 1);
  if (match->strict || (kind_at(&match->live, twin)->fixed && !is_gone)) {
    SpMessage message;
    sp_message_start(&message);
    sp_say(&message, "the world's ");
    sp_say_entry(&message, match->live.image, twin);
    sp_say(&message, " is of another kind");
    sp_fail_entry(match->L, match->saved.image, number, "invalid", message.text);
  }
}

// One may be a variant of the other.
static bool is_same_kind(const SpKind *a, const SpKind *b) {
  return a == b || sp_compare_scalars(&a->name, &b->name) == 0;
}

static void match_record(Match *match, uint32_t number, uint32_t twin) {
  const SpKind *kind = kind_at(&match->saved, number);
  if (!kind || kind->transient) {
    set_fate(match, number, kind ? "left out" : "unknown");
    return;
  }
  if (!match->live.image) {
    return;
  }
  bool reuses = false;
  if (twin != SP_NO_ENTRY && is_same_kind(kind, kind_at(&match->live, twin))) {
    if (match->fresh && !kind->fixed && !match->traits) {
      return;
    }
    reuses = true;
  } else if (twin != SP_NO_ENTRY) {
    // A patch may have registered its kind, or a hand may have left that out.
    reuses = kind->name.type == SP_NONE && !match->strict &&
             !(sp_entry(match->live.image, twin)->flags & SP_ENTRY_GENERATED);
    (reuses ? take_kind : check_replaceable)(match, number, twin);
  }
  if (reuses) {
    take_object(match, number, twin);
    match->is_reused[twin] = true;
  } else if (kind->fixed || match->traits || match->strict) {
    set_fate(match, number, "unknown");
  }
}

// Pushes the live objects that are not reused; and, under those, the ones that are but only by a generated ID.
static void push_unmatched(const Match *match) {
  lua_State *L = match->L;
  const SpImage *live = match->live.image;
  lua_newtable(L);
  for (uint32_t i = 0, count = 0; live && i < SP_COUNT(uint32_t, live->order); i++) {
    uint32_t number = SP_ITEMS(uint32_t, live->order)[i];
    const SpEntry *entry = sp_entry(live, number);
    if (!match->is_reused[number] ||
        ((entry->flags & SP_ENTRY_GENERATED) && entry->parent > 0 && !match->is_reused[entry->parent - 1])) {
      match->is_reused[number] = false;
      sp_push_integer(L, number + 1);
      lua_rawseti(L, -2, (int)++count);
    }
  }
}

// It fills in the saved view's `objects`, `fates` and `own_kinds`. An import has no live view.
int sp_match(lua_State *L) {
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  const SpImage *saved = sp_view_image(L, SAVED);
  sp_push_new_field(L, SAVED, "objects", sp_entry_count(saved));
  Match match = {.L = L, .saved = open_side(L, SAVED)};
  if (!lua_isnil(L, LIVE)) {
    match.live = open_side(L, LIVE);
    match.is_reused = memset(sp_new_userdata(L, match.live.image->record_count), 0, match.live.image->record_count);
  }
  match.fresh = sp_flag_field(L, RULES, "fresh");
  match.strict = sp_flag_field(L, RULES, "strict");
  match.traits = sp_flag_field(L, RULES, "traits");
  match.gone = sp_push_field(L, RULES, "gone");
  match.own_kinds = sp_push_field(L, SAVED, "own_kinds");
  match.fates = sp_push_field(L, SAVED, "fates");
  match.any_skipped = !sp_is_empty(L, match.fates);
  uint32_t twin = 0;
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, saved->order); i++) {
    uint32_t number = SP_ITEMS(uint32_t, saved->order)[i];
    if (match.live.image && i % SP_PREFETCH_BATCH == 0) { // LuaJIT looks at each object that goes into a table
      sp_prefetch_items(L, match.live.objects, twin + 2 * SP_PREFETCH_BATCH, match.live.image->record_count);
    }
    if (!match.any_skipped || !inherits_skip(&match, number)) {
      twin = find_twin(&match, number, twin + 1);
      match_record(&match, number, twin);
    }
  }
  bool links_out = match.live.image && sp_flag_field(L, RULES, "partial");
  for (uint32_t i = saved->record_count; links_out && i < sp_entry_count(saved); i++) {
    twin = find_twin(&match, i, SP_NO_ENTRY);
    if (twin != SP_NO_ENTRY) {
      take_object(&match, i, twin);
      take_kind(&match, i, twin);
      set_fate(&match, i, "found");
    }
  }
  push_unmatched(&match);
  return 1;
}
