// Proves, at start-up, that the running Lua lays out its tables as vm.h expects. An engine may have patched it.
//
// The samples are made in a Lua state of their own, whose allocator notes every block. So each address that the layout
// gives can be looked up before it is followed, and the game's state is not disturbed.
#include "value/vm/vm.h"
#include <stdio.h>
#include <stdlib.h>

enum { HEAP_BYTES = 96 * 1024, MOST_BLOCKS = 512, ALIGNMENT = 16, VALUE_SORTS = 16 };

typedef struct {
  uint32_t count, used;
  SpRawBlock blocks[MOST_BLOCKS]; // one that was freed has the size 0
  uint8_t bytes[HEAP_BYTES];
} Heap;

static void *allocate(void *owner, void *old, size_t old_size, size_t size) {
  Heap *heap = owner;
  uint8_t *block = NULL;
  if (size > 0) {
    size_t start = heap->used + (0 - (uintptr_t)(heap->bytes + heap->used)) % ALIGNMENT;
    if (heap->count == MOST_BLOCKS || start > HEAP_BYTES || size > HEAP_BYTES - start) {
      return NULL;
    }
    block = heap->bytes + start;
    heap->used = (uint32_t)(start + size);
    heap->blocks[heap->count++] = (SpRawBlock){(uintptr_t)block, size};
    if (old) {
      memcpy(block, old, old_size < size ? old_size : size);
    }
  }
  for (uint32_t i = 0; old && i < heap->count; i++) {
    if (heap->blocks[i].start == (uintptr_t)old) {
      heap->blocks[i].size = 0;
    }
  }
  return block;
}

static bool contains(SpRawBlock outer, SpRawBlock inner) {
  return inner.start >= outer.start && inner.size <= outer.size && inner.start - outer.start <= outer.size - inner.size;
}

// The size of the block that holds all of the part; 0 if none does.
static size_t block_size(lua_State *L, SpRawBlock part) {
  void *owner;
  lua_getallocf(L, &owner);
  const Heap *heap = owner;
  for (uint32_t i = 0; i < heap->count; i++) {
    if (contains(heap->blocks[i], part)) {
      return heap->blocks[i].size;
    }
  }
  return 0;
}

static bool is_same_string(lua_State *L, SpRaw value, int index) {
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  SpRawString string = sp_raw_string(value);
  SpRawBlock header = {(uintptr_t)sp_raw_address(value), SP_STRING_TEXT + (length < 8 ? length : 8)};
  return string == sp_key_address(L, index) && block_size(L, header) > 0 && sp_raw_text(string) == text &&
         sp_raw_length(string) == length && (length > SP_LONGEST_INTERNED || sp_raw_is_interned(value));
}

// Whether the layout makes of the value what the API makes of the one at `index`.
static bool is_same(lua_State *L, SpRaw value, int index) {
  int type = lua_type(L, index);
  if (sp_raw_is_nil(value) != (type == LUA_TNIL) || sp_raw_is_boolean(value) != (type == LUA_TBOOLEAN) ||
      sp_raw_is_number(value) != (type == LUA_TNUMBER) || sp_raw_is_string(value) != (type == LUA_TSTRING) ||
      sp_raw_is_table(value) != (type == LUA_TTABLE) || sp_raw_is_function(value) != (type == LUA_TFUNCTION)) {
    return false;
  }
  if (type == LUA_TSTRING) {
    return is_same_string(L, value, index);
  }
  if (type == LUA_TTABLE) {
    return sp_raw_table(value) == lua_topointer(L, index);
  }
  SpScalar ours = sp_raw_scalar(value);
  SpScalar theirs = sp_to_scalar(L, index);
  return ours.type == theirs.type && ours.integer == theirs.integer; // a float's bits too
}

// Whether the table's own fields, and the parts that they point to, can be read.
static bool is_readable(lua_State *L, SpRawTable table) {
  if (block_size(L, (SpRawBlock){(uintptr_t)table, SP_TABLE_BYTES}) == 0) {
    return false;
  }
  SpRawBlock array = sp_raw_array_block(table);
  uint32_t count = sp_raw_node_count(table);
  SpRawBlock nodes = {(uintptr_t)sp_raw_nodes(table), (size_t)count * SP_NODE_BYTES};
  if ((array.size > 0 && block_size(L, array) == 0) || (count > 0 && block_size(L, nodes) == 0)) {
    return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    const uint8_t *node = sp_raw_node(sp_raw_nodes(table), i);
    for (uint32_t steps = 0; node; node = sp_raw_next_node(node)) {
      if (++steps > count || !contains(nodes, (SpRawBlock){(uintptr_t)node, SP_NODE_BYTES})) {
        return false;
      }
    }
  }
  return true;
}

// The key that lua_next gave last is on top of the stack.
static bool has_same_entries(lua_State *L, int index, SpRawTable table) {
  int key = lua_gettop(L);
  int64_t integer;
  if (sp_raw_has_slot_zero(table) && !(lua_next(L, index) && sp_is_integer(L, key, &integer) && integer == 0)) {
    return false;
  }
  for (uint32_t i = 0; i < sp_raw_array_size(table); i++) {
    SpRaw value = sp_raw_item(sp_raw_array(table), i);
    lua_settop(L, key);
    if (!sp_raw_is_nil(value) &&
        !(lua_next(L, index) && sp_is_integer(L, key, &integer) && integer == i + 1 && is_same(L, value, key + 1))) {
      return false;
    }
  }
  for (uint32_t i = 0; i < sp_raw_node_count(table); i++) {
    SpRaw name = sp_raw_node_key(sp_raw_node(sp_raw_nodes(table), i));
    SpRaw value = sp_raw_node_value(sp_raw_node(sp_raw_nodes(table), i));
    lua_settop(L, key);
    if (!sp_raw_is_nil(value) &&
        !(lua_next(L, index) && is_same(L, name, key) && is_same(L, value, key + 1) &&
          (!sp_raw_is_interned(name) || is_same(L, sp_raw_get(table, sp_raw_string(name)), key + 1)))) {
      return false;
    }
  }
  lua_settop(L, key);
  return !lua_next(L, index);
}

