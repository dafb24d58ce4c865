// Messages, built in place. Text from a save is escaped here, so a message is safe to print.
#ifndef SP_MESSAGE_H
#define SP_MESSAGE_H

#include "base/scalar.h"

typedef struct {
  size_t length;
  size_t path_start, path_end; // of what sp_say_path said last
  char text[4096];             // always terminated; what does not fit is cut
} SpMessage;

static inline void sp_message_start(SpMessage *message) {
  message->length = message->path_start = message->path_end = 0;
  message->text[0] = '\0';
}

void sp_say(SpMessage *message, const char *pattern, ...) SP_PRINTF(2, 3);
// A string with its control characters escaped, and no quotes.
void sp_say_name(SpMessage *message, const SpScalar *name);
// A value as Lua source would spell it.
void sp_say_scalar(SpMessage *message, const SpScalar *scalar);
// The value at `index`: a scalar as above, or else "a function", "a table of class Goomba" and the like.
void sp_say_value(SpMessage *message, lua_State *L, int index);

// Says `inventory[2].count: `, or nothing for an empty path. Steps of type SP_NONE are passed over.
typedef SpScalar (*SpPathStep)(const void *walk, uint32_t depth);
void sp_say_path(SpMessage *message, const void *walk, uint32_t depth, SpPathStep step);

// Raises the message as a failure. But given a list of complaints, and not 0, it adds the message to that and returns:
// lua/savepoint/inspect/problems.lua. `entry` is that of the image which it is about, counted from 1, or 0.
void sp_complain(lua_State *L, int complaints, uint32_t entry, const SpMessage *message);

#endif
