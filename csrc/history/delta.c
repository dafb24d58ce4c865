// A change is a record's name, whether it moves, and its hunks; if it moves, its two sizes come before those. A hunk is
// how many bytes to pass, plus one; its two lengths; and then both runs of bytes, or, if they are equally long, one
// XOR the other. A zero ends the hunks. A record whose hunks are all even is changed in place, and does not move.
#include "history/delta.h"
#include "base/map.h"

enum {
  IN_STEP = 24, // this many equal bytes show that two records are in step again
  TABLE_BITS = 12
};

typedef struct {
  uint32_t same, lengths[2];
} Hunk;

// Where runs of bytes were first seen on each side since the two fell out of step. The hunks follow it.
typedef struct {
  uint32_t places[2][1 << TABLE_BITS];
} Seen;

static uint32_t count_same(const uint8_t *a, const uint8_t *b, uint32_t most) {
  uint32_t count = 0;
  while (most - count >= 8 && sp_get_u64(a + count) == sp_get_u64(b + count)) {
    count += 8;
  }
  while (count < most && a[count] == b[count]) {
    count++;
  }
  return count;
}

SP_INLINE uint32_t hash_run(const uint8_t *at) {
  uint64_t hash = (sp_get_u64(at) * SP_GOLDEN_RATIO + sp_get_u64(at + 8)) * SP_GOLDEN_RATIO + sp_get_u64(at + 16);
  return (uint32_t)(hash * SP_GOLDEN_RATIO >> (64 - TABLE_BITS));
}

// Moves `at` on to the nearest places where the two are in step again, or else to their ends. A place in `seen` that
// is not between `at` and the present one is left over from earlier, so the tables never need clearing.
static void find_step(const SpBytes sides[2], uint32_t at[2], Seen *seen) {
  for (uint32_t ahead = 0;; ahead++) {
    bool fits[2] = {at[0] + ahead + IN_STEP <= sides[0].size, at[1] + ahead + IN_STEP <= sides[1].size};
    if (!fits[0] && !fits[1]) {
      break;
    }
    if (fits[0] && fits[1] && memcmp(sides[0].data + at[0] + ahead, sides[1].data + at[1] + ahead, IN_STEP) == 0) {
      at[0] += ahead;
      at[1] += ahead;
      return;
    }
    for (int side = 0; side < 2; side++) {
      if (!fits[side]) {
        continue;
      }
      const uint8_t *run = sides[side].data + at[side] + ahead;
      uint32_t hash = hash_run(run);
      uint32_t twin = seen->places[!side][hash];
      if (twin - at[!side] < ahead && twin + IN_STEP <= sides[!side].size &&
          memcmp(run, sides[!side].data + twin, IN_STEP) == 0) {
        at[side] += ahead;
        at[!side] = twin;
        return;
      }
      uint32_t *place = &seen->places[side][hash];
      if (*place - at[side] >= ahead || hash_run(sides[side].data + *place) != hash) {
        *place = at[side] + ahead;
      }
    }
  }
  at[0] = sides[0].size;
  at[1] = sides[1].size;
}

static uint32_t lesser(uint32_t a, uint32_t b) {
  return a < b ? a : b;
}

// Lists the hunks in `work`, and returns whether the record moves.
static bool find_hunks(lua_State *L, SpBytes earlier, SpBytes later, SpBuffer *work) {
  if (work->size == 0) {
    sp_buffer_extend_zeroed(L, work, 1, sizeof(Seen));
  }
  work->size = sizeof(Seen);
  SpBytes sides[2] = {earlier, later};
  while (sides[0].size > 0 && sides[1].size > 0 && earlier.data[sides[0].size - 1] == later.data[sides[1].size - 1]) {
    sides[0].size--;
    sides[1].size--;
  }
  bool moves = false;
  for (uint32_t at[2] = {0}; at[0] < sides[0].size || at[1] < sides[1].size;) {
    uint32_t most = lesser(sides[0].size - at[0], sides[1].size - at[1]);
    uint32_t same = most > 0 ? count_same(earlier.data + at[0], later.data + at[1], most) : 0;
    uint32_t ends[2] = {sides[0].size, sides[1].size};
    if (most - same > 2 * IN_STEP) {
      ends[0] = at[0] + same;
      ends[1] = at[1] + same;
      find_step(sides, ends, SP_ITEMS(Seen, *work));
    }
    Hunk hunk = {same, {ends[0] - at[0] - same, ends[1] - at[1] - same}};
    *SP_PUSH(L, Hunk, *work) = hunk;
    moves |= hunk.lengths[0] != hunk.lengths[1];
    memcpy(at, ends, sizeof ends);
  }
  return moves;
}

