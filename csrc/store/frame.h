// What stands around a binary save's header and body: magic number, format version, sizes and checksums.
// Nothing here needs a Lua state, so a background thread can use it.
#ifndef SP_FRAME_H
#define SP_FRAME_H

#include "store/stashes.h"

// The latest format. A save says the earliest that can hold it, so that older builds of a game read all that they can.
enum { SP_LATEST_FORMAT = 2 };

enum { SP_FRAME_WORLD = 1, SP_FRAME_COMPRESSED = 2, SP_FRAME_STASHES = 4, SP_FRAME_LEAD_MAX = 6 + 3 * SP_VARINT_MAX };

// Ends the message for a file that is no save at all.
#define SP_FOREIGN_ADVICE "It may be another program's file: slots can read those with the option \"legacy\""

typedef struct {
  unsigned format, flags;
  const uint8_t *header, *stored;
  size_t header_size;
  size_t head_size; // everything before the body
  uint64_t body_size, stored_size;
  const uint8_t *stashes; // once those are found, `stored` is what follows them
  uint32_t stash_count;
} SpFrame;

// A save that is ready but for its frame. With no `header`, not even an empty one, the body is JSON and gets none.
typedef struct {
  const void *header, *body;
  size_t header_size, body_size;
  unsigned format, flags;
  SpStashList *stashes; // NULL if it has none
} SpDraft;

// Whether the bytes are meant as a binary save, however damaged. Anything else is taken for JSON.
bool sp_looks_binary(const uint8_t *bytes, size_t size);

// Whether they start with the magic number, or with as much of it as there is room for.
bool sp_has_magic(const uint8_t *bytes, size_t size);

// Fills the empty `save` with the whole binary save.
bool sp_frame_draft(SpBuffer *save, const SpDraft *draft, SpStatus *status);
// The same, and if `body` holds the draft's body, it may take that buffer in place of copying it.
bool sp_frame_taken(SpBuffer *save, const SpDraft *draft, SpBuffer *body, SpStatus *status);
// Replaces the body of a plain value with the whole save.
bool sp_frame_build(SpBuffer *body, unsigned format, bool compresses, SpStatus *status);

// Reads the sizes alone, from the first SP_FRAME_LEAD_MAX bytes.
bool sp_frame_read_lead(const uint8_t *bytes, size_t size, SpFrame *frame, SpStatus *status);
// Also checks the header, the format version and the limit. It reads no more than `head_size` bytes.
bool sp_frame_read_head(const uint8_t *bytes, size_t size, uint32_t max_bytes, SpFrame *frame, SpStatus *status);
// The size of the whole save, by its lead.
uint64_t sp_frame_size(const SpFrame *frame);
// Checks, after that, that the whole save is `size` bytes long.
bool sp_frame_check_size(const SpFrame *frame, uint64_t size, SpStatus *status);
// Parts the stashes, if there are any, from the rest of the stored bytes, which must all be there.
bool sp_frame_find_stashes(SpFrame *frame, SpStatus *status);
// All of the above, and the body's checksum.
bool sp_frame_read(const uint8_t *bytes, size_t size, uint32_t max_bytes, SpFrame *frame, SpStatus *status);
// Fills the empty `body` with the frame's, decompressed if need be.
bool sp_frame_unpack(const SpFrame *frame, SpBuffer *body, SpStatus *status);

#endif