// Compares the table on top of the stack, which stays there.
static bool agrees(lua_State *L) {
  int index = lua_gettop(L);
  SpRawTable table = lua_topointer(L, index);
  const void *metatable = lua_getmetatable(L, index) ? lua_topointer(L, -1) : NULL;
  lua_pushnil(L);
  bool is_alike = is_readable(L, table) && sp_raw_metatable(table) == metatable && has_same_entries(L, index, table);
  lua_settop(L, index);
  return is_alike;
}

static int compare_samples(lua_State *L);

static void push_sample(lua_State *L, int sort) {
  static const int64_t INTEGERS[] = {0, -7, INT64_C(1) << 52};
  static const double FLOATS[] = {0.1, -0.0, 3, -HUGE_VAL};
  static const size_t LENGTHS[] = {0, SP_LONGEST_INTERNED, 300};
  static const char TEXT[300] = "sample";
  if (sort < 3) {
    sp_push_integer(L, INTEGERS[sort]);
  } else if (sort < 7) {
    lua_pushnumber(L, FLOATS[sort - 3]);
  } else if (sort < 10) {
    lua_pushlstring(L, TEXT, LENGTHS[sort - 7]);
  } else if (sort < 12) {
    lua_pushboolean(L, sort == 11);
  } else if (sort == 12) {
    lua_newtable(L);
  } else if (sort == 13) {
    lua_pushcfunction(L, compare_samples);
  } else if (sort == 14) {
    sp_new_userdata(L, 1);
  } else {
    lua_pushinteger(L, 5); // which LuaJIT may hold as no float
  }
}

static bool agrees_on_sequences(lua_State *L) {
  bool is_alike = true;
  lua_createtable(L, 5, 0);
  for (int i = 1; is_alike && i <= 21; i++) {
    push_sample(L, i % VALUE_SORTS);
    lua_rawseti(L, -2, i);
    is_alike = agrees(L);
  }
  lua_pushboolean(L, true);
  lua_rawseti(L, -2, 0);
  lua_pushboolean(L, true);
  lua_rawseti(L, -2, 30);
  // Lua 5.4 leaves the length, 21, where the array's size was, so the last item lies beyond it. A set would undo that.
  return is_alike && sp_rawlen(L, -1) >= 21 && agrees(L);
}

static bool agrees_on_maps(lua_State *L) {
  bool is_alike = true;
  char name[16];
  lua_newtable(L);
  for (int i = 0; is_alike && i < 3 * VALUE_SORTS; i++) {
    (void)snprintf(name, sizeof name, "key %d", i);
    push_sample(L, i % VALUE_SORTS);
    lua_setfield(L, -2, name);
    is_alike = i > 4 || agrees(L);
  }
  for (int sort = 0; sort < VALUE_SORTS; sort++) {
    push_sample(L, sort);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
  }
  lua_pushnil(L);
  lua_setfield(L, -2, "key 7");
  lua_newtable(L);
  lua_setmetatable(L, -2);
  return is_alike && agrees(L);
}

static int compare_samples(lua_State *L) {
  lua_newtable(L);
  // A field that the layout does not know may mean anything, even if all the others are where they were.
  bool is_alike = block_size(L, (SpRawBlock){(uintptr_t)lua_topointer(L, -1), 1}) == SP_TABLE_BYTES;
  lua_pushboolean(L, is_alike && agrees(L) && agrees_on_sequences(L) && agrees_on_maps(L));
  return 1;
}

// LuaJIT has no version to ask for, but only in GC64 mode is a string's header this long.
static bool is_expected_lua(lua_State *L) {
  lua_pushliteral(L, "sample");
  uintptr_t header_size = (uintptr_t)lua_tostring(L, -1) - (uintptr_t)lua_topointer(L, -1);
  lua_pop(L, 1);
  return sp_runs_own_version(L) && header_size == SP_STRING_TEXT;
}

static bool passes_self_check(lua_State *L) {
  Heap *heap = memset(sp_new_userdata(L, sizeof(Heap)), 0, sizeof(Heap)); // at an address that LuaJIT can hold
  lua_State *samples = sp_new_state(allocate, heap);
  bool passes = false;
  if (samples) {
    lua_pushcfunction(samples, compare_samples);
    passes = lua_pcall(samples, 0, 1, 0) == 0 && lua_toboolean(samples, -1);
    lua_close(samples);
  }
  lua_pop(L, 1);
  return passes;
}

bool sp_choose_path(lua_State *L) {
  const char *setting = getenv("SAVEPOINT_NO_FAST_PATH"); // NOLINT(concurrency-mt-unsafe): as os.getenv does
  bool is_forbidden = setting && *setting && strcmp(setting, "0") != 0;
  bool is_fast = SP_HAS_LAYOUT && !is_forbidden && is_expected_lua(L) && passes_self_check(L);
  lua_pushboolean(L, is_fast);
  lua_setfield(L, LUA_REGISTRYINDEX, SP_FAST_PATH_KEY);
  return is_fast;
}