SP_INLINE void put_xor(uint8_t *out, const uint8_t *a, const uint8_t *b, uint32_t size) {
  for (uint32_t i = 0; i < size; i++) {
    out[i] = a[i] ^ b[i];
  }
}

void sp_add_change(lua_State *L, SpDelta *delta, uint32_t name, SpBytes earlier, SpBytes later, SpBuffer *work) {
  SpBuffer *out = &delta->bytes;
  const SpBytes sides[2] = {earlier, later};
  bool moves = find_hunks(L, earlier, later, work);
  sp_buffer_add_varint(L, out, 2 * (uint64_t)name + moves);
  for (int side = 0; moves && side < 2; side++) {
    sp_buffer_add_varint(L, out, sides[side].size);
    delta->room[side] += sides[side].size;
  }
  delta->end = name < delta->end ? delta->end : name + 1;
  uint32_t at[2] = {0};
  for (size_t offset = sizeof(Seen); offset < work->size; offset += sizeof(Hunk)) {
    const Hunk *hunk = (const Hunk *)(const void *)(work->data + offset);
    bool is_even = hunk->lengths[0] == hunk->lengths[1];
    sp_buffer_add_varint(L, out, (uint64_t)hunk->same + 1);
    for (int side = 0; side < 2; side++) {
      sp_buffer_add_varint(L, out, hunk->lengths[side]);
      at[side] += hunk->same;
    }
    if (is_even) {
      put_xor(sp_buffer_extend(L, out, hunk->lengths[0]), earlier.data + at[0], later.data + at[1], hunk->lengths[0]);
    }
    for (int side = 0; side < 2; side++) {
      if (!is_even && hunk->lengths[side] > 0) {
        sp_buffer_add(L, out, sides[side].data + at[side], hunk->lengths[side]);
      }
      at[side] += hunk->lengths[side];
    }
  }
  sp_buffer_add_varint(L, out, 0);
}

void sp_prepare_for_delta(lua_State *L, const SpDelta *delta, SpSide to, SpBlobs *records) {
  sp_reserve_blobs(L, records, delta->end, delta->room[to]);
}

// Makes one record from the other, which may be in the same place, and returns the end of its hunks.
SP_INLINE const uint8_t *apply_hunks(const uint8_t *at, SpSide to, const uint8_t *old, uint8_t *out, uint32_t size) {
  const uint8_t *end = out + size;
  bool moves = old != out;
  for (uint32_t same; (same = sp_next_number(&at)) > 0;) {
    uint32_t lengths[2];
    lengths[0] = sp_next_number(&at);
    lengths[1] = sp_next_number(&at);
    if (--same > 0 && moves) {
      memcpy(out, old, same);
    }
    if (lengths[0] == lengths[1]) {
      put_xor(out + same, old + same, at, lengths[0]);
    } else {
      memcpy(out + same, at + (to == SP_LATER ? lengths[0] : 0), lengths[to]);
      at += lengths[1];
    }
    at += lengths[0];
    old += same + lengths[!to];
    out += same + lengths[to];
  }
  if (moves) {
    memcpy(out, old, (size_t)(end - out));
  }
  return at;
}

void sp_apply_delta(const SpDelta *delta, SpSide to, SpBlobs *records) {
  for (const uint8_t *at = delta->bytes.data; at && at < delta->bytes.data + delta->bytes.size;) {
    uint32_t name_and_move = sp_next_number(&at);
    SpSpan span = SP_ITEMS(SpSpan, records->spans)[name_and_move / 2];
    uint8_t *old = records->block.data + (span.size > 0 ? span.offset : 0);
    if (name_and_move % 2 == 0) {
      at = apply_hunks(at, to, old, old, span.size);
    } else {
      uint32_t sizes[2];
      sizes[0] = sp_next_number(&at);
      sizes[1] = sp_next_number(&at);
      at = apply_hunks(at, to, old, sp_replace_blob(records, name_and_move / 2, sizes[to]), sizes[to]);
    }
  }
}
