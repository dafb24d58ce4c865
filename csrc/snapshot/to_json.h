// The one way from a world to JSON: its binary draft becomes the text of its snapshot. Any thread may call it.
#ifndef SP_TO_JSON_H
#define SP_TO_JSON_H

#include "store/files.h"

// Fills the empty `text`.
bool sp_world_to_json(const SpConversion *options, const SpDraft *draft, SpBuffer *text, SpStatus *status);

#endif
