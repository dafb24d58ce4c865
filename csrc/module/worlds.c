// What Lua asks of worlds and images.
#include "base/hash.h"
#include "check/checker.h"
#include "history/history.h"
#include "identity/identity.h"
#include "module/functions.h"
#include "stash/shelf.h"
#include "world/world.h"
#include <stdio.h>

// hash(text): sixteen hexadecimal digits.
static int hash(lua_State *L) {
  size_t size;
  const char *text = lua_tolstring(L, 1, &size);
  char digits[17];
  (void)snprintf(digits, sizeof digits, "%016llx", (unsigned long long)sp_hash(text, size));
  lua_pushstring(L, digits);
  return 1;
}

void sp_add_world_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"compile_kind", sp_compile_kind},
                                       {"capture", sp_capture},
                                       {"assemble", sp_assemble},
                                       {"open_image", sp_open_image},
                                       {"join_images", sp_join_images},
                                       {"seal", sp_seal},
                                       {"check", sp_check},
                                       {"match", sp_match},
                                       {"reader", sp_make_record_reader},
                                       {"kind_of", sp_kind_of},
                                       {"own_hook", sp_own_hook},
                                       {"read_field", sp_read_field},
                                       {"free", sp_free},
                                       {"hash", hash},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
  sp_add_id_functions(L);
  sp_add_index_functions(L);
  sp_add_apply_functions(L);
  sp_add_shelf_functions(L);
  sp_add_history_functions(L);
}
