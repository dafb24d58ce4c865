#include "value/writer_frame.h"
#include "value/document.h"

// A frame needs its gathered entries, and room for what classifying one of them pushes.
enum { SPILL_HEIGHT = 3000, FRAME_SLOTS = 2 * SP_MAX_GATHERED + 32 };

static SpScalar current_key(const void *walk, uint32_t depth) {
  const SpWriter *writer = walk;
  const SpWriterFrame *frame = sp_frame_at(writer, depth);
  if (frame->spilled > 0) {
    return frame->key;
  }
  switch (frame->source) {
  case SP_FROM_STACK:
    return sp_to_scalar(writer->L, sp_gathered_key(writer, frame, frame->next - 1));
  case SP_FROM_SEQUENCE:
    return sp_integer_scalar(frame->next);
  case SP_FROM_PAIRS:
    return sp_to_scalar(writer->L, frame->base + 2 + (int)((frame->next - 1) & ~1U));
  case SP_FROM_LISTING:
    return sp_to_scalar(writer->L, frame->base + 3);
  default:
    return (SpScalar){.type = SP_NONE};
  }
}

SpScalar sp_writer_key(const SpWriter *writer, uint32_t depth) {
  return current_key(writer, depth);
}

void sp_writer_locate(const SpWriter *writer, SpMessage *message) {
  sp_message_start(message);
  if (writer->client.say_subject) {
    writer->client.say_subject(writer, message);
  }
  sp_say_path(message, writer, writer->depth, current_key);
}

// Spills the top frame's slots, and leaves in their place a copy of the value at `index`.
static void spill_top_frame(SpWriter *writer, int index) {
  lua_State *L = writer->L;
  SpWriterFrame *frame = sp_frame_at(writer, writer->depth - 1);
  // A frame that was itself opened this way has its table just under its base.
  int floor = frame->table == frame->base ? frame->base - 1 : frame->base;
  frame->key = current_key(writer, writer->depth - 1);
  frame->spilled = lua_gettop(L) - floor;
  lua_pushvalue(L, index);
  lua_insert(L, floor + 1);
  sp_spill(L, &writer->spilled, frame->spilled);
}

void sp_make_room_for_fields(const SpWriter *writer, uint32_t count) {
  if (count > SP_MAX_GATHERED && !lua_checkstack(writer->L, 2 * (int)count + 2 * FRAME_SLOTS)) {
    sp_fail_memory(writer->L);
  }
}

void sp_check_depth(const SpWriter *writer) {
  if (writer->depth >= writer->options.limits.depth) {
    SpMessage where;
    sp_writer_locate(writer, &where);
    sp_fail_depth(writer->L, where.text, writer->options.limits.depth);
  }
}

int sp_make_frame_room(SpWriter *writer, int index, int *base) {
  lua_State *L = writer->L;
  uint32_t max_depth = writer->options.limits.depth;
  sp_check_depth(writer);
  writer->frames.size = writer->depth * sizeof(SpWriterFrame);
  sp_buffer_reserve(L, &writer->frames, sizeof(SpWriterFrame));
  size_t room = writer->frames.capacity / sizeof(SpWriterFrame);
  writer->frame_room = room < max_depth ? (uint32_t)room : max_depth;
  if (*base > SPILL_HEIGHT && writer->depth > 0) {
    spill_top_frame(writer, index);
    *base = index = lua_gettop(L);
  } else if (*base + FRAME_SLOTS <= SPILL_HEIGHT) {
    writer->stack_room = *base + FRAME_SLOTS;
  }
  if (!lua_checkstack(L, 2 * FRAME_SLOTS)) {
    sp_fail_memory(L);
  }
  return index;
}
