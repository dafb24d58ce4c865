// An image to and from the body of a world's file: its document, then its directory. docs/format.md has the layout.
#ifndef SP_DIRECTORY_H
#define SP_DIRECTORY_H

#include "base/compat.h"

// seal(image, gone): the body, as a string. The image loses its records.
int sp_seal_image(lua_State *L);
// open_image(bytes, limits): the image of a binary world, proved well formed.
int sp_open_image(lua_State *L);

#endif
