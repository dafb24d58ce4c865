// Checks an image's records against the game's kinds without making a table: fields, links, owners and names.
// A save and a load run the same check, so that what one accepts the other does.
#ifndef SP_CHECK_H
#define SP_CHECK_H

#include "base/compat.h"

// check(image, request): the lines of dropped links, the set of unknown fields, and whether a root turned out to
// have an owner. It sets the image's `untidy` and `linked_out`.
int sp_check(lua_State *L);

#endif
