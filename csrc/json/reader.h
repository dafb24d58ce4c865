// A cJSON tree to Lua values. Links, constants and typed values come out tagged, so no game code runs here.
#ifndef SP_JSON_READER_H
#define SP_JSON_READER_H

#include "json/parse.h"

// Pushes the value of parsed JSON, and says whether it holds a constant or a typed value.
bool sp_push_json(lua_State *L, SpJson *json);

#endif
