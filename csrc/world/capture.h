// The walk of live objects, from the roots down through their children, into an image.
#ifndef SP_CAPTURE_H
#define SP_CAPTURE_H

#include "base/compat.h"

// capture(state, request): an image, with the live `objects` and the `kinds` of its entries.
int sp_capture(lua_State *L);

#endif
