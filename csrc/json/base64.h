#ifndef SP_BASE64_H
#define SP_BASE64_H

#include "base/buffer.h"

void sp_base64_encode(lua_State *L, SpBuffer *out, const uint8_t *bytes, size_t size);
// Decodes over the text itself and sets `size`. False means that it is not padded, standard base64.
bool sp_base64_decode(char *text, size_t *size);

#endif
