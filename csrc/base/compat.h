// Every difference between compilers, and between Lua 5.3, 5.4, 5.5 and LuaJIT, that the core meets.
#ifndef SP_COMPAT_H
#define SP_COMPAT_H

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// SP_INLINE and SP_APART are for the few functions whose inlining, or not, shows in a profile.
// sp_trailing_zeros counts the zero bits below the lowest one bit, of which there must be one.
#ifdef _MSC_VER

#include <intrin.h>

#define SP_INLINE static __forceinline
#define SP_APART __declspec(noinline)
#define SP_PRINTF(pattern, first)

// LuaRocks does not pass /std:c11, and without it these two have other names.
#ifndef __STDC_VERSION__
#define _Noreturn __declspec(noreturn)
#define _Static_assert static_assert
#endif

#if defined(_M_X64) || defined(_M_IX86)
#define sp_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define sp_prefetch __prefetch
#endif

SP_INLINE int sp_trailing_zeros(uint64_t bits) {
  unsigned long place;
  if (_BitScanForward(&place, (uint32_t)bits)) {
    return (int)place;
  }
  _BitScanForward(&place, (uint32_t)(bits >> 32));
  return (int)place + 32;
}

#else

#define SP_INLINE static inline __attribute__((always_inline))
#define SP_APART __attribute__((noinline))
#define sp_prefetch __builtin_prefetch
#define sp_trailing_zeros __builtin_ctzll

// To MinGW's GCC, plain `printf` means the dialect of Windows' old C library.
#ifdef __clang__
#define SP_PRINTF(pattern, first) __attribute__((format(printf, pattern, first)))
#else
#define SP_PRINTF(pattern, first) __attribute__((format(gnu_printf, pattern, first)))
#endif

#endif

// MSVC names no byte order: all its machines are little-endian.
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define sp_little_endian __builtin_bswap64
#else
#define sp_little_endian(bits) (bits)
#endif

#if defined(_MSC_VER) || defined(__MINGW32__)
#define SP_EXPORT __declspec(dllexport)
#else
#define SP_EXPORT __attribute__((visibility("default")))
#endif

// Whether `number` is whole and fits 64 bits. Minus zero is not: no integer would keep its sign.
static inline bool sp_whole(double number, int64_t *integer) {
  if (!(number >= -0x1p63 && number < 0x1p63)) {
    return false;
  }
  *integer = (int64_t)number;
  return (double)*integer == number && (*integer != 0 || !signbit(number));
}

// Before Lua 5.4, lua_topointer gives no address for a string.
#if LUA_VERSION_NUM >= 504
#define sp_key_address lua_topointer
#define sp_new_userdata(L, size) lua_newuserdatauv(L, size, 0)
#else
#define sp_new_userdata lua_newuserdata

SP_INLINE const void *sp_key_address(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : NULL;
}
#endif

#if LUA_VERSION_NUM >= 503

_Static_assert(sizeof(lua_Integer) == 8 && sizeof(lua_Number) == 8, "savepoint needs Lua's 64-bit numbers");

#define SP_TCDATA (-2) // no value has this type
#define sp_rawget lua_rawget
#define sp_rawgeti lua_rawgeti
#define sp_gettable lua_gettable
#define sp_getfield lua_getfield
#define sp_rawlen lua_rawlen

// Whether the number at `index` is saved as an integer.
SP_INLINE bool sp_to_integer(lua_State *L, int index, int64_t *integer) {
  if (!lua_isinteger(L, index)) {
    return false;
  }
  *integer = lua_tointeger(L, index);
  return true;
}

// Whether this Lua holds `integer` exactly.
SP_INLINE bool sp_holds_integer(int64_t integer) {
  (void)integer;
  return true;
}

SP_INLINE void sp_push_integer(lua_State *L, int64_t integer) {
  lua_pushinteger(L, integer);
}

#elif defined(LUA_JITLIBNAME)

#define SP_TCDATA 10
#define sp_rawlen lua_objlen

SP_INLINE int sp_rawget(lua_State *L, int table) {
  lua_rawget(L, table);
  return lua_type(L, -1);
}

SP_INLINE int sp_rawgeti(lua_State *L, int table, int64_t key) {
  lua_rawgeti(L, table, (int)key);
  return lua_type(L, -1);
}

SP_INLINE int sp_gettable(lua_State *L, int table) {
  lua_gettable(L, table);
  return lua_type(L, -1);
}

SP_INLINE int sp_getfield(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  return lua_type(L, -1);
}

SP_INLINE bool sp_to_integer(lua_State *L, int index, int64_t *integer) {
  return sp_whole(lua_tonumber(L, index), integer);
}

SP_INLINE bool sp_holds_integer(int64_t integer) {
  int64_t back;
  return sp_whole((double)integer, &back) && back == integer;
}

SP_INLINE void sp_push_integer(lua_State *L, int64_t integer) {
  lua_pushnumber(L, (double)integer);
}

#else
#error "savepoint needs Lua 5.3, 5.4, 5.5 or LuaJIT. For LuaJIT, give LuaRocks its headers as LUA_INCDIR."
#endif

#if LUA_VERSION_NUM >= 505
#define sp_new_state(allocate, owner) lua_newstate(allocate, owner, 0)
#else
#define sp_new_state lua_newstate
#endif

// Whether the running Lua is the one whose headers these are. Only 5.4 and later are asked.
static inline bool sp_runs_own_version(lua_State *L) {
#if LUA_VERSION_NUM >= 504
  return lua_version(L) == LUA_VERSION_NUM;
#else
  (void)L;
  return true;
#endif
}

// Reads a field of an options table; leaves the stack as it was.
static inline bool sp_flag_field(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  bool flag = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return flag;
}

static inline uint32_t sp_count_field(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  uint32_t count = (uint32_t)lua_tonumber(L, -1);
  lua_pop(L, 1);
  return count;
}

// Whether the value at `index` is a key of the table at the absolute index `set`; leaves the stack as it was.
SP_INLINE bool sp_is_in_set(lua_State *L, int set, int index) {
  lua_pushvalue(L, index);
  bool found = sp_rawget(L, set) != LUA_TNIL;
  lua_pop(L, 1);
  return found;
}

// Adds the value at `index` to such a set, and says whether it was new. A key that is there keeps its value.
SP_INLINE bool sp_add_to_set(lua_State *L, int set, int index) {
  if (sp_is_in_set(L, set, index)) {
    return false;
  }
  lua_pushvalue(L, index);
  lua_pushboolean(L, true);
  lua_rawset(L, set);
  return true;
}

// Pushes table[key], or nil where there is no table, and returns where it stands.
static inline int sp_push_field(lua_State *L, int table, const char *key) {
  if (lua_istable(L, table)) {
    lua_getfield(L, table, key);
  } else {
    lua_pushnil(L);
  }
  return lua_gettop(L);
}

// Sets table[key] to a new table with room for a list of `count`, leaves that pushed, and returns where it stands.
static inline int sp_push_new_field(lua_State *L, int table, const char *key, uint32_t count) {
  lua_createtable(L, (int)count, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, table, key);
  return lua_gettop(L);
}

// Pops a value onto the end of the list at the absolute index `list`.
static inline void sp_append(lua_State *L, int list) {
  lua_rawseti(L, list, (int)sp_rawlen(L, list) + 1);
}

#endif
